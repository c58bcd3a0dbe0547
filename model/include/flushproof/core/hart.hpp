// A hart's modes and masks.
#pragma once

#include "flushproof/core/effect.hpp"
#include "flushproof/core/ops.hpp"
#include "flushproof/core/state.hpp"
#include "flushproof/mmu/fading.hpp"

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

/// R21: no grace period waits for it any more, if it is no reader now.
template <Domain D>
void note_quiescence(Machine<D>& machine, Cpu cpu) {
  const Bool<D> quiescent = !is_rcu_reader(machine.harts[cpu]);
  machine.requests.holdouts.erase_if([&](const Holdout& holdout) {
    return Bool<D>{holdout.reader == cpu && !holdout.is_task} && quiescent;
  });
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
Effect<D> execute(Machine<D>& machine, Cpu /*cpu*/, const op::SetReader& set) {
  auto& nesting = machine.harts.at(set.task).rcu_nesting;
  Effect<D> effect{};
  effect.report(Violation::assertion, Bool<D>{!set.on} && nesting == Word<D>{0});
  nesting = set.on ? nesting + Word<D>{1} : nesting - Word<D>{1};
  machine.requests.holdouts.erase_if([&](const Holdout& holdout) {
    return Bool<D>{holdout.reader == set.task && holdout.is_task} && nesting == Word<D>{0};
  });
  return effect;
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::ReadPreemption& /*read*/) {
  return giving<D>(machine.harts[cpu].preempt_count);
}

/// R17: changing mode orders nothing and drops nothing, as x86's sysret does not. On arm64 it is an
/// ISB.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::EnterUser& enter) {
  auto& hart = machine.harts[cpu];
  Effect<D> effect{};
  effect.report(Violation::assertion, irqs_masked(hart));
  when(hart, !irqs_masked(hart), [&] {
    hart.user = Bool<D>{true};
    hart.space = Word<D>{enter.root};
  });
  synchronise_context(machine, cpu);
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

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu /*cpu*/, const op::ReadAssumption& read) {
  return giving<D>(ite(machine.assumes(read.assumption), Word<D>{1}, Word<D>{0}));
}

}  // namespace flushproof
