// The TLB and the walk cache.
//
// Hardware may fill at any time and evict at any time. So a cache here holds every entry that
// could have been filled since the last invalidation that covered it, and fills and evictions are
// no steps at all. That loses nothing, as an access may use any of them.
#pragma once

#include <utility>
#include <vector>

#include "flushproof/core/effect.hpp"
#include "flushproof/core/state.hpp"
#include "flushproof/mmu/fading.hpp"
#include "flushproof/mmu/view.hpp"
#include "flushproof/mmu/walk.hpp"

namespace flushproof {

/// Calls `visit(entry, condition)` for each entry of `cache` (&Mmu::tlb or &Mmu::walk_cache) that
/// `cpu` can use. R2: it has the loaded ASID, or is global. The root is no part of the tag.
template <Domain D, class Visit>
void for_each_usable(const Machine<D>& machine, Cpu cpu, Set<D, Entry> Mmu<D>::* cache,
                     const Visit& visit) {
  const Word<D>& asid = machine.paging.mmus[cpu].asid;
  for (Cpu holder = 0; holder < machine.cpus(); ++holder) {
    const Bool<D> visible = shares(machine, cpu, holder, Assumption::smt_shared_hits);
    if (is_zero(visible)) continue;
    for (const auto& [entry, cached] : machine.paging.mmus[holder].*cache) {
      const Bool<D> matches = Bool<D>{entry.global()} || asid == Word<D>{entry.asid};
      const Bool<D> usable = visible && cached && matches;
      if (!is_zero(usable)) visit(entry, usable);
    }
  }
}

/// Caches `entry`, with the marks that its slot has, in `view` if the walker has one of its own.
template <Domain D>
void fill(Machine<D>& machine, Cpu cpu, const Entry& entry, const Bool<D>& condition,
          const Machine<D>* view = nullptr) {
  auto& mmu = machine.paging.mmus[cpu];
  auto& cache = entry.is_leaf() ? mmu.tlb : mmu.walk_cache;
  if (!entry.target_freed) {
    // The page was reused for the very same mapping, so the old entry is as good as this one.
    Entry old = entry;
    old.target_freed = true;
    if (!with_any_mark(cache, old).empty())
      cache.erase_if(
          [&](const Entry& kept) { return condition && Bool<D>{kept.marked({}) == old}; });
  }
  cache.insert(entry, condition);
  const auto& marks = (view != nullptr ? *view : machine).paging.slot_marks;
  for (const auto& [on, marked] :
       marks.range({entry.slot, 0, 0, 0, {}}, {entry.slot + 1, 0, 0, 0, {}})) {
    if (on.is_on(entry)) cache.insert(entry.marked(on.mark), condition && marked);
  }
}

/// R6: calls `visit(link, condition)` for each link that a walk under a staged root or ASID may
/// start from.
template <Domain D, class Visit>
void for_each_staged_link(const Machine<D>& machine, Cpu cpu, const Visit& visit) {
  const auto& mmu = machine.paging.mmus[cpu];
  for (const auto& [pair, staged] : mmu.staged) {
    if (pair.root != 0) visit(root_link(machine, pair.root, pair.asid), staged);
    for (const auto& [link, cached] : mmu.walk_cache) {
      if (link.asid == pair.asid) visit(link, staged && cached);
    }
  }
}

/// Calls `visit(link, condition)` for each link that a walk may start from. R4: that may be a
/// cached one, so an unlinked table still yields entries.
template <Domain D, class Visit>
void for_each_start(const Machine<D>& machine, Cpu cpu, const Visit& visit) {
  const auto& mmu = machine.paging.mmus[cpu];
  cases(mmu.asid, [&](std::uint64_t asid, const Bool<D>& is_asid) {
    const auto start_from = [&](bool is_upper) {
      return [&, is_upper](Address root, const Bool<D>& is_root) {
        if (root != 0) visit(root_link(machine, root, asid, is_upper), is_root && is_asid);
      };
    };
    cases(mmu.root, start_from(false));
    cases(mmu.upper_root, start_from(true));
    for (const auto& [root, was] : mmu.former_upper_roots) start_from(true)(root, was);
  });
  for_each_usable(machine, cpu, &Mmu<D>::walk_cache, visit);
  for_each_staged_link(machine, cpu, visit);
}

/// R1: at any moment, in any mode, a hart may cache whatever a walk from its loaded root reaches.
///
/// Filling one level can only enable fills below it, so one pass from the top is a fixpoint.
template <Domain D>
void refill(Machine<D>& machine) {
  const Platform<D>& platform = machine.platform();
  for (unsigned level = platform.levels; level > 0; --level) {
    for (Cpu cpu = 0; cpu < machine.cpus(); ++cpu) {
      std::vector<std::pair<Entry, Bool<D>>> links;
      for_each_start(machine, cpu, [&](const Entry& link, const Bool<D>& usable) {
        if (link.level == level) links.emplace_back(link, usable);
      });

      const auto view = links.empty() ? std::nullopt : walker_view(machine, cpu);
      const Machine<D>& tables = view ? *view : machine;
      for (const auto& link : links) {
        read_table(tables, link.first, [&](const Entry& entry, const Bool<D>& valid) {
          fill(machine, cpu, entry, link.second && valid, &tables);
        });
        // R3: the root stands for its invalid entries, which outlast a switch.
        if (level == platform.levels && platform.translates &&
            platform.switches().caches_invalid_entries)
          machine.paging.mmus[cpu].holes.insert(link.first, link.second);
      }
    }
  }
}

}  // namespace flushproof
