// The barriers that finish a bare invalidation.
//
// Such an instruction acts on what is cached as it is issued, but only its barriers make that
// certain. So it leaves a note on each entry, which stays usable until they have run.
#pragma once

#include "flushproof/core/state.hpp"

namespace flushproof {

/// R12, R13: CPUs share nothing, except siblings under `assumption`.
template <Domain D>
Bool<D> shares(const Machine<D>& machine, Cpu cpu, Cpu other, Assumption assumption) {
  if (cpu == other) return Bool<D>{true};
  const bool siblings = machine.platform().core_of(cpu) == machine.platform().core_of(other);
  return siblings ? machine.assumes(assumption) : Bool<D>{false};
}

/// R8: whether its own CPU could tell that an entry outlasts the DSB.
template <Domain D>
bool lasts_until_isb(const Platform<D>& platform, const Entry& entry) {
  return platform.switches().has_isb &&
         (platform.translates || (entry.is_leaf() && entry.counts_in_kernel()));
}

/// Edits the items that `matches`. Mostly there are none.
template <class Items, class Predicate, class Edit>
void edit_if(Items& items, const Predicate& matches, const Edit& edit) {
  if (is_zero(items.any(matches))) return;
  items.transform([&](auto& item) {
    if (matches(item)) edit(item);
  });
}

/// R7, R8, R16: a full DSB, or SFENCE.INVAL.IR.
template <Domain D>
void finish_local_flushes(Machine<D>& machine, Cpu cpu) {
  const auto finish = [](auto& item) { item.fading = Fading::finished; };
  for (Cpu holder = 0; holder < machine.cpus(); ++holder) {
    auto& mmu = machine.paging.mmus[holder];
    const auto is_issued = [&](const Entry& it) {
      return it.fading == Fading::issued && it.flusher == cpu;
    };
    const auto lasts = [&](const Entry& it) {
      return is_issued(it) && holder == cpu && lasts_until_isb(machine.platform(), it);
    };
    for (auto* cache : {&mmu.tlb, &mmu.walk_cache, &mmu.holes}) {
      edit_if(*cache, lasts, finish);
      cache->erase_if(is_issued);
    }
    edit_if(
        mmu.icache, [&](const OldCode& it) { return (it.cleaners >> cpu & 1) != 0; },
        [](OldCode& it) { it = {it.page, it.mark, it.fading, Cleaning::done, 0}; });
  }
  edit_if(
      machine.paging.mmus[cpu].icache,
      [](const OldCode& it) { return it.fading == Fading::issued; }, finish);
}

/// R3, R8, R16, R17: an ISB, or a trap. The instructions after it are fetched and translated anew.
template <Domain D>
void synchronise_context(Machine<D>& machine, Cpu cpu) {
  if (!machine.platform().switches().has_isb) return;
  auto& mmu = machine.paging.mmus[cpu];
  const auto is_finished = [](const auto& item) { return item.fading == Fading::finished; };
  mmu.tlb.erase_if(is_finished);
  mmu.walk_cache.erase_if(is_finished);
  mmu.icache.erase_if(is_finished);
  mmu.holes = {};
}

}  // namespace flushproof
