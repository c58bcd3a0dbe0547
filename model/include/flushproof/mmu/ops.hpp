// The operations on pages, roots and code. Their rules are in pages.hpp, invalidation.hpp and
// translate.hpp.
#pragma once

#include "flushproof/core/traits.hpp"
#include "flushproof/mmu/pte.hpp"

namespace flushproof {

/// FP_LEAF to FP_UPPER, and then what only instructions say.
namespace how {
inline constexpr std::uint32_t leaf = 1;
inline constexpr std::uint32_t broadcast = 2;
inline constexpr std::uint32_t flush = 4;
inline constexpr std::uint32_t invpcid = 8;
inline constexpr std::uint32_t upper = 16;
/// A root write without its ISB.
inline constexpr std::uint32_t bare = 32;
/// INVLPG with EFER.TCE set.
inline constexpr std::uint32_t tce = 64;
/// INVLPGB's.
inline constexpr std::uint32_t globals = 128;
inline constexpr std::uint32_t large_stride = 256;
/// A translation for a load or store, which an EndAccess follows.
inline constexpr std::uint32_t held = 512;
/// A translation on a CPU of which it is known which bits its walker sets: those of the next two.
inline constexpr std::uint32_t known_walker = 1024;
inline constexpr std::uint32_t sets_accessed = 2048;
inline constexpr std::uint32_t sets_dirty = 4096;
/// Times the levels of the mode that a root is loaded in, if it names one.
inline constexpr std::uint32_t levels = 8192;
}  // namespace how

namespace orders {
inline Ordering if_dsb(const Platform<>& platform) {
  return full_barrier_if(platform.switches().has_dsb);
}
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

/// 2^order pages, aligned to their size.
FLUSHPROOF_OP(AllocateLarge, (std::uint32_t, order));
constexpr Traits traits(const AllocateLarge&, const Context&) {
  return on_translation(touches::tables, Buffering::none);
}

FLUSHPROOF_OP(Free, (Address, page));
constexpr Traits traits(const Free&, const Context&) {
  return on_translation(touches::memory | touches::tables_and_mmus, Buffering::note);
}

/// A large page is freed as a whole by its first address, and else piece by piece.
constexpr Extent extent_of(const Free& free) {
  const Region region = region_of(free.page);
  const bool is_whole = region.base >= large_pages.base && free.page == allocation_of(free.page);
  return {free.page, is_whole ? region.stride / 2 : page_size};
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

/// op::Translate's `pick` should take each value below this.
inline constexpr std::uint64_t max_ways = 6;

/// The ways that an access can go are numbered, and `pick` is taken modulo their count. It gives 1
/// more than the address of the page, or 0 for a fault.
FLUSHPROOF_OP(Translate, (Address, va), (Rights, right), (std::uint64_t, pick),
              (std::uint32_t, how));
constexpr Traits traits(const Translate&, const Context&) {
  return on_translation(
      touches::tables_and_mmus | touches::own_hart | Footprint{.backlogs = all_cpus},
      Buffering::walk);
}

/// The access of a `how::held` translation has been issued, or its fault is taken.
FLUSHPROOF_OP(EndAccess, (bool, has_faulted));
constexpr Traits traits(const EndAccess& end, const Context&) {
  return on_translation(touches::own_mmu | Footprint{.backlogs = own_cpu},
                        end.has_faulted ? Buffering::note : Buffering::none);
}

// A flush may be a broadcast, so the rest have their rules in shootdown/flush.hpp.

constexpr Footprint reach_of_flush(std::uint32_t flags) {
  return touches::own_mmu | touches::broadcasts((flags & how::broadcast) != 0 ? all_cpus : Whose{});
}

FLUSHPROOF_OP(FlushTlb, (std::uint64_t, asid), (Address, va), (std::uint32_t, how));
constexpr Traits traits(const FlushTlb& flush, const Context&) {
  return on_translation(touches::tables | reach_of_flush(flush.how), Buffering::walk,
                        orders::if_serialising);
}

/// TLBI, SINVAL.VMA or INVLPGB, with no barrier. `further` and `hint` are as in a Reach.
FLUSHPROOF_OP(Invalidate, (std::uint64_t, asid), (Address, va), (std::uint32_t, how),
              (std::uint32_t, further), (std::uint32_t, hint));
constexpr Traits traits(const Invalidate& flush, const Context&) {
  return on_translation(touches::tables | reach_of_flush(flush.how), Buffering::walk,
                        orders::if_serialising);
}

/// SFENCE.W.INVAL.
FLUSHPROOF_OP(OrderInvalidations);
constexpr Traits traits(const OrderInvalidations&, const Context&) {
  return on_translation(touches::tables | touches::own_mmu, Buffering::walk);
}

/// What a DSB touches besides its broadcasts.
constexpr Footprint reach_of_finish(const Context& context) {
  if (context.invalidates_code) return {.mmus = all_cpus};
  return context.invalidates ? touches::own_mmu : touches::nothing;
}

/// DSB NSH, or SFENCE.INVAL.IR.
FLUSHPROOF_OP(FinishFlushes);
constexpr Traits traits(const FinishFlushes&, const Context& context) {
  return on_translation(reach_of_finish(context), Buffering::orders, orders::if_dsb);
}

/// IC, of one page or of `every` one, with no barrier. `at` is an address that the code uses.
FLUSHPROOF_OP(InvalidateCode, (Address, at), (std::uint32_t, how));
constexpr Traits traits(const InvalidateCode& flush, const Context&) {
  return on_translation(touches::tables | reach_of_flush(flush.how), Buffering::walk);
}

/// DC CVAU.
FLUSHPROOF_OP(CleanCode, (Address, at));
constexpr Traits traits(const CleanCode&, const Context&) {
  return on_translation(touches::tables_and_mmus, Buffering::orders);
}

FLUSHPROOF_OP(FlushIcache, (std::uint32_t, how));
constexpr Traits traits(const FlushIcache& flush, const Context&) {
  return on_translation(reach_of_flush(flush.how), Buffering::walk,
                        orders::if_icache_flush_orders_data);
}

}  // namespace op

}  // namespace flushproof
