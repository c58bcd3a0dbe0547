// RISC-V, x86 and arm64 are rows of one table. R numbers are those of docs/hardware-rules.md.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace flushproof {

enum class Arch : std::uint8_t { riscv, x86, arm64 };

enum class MemoryModel : std::uint8_t { sc, tso, weak };

inline constexpr std::array<std::string_view, 3> memory_model_names{"sc", "tso", "weak"};

constexpr std::string_view name(MemoryModel memory) {
  return memory_model_names.at(static_cast<std::size_t>(memory));
}

struct Architecture {
  Arch arch;
  std::string_view name;
  /// R22.
  MemoryModel memory;
  /// R2: a global link makes all below it global.
  bool global_is_inherited = false;
  /// R2.
  unsigned asid_bits = 16;
  /// R2: the fewest levels of table that hardware has.
  unsigned fewest_levels = 4;
  /// R2: the upper half of the addresses has a root of its own.
  bool has_upper_root = false;
  /// R3.
  bool caches_invalid_entries = false;
  /// R5: invalidating one address also invalidates the walk cache for it.
  bool address_flush_reaches_walk_cache = false;
  /// R5: invalidating one address in one ASID also removes a global entry for it.
  bool address_flush_reaches_globals = false;
  /// R5: there are forms that spare the walk cache, such as VALE1.
  bool has_leaf_flush = false;
  /// R5: the loaded ASID is flushed by INVLPG, which has a scope of its own.
  bool has_invlpg = false;
  /// R8.
  bool has_broadcast = false;
  /// R9.
  bool needs_break_before_make = false;
  /// R10: a fault invalidates its address.
  bool fault_invalidates = false;
  /// R11: the walker sets the accessed and dirty bits on all hardware.
  bool always_sets_flags = false;
  /// R16, R17: root writes, INVLPG and the return from a trap drop old instructions.
  bool serialising_drops_code = false;
  /// R7, R16: those, and every other invalidation, wait for the store buffer.
  bool serialising_drains = false;
  /// R7, R15: after a local flush, the walker or fetches see their own hart's buffered stores.
  bool sees_own_stores = false;
  /// R15: the local icache flush is fence.i, which some read as a full barrier.
  bool has_fence_i = false;
  /// R7: what orders later loads orders later walks too.
  bool walks_are_loads = false;
  /// R7: wmb() and rmb() are DSBs, which hold up every later instruction.
  bool has_dsb = false;
  /// R17: ISB, and the entry to and return from a handler, keep later loads behind a branch.
  bool has_isb = false;
  /// R22: an atomic's read and its write take effect apart.
  bool splits_atomics = false;
  /// R22: a load that gets some bytes from its own hart's store may get the others earlier.
  bool splits_forwarding = false;
  /// R23: every acquire and release is an instruction that orders one way, and an acquire waits for
  /// earlier releases. Elsewhere a load or store that is one is a plain access and a fence.
  bool has_one_way_accesses = false;
  /// C11's seq_cst gets its full barrier from the store. Elsewhere it comes from the load.
  bool seq_cst_store_drains = false;
};

inline constexpr std::array architectures{
    Architecture{.arch = Arch::riscv,
                 .name = "riscv",
                 .memory = MemoryModel::weak,
                 .global_is_inherited = true,
                 .fewest_levels = 3,
                 .caches_invalid_entries = true,
                 .sees_own_stores = true,
                 .has_fence_i = true,
                 .walks_are_loads = true},
    Architecture{.arch = Arch::x86,
                 .name = "x86",
                 .memory = MemoryModel::tso,
                 .asid_bits = 12,
                 .address_flush_reaches_walk_cache = true,
                 .has_invlpg = true,
                 .fault_invalidates = true,
                 .always_sets_flags = true,
                 .serialising_drops_code = true,
                 .serialising_drains = true,
                 .seq_cst_store_drains = true},
    Architecture{.arch = Arch::arm64,
                 .name = "arm64",
                 .memory = MemoryModel::weak,
                 .has_upper_root = true,
                 .address_flush_reaches_walk_cache = true,
                 .address_flush_reaches_globals = true,
                 .has_leaf_flush = true,
                 .has_broadcast = true,
                 .needs_break_before_make = true,
                 .has_dsb = true,
                 .has_isb = true,
                 .splits_atomics = true,
                 .splits_forwarding = true,
                 .has_one_way_accesses = true},
};

constexpr const Architecture& architecture(Arch arch) {
  return architectures.at(static_cast<std::size_t>(arch));
}

constexpr std::string_view name(Arch arch) { return architecture(arch).name; }

}  // namespace flushproof
