// What stays fixed while a machine runs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "flushproof/core/address_map.hpp"
#include "flushproof/core/architecture.hpp"
#include "flushproof/core/assumptions.hpp"
#include "flushproof/domain/reflect.hpp"

namespace flushproof {

struct Extent {
  BOOST_HANA_DEFINE_STRUCT(Extent,
      (Address, address),
      (std::uint64_t, size));

  [[nodiscard]] constexpr bool contains(Address start, std::uint64_t bytes) const {
    return start >= address && bytes <= size && start - address <= size - bytes;
  }
  [[nodiscard]] constexpr bool overlaps(const Extent& other) const {
    return address - other.address < other.size || other.address - address < size;
  }
};

template <Domain D = Concrete>
struct Platform {
  Arch arch = Arch::riscv;
  /// Threads per core. CPUs are numbered in this order.
  std::vector<Cpu> cores{1, 1};
  /// Levels of page table.
  unsigned levels = 2;
  Assumptions<D> assumed{};
  /// The writable static variables, sorted by address.
  std::vector<Extent> variables{};
  /// If set, each assumption that a rule looks at is noted here. The others made no difference.
  Consulted* consulted = nullptr;
  /// Anything but `sc` needs plain values.
  MemoryModel memory = MemoryModel::sc;
  /// Whether op::Translate may be used. It needs notes of what could make it fault.
  bool translates = false;
  /// Whether arm64's bare IC may be used. It needs notes of which code DC has cleaned.
  bool cleans_code = false;
  /// If not, both translations of an address may be used, as on the other architectures (R9).
  bool checks_break_before_make = true;

  [[nodiscard]] const Architecture& switches() const { return architecture(arch); }

  [[nodiscard]] const Bool<D>& assumes(Assumption which) const {
    if (consulted != nullptr) consulted->set(static_cast<std::size_t>(which));
    return assumed[which];
  }

  [[nodiscard]] Cpu cpus() const {
    Cpu count = 0;
    for (const Cpu threads : cores) count += threads;
    return count;
  }

  /// A CPU that does not exist is on a core past the last.
  [[nodiscard]] Cpu core_of(std::uint64_t cpu) const {
    Cpu core = 0;
    for (; core < cores.size() && cpu >= cores[core]; ++core) cpu -= cores[core];
    return core;
  }

  [[nodiscard]] bool in_variable(Address address, std::uint64_t size) const {
    const auto after = std::ranges::upper_bound(variables, address, {}, &Extent::address);
    return after != variables.begin() && std::prev(after)->contains(address, size);
  }
};

}  // namespace flushproof
