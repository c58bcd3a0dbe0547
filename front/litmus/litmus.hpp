// RISC-V litmus tests, in the format of herd7, as programs.
#pragma once

#include <string>

#include "ir/program.hpp"

namespace flushproof::front::litmus {

/// A run that ends hits one of these two covers, unless the test's filter drops it.
inline constexpr std::uint32_t condition_true = 0;
inline constexpr std::uint32_t condition_false = 1;

struct Test {
  std::string name;
  Cpu cpus = 0;
  /// Its only violations are accesses that are misaligned, or outside every location.
  Program program;
};

/// Throws Refusal, with FILE:LINE.
Test load(const std::string& path);

}  // namespace flushproof::front::litmus
