// Flushing a TLB or an icache: the CPU's own, or every CPU's by a hardware broadcast.
#pragma once

#include "flushproof/core/effect.hpp"
#include "flushproof/mmu/icache.hpp"
#include "flushproof/mmu/tlb.hpp"
#include "flushproof/shootdown/ops.hpp"

namespace flushproof {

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

}  // namespace flushproof
