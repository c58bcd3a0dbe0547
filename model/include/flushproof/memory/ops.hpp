// The operations on memory. Their rules are in access.hpp, and in reorder.hpp for `tso` and
// `weak`. An access is 1 to 8 bytes, and an update gives the old value.
#pragma once

#include "flushproof/core/state.hpp"
#include "flushproof/core/traits.hpp"
#include "flushproof/domain/alu.hpp"

namespace flushproof {

/// The ordering that an access asks for.
enum class Order : std::uint8_t {
  relaxed,
  acquire,
  release,
  acq_rel,
  seq_cst,  ///< C11's
  full,     ///< Linux's: smp_mb() on both sides (R25)
  // The rest are instructions that order one way. annotation.hpp says what the others compile to.
  annotated_acquire,  ///< RCpc: arm64's LDAPR
  annotated_release,
  rcsc_acquire,  ///< it also waits for earlier RCsc releases: RISC-V's .aq, and arm64's A
  rcsc_release,
  rcsc_acq_rel,
  no_return,  ///< a relaxed update whose old value goes nowhere: arm64's STADD
  no_return_release,
  unlock,  ///< a store's `release`, of a lock that must be held
};

constexpr bool releases(Order order) {
  return order != Order::relaxed && order != Order::acquire && order != Order::annotated_acquire &&
         order != Order::rcsc_acquire && order != Order::no_return;
}

constexpr bool acquires(Order order) {
  return order != Order::relaxed && order != Order::release && order != Order::annotated_release &&
         order != Order::rcsc_release && order < Order::no_return;
}

/// Those with names are what C asks for. Any other is an instruction's: see barrier_with().
enum class Barrier : std::uint16_t {  // NOLINT(performance-enum-size): for those others
  full,
  read,
  write,
  acquire,
  release,
  acq_rel,
  device_write,  ///< wmb()
  device_read,   ///< rmb()
  device_full,   ///< mb(), short of waiting for broadcasts
  isb,
};

inline constexpr unsigned first_exact_barrier = 1U << 10;

constexpr Barrier barrier_with(const FenceSets& sets) {
  return static_cast<Barrier>(first_exact_barrier | (sets.after_reads * 32U) | sets.after_writes);
}

constexpr bool is_barrier(std::uint64_t number) {
  return number <= static_cast<std::uint64_t>(Barrier::isb) || number / first_exact_barrier == 1;
}

namespace op {

/// An access moves only if nothing races with it, which is for an engine to find out. What it
/// orders follows from its Order.
constexpr Traits accesses(const Footprint& bytes, Waits waits, Changes changes) {
  return {bytes, moves::neither, HandlerRace::none, Buffering::access, orders::nothing,
          waits, changes};
}

FLUSHPROOF_OP(Load, (Extent, at), (Order, order));
constexpr Traits traits(const Load& load, const Context&) {
  return accesses(touches::reading(load.at), Waits::never, Changes::nothing);
}

template <Domain D = Concrete>
FLUSHPROOF_OP(Store, (Extent, at), (Word<D>, value), (Order, order));
template <Domain D>
constexpr Traits traits(const Store<D>& store, const Context&) {
  return accesses(touches::writing(store.at), Waits::never, Changes::by_value);
}

template <Domain D = Concrete>
FLUSHPROOF_OP(Update, (Extent, at), (Alu, operation), (Word<D>, operand), (Order, order));
template <Domain D>
constexpr Traits traits(const Update<D>& update, const Context&) {
  return accesses(touches::writing(update.at), Waits::never, Changes::by_value);
}

template <Domain D = Concrete>
FLUSHPROOF_OP(CompareExchange, (Extent, at), (Word<D>, expected), (Word<D>, desired),
              (Order, order));
template <Domain D>
constexpr Traits traits(const CompareExchange<D>& swap, const Context&) {
  return accesses(touches::writing(swap.at), Waits::never, Changes::by_value);
}

FLUSHPROOF_OP(Lock, (Extent, at), (Order, order));
constexpr Traits traits(const Lock& lock, const Context&) {
  return accesses(touches::writing(lock.at), Waits::for_lock, Changes::something);
}

FLUSHPROOF_OP(Fence, (Barrier, barrier));
constexpr Traits traits(const Fence& fence, const Context& context) {
  const Footprint reach = fence.barrier == Barrier::isb ? context.of_isb() : touches::nothing;
  // The earlier an ISB is, the less it drops.
  const Mover of_isb = context.isb_drops_code() ? moves::neither : moves::left;
  return {reach,
          reach.mmus.any() ? of_isb : moves::both,
          HandlerRace::none,
          Buffering::orders,
          orders::nothing,
          Waits::never,
          Changes::nothing};
}

/// A local that another CPU might reach comes into scope.
FLUSHPROOF_OP(BeginLocal, (Extent, at));
constexpr Traits traits(const BeginLocal& begin, const Context&) {
  return {touches::writing(begin.at),
          moves::neither,
          HandlerRace::none,
          Buffering::none,
          orders::nothing,
          Waits::never,
          Changes::nothing};
}

FLUSHPROOF_OP(EndLocal, (Extent, at));
constexpr Traits traits(const EndLocal& end, const Context&) {
  return {touches::writing(end.at), moves::neither, HandlerRace::none, Buffering::orders,
          orders::nothing,          Waits::never,   Changes::something};
}

/// The item at this place in the CPU's window takes effect. footprint_of() knows what each touches.
FLUSHPROOF_OP(Drain, (std::uint64_t, index));
constexpr Traits traits(const Drain&, const Context&) {
  return {touches::everything, moves::neither, HandlerRace::none, Buffering::remote,
          orders::nothing,     Waits::never,   Changes::nothing};
}

}  // namespace op

}  // namespace flushproof
