// Flushing, here and on other CPUs. A shootdown is one of three kinds: an IPI, which the IRQ mask
// holds off; a firmware call, which it does not; and a hardware broadcast.
#pragma once

#include "effect.hpp"
#include "hart.hpp"
#include "icache.hpp"
#include "op.hpp"
#include "tlb.hpp"

namespace flushproof {

/// How many equal requests may be pending at one CPU. More cut the run.
inline constexpr std::uint32_t max_equal_calls = 16;

/// The bound that an Effect's `overflow` stands for, in words.
inline std::string overflow_bound() {
  return "at most " + std::to_string(max_equal_calls) +
         " equal requests or RCU callbacks pending at a CPU and " + std::to_string(max_pages) +
         " pages";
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

/// Until the target, which may be `every`, has taken this CPU's posted calls.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::AwaitPosted& await) {
  return blocked_while<D>(machine.requests.pending.any([&](const Call& call) {
    return call.sender == cpu && call.delivery == Delivery::posted &&
           (await.target == every || await.target == call.target);
  }));
}

/// R18: the IRQ mask holds off an IPI. R19: firmware runs in machine mode, which only firmware
/// holds off.
template <Domain D>
Bool<D> can_take(const Hart<D>& hart, const Call& call) {
  return call.level == Level::firmware ? !hart.in_firmware : !irqs_masked(hart);
}

/// R17: entry to a handler drops nothing.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::Interrupt& interrupt) {
  const Call& call = interrupt.call;
  auto& hart = machine.harts[cpu];
  const Bool<D> ready = Bool<D>{call.target == cpu} && machine.requests.pending.get(call) &&
                        can_take(hart, call) && is_due(machine.requests, call);
  when(machine, ready, [&] {
    machine.requests.pending.set(call, Bool<D>{false});
    if (call.delivery == Delivery::awaited) machine.requests.running.insert(call);
    (call.level == Level::firmware ? hart.in_firmware : hart.in_ipi) = Bool<D>{true};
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
  note_quiescence(machine, cpu);
  return {};
}

/// R8: a broadcast reaches each CPU, its issuer too, at some later time.
template <Domain D>
void broadcast(Machine<D>& machine, Cpu issuer, Cache cache, const Invalidation& scope) {
  if (!machine.platform().switches().has_broadcast) {
    throw Refusal("FP_BROADCAST needs --arch arm64: nothing else broadcasts invalidations (R8)");
  }
  for (Cpu target = 0; target < machine.cpus(); ++target) {
    machine.paging.broadcasts.insert({target, issuer, cache, scope});
  }
}

/// R8, R21: whatever the target's IRQ mask.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::Receive& receive) {
  const Broadcast& message = receive.broadcast;
  const Bool<D> ready = Bool<D>{message.target == cpu} && machine.paging.broadcasts.get(message);
  when(machine, ready, [&] {
    machine.paging.broadcasts.set(message, Bool<D>{false});
    if (message.cache == Cache::icache) {
      drop_instructions(machine, cpu);
    } else {
      invalidate(machine, cpu, message.scope);
    }
  });
  return blocked_while<D>(!ready);
}

/// R8: DSB ISH finishes the broadcasts of the CPU that runs it, and no others.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::AwaitBroadcasts& /*await*/) {
  return blocked_while<D>(machine.paging.broadcasts.any(
      [&](const Broadcast& message) { return message.issuer == cpu; }));
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::FlushTlb& flush) {
  const Architecture& switches = machine.platform().switches();
  when_value(machine, machine.paging.mmus[cpu].asid, [&](std::uint64_t loaded_asid) {
    Invalidation scope = scope_of(switches, flush, loaded_asid);
    scope.va = translated_bits(machine, scope.va);
    // An alias must match no entry, and none has the top bit.
    if (!is_zero(is_alias(machine, flush.va))) scope.va |= 1UL << 63;
    if ((flush.how & how::broadcast) != 0) return broadcast(machine, cpu, Cache::tlb, scope);
    invalidate(machine, cpu, scope);
    if (is_invlpg(switches, flush, loaded_asid)) serialise(machine, cpu);
  });
  return {};
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::FlushIcache& flush) {
  if ((flush.how & how::broadcast) != 0) {
    broadcast(machine, cpu, Cache::icache, {});
  } else {
    drop_instructions(machine, cpu);
  }
  return {};
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::LoadRoot& load) {
  load_root(machine, cpu, load);
  return {};
}

}  // namespace flushproof
