// What a call of a function costs, counted in operations.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace flushproof {

enum class Cost : std::uint8_t {
  loads,
  stores,
  atomics,
  barriers,
  local_flushes,
  broadcasts,
  ipis,
  locks,
};

inline constexpr std::array<std::string_view, 8> cost_names{
    "loads", "stores", "atomics", "barriers", "local flushes", "broadcasts", "IPIs", "locks"};

struct CostRange {
  std::uint64_t least = 0;
  std::uint64_t most = 0;
  /// A loop came round to the same point with the same locals, and its further rounds were not
  /// counted. So a call may cost more than `most`.
  bool repeats = false;

  friend bool operator==(const CostRange&, const CostRange&) = default;
};

/// By Cost. Each has its own least and most, which may come from different calls.
using CallCosts = std::array<CostRange, cost_names.size()>;

}  // namespace flushproof
