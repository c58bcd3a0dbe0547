// Litmus tests, in the format of herd7, as programs.
#pragma once

#include <string>
#include <vector>

#include "ir/program.hpp"

namespace flushproof::front::litmus {

/// A run that ends hits one of these two covers, unless the test's filter drops it.
inline constexpr std::uint32_t condition_true = 0;
inline constexpr std::uint32_t condition_false = 1;

struct Test {
  std::string name;
  Platform<> platform;
  /// Its only violations are traps, and accesses outside every location.
  Program program;
};

/// Each of `variants` is a list of herd7's. Throws Refusal, with FILE:LINE.
Test load(const std::string& path, const std::vector<std::string>& variants);

}  // namespace flushproof::front::litmus
