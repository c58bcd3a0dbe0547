// Which parts of a Machine an operation reads or writes. A search that remembers results keys them
// on these parts alone, so a footprint may be too large but never too small.
#pragma once

#include <cstdint>
#include <optional>

#include "flushproof/core/platform.hpp"

namespace flushproof {

/// A bit per CPU. `every` is all of them.
using CpuSet = std::uint64_t;

/// Empty for a number that no CPU can have.
constexpr CpuSet cpu_or_every(std::uint64_t cpu) {
  if (cpu == every) return every;
  return cpu < max_cpus ? CpuSet{1} << cpu : 0;
}

/// The CPUs whose part of some kind an operation reaches.
struct Whose {
  /// That of the CPU that performs it.
  bool own = false;
  CpuSet named = 0;

  [[nodiscard]] constexpr bool any() const { return own || named != 0; }
  [[nodiscard]] constexpr bool includes(Cpu other, Cpu performer) const {
    return (own && other == performer) || (named >> other & 1) != 0;
  }
  constexpr Whose operator|(const Whose& other) const {
    return {own || other.own, named | other.named};
  }
};

inline constexpr Whose own_cpu{.own = true};
inline constexpr Whose all_cpus{.own = true, .named = every};

struct Access {
  Extent at{};
  bool writes = false;
};

/// Hazards are no part of it. Those of a CPU depend on the tables, the MMUs, its hart and its
/// buffer.
struct Footprint {
  /// Machine::memory.
  bool memory = false;
  /// Machine::paging, without the MMUs and the broadcasts.
  bool tables = false;
  Whose harts{};
  /// The calls to a CPU, and the grace periods that wait for it.
  Whose requests{};
  /// Those on their way to a CPU.
  Whose broadcasts{};
  /// A CPU's own includes those of the SMT siblings that share with it (R12, R13).
  Whose mmus{};
  Whose backlogs{};
  /// The bytes that it names, if it names any.
  std::optional<Access> access{};

  constexpr Footprint operator|(const Footprint& other) const {
    return {memory || other.memory,    tables || other.tables,        harts | other.harts,
            requests | other.requests, broadcasts | other.broadcasts, mmus | other.mmus,
            backlogs | other.backlogs, access ? access : other.access};
  }
};

namespace touches {

inline constexpr Footprint nothing{};
inline constexpr Footprint memory{.memory = true};
inline constexpr Footprint tables{.tables = true};
inline constexpr Footprint own_hart{.harts = own_cpu};
inline constexpr Footprint own_mmu{.mmus = own_cpu};
/// R1: every walker sees a change to the tables at once.
inline constexpr Footprint tables_and_mmus{.tables = true, .mmus = all_cpus};
inline constexpr Footprint everything{true, true, all_cpus, all_cpus, all_cpus, all_cpus};

/// The hart, its own requests, and those of `others`.
constexpr Footprint hart_and_requests(CpuSet others = 0) {
  return {.harts = own_cpu, .requests = {true, others}};
}

constexpr Footprint broadcasts(Whose whose) { return {.broadcasts = whose}; }

constexpr Footprint reading(const Extent& at) {
  return (in_pool(at.address) ? tables : memory) | Footprint{.access = Access{at, false}};
}

constexpr Footprint writing(const Extent& at) {
  return (in_pool(at.address) ? tables_and_mmus : memory) | Footprint{.access = Access{at, true}};
}

}  // namespace touches

}  // namespace flushproof
