// Where things are in the flat memory. Objects lie far apart, so an access that runs off one hits
// nothing.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "flushproof/domain/domain.hpp"

namespace flushproof {

inline constexpr Cpu max_cpus = 64;  // a firmware call names its targets in one word
inline constexpr unsigned max_levels = 5;
inline constexpr std::uint64_t max_pages = 4096;
inline constexpr std::uint64_t max_object_size = 4UL << 20;
inline constexpr std::uint64_t max_globals = 1UL << 16;
inline constexpr std::uint64_t max_locals = 1UL << 18;
inline constexpr std::uint64_t max_call_depth = 1UL << 10;

inline constexpr std::uint64_t word_size = 8;
inline constexpr std::uint64_t page_size = 4096;

/// Every ASID, every address or every address space: FP_ALL.
inline constexpr std::uint64_t every = ~0UL;

constexpr Address page_of(Address address) { return address & ~(page_size - 1); }

inline constexpr Address function_base = 0x1000'0000;
inline constexpr Address function_stride = 16;

constexpr Address function_address(std::uint64_t index) {
  return function_base + (index * function_stride);
}

// Pages have the same virtual and physical address, as in a kernel's linear map.
inline constexpr Address pool_base = 0x8000'0000;
inline constexpr Address pool_stride = 0x1'0000;

constexpr Address pool_page(std::uint64_t index) { return pool_base + (index * pool_stride); }

/// Room for so many objects, each of which has at most half of its stride.
struct Region {
  Address base;
  Address stride;
  std::uint64_t count;

  [[nodiscard]] constexpr Address at(std::uint64_t index) const { return base + (index * stride); }
  [[nodiscard]] constexpr bool contains(Address address) const {
    return address - base < count * stride;
  }
};

inline constexpr Region small_pages{pool_base, pool_stride, max_pages};
/// The static variables that may be tables.
inline constexpr Region static_pages{pool_page(max_pages), 2 * max_object_size, 224};
inline constexpr Region large_pages{3UL << 39, 1UL << 32, 128};
inline constexpr Region giant_pages{1UL << 52, 1UL << 49, 8};

/// Whether it is physical memory, which walkers read and entries point at.
constexpr bool in_pool(Address address) {
  return small_pages.contains(address) || static_pages.contains(address) ||
         large_pages.contains(address) || giant_pages.contains(address);
}

/// The region of an address in the pool.
constexpr Region region_of(Address address) {
  for (const Region& region : {static_pages, large_pages, giant_pages}) {
    if (region.contains(address)) return region;
  }
  return small_pages;
}

/// Where the page, variable or large page begins that has this address.
constexpr Address allocation_of(Address address) {
  return address & ~(region_of(address).stride - 1);
}

inline constexpr unsigned object_shift = 24;

constexpr Address global_address(std::uint64_t index) {
  return (1UL << 32) + (index << object_shift);
}

inline constexpr unsigned per_cpu_shift = 41;

/// What is added to the address of a variable that begins uninitialised, such as a heap.
inline constexpr Address uninitialised_offset = 1UL << 59;

constexpr bool begins_uninitialised(Address address) { return address / uninitialised_offset == 1; }

/// What is added to a per-CPU variable's address.
constexpr Address per_cpu_offset(Cpu cpu) { return (cpu + 1UL) << per_cpu_shift; }

/// What a CPU is running. Each level can interrupt those before it.
enum class Level : std::uint8_t { task, ipi, firmware };

/// One activation of a local variable. Its address follows from this alone, so it is the same in
/// every run.
struct StackSlot {
  Cpu cpu = 0;
  std::uint64_t depth = 0;
  std::uint64_t local = 0;

  static constexpr Address base = 1UL << 60;

  /// Mid-slot, so that a pointer just before the object still names it.
  [[nodiscard]] constexpr Address address() const {
    const std::uint64_t index = (((cpu * max_call_depth) + depth) * max_locals) + local;
    return base + (index << object_shift) + (1UL << (object_shift - 1));
  }

  static constexpr StackSlot of(Address address) {
    const std::uint64_t index = (address - base) >> object_shift;
    return {static_cast<Cpu>(index / max_locals / max_call_depth),
            index / max_locals % max_call_depth, index % max_locals};
  }
};

constexpr bool in_stack(Address address) {
  return address >= StackSlot::base && address < 2 * StackSlot::base;
}

}  // namespace flushproof
