// Litmus tests, in the format of herd7, as programs.
#pragma once

#include <optional>
#include <string>

#include "ir/program.hpp"

namespace flushproof::front::litmus {

/// A run that ends hits one of these two covers, unless the test's filter drops it.
inline constexpr std::uint32_t condition_true = 0;
inline constexpr std::uint32_t condition_false = 1;

struct Test {
  std::string name;
  Arch arch = Arch::riscv;
  Cpu cpus = 0;
  /// Its only violations are traps, and accesses outside every location.
  Program program;
};

/// The first of herd7's variants in a list that is not modelled. The others change nothing.
std::optional<std::string> unsupported_variant(std::string_view list);

/// Throws Refusal, with FILE:LINE.
Test load(const std::string& path);

}  // namespace flushproof::front::litmus
