// Making another CPU run a function: by an IPI, which the IRQ mask holds off, or by a firmware
// call, which it does not.
#pragma once

#include <string>

#include "flushproof/core/hart.hpp"
#include "flushproof/mmu/icache.hpp"
#include "flushproof/shootdown/rcu.hpp"

namespace flushproof {

/// How many equal requests may be pending at one CPU. More cut the run.
inline constexpr std::uint32_t max_equal_calls = 16;

/// The bound that an Effect's `overflow` stands for, in words.
inline std::string overflow_bound() {
  return "at most " + std::to_string(max_equal_calls) +
         " equal requests or RCU callbacks pending at a CPU and " + std::to_string(max_pages) +
         " pages, " + std::to_string(large_pages.count) + " of them large";
}

/// Makes `call` pending, and says whether there was no room for it.
template <Domain D>
Bool<D> make_pending(Requests<D>& requests, Call call, Bool<D> unplaced) {
  for (call.copy = 0; call.copy < max_equal_calls && !is_zero(unplaced); ++call.copy) {
    const Bool<D> taken = requests.pending.get(call);
    requests.pending.insert(call, unplaced);
    unplaced = unplaced && taken;
  }
  return unplaced;
}

/// The same, from whichever level its sender runs at.
template <Domain D>
Bool<D> post(Machine<D>& machine, Call call, const Bool<D>& condition) {
  Bool<D> overflow{};
  for (const Level level : {Level::task, Level::ipi, Level::firmware}) {
    call.sender_level = level;
    const Bool<D> sends = condition && runs_at(machine.harts[call.sender], level);
    const Bool<D> full = make_pending(machine.requests, call, sends);
    overflow = overflow || full;
  }
  return overflow;
}

/// R18: an IPI is pending until its target takes it. Pending ones may be taken in any order.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::SendIpi& send) {
  Effect<D> effect{};
  if (send.target >= machine.cpus()) {
    effect.report(Violation::bad_access, Bool<D>{true});
    return effect;
  }
  const Call call{static_cast<Cpu>(send.target),
                  Level::ipi,
                  cpu,
                  {},
                  send.function,
                  send.argument,
                  send.delivery,
                  0};
  effect.overflow = post(machine, call, Bool<D>{true});
  return effect;
}

/// R20: SBI promises only that the requests were sent. Waiting for them is an assumption.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::FirmwareCall& request) {
  const Bool<D>& waits = machine.assumes(Assumption::firmware_fence_waits);
  Effect<D> effect{};
  // As in SBI, all ones name every CPU.
  const bool is_absent = request.targets != every && request.targets > low_bits(machine.cpus());
  effect.report(Violation::bad_access, Bool<D>{is_absent});
  for (Cpu target = 0; target < machine.cpus(); ++target) {
    if ((request.targets >> target & 1) == 0) continue;
    for (const Delivery delivery : {Delivery::awaited, Delivery::bare}) {
      const Call call{target,           Level::firmware,  cpu,      {},
                      request.function, request.argument, delivery, 0};
      const Bool<D> full = post(machine, call, delivery == Delivery::awaited ? waits : !waits);
      effect.overflow = effect.overflow || full;
    }
  }
  return effect;
}

/// Whether `call` is one that the context now running on `cpu` waits for.
template <Domain D>
Bool<D> awaits(const Machine<D>& machine, Cpu cpu, const op::AwaitCalls& await, const Call& call) {
  return Bool<D>{call.sender == cpu && call.level == await.level &&
                 call.delivery == Delivery::awaited} &&
         runs_at(machine.harts[cpu], call.sender_level);
}

/// R18, R20: until the handlers of this context's awaited calls have returned.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::AwaitCalls& await) {
  const auto awaited = [&](const Call& call) { return awaits(machine, cpu, await, call); };
  const auto& requests = machine.requests;
  return blocked_while<D>(requests.pending.any(awaited) || requests.running.any(awaited));
}

/// A sender has a request block for each target, and one more that is for `every`.
constexpr bool awaits(Cpu cpu, const op::AwaitPosted& await, const Call& call) {
  if (call.sender != cpu) return false;
  if (await.target == every && call.delivery == Delivery::single) return true;
  return call.delivery == Delivery::posted && await.target == call.target;
}

/// Until that block is free: its target has taken the call.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::AwaitPosted& await) {
  return blocked_while<D>(
      machine.requests.pending.any([&](const Call& call) { return awaits(cpu, await, call); }));
}

/// R18: the IRQ mask holds off an IPI. R19: firmware runs in machine mode, which only firmware
/// holds off.
template <Domain D>
Bool<D> can_take(const Hart<D>& hart, const Call& call) {
  return call.level == Level::firmware ? !hart.in_firmware : !irqs_masked(hart);
}

/// R17: entry to a handler drops nothing, but is an ISB on arm64.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::Interrupt& interrupt) {
  const Call& call = interrupt.call;
  auto& hart = machine.harts[cpu];
  const Bool<D> is_in_instruction =
      machine.paging.mmus[cpu].uses.any([](const Use& use) { return use.is_open; });
  const Bool<D> ready = Bool<D>{call.target == cpu} && machine.requests.pending.get(call) &&
                        !is_in_instruction && can_take(hart, call) &&
                        is_due(machine.requests, call);
  when(machine, ready, [&] {
    machine.requests.pending.set(call, Bool<D>{false});
    if (call.delivery == Delivery::awaited) machine.requests.running.insert(call);
    (call.level == Level::firmware ? hart.in_firmware : hart.in_ipi) = Bool<D>{true};
    synchronise_context(machine, cpu);
  });
  return blocked_while<D>(!ready);
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::ReturnFromInterrupt& from) {
  auto& hart = machine.harts[cpu];
  (from.level == Level::firmware ? hart.in_firmware : hart.in_ipi) = Bool<D>{false};
  machine.requests.running.erase_if(
      [&](const Call& call) { return call.target == cpu && call.level == from.level; });
  if (from.level == Level::ipi) serialise(machine, cpu);  // R17: iret
  synchronise_context(machine, cpu);
  note_quiescence(machine, cpu);
  return {};
}

}  // namespace flushproof
