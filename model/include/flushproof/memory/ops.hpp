// The operations on memory. Their rules are in access.hpp, and in ordering.hpp for `tso` and
// `weak`. An access is 1 to 8 bytes, and an update gives the old value.
#pragma once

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
  // RISC-V's .aq and .rl bits order one way only. Its compilers and Linux use fences instead.
  annotated_acquire,
  annotated_release,
};

constexpr bool acquires(Order order) {
  return order != Order::relaxed && order != Order::release && order != Order::annotated_release;
}

constexpr bool releases(Order order) {
  return order != Order::relaxed && order != Order::acquire && order != Order::annotated_acquire;
}

enum class Barrier : std::uint8_t { full, read, write, acquire, release, acq_rel, device_write };

namespace orders {
/// R7: wmb().
inline Ordering if_device_barrier_drains(const Platform<>& platform) {
  return full_barrier_if(platform.switches().device_barrier_drains);
}
}  // namespace orders

namespace op {

/// An access moves only if nothing races with it, which is for an engine to find out. ordering.hpp
/// applies its Order, so `surely` is just the barrier that it is whatever it reads.
constexpr Traits accesses(const Footprint& bytes, OrderingRule surely, Waits waits,
                          Changes changes) {
  return {bytes, moves::neither, HandlerRace::none, Buffering::shared, surely, waits, changes};
}

FLUSHPROOF_OP(Load, (Extent, at), (Order, order));
constexpr Traits traits(const Load& load, const Context&) {
  return accesses(touches::reading(load.at), orders::nothing, Waits::never, Changes::nothing);
}

template <Domain D = Concrete>
FLUSHPROOF_OP(Store, (Extent, at), (Word<D>, value), (Order, order));
template <Domain D>
constexpr Traits traits(const Store<D>& store, const Context&) {
  return accesses(touches::writing(store.at), orders::nothing, Waits::never, Changes::by_value);
}

template <Domain D = Concrete>
FLUSHPROOF_OP(Update, (Extent, at), (Alu, operation), (Word<D>, operand), (Order, order));
template <Domain D>
constexpr Traits traits(const Update<D>& update, const Context&) {
  return accesses(touches::writing(update.at),
                  acquires(update.order) ? orders::later_loads : orders::nothing, Waits::never,
                  Changes::by_value);
}

template <Domain D = Concrete>
FLUSHPROOF_OP(CompareExchange, (Extent, at), (Word<D>, expected), (Word<D>, desired),
              (Order, order));
template <Domain D>
constexpr Traits traits(const CompareExchange<D>& swap, const Context&) {
  return accesses(touches::writing(swap.at), orders::nothing, Waits::never, Changes::by_value);
}

FLUSHPROOF_OP(Lock, (Extent, at), (Order, order));
constexpr Traits traits(const Lock& lock, const Context&) {
  return accesses(touches::writing(lock.at),
                  acquires(lock.order) ? orders::later_loads : orders::nothing, Waits::for_lock,
                  Changes::something);
}

/// ordering.hpp also keeps later stores behind earlier ones, for the kinds that order stores.
constexpr OrderingRule ordering_of(Barrier barrier) {
  switch (barrier) {
    case Barrier::full: return orders::everything;
    case Barrier::read:
    case Barrier::acquire:
    case Barrier::acq_rel: return orders::later_loads;
    case Barrier::write:
    case Barrier::release: break;
    case Barrier::device_write: return orders::if_device_barrier_drains;
  }
  return orders::nothing;
}

FLUSHPROOF_OP(Fence, (Barrier, barrier));
constexpr Traits traits(const Fence& fence, const Context&) {
  return {touches::nothing,           moves::both,  HandlerRace::none, Buffering::orders,
          ordering_of(fence.barrier), Waits::never, Changes::nothing};
}

/// A local that another CPU might reach comes into scope.
FLUSHPROOF_OP(BeginLocal, (Extent, at));
constexpr Traits traits(const BeginLocal& begin, const Context&) {
  return accesses(touches::writing(begin.at), orders::nothing, Waits::never, Changes::nothing);
}

FLUSHPROOF_OP(EndLocal, (Extent, at));
constexpr Traits traits(const EndLocal& end, const Context&) {
  return {touches::writing(end.at), moves::neither, HandlerRace::none, Buffering::releases,
          orders::nothing,          Waits::never,   Changes::something};
}

/// The item at this place in the CPU's store buffer reaches memory (buffer.hpp).
FLUSHPROOF_OP(Drain, (std::uint64_t, index));
constexpr Traits traits(const Drain&, const Context&) {
  return {touches::memory | touches::tables_and_mmus,
          moves::neither,
          HandlerRace::none,
          Buffering::releases,
          orders::nothing,
          Waits::never,
          Changes::nothing};
}

}  // namespace op

}  // namespace flushproof
