// Retire, change, flush, promise.
//
// An old entry that merely exists is no bug: correct kernels keep them on purpose. So a task says
// which translations it is about to replace (it retires them), and later that they are gone (it
// promises). From then on they are dead, and hazard.hpp looks for a CPU that can use one.
#pragma once

#include <utility>
#include <vector>

#include "effect.hpp"
#include "op.hpp"
#include "tlb.hpp"
#include "walk.hpp"

namespace flushproof {

/// The leaf PTEs from which `va` of `root` can be filled: the present one, and those of unlinked
/// tables that a walk cache still reaches (R4).
template <Domain D>
Set<D, Entry> sources_of(const Machine<D>& machine, Address root, Address va) {
  Set<D, Entry> sources;
  const auto collect = [&](const Entry& entry, const Bool<D>& reached) {
    if (entry.level == 0) sources.insert(entry, reached);
  };
  walk(machine, root_link(machine, root), va, collect);
  for (const auto& mmu : machine.paging.mmus) {
    for (const auto& [link, cached] : mmu.walk_cache) {
      if (link.root == root && !link.root_freed) walk(machine, link, va, collect, cached);
    }
  }
  return sources;
}

/// Whether the value that `on` marks is the translation in `space` still. For `every`, that is
/// asked of the root that it came from.
template <Domain D>
Bool<D> is_current(const Machine<D>& machine, const SlotMark& on, Address space) {
  return translates(machine, space == every ? on.root : space, on.va,
                    [&](const Entry& now) { return now.slot == on.slot; });
}

template <Domain D>
Bool<D> is_current(const Machine<D>& machine, const Entry& entry, Address space) {
  if (space != every) return backed_by(machine, space, entry);
  // A freed root's page may hold anything by now.
  return entry.root_freed ? Bool<D>{false} : backed_by(machine, entry.root, entry);
}

template <class Marked>
Marked with_mark(Marked item, Mark mark) {
  item.mark = mark;
  return item;
}

/// Adds `task`'s mark to each item that `is_taken`. One that is dead but harmless (R10) becomes
/// this task's business instead, or its coming change would make an old promise false.
template <Domain D, class Marked, class Predicate>
void take_on(const Machine<D>& machine, Set<D, Marked>& items, Cpu task,
             const Predicate& is_taken) {
  for (const auto& [item, in] : Set<D, Marked>{items}) {
    items.insert(with_mark(item, retired_by(task)), in && is_taken(item));
  }
  items.erase_if([&](const Marked& item) {
    if (item.mark.standing != Standing::dead) return Bool<D>{false};
    return is_taken(item) && is_current(machine, item, item.mark.owner);
  });
}

/// Marks the cached translations of an address, and the PTEs that later fills would come from.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu task, const op::Retire& retire) {
  require_table(retire.root);
  if (!is_zero(is_alias(machine, retire.va))) {
    throw Refusal("fp_retire() names an address that shares its slot with a mapped one");
  }
  const Address va = translated_bits(machine, retire.va);
  const Set<D, Entry> sources = sources_of(machine, retire.root, va);

  auto& slot_marks = machine.paging.slot_marks;
  for (const auto& [source, reached] : sources) {
    slot_marks.insert({source.slot, retire.root, source.va, retired_by(task)}, reached);
  }
  take_on(machine, slot_marks, task, [&](const SlotMark& on) {
    if (va != every && on.va != va) return Bool<D>{false};
    return Bool<D>{on.root == retire.root} || sources.any([&](const Entry& source) {
      return source.va == on.va && source.slot == on.slot;
    });
  });

  for (auto& mmu : machine.paging.mmus) {
    take_on(machine, mmu.tlb, task, [&](const Entry& entry) {
      if (va != every && entry.va != va) return Bool<D>{false};
      // Another root's entry is this root's too if they share the table, or a global mapping.
      return Bool<D>{entry.root == retire.root} || sources.any([&](const Entry& source) {
        return source.va == entry.va &&
               (source.slot == entry.slot || (entry.global() && source.target == entry.target));
      });
    });
  }
  refill(machine);
  return {};
}

/// Makes what `task` retired dead in `space`. The promise is kept for an item that is current
/// still, if another task has retired it too: what becomes of it is that task's business.
template <Domain D, class Marked>
void condemn(const Machine<D>& machine, Set<D, Marked>& items, Cpu task, Address space) {
  const Set<D, Marked> before = items;
  for (const auto& row : before) {
    const Marked& item = row.first;
    if (item.mark != retired_by(task)) continue;
    const Bool<D> contested = before.any([&](const Marked& other) {
      return other.mark.standing == Standing::retired && other.mark != item.mark &&
             with_mark(other, item.mark) == item;
    });
    const Bool<D> handed_over = contested && is_current(machine, item, space);
    items.insert(with_mark(item, dead_in(space)), row.second && !handed_over);
    if (space == every || space == item.root) items.set(item, Bool<D>{false});
  }
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu task, const op::Promise& promise) {
  if (promise.root != 0) require_table(promise.root);
  const Address space = promise.root == 0 ? every : promise.root;
  condemn(machine, machine.paging.slot_marks, task, space);
  for (auto& mmu : machine.paging.mmus) {
    condemn(machine, mmu.tlb, task, space);
    // Code belongs to no address space, so the task may go on to promise it in another.
    for (const auto& [code, in] : Set<D, OldCode>{mmu.icache}) {
      if (code.mark != retired_by(task)) continue;
      mmu.icache.insert({code.page, dead_in(space)}, in);
      if (space == every) mmu.icache.set(code, Bool<D>{false});
    }
  }
  refill(machine);
  return {};
}

}  // namespace flushproof
