#pragma once

#include <stdexcept>

namespace flushproof {

/// The input is wrong, or asks for something that is not modelled. No verdict may be given.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace flushproof
