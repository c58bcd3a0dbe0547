// The TLB and the walk cache.
//
// Hardware may fill at any time and evict at any time. So a cache here holds every entry that
// could have been filled since the last invalidation that covered it, and fills and evictions are
// no steps at all. That loses nothing, as what is cached never steers execution.
#pragma once

#include <utility>
#include <vector>

#include "flushproof/core/effect.hpp"
#include "flushproof/core/state.hpp"
#include "flushproof/mmu/icache.hpp"
#include "flushproof/mmu/ops.hpp"
#include "flushproof/mmu/view.hpp"
#include "flushproof/mmu/walk.hpp"

namespace flushproof {

/// R12, R13: CPUs share nothing, except siblings under `assumption`.
template <Domain D>
Bool<D> shares(const Machine<D>& machine, Cpu cpu, Cpu other, Assumption assumption) {
  if (cpu == other) return Bool<D>{true};
  const bool siblings = machine.platform().core_of(cpu) == machine.platform().core_of(other);
  return siblings ? machine.assumes(assumption) : Bool<D>{false};
}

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
  auto& cache = entry.level == 0 ? mmu.tlb : mmu.walk_cache;
  if (!entry.target_freed) {
    // The page was reused for the very same mapping, so the old entry is as good as this one.
    Entry old = entry;
    old.target_freed = true;
    cache.erase_if([&](const Entry& kept) { return condition && Bool<D>{kept.marked({}) == old}; });
  }
  cache.insert(entry, condition);
  for (const auto& [on, marked] : (view != nullptr ? *view : machine).paging.slot_marks) {
    if (on.slot == entry.slot && on.va == entry.va && entry.level == 0) {
      cache.insert(entry.marked(on.mark), condition && marked);
    }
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

/// R1: at any moment, in any mode, a hart may cache whatever a walk from its loaded root reaches.
/// R4: a walk may also start from a cached link, so an unlinked table still yields entries.
///
/// Filling one level can only enable fills below it, so one pass from the top is a fixpoint.
template <Domain D>
void refill(Machine<D>& machine) {
  for (unsigned level = machine.platform().levels; level > 0; --level) {
    for (Cpu cpu = 0; cpu < machine.cpus(); ++cpu) {
      std::vector<std::pair<Entry, Bool<D>>> links;
      const auto start_from = [&](const Entry& link, const Bool<D>& usable) {
        if (link.level == level) links.emplace_back(link, usable);
      };
      const auto& mmu = machine.paging.mmus[cpu];
      cases(mmu.root, [&](Address root, const Bool<D>& is_root) {
        cases(mmu.asid, [&](std::uint64_t asid, const Bool<D>& is_asid) {
          if (root != 0) start_from(root_link(machine, root, asid), is_root && is_asid);
        });
      });
      for_each_usable(machine, cpu, &Mmu<D>::walk_cache, start_from);
      for_each_staged_link(machine, cpu, start_from);

      const auto view = links.empty() ? std::nullopt : walker_view(machine, cpu);
      const Machine<D>& tables = view ? *view : machine;
      for (const auto& link : links) {
        read_table(tables, link.first, [&](const Entry& entry, const Bool<D>& valid) {
          fill(machine, cpu, entry, link.second && valid, &tables);
        });
      }
    }
  }
}

/// R5. Hardware may always remove more; the model never does.
constexpr bool covers(const Invalidation& scope, const Entry& entry) {
  const bool tag = entry.global() ? scope.globals : scope.asid == every || scope.asid == entry.asid;
  const bool address = scope.va == every || entry.spans(scope.va);
  if (entry.level == 0) return tag && address;
  return tag && (scope.links == Links::all || (scope.links == Links::for_address && address));
}

/// R12: an invalidation is local, unless siblings are assumed to share their TLB.
/// R1: what the tables still hold is back at once.
template <Domain D>
void invalidate(Machine<D>& machine, Cpu cpu, const Invalidation& scope) {
  for (Cpu holder = 0; holder < machine.cpus(); ++holder) {
    auto& mmu = machine.paging.mmus[holder];
    when(mmu, shares(machine, cpu, holder, Assumption::smt_shared_tlb), [&] {
      const auto covered = [&](const Entry& entry) { return covers(scope, entry); };
      mmu.tlb.erase_if(covered);
      mmu.walk_cache.erase_if(covered);
    });
  }
  refill(machine);
}

/// R5: sfence.vma x0, asid; INVPCID 1; TLBI ASIDE1. Global entries stay.
constexpr Invalidation whole_asid(std::uint64_t asid) { return {asid, every, false, Links::all}; }

constexpr bool is_invlpg(const Architecture& switches, const op::FlushTlb& flush,
                         std::uint64_t loaded_asid) {
  return switches.has_invlpg && flush.va != every && (flush.how & how::invpcid) == 0 &&
         (flush.asid == every || flush.asid == loaded_asid);
}

/// R5: the architecture's instruction for these arguments, and what it removes.
constexpr Invalidation scope_of(const Architecture& switches, const op::FlushTlb& flush,
                                std::uint64_t loaded_asid) {
  if (flush.va == every) {
    const bool globals = flush.asid == every && (flush.how & how::invpcid) == 0;
    return {flush.asid, every, globals, Links::all};
  }
  if (is_invlpg(switches, flush, loaded_asid)) return {loaded_asid, flush.va, true, Links::all};
  const bool leaf_only = !switches.address_flush_reaches_walk_cache ||
                         (switches.has_leaf_flush && (flush.how & how::leaf) != 0);
  return {flush.asid, flush.va, flush.asid == every || switches.address_flush_reaches_globals,
          leaf_only ? Links::none : Links::for_address};
}

/// R6: a root write sets root and ASID together, and removes nothing unless it is asked to, as a
/// CR3 write is by default.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::LoadRoot& load) {
  if (load.root != 0) require_table(load.root);
  if (load.asid == every) throw Refusal("fp_load_root() needs one ASID, not FP_ALL");
  auto& mmu = machine.paging.mmus[cpu];
  mmu.root = Word<D>{load.root};
  mmu.asid = Word<D>{load.asid};
  mmu.staged = {};
  serialise(machine, cpu);
  if ((load.how & how::flush) != 0) {
    invalidate(machine, cpu, whole_asid(load.asid));
  } else {
    refill(machine);
  }
  return {};
}

/// R6: the old pair stays in use until the ISB, but each pair on the way there may fill too.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::StageRoot& stage) {
  if (stage.root != 0) require_table(stage.root);
  auto& staged = machine.paging.mmus[cpu].staged;
  staged.transform([](StagedRoot& pair) { pair.is_latest = false; });
  staged.insert({stage.root, stage.asid, true});
  refill(machine);
  return {};
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::Synchronise& /*isb*/) {
  auto& mmu = machine.paging.mmus[cpu];
  for (const auto& [pair, staged] : std::exchange(mmu.staged, {})) {
    if (!pair.is_latest) continue;
    mmu.root = ite(staged, Word<D>{pair.root}, mmu.root);
    mmu.asid = ite(staged, Word<D>{pair.asid}, mmu.asid);
  }
  refill(machine);
  return {};
}

template <Domain D>
Bool<D> same_content(const Machine<D>& machine, Address page, Address other) {
  const auto& cells = machine.paging.pool.cells;
  Bool<D> same{in_pool(page) && in_pool(other)};
  for (const auto& [from, to] : {std::pair{page, other}, std::pair{other, page}}) {
    for (const auto& [address, word] : cells.range(from, from + page_size)) {
      same = same && word == cells.get(address - from + to);
    }
  }
  return same;
}

/// R9: whether two translations of one address must never be cached together.
template <Domain D>
Bool<D> conflicts(const Machine<D>& machine, const Entry& old, const Entry& now) {
  if (old.memory_type != now.memory_type || (now.global() && !old.global())) return Bool<D>{true};
  if (old.target == now.target) return Bool<D>{false};
  const bool read_only = ((old.rights | now.rights) & right::write) == 0;
  return !(Bool<D>{read_only} && same_content(machine, old.target, now.target));
}

/// R9: calls `visit(holder, old, condition)` for each cached translation that conflicts with one
/// that the tables now give by way of `slot`.
template <Domain D, class Visit>
void for_each_conflict(const Machine<D>& machine, Address slot, const Visit& visit) {
  if (!machine.platform().switches().needs_break_before_make) return;
  for (Cpu holder = 0; holder < machine.cpus(); ++holder) {
    for (const auto& row : machine.paging.mmus[holder].tlb) {
      const Entry& old = row.first;
      if (old.root_freed) continue;
      Bool<D> through_slot{};
      Bool<D> conflict{};
      walk(machine, root_link(machine, old.root), old.va, [&](const Entry& now, const Bool<D>& is) {
        if (now.slot == slot) through_slot = through_slot || is;
        if (now.level == 0) conflict = conflict || (is && conflicts(machine, old, now));
      });
      visit(holder, old, row.second && through_slot && conflict);
    }
  }
}

}  // namespace flushproof
