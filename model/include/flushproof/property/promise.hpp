// Retire, change, flush, promise.
//
// An old entry that merely exists is no bug: correct kernels keep them on purpose. So a task says
// which translations it is about to replace (it retires them), and later that they are gone (it
// promises). From then on they are dead, and hazard.hpp looks for a CPU that can use one.
#pragma once

#include <utility>
#include <vector>

#include "flushproof/core/effect.hpp"
#include "flushproof/mmu/pages.hpp"
#include "flushproof/mmu/tlb.hpp"
#include "flushproof/mmu/walk.hpp"
#include "flushproof/property/ops.hpp"

namespace flushproof {

/// The leaf PTEs from which `va` of `root` can be filled: the present one, and those of unlinked
/// tables that a walk cache still reaches (R4).
template <Domain D>
Set<D, Entry> sources_of(const Machine<D>& machine, Address root, Address va) {
  Set<D, Entry> sources;
  const auto collect = [&](const Entry& entry, const Bool<D>& reached) {
    if (entry.is_leaf()) sources.insert(entry, reached);
  };
  walk(machine, root_link(machine, root), va, collect);
  for (const auto& mmu : machine.paging.mmus) {
    for (const auto& [link, cached] : mmu.walk_cache) {
      if (link.root == root && !link.root_freed) walk(machine, link, va, collect, cached);
    }
  }
  return sources;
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

template <Domain D, class Marked, class Predicate>
Bool<D> has_mark(const Set<D, Marked>& items, const Marked& item, const Predicate& matches) {
  Bool<D> found{};
  for (const auto& [twin, in] : with_any_mark(items, item))
    found = found || (in && Bool<D>{matches(twin.mark)});
  return found;
}

/// Adds `task`'s mark to each item that `is_taken`. One that is dead but harmless (R10) becomes
/// this task's business instead, or its coming change would make an old promise false.
template <Domain D, class Marked, class Predicate>
void retire_items(const Machine<D>& machine, Set<D, Marked>& items, Cpu task,
                  const Predicate& is_taken) {
  for (const auto& [item, in] : Set<D, Marked>{items}) {
    items.insert(with_mark(item, retired_by(task)), in && is_taken(item));
  }
  items.erase_if([&](const Marked& item) {
    if (item.mark.standing != Standing::dead) return Bool<D>{false};
    return is_taken(item) && is_current(machine, item, item.mark.owner);
  });
}

/// Marks the cached translations of an address, and the PTEs that later fills would come from:
/// those in memory, and those in the buffer of `cpu`, on which `task` runs.
template <Domain D>
void retire_as(Machine<D>& machine, Cpu cpu, Cpu task, const op::Retire& retire) {
  require_table(retire.root);
  name_address(machine, retire.va);
  const Address va = translated_bits(machine, retire.va);
  Set<D, Entry> sources = sources_of(machine, retire.root, va);
  const auto view = own_view(machine, cpu, [&](const Machine<D>& later) {
    for (const auto& row : sources_of(later, retire.root, va))
      sources.insert(row.first, row.second);
  });
  const Machine<D>& tables = view ? *view : machine;

  const auto mark_slots = [&](auto& slot_marks, const Extent& among) {
    for (const auto& [source, reached] : sources) {
      if (!among.overlaps({source.slot, word_size})) continue;
      slot_marks.insert({source.slot, retire.root, source.va, source.size(), retired_by(task)},
                        reached);
    }
    retire_items(tables, slot_marks, task, [&](const SlotMark& on) {
      if (va != every && va - on.va >= on.size) return Bool<D>{false};
      return Bool<D>{on.root == retire.root} || sources.any([&](const Entry& source) {
        return source.va == on.va && source.slot == on.slot;
      });
    });
  };
  mark_slots(machine.paging.slot_marks, {0, every});
  for_each_buffered(machine, cpu, [&](auto& item) {
    if (is_page_store(item)) mark_slots(item.slot_marks, item.at);
  });
  show_window(machine, cpu);

  for (auto& mmu : machine.paging.mmus) {
    retire_items(tables, mmu.tlb, task, [&](const Entry& entry) {
      if (va != every && !entry.spans(va)) return Bool<D>{false};
      // Another root's entry is this root's too if they share the table, or a global mapping.
      return Bool<D>{entry.root == retire.root} || sources.any([&](const Entry& source) {
        return source.va == entry.va &&
               (source.slot == entry.slot || (entry.global() && source.target == entry.target));
      });
    });
  }
  refill(machine);
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::Retire& retire) {
  retire_as(machine, cpu, cpu, retire);
  return {};
}

/// Makes what `task` retired dead in `space`. The promise is kept for an item that is current
/// still, if another task has retired it too: what becomes of it is that task's business.
template <Domain D, class Marked>
void mark_dead(const Machine<D>& machine, Set<D, Marked>& items, Cpu task, Address space) {
  const Set<D, Marked> before = items;
  for (const auto& row : before) {
    const Marked& item = row.first;
    if (item.mark != retired_by(task)) continue;
    const Bool<D> contested = has_mark<D>(before, item, [&](const Mark& other) {
      return other.standing == Standing::retired && other != item.mark;
    });
    const Bool<D> handed_over = contested && is_current(machine, item, space);
    items.insert(with_mark(item, dead_in(space)), row.second && !handed_over);
    if (space == every || space == item.root) items.set(item, Bool<D>{false});
  }
}

/// A value that came and went between `task`'s retire and its promise is as dead as the first,
/// unless another task is still to answer for it. `is_gone(item)` says whether it went.
template <Domain D, class Marked, class Predicate>
void settle_claims(Set<D, Marked>& items, Cpu task, Address space, const Predicate& is_gone) {
  const Set<D, Marked> before = items;
  for (const auto& row : before) {
    const Marked& item = row.first;
    if (item.mark != claimed_by(task)) continue;
    const Bool<D> contested = has_mark<D>(
        before, item, [&](const Mark& other) { return is_open(other) && other.owner != task; });
    items.insert(with_mark(item, dead_in(space)), row.second && !contested && is_gone(item));
    if (space == every || space == item.root) items.set(item, Bool<D>{false});
  }
}

/// Code belongs to no address space, so the task may go on to promise it in another.
template <class Holds>
void mark_code_dead(Table<OldCode, Holds>& old_code, Cpu task, Address space) {
  for (const auto& [code, in] : Table<OldCode, Holds>{old_code}) {
    if (code.mark != retired_by(task)) continue;
    old_code.insert(with_mark(code, dead_in(space)), in);
    if (space == every) old_code.set(code, Holds{false});
  }
}

template <Domain D>
void promise_as(Machine<D>& machine, Cpu cpu, Cpu task, const op::Promise& promise) {
  if (promise.root != 0) require_table(promise.root);
  const Address space = promise.root == 0 ? every : promise.root;
  const auto view = own_view(machine, cpu);
  const Machine<D>& tables = view ? *view : machine;
  mark_dead(tables, machine.paging.slot_marks, task, space);
  settle_claims<D>(machine.paging.slot_marks, task, space, [&](const SlotMark& on) {
    // Memory may still hold it, while its replacement is buffered or its table is unlinked.
    const Word<D> held = machine.paging.pool.cells.get(on.slot);
    return !(held == Word<D>{0}) &&
           (!(held == tables.paging.pool.cells.get(on.slot)) || !is_current(tables, on, space));
  });
  for_each_buffered(machine, cpu, [&](auto& item) {
    mark_dead(tables, item.slot_marks, task, space);
    mark_code_dead(item.old_code, task, space);
  });
  show_window(machine, cpu);
  for (auto& mmu : machine.paging.mmus) {
    // R8: another CPU's ISB is no business of this task's.
    mmu.tlb.erase_if([&](const Entry& entry) {
      return entry.fading == Fading::finished && entry.flusher != cpu && is_open(entry.mark) &&
             entry.mark.owner == task;
    });
    mark_dead(tables, mmu.tlb, task, space);
    settle_claims<D>(mmu.tlb, task, space,
                     [&](const Entry& entry) { return !is_current(tables, entry, space); });
    mark_code_dead(mmu.icache, task, space);
  }
  refill(machine);
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::Promise& promise) {
  promise_as(machine, cpu, cpu, promise);
  return {};
}

/// execute(), for a task that may be away from its own CPU.
template <Domain D, class Operation>
Effect<D> execute_as(Machine<D>& machine, Cpu cpu, Cpu task, const Operation& operation) {
  if constexpr (std::same_as<Operation, op::Retire>) {
    retire_as(machine, cpu, task, operation);
    return {};
  } else if constexpr (std::same_as<Operation, op::Promise>) {
    promise_as(machine, cpu, task, operation);
    return {};
  } else {
    constexpr bool writes =
        std::same_as<Operation, op::WriteCode> || std::same_as<Operation, op::Store<D>> ||
        std::same_as<Operation, op::Update<D>> || std::same_as<Operation, op::CompareExchange<D>>;
    return execute(machine, writes ? task : cpu, operation);
  }
}

}  // namespace flushproof
