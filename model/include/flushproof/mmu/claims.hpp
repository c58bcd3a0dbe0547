// Who answers for a value that is stored to a slot between a task's retire and its promise.
#pragma once

#include "flushproof/mmu/walk.hpp"

namespace flushproof {

/// A task that splits a large page, which it has retired, answers for the pieces too.
template <Domain D>
void claim_pieces(Machine<D>& machine, Cpu task, const Extent& at) {
  Set<D, SlotMark> pieces;
  for (const auto& row : machine.paging.slot_marks) {
    const SlotMark& on = row.first;
    if (on.size == page_size || on.mark != claimed_by(task) || !at.overlaps({on.slot, word_size}))
      continue;
    walk(machine, root_link(machine, on.root), Extent{on.va, on.size},
         [&](const Entry& now, const Bool<D>& is) {
           if (now.is_leaf() && (page_of(now.slot) != page_of(on.slot) || now.slot == on.slot))
             pieces.insert({now.slot, on.root, now.va, now.size(), on.mark}, row.second && is);
         });
  }
  for (const auto& [on, is] : pieces) machine.paging.slot_marks.insert(on, is);
}

/// Calls `store()`, which is `task`'s store to `at`. A task answers only for those claimed values
/// that it takes away itself, so the claims of others lapse on what this store takes away.
template <Domain D, class Store>
void change_tables(Machine<D>& machine, Cpu task, const Extent& at, const Store& store) {
  const auto is_others = [&](const Mark& mark) {
    return mark.standing == Standing::claimed && mark.owner != task;
  };
  auto& paging = machine.paging;
  Set<D, Entry> backed;
  for (const auto& mmu : paging.mmus) {
    for (const auto& [entry, cached] : mmu.tlb) {
      if (is_others(entry.mark) && !entry.root_freed)
        backed.insert(entry, cached && backed_by(machine, entry.root, entry));
    }
  }
  // A claim on the slot itself stays, for what its task stores there next.
  Set<D, SlotMark> linked;
  for (const auto& [on, marked] : paging.slot_marks) {
    if (is_others(on.mark) && !at.overlaps({on.slot, word_size}))
      linked.insert(on, marked && is_current(machine, on));
  }

  store();

  for (const auto& row : backed) {
    const Bool<D> lapses = row.second && !backed_by(machine, row.first.root, row.first);
    for (auto& mmu : paging.mmus)
      mmu.tlb.erase_if([&](const Entry& entry) { return lapses && Bool<D>{entry == row.first}; });
  }
  for (const auto& row : linked) {
    const Bool<D> lapses = row.second && !is_current(machine, row.first);
    paging.slot_marks.erase_if(
        [&](const SlotMark& on) { return lapses && Bool<D>{on == row.first}; });
  }
  claim_pieces(machine, task, at);
}

}  // namespace flushproof
