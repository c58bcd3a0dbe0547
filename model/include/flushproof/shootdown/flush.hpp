// Flushing a TLB or an icache: the CPU's own, or every CPU's by a hardware broadcast.
#pragma once

#include "flushproof/core/effect.hpp"
#include "flushproof/mmu/icache.hpp"
#include "flushproof/mmu/invalidation.hpp"
#include "flushproof/mmu/translate.hpp"
#include "flushproof/shootdown/ops.hpp"

namespace flushproof {

/// R8: a broadcast reaches each CPU, its issuer too, at some later time.
template <Domain D>
void broadcast(Machine<D>& machine, Cpu issuer, Cache cache, const Invalidation& scope) {
  if (!machine.platform().switches().has_broadcast && !scope.reach.is_bare)
    throw Refusal("FP_BROADCAST needs --arch arm64 (R8)");
  for (Cpu target = 0; target < machine.cpus(); ++target) {
    machine.paging.broadcasts.insert({target, issuer, cache, scope});
  }
}

/// Calls `remove(machine, scope)`. R5: a CPU without TTL takes no hint.
template <Domain D, class Remove>
void heeding_hint(Machine<D>& machine, const Invalidation& scope, const Remove& remove) {
  if (scope.reach.hint == 0) return remove(machine, scope);
  Invalidation unhinted = scope;
  unhinted.reach.hint = 0;
  unless_assumed(
      machine, Assumption::ttl, [&](Machine<D>& it) { remove(it, unhinted); },
      [&](Machine<D>& it) { remove(it, scope); });
}

/// R8: the issuer's own instructions need an ISB as well.
template <Domain D>
void receive_invalidation(Machine<D>& machine, Cpu cpu, const Broadcast& message) {
  heeding_hint(machine, message.scope, [&](Machine<D>& it, const Invalidation& scope) {
    const auto lasts = [&](const Entry& entry) {
      return scope.reach.is_bare && message.issuer == cpu && covers(scope, entry) &&
             lasts_until_isb(it.platform(), entry);
    };
    const auto& own = it.paging.mmus[cpu];
    const bool has_lasting =
        !is_zero(own.tlb.any(lasts) || own.walk_cache.any(lasts) || own.holes.any(lasts));
    edit_caches(it, cpu, [&](Set<D, Entry>& cache) {
      cache.erase_if([&](const Entry& entry) { return covers(scope, entry) && !lasts(entry); });
    });
    if (has_lasting) fade(it, cpu, Fading::finished, lasts);
  });
}

/// R16: a CPU that could have fetched the old code needs an ISB as well.
template <Domain D>
void receive_code_invalidation(Machine<D>& machine, Cpu cpu, const Reach& reach) {
  if (!reach.is_bare) return drop_instructions(machine, cpu);
  fade_instructions(machine, cpu, reach.page, Fading::finished);
  auto& mmu = machine.paging.mmus[cpu];
  mmu.icache.erase_if([&](const OldCode& code) {
    return Bool<D>{code.fading == Fading::finished} && !mmu.tlb.any([&](const Entry& entry) {
      return (entry.rights & right::exec) != 0 && code.page - entry.target < entry.size();
    });
  });
}

/// R8, R21: whatever the target's IRQ mask. It waits for the accesses that have used what it
/// removes.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::Receive& receive) {
  const Broadcast& message = receive.broadcast;
  const auto take = [&](Machine<D>& it) {
    it.paging.broadcasts.set(message, Bool<D>{false});
    message.cache == Cache::icache ? receive_code_invalidation(it, cpu, message.scope.reach)
                                   : receive_invalidation(it, cpu, message);
  };
  const Bool<D> ready = Bool<D>{message.target == cpu} && machine.paging.broadcasts.get(message);
  if (message.issuer != cpu && !machine.paging.mmus[cpu].uses.empty()) {
    Machine<D> after = machine;
    take(after);
    if (loses_use(machine, after, cpu)) return blocked_while<D>(Bool<D>{true});
  }
  when(machine, ready, [&] { take(machine); });
  return blocked_while<D>(!ready);
}

/// R8: DSB ISH and TLBSYNC finish the broadcasts of the CPU that runs them, and no others.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::AwaitBroadcasts& /*await*/) {
  const Bool<D> waits = machine.paging.broadcasts.any(
      [&](const Broadcast& message) { return message.issuer == cpu; });
  when(machine.paging, !waits, [&] { finish_local_flushes(machine, cpu); });
  return blocked_while<D>(waits);
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::FinishFlushes& /*finish*/) {
  finish_local_flushes(machine, cpu);
  return {};
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::FlushTlb& flush) {
  const Architecture& switches = machine.platform().switches();
  when_value(machine, machine.paging.mmus[cpu].asid, [&](std::uint64_t loaded_asid) {
    const Invalidation scope = in_tables(machine, cpu, scope_of(switches, flush, loaded_asid));
    if ((flush.how & how::broadcast) != 0) return broadcast(machine, cpu, Cache::tlb, scope);
    synchronise_context(machine, cpu);
    if (!is_invlpg(switches, flush, loaded_asid)) return invalidate(machine, cpu, scope);
    Invalidation with_tce = scope;
    with_tce.links = Links::for_address;
    unless_assumed(
        machine, Assumption::tce, [&](Machine<D>& it) { invalidate(it, cpu, scope); },
        [&](Machine<D>& it) { invalidate(it, cpu, with_tce); });
    serialise(machine, cpu);
  });
  return {};
}

/// R7: SINVAL.VMA is ordered only after the last SFENCE.W.INVAL.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::Invalidate& flush) {
  const Architecture& switches = machine.platform().switches();
  const Invalidation whole = in_tables(machine, cpu, scope_of(switches, flush));
  if ((flush.how & how::broadcast) != 0) {
    broadcast(machine, cpu, Cache::tlb, whole);
    return {};
  }
  heeding_hint(machine, whole, [&](Machine<D>& it, const Invalidation& scope) {
    fade(it, cpu, Fading::issued, [&](const Entry& entry) {
      return covers(scope, entry) && (switches.has_dsb || entry.fading == Fading::ordered);
    });
  });
  return {};
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::OrderInvalidations& /*order*/) {
  fade(machine, cpu, Fading::ordered, [](const Entry&) { return true; });
  return {};
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::FlushIcache& flush) {
  if ((flush.how & how::broadcast) != 0) {
    broadcast(machine, cpu, Cache::icache, {});
  } else {
    drop_instructions(machine, cpu);
    synchronise_context(machine, cpu);
  }
  return {};
}

/// Calls `visit(page)` under the condition that the address of a DC or an IC is in that page.
template <Domain D, class Visit>
void with_page_at(Machine<D>& machine, Cpu cpu, Address at, const Visit& visit) {
  if (at == every || in_pool(at)) return visit(at == every ? every : page_of(at));
  const Address va = translated_bits(machine, at);
  Set<D, Address> pages;
  for_each_usable(machine, cpu, &Mmu<D>::tlb, [&](const Entry& entry, const Bool<D>& usable) {
    if (entry.spans(va) && entry.is_upper == is_upper(machine, cpu, at))
      pages.insert(entry.target + va - entry.va, usable && backed_by(machine, entry.root, entry));
  });
  for (const auto& row : pages) when(machine.paging, row.second, [&] { visit(row.first); });
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::InvalidateCode& flush) {
  with_page_at(machine, cpu, flush.at, [&](Address page) {
    if ((flush.how & how::broadcast) == 0)
      return fade_instructions(machine, cpu, page, Fading::issued);
    Invalidation scope{};
    scope.reach.is_bare = true;
    scope.reach.page = page;
    broadcast(machine, cpu, Cache::icache, scope);
  });
  return {};
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::CleanCode& clean) {
  with_page_at(machine, cpu, clean.at, [&](Address page) { clean_code(machine, cpu, page); });
  return {};
}

}  // namespace flushproof
