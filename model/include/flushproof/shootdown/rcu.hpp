// RCU grace periods: waiting until every CPU has been seen outside a read-side section.
#pragma once

#include "flushproof/core/hart.hpp"
#include "flushproof/shootdown/ops.hpp"

namespace flushproof {

/// R21: only those that are reading when it begins hold it up.
template <Domain D>
void begin_grace_period(Machine<D>& machine, Cpu waiter, const Bool<D>& condition) {
  for (Cpu reader = 0; reader < machine.cpus(); ++reader) {
    const Hart<D>& hart = machine.harts[reader];
    machine.requests.holdouts.insert({waiter, reader, false}, condition && is_rcu_reader(hart));
    machine.requests.holdouts.insert({waiter, reader, true},
                                     condition && !(hart.rcu_nesting == Word<D>{0}));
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

}  // namespace flushproof
