// What a mutant of a Program lacks.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ir/program.hpp"

namespace flushproof {

enum class Safeguard : std::uint8_t {
  barrier,
  ordering,  ///< of an access, which stays as a relaxed one
  tlb_flush,
  icache_flush,
  request,  ///< an IPI or a firmware call
  wait,     ///< for IPI handlers, or for a grace period
};

inline constexpr std::array<std::string_view, 6> safeguard_names{
    "barrier", "ordering", "tlb-flush", "icache-flush", "request", "wait"};

constexpr std::string_view name(Safeguard safeguard) {
  return safeguard_names.at(static_cast<std::size_t>(safeguard));
}

/// Every safeguard of one kind on one line, in each copy of that line.
struct Removal {
  Location where{};
  Safeguard what = Safeguard::barrier;
  std::string function{};
  /// If set, only within the calls that this line makes.
  std::optional<Location> caller{};
  /// It is the barrier inside a lock, a request or a grace period.
  bool is_built_in = false;
};

}  // namespace flushproof
