#pragma once

#include <stdexcept>

namespace flushproof::props::diagram {

/// Thrown when diagrams can't do the job, or should not go on. Its text says why, as a clause.
class GiveUp : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace flushproof::props::diagram
