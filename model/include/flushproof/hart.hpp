// A hart's modes and masks, and the RCU grace periods that wait on them.
#pragma once

#include "effect.hpp"
#include "op.hpp"
#include "state.hpp"

namespace flushproof {

template <Domain D>
Bool<D> in_handler(const Hart<D>& hart) {
  return hart.in_ipi || hart.in_firmware;
}

template <Domain D>
Bool<D> runs_at(const Hart<D>& hart, Level level) {
  if (level == Level::firmware) return hart.in_firmware;
  return level == Level::ipi ? hart.in_ipi && !hart.in_firmware : !in_handler(hart);
}

/// R18: handlers run with IRQs off.
template <Domain D>
Bool<D> irqs_masked(const Hart<D>& hart) {
  return hart.irqs_off || in_handler(hart);
}

/// Handlers run in kernel mode.
template <Domain D>
Bool<D> in_user_mode(const Hart<D>& hart) {
  return hart.user && !in_handler(hart);
}

/// R21: a grace period waits for a hart that has IRQs or preemption off.
template <Domain D>
Bool<D> is_rcu_reader(const Hart<D>& hart) {
  return hart.irqs_off || hart.in_ipi || !(hart.preempt_count == Word<D>{0});
}

/// Whether its task could be switched out now.
template <Domain D>
Bool<D> is_preemptible(const Hart<D>& hart) {
  return !irqs_masked(hart) && hart.preempt_count == Word<D>{0};
}

template <Domain D>
void note_quiescence(Machine<D>& machine, Cpu cpu) {
  const Bool<D> quiescent = !is_rcu_reader(machine.harts[cpu]);
  machine.requests.holdouts.erase_if(
      [&](const Holdout& holdout) { return Bool<D>{holdout.reader == cpu} && quiescent; });
}

/// Turning IRQs on in a handler is a kernel bug.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::SetIrqs& set) {
  auto& hart = machine.harts[cpu];
  Effect<D> effect{};
  effect.report(Violation::assertion, Bool<D>{!set.off} && in_handler(hart));
  when(hart, !in_handler(hart), [&] { hart.irqs_off = Bool<D>{set.off}; });
  note_quiescence(machine, cpu);
  return effect;
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::ReadIrqs& /*read*/) {
  return giving<D>(ite(irqs_masked(machine.harts[cpu]), Word<D>{1}, Word<D>{0}));
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::SetPreemption& set) {
  auto& count = machine.harts[cpu].preempt_count;
  Effect<D> effect{};
  effect.report(Violation::assertion, Bool<D>{!set.off} && count == Word<D>{0});
  count = set.off ? count + Word<D>{1} : count - Word<D>{1};
  note_quiescence(machine, cpu);
  return effect;
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::ReadPreemption& /*read*/) {
  return giving<D>(machine.harts[cpu].preempt_count);
}

/// R17: changing mode orders nothing and drops nothing, as x86's sysret does not.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::EnterUser& enter) {
  auto& hart = machine.harts[cpu];
  Effect<D> effect{};
  effect.report(Violation::assertion, irqs_masked(hart));
  when(hart, !irqs_masked(hart), [&] {
    hart.user = Bool<D>{true};
    hart.space = Word<D>{enter.root};
  });
  return effect;
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::LeaveUser& /*leave*/) {
  machine.harts[cpu].user = Bool<D>{false};
  machine.harts[cpu].space = Word<D>{0};
  return {};
}

/// The hart takes on another task's mode and masks. Its root, caches and broadcasts stay (R8).
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::SwitchTask& next) {
  auto& hart = machine.harts[cpu];
  hart.user = Bool<D>{next.mode.user};
  hart.space = Word<D>{next.mode.space};
  hart.irqs_off = Bool<D>{next.mode.irqs_off};
  hart.preempt_count = Word<D>{next.mode.preempt_count};
  note_quiescence(machine, cpu);
  return {};
}

template <Domain D>
Effect<D> execute(Machine<D>& /*machine*/, Cpu cpu, const op::ReadCpu& /*read*/) {
  return giving<D>(Word<D>{std::uint64_t{cpu}});
}

/// R21: only those that are reading when it begins hold it up.
template <Domain D>
void begin_grace_period(Machine<D>& machine, Cpu waiter, const Bool<D>& condition) {
  for (Cpu reader = 0; reader < machine.cpus(); ++reader) {
    machine.requests.holdouts.insert({waiter, reader},
                                     condition && is_rcu_reader(machine.harts[reader]));
  }
}

template <Domain D>
Bool<D> is_held_up(const Requests<D>& requests, Cpu waiter) {
  return requests.holdouts.any([&](const Holdout& holdout) { return holdout.waiter == waiter; });
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::BeginGracePeriod& /*begin*/) {
  begin_grace_period(machine, cpu, Bool<D>{true});
  return {};
}

inline constexpr Cpu max_callbacks = 16;

/// Each callback has a grace period of its own, whose waiter is its CPU modulo max_cpus. It then
/// interrupts that CPU as an IPI would.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::CallAfterGracePeriod& defer) {
  auto& pending = machine.requests.pending;
  Effect<D> effect{};
  effect.overflow = Bool<D>{true};
  for (Cpu place = 1; place <= max_callbacks && !is_zero(effect.overflow); ++place) {
    const Cpu waiter = cpu + (place * max_cpus);
    const Bool<D> taken = pending.any([&](const Call& call) { return call.sender == waiter; });
    pending.insert({cpu, Level::ipi, waiter, Level::task, defer.function, defer.argument,
                    Delivery::callback, 0},
                   effect.overflow && !taken);
    begin_grace_period(machine, waiter, effect.overflow && !taken);
    effect.overflow = effect.overflow && taken;
  }
  return effect;
}

/// False for a callback whose grace period has not passed.
template <Domain D>
Bool<D> is_due(const Requests<D>& requests, const Call& call) {
  return call.delivery == Delivery::callback ? !is_held_up(requests, call.sender) : Bool<D>{true};
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::AwaitGracePeriod& /*await*/) {
  return blocked_while<D>(is_held_up(machine.requests, cpu));
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu /*cpu*/, const op::ReadAssumption& read) {
  return giving<D>(ite(machine.assumes(read.assumption), Word<D>{1}, Word<D>{0}));
}

}  // namespace flushproof
