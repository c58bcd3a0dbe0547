// The operations on pages, roots and code. Their rules are in pages.hpp and tlb.hpp.
#pragma once

#include "flushproof/core/traits.hpp"
#include "flushproof/mmu/pte.hpp"

namespace flushproof {

/// FP_LEAF, FP_BROADCAST, FP_FLUSH and FP_INVPCID.
namespace how {
inline constexpr std::uint32_t leaf = 1;
inline constexpr std::uint32_t broadcast = 2;
inline constexpr std::uint32_t flush = 4;
inline constexpr std::uint32_t invpcid = 8;
}  // namespace how

namespace orders {
/// R15, R16.
inline Ordering if_icache_flush_orders_data(const Platform<>& platform) {
  const Architecture& switches = platform.switches();
  return full_barrier_if(
      switches.serialising_drains ||
      (switches.has_fence_i && platform.assumes(Assumption::fence_i_orders_data)));
}
}  // namespace orders

namespace op {

/// Of an operation on tables or caches. Any walker may notice it at once, so it never moves.
constexpr Traits on_translation(const Footprint& footprint, Buffering buffering,
                                OrderingRule ordering = orders::nothing) {
  return {footprint, moves::neither, HandlerRace::none, buffering,
          ordering,  Waits::never,   Changes::nothing};
}

FLUSHPROOF_OP(AllocatePage, (bool, is_table));
constexpr Traits traits(const AllocatePage&, const Context&) {
  return on_translation(touches::tables_and_mmus, Buffering::none);
}

FLUSHPROOF_OP(Free, (Address, page));
constexpr Traits traits(const Free&, const Context&) {
  return on_translation(touches::memory | touches::tables_and_mmus, Buffering::note);
}

FLUSHPROOF_OP(Map, (Address, root), (Address, va), (Address, page), (Rights, rights));
constexpr Traits traits(const Map&, const Context&) {
  return on_translation(touches::tables_and_mmus, Buffering::none);
}

FLUSHPROOF_OP(WriteCode, (Address, page));
constexpr Traits traits(const WriteCode&, const Context&) {
  return on_translation(touches::memory | touches::tables_and_mmus, Buffering::access);
}

FLUSHPROOF_OP(LoadRoot, (Address, root), (std::uint64_t, asid), (std::uint32_t, how));
constexpr Traits traits(const LoadRoot&, const Context&) {
  return on_translation(touches::tables | touches::own_mmu, Buffering::walk,
                        orders::if_serialising);
}

/// arm64's write of a TTBR, with the pair that the two registers now hold.
FLUSHPROOF_OP(StageRoot, (Address, root), (std::uint64_t, asid));
constexpr Traits traits(const StageRoot&, const Context&) {
  return on_translation(touches::tables | touches::own_mmu, Buffering::walk);
}

/// arm64's ISB.
FLUSHPROOF_OP(Synchronise);
constexpr Traits traits(const Synchronise&, const Context&) {
  return on_translation(touches::tables | touches::own_mmu, Buffering::walk);
}

// A flush may be a broadcast, so these two have their rules in shootdown/flush.hpp.

constexpr Footprint reach_of_flush(std::uint32_t flags) {
  return touches::own_mmu | touches::broadcasts((flags & how::broadcast) != 0 ? all_cpus : Whose{});
}

FLUSHPROOF_OP(FlushTlb, (std::uint64_t, asid), (Address, va), (std::uint32_t, how));
constexpr Traits traits(const FlushTlb& flush, const Context&) {
  return on_translation(touches::tables | reach_of_flush(flush.how), Buffering::walk,
                        orders::if_serialising);
}

FLUSHPROOF_OP(FlushIcache, (std::uint32_t, how));
constexpr Traits traits(const FlushIcache& flush, const Context&) {
  return on_translation(reach_of_flush(flush.how), Buffering::walk,
                        orders::if_icache_flush_orders_data);
}

}  // namespace op

}  // namespace flushproof
