// The operations on a hart's own masks, mode and task. Their rules are in hart.hpp.
//
// Masking and leaving user mode only ever hide things, so they can wait: they move right. Their
// opposites only expose things, so they can come early: they move left.
#pragma once

#include "flushproof/core/state.hpp"
#include "flushproof/core/traits.hpp"

namespace flushproof {

/// The stages of a task's move, and its end on a CPU that has another task to go back to.
enum class Handover : std::uint8_t { stop, leave, arrive, resume, finish };

namespace op {

/// Of an operation that changes nothing, and reads nothing that another context can change.
constexpr Traits only_reads(const Footprint& own) {
  return {own,          moves::both,     HandlerRace::none, Buffering::none, orders::nothing,
          Waits::never, Changes::nothing};
}

FLUSHPROOF_OP(SetIrqs, (bool, off));
constexpr Traits traits(const SetIrqs& set, const Context&) {
  return {touches::hart_and_requests(),
          set.off ? moves::right : moves::left,
          HandlerRace::none,
          Buffering::masks,
          orders::nothing,
          Waits::never,
          Changes::nothing};
}

FLUSHPROOF_OP(ReadIrqs);
constexpr Traits traits(const ReadIrqs&, const Context&) { return only_reads(touches::own_hart); }

FLUSHPROOF_OP(SetPreemption, (bool, off));
constexpr Traits traits(const SetPreemption& set, const Context& context) {
  const Mover unless_read = set.off ? moves::right : moves::left;
  return {touches::hart_and_requests(),
          context.reads_preemption ? moves::neither : unless_read,
          HandlerRace::none,
          Buffering::masks,
          orders::nothing,
          Waits::never,
          Changes::nothing};
}

/// R21: a read-side section in which the task may be preempted begins or ends.
FLUSHPROOF_OP(SetReader, (Cpu, task), (bool, on));
constexpr Traits traits(const SetReader& set, const Context&) {
  const Whose home{.own = true, .named = cpu_or_every(set.task)};
  return {{.harts = home, .requests = home},
          set.on ? moves::right : moves::left,
          HandlerRace::none,
          Buffering::masks,
          orders::nothing,
          Waits::never,
          Changes::nothing};
}

FLUSHPROOF_OP(ReadPreemption);
constexpr Traits traits(const ReadPreemption&, const Context&) {
  return only_reads(touches::own_hart);
}

FLUSHPROOF_OP(EnterUser, (Address, root));
constexpr Traits traits(const EnterUser&, const Context& context) {
  // With no kernel mode in between, it also hides the old address space.
  return {touches::own_hart | context.of_isb(),
          context.switches_space ? moves::neither : moves::left,
          HandlerRace::for_mode,
          Buffering::note,
          orders::nothing,
          Waits::never,
          Changes::by_value};
}

FLUSHPROOF_OP(LeaveUser);
constexpr Traits traits(const LeaveUser&, const Context&) {
  return {touches::own_hart, moves::right, HandlerRace::for_mode, Buffering::none,
          orders::nothing,   Waits::never, Changes::by_value};
}

FLUSHPROOF_OP(SwitchTask, (Handover, handover), (Hart<Concrete>, mode));
constexpr Traits traits(const SwitchTask&, const Context&) {
  return {touches::hart_and_requests(), moves::neither, HandlerRace::none, Buffering::orders,
          orders::everything,           Waits::never,   Changes::something};
}

FLUSHPROOF_OP(ReadCpu);
constexpr Traits traits(const ReadCpu&, const Context&) { return only_reads(touches::nothing); }

FLUSHPROOF_OP(ReadAssumption, (Assumption, assumption));
constexpr Traits traits(const ReadAssumption&, const Context&) {
  return only_reads(touches::nothing);
}

}  // namespace op

}  // namespace flushproof
