// Loads and stores as they act on memory. Under `sc` that is all there is to them; reorder.hpp
// says when they get there under `tso` and `weak`.
#pragma once

#include "flushproof/core/effect.hpp"
#include "flushproof/domain/alu.hpp"
#include "flushproof/memory/cells.hpp"
#include "flushproof/memory/ops.hpp"
#include "flushproof/mmu/break_before_make.hpp"
#include "flushproof/mmu/claims.hpp"
#include "flushproof/mmu/holes.hpp"
#include "flushproof/mmu/tlb.hpp"
#include "flushproof/mmu/view.hpp"

namespace flushproof {

constexpr bool in_page(const Page& page, const Extent& at) {
  return Extent{page.address, page_size}.contains(at.address, at.size);
}

/// The violation, if `at` is not inside one live object.
template <Domain D>
Effect<D> check_access(const Machine<D>& machine, const Extent& at) {
  Effect<D> effect{};
  Bool<D> live{};
  if (in_pool(at.address)) {
    const auto& pool = machine.paging.pool;
    live = pool.live.any([&](const Page& page) { return in_page(page, at); }) ||
           pool.large.any([&](const Extent& it) { return it.contains(at.address, at.size); }) ||
           Bool<D>{static_pages.contains(at.address) &&
                   machine.platform().in_variable(at.address, at.size)};
    effect.report(Violation::freed_page,
                  pool.released.any([&](const Extent& it) { return it.overlaps(at); }));
    for (const auto& [free, is] : pool.freed) {
      if (!in_page(free.page, at)) continue;
      effect.report(free.page.is_table ? Violation::freed_table : Violation::freed_page, is);
    }
  } else {
    live = Bool<D>{machine.platform().in_variable(at.address, at.size)} ||
           machine.memory.locals.any(
               [&](const Extent& local) { return local.contains(at.address, at.size); });
  }
  effect.report(Violation::bad_access, !live);
  return effect;
}

template <Domain D>
Word<D> peek(const Machine<D>& machine, const Extent& at) {
  return read_memory(in_pool(at.address) ? machine.paging.pool.cells : machine.memory.cells, at);
}

/// Stores if `condition` holds and the access is no violation. Any page may be a table, which
/// every walker then sees (R1, R7).
template <Domain D>
void store_if(Machine<D>& machine, Cpu task, const Extent& at, const Word<D>& value,
              const Bool<D>& condition, Effect<D>& effect,
              const Set<Concrete, SlotMark>& marks = {}) {
  const Bool<D> stores = condition && effect.violation == Word<D>{0};
  if (!in_pool(at.address)) {
    when(machine.memory, stores, [&] { write_memory(machine.memory.cells, at, value); });
    return;
  }
  const Address first = word_of(at.address);
  const Address last = word_of(at.address + at.size - 1);
  when(machine.paging, stores, [&] {
    noting_holes(machine, at, [&] {
      change_tables(machine, task, at, [&] { write_page(machine, at, value, marks); });
    });
    refill(machine);
  });
  for (Address slot = first; slot <= last; slot += word_size) {
    for_each_conflict(machine, slot, [&](Cpu, const Entry&, const Bool<D>& conflict) {
      effect.report(Violation::break_before_make, stores && conflict);
    });
  }
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu /*cpu*/, const op::Load& load) {
  Effect<D> effect = check_access(machine, load.at);
  effect.value = peek(machine, load.at);
  return effect;
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::Store<D>& store) {
  Effect<D> effect = check_access(machine, store.at);
  if (store.order == Order::unlock)
    effect.report(Violation::assertion, peek(machine, store.at) == Word<D>{0});
  store_if(machine, cpu, store.at, store.value, Bool<D>{true}, effect);
  return effect;
}

/// R22: an atomic operation acts on memory's latest value.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::Update<D>& update) {
  Effect<D> effect = execute(machine, cpu, op::Load{update.at, update.order});
  const Word<D> value =
      compute<D>(update.operation, effect.value, update.operand, bits_in(update.at));
  store_if(machine, cpu, update.at, value, Bool<D>{true}, effect);
  return effect;
}

/// R25: one that fails is a plain load.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::CompareExchange<D>& swap) {
  Effect<D> effect = execute(machine, cpu, op::Load{swap.at, swap.order});
  store_if(machine, cpu, swap.at, swap.desired, effect.value == swap.expected, effect);
  return effect;
}

/// Waits for 0, and makes it 1. Waiters are served in any order.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::Lock& lock) {
  Effect<D> effect =
      execute(machine, cpu, op::CompareExchange<D>{lock.at, Word<D>{0}, Word<D>{1}, lock.order});
  effect.blocked = effect.violation == Word<D>{0} && !(effect.value == Word<D>{0});
  return effect;
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::Fence& fence) {
  if (fence.barrier == Barrier::isb) synchronise_context(machine, cpu);
  return {};
}

/// Nothing is buffered.
template <Domain D>
Effect<D> execute(Machine<D>& /*machine*/, Cpu /*cpu*/, const op::Drain& /*drain*/) {
  return blocked_while<D>(Bool<D>{true});
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu /*cpu*/, const op::BeginLocal& begin) {
  machine.memory.locals.insert(begin.at);
  const Address end = in_stack(begin.at.address) ? begin.at.address + begin.at.size : 0;
  for (Address word = begin.at.address; word < end; word += word_size)
    machine.memory.cells.set(word, Word<D>{poison});
  return giving<D>(Word<D>{begin.at.address});
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu /*cpu*/, const op::EndLocal& end) {
  machine.memory.locals.set(end.at, Bool<D>{false});
  clear_cells(machine.memory.cells, end.at);
  return {};
}

}  // namespace flushproof
