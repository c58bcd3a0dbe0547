// The operations that reach another CPU, or wait for one. Their rules are in calls.hpp, flush.hpp
// and rcu.hpp. The target performs Interrupt and Receive.
//
// A request that is pending early need not be taken early, so sending one moves left. A wait that
// no other CPU can begin again once it is over moves both ways.
#pragma once

#include "flushproof/core/state.hpp"
#include "flushproof/core/traits.hpp"
#include "flushproof/mmu/ops.hpp"

namespace flushproof {

namespace orders {
/// R19.
inline Ordering if_firmware_fences(const Platform<>& platform) {
  return full_barrier_if(platform.assumes(Assumption::firmware_call_is_fence));
}
/// R20: a wait is an acquire, if it is a wait at all.
inline Ordering later_loads_if_firmware_waits(const Platform<>& platform) {
  return {.refreshes = platform.assumes(Assumption::firmware_fence_waits)};
}
}  // namespace orders

/// Whether its sender can tell when the handler begins.
constexpr bool is_posted(Delivery delivery) {
  return delivery == Delivery::posted || delivery == Delivery::single;
}

namespace op {

FLUSHPROOF_OP(SendIpi, (std::uint64_t, target), (Address, function), (std::uint64_t, argument),
              (Delivery, delivery));
constexpr Traits traits(const SendIpi& send, const Context&) {
  return {touches::hart_and_requests(cpu_or_every(send.target)),
          moves::left,
          is_posted(send.delivery) ? HandlerRace::for_posted_calls : HandlerRace::none,
          Buffering::request,
          orders::nothing,
          Waits::never,
          Changes::nothing};
}

FLUSHPROOF_OP(FirmwareCall, (CpuSet, targets), (Address, function), (std::uint64_t, argument));
constexpr Traits traits(const FirmwareCall& call, const Context&) {
  return {touches::hart_and_requests(call.targets),
          moves::left,
          HandlerRace::none,
          Buffering::request,
          orders::if_firmware_fences,
          Waits::never,
          Changes::nothing};
}

FLUSHPROOF_OP(AwaitCalls, (Level, level));
constexpr Traits traits(const AwaitCalls& await, const Context&) {
  return {touches::hart_and_requests(every),
          moves::both,
          HandlerRace::none,
          Buffering::orders,
          await.level == Level::ipi ? orders::later_loads : orders::later_loads_if_firmware_waits,
          Waits::for_requests,
          Changes::nothing};
}

FLUSHPROOF_OP(AwaitPosted, (std::uint64_t, target));
constexpr Traits traits(const AwaitPosted& await, const Context&) {
  return {touches::hart_and_requests(cpu_or_every(await.target)),
          moves::left,
          HandlerRace::for_posted_calls,
          Buffering::orders,
          orders::nothing,
          Waits::for_requests,
          Changes::nothing};
}

FLUSHPROOF_OP(Interrupt, (Call, call));
constexpr Traits traits(const Interrupt& interrupt, const Context& context) {
  const Call& call = interrupt.call;
  // R18: the interrupt orders nothing, but the queue that most IPIs come through does.
  const bool is_bare_ipi = call.level == Level::ipi && call.delivery == Delivery::bare;
  const OrderingRule of_ipi = is_bare_ipi ? orders::nothing : orders::everything;
  // Entering a handler only hides things, unless the sender is waiting for just that.
  const bool is_noticed =
      is_posted(call.delivery) || context.translates || context.isb_drops_code();
  return {touches::hart_and_requests(call.delivery == Delivery::callback ? every : 0) |
              (context.translates ? touches::own_mmu : context.of_isb()),
          is_noticed ? moves::neither : moves::right,
          HandlerRace::none,
          Buffering::orders,
          call.level == Level::ipi ? of_ipi : orders::if_firmware_fences,
          Waits::never,
          Changes::nothing};
}

FLUSHPROOF_OP(ReturnFromInterrupt, (Level, level));
constexpr Traits traits(const ReturnFromInterrupt& from, const Context& context) {
  const bool drops = context.return_drops_code || context.isb_drops_code();
  return {touches::hart_and_requests() | (drops ? touches::own_mmu : context.of_isb()),
          drops ? moves::neither : moves::left,
          HandlerRace::none,
          Buffering::orders,
          from.level == Level::ipi ? orders::if_serialising : orders::nothing,
          Waits::never,
          Changes::something};
}

FLUSHPROOF_OP(Receive, (Broadcast, broadcast));
constexpr Traits traits(const Receive&, const Context& context) {
  const Footprint accesses{.harts = own_cpu, .backlogs = own_cpu};
  return {touches::broadcasts(own_cpu) | touches::tables | touches::own_mmu |
              (context.translates ? accesses : touches::nothing),
          moves::neither,
          HandlerRace::none,
          Buffering::none,
          orders::nothing,
          Waits::never,
          Changes::nothing};
}

FLUSHPROOF_OP(AwaitBroadcasts);
constexpr Traits traits(const AwaitBroadcasts&, const Context& context) {
  return {touches::broadcasts(all_cpus) | reach_of_finish(context),
          moves::neither,
          HandlerRace::none,
          Buffering::orders,
          orders::everything,
          Waits::for_broadcasts,
          Changes::nothing};
}

/// It looks at every hart, and is a barrier on each (R21).
inline constexpr Traits begins_grace_period{touches::everything, moves::neither,  HandlerRace::none,
                                            Buffering::remote,   orders::nothing, Waits::never,
                                            Changes::nothing};

FLUSHPROOF_OP(BeginGracePeriod);
constexpr Traits traits(const BeginGracePeriod&, const Context&) { return begins_grace_period; }

FLUSHPROOF_OP(CallAfterGracePeriod, (Address, function), (std::uint64_t, argument));
constexpr Traits traits(const CallAfterGracePeriod&, const Context&) { return begins_grace_period; }

FLUSHPROOF_OP(AwaitGracePeriod);
constexpr Traits traits(const AwaitGracePeriod&, const Context&) {
  return {touches::hart_and_requests(every),
          moves::both,
          HandlerRace::none,
          Buffering::orders,
          orders::everything,
          Waits::for_requests,
          Changes::nothing};
}

}  // namespace op

}  // namespace flushproof
