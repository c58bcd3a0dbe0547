// Stores to pages, and the tables as a hart sees them while some of its own are buffered (R7).
#pragma once

#include <optional>

#include "flushproof/core/state.hpp"
#include "flushproof/memory/cells.hpp"
#include "flushproof/mmu/pte.hpp"

namespace flushproof {

/// A slot has been stored to. Of what was said of its old value, only a claim carries over.
template <Domain D>
void renew_slot(Machine<D>& machine, Address slot) {
  auto& paging = machine.paging;
  paging.slot_marks.erase_if(
      [&](const SlotMark& on) { return on.slot == slot && !is_open(on.mark); });
  paging.slot_marks.transform([&](SlotMark& on) {
    if (on.slot == slot) on.mark.standing = Standing::claimed;
  });
  Bool<D> dangles{};
  if (!paging.pool.freed.empty()) {
    cases(paging.pool.cells.get(slot), [&](std::uint64_t value, const Bool<D>& holds) {
      const Address target = pte_target(machine.platform().arch, value);
      const auto is_target = [&](const FreePage& free) { return free.page.address == target; };
      dangles = dangles || (holds && paging.pool.freed.any(is_target));
    });
  }
  paging.dangling.set(slot, dangles);
}

/// `marks` are what was said of `value` while it was buffered.
template <Domain D>
void write_page(Machine<D>& machine, const Extent& at, const Word<D>& value,
                const Set<Concrete, SlotMark>& marks) {
  write_cells(machine.paging.pool.cells, at, value);
  for (Address slot = word_of(at.address); slot < at.address + at.size; slot += word_size) {
    renew_slot(machine, slot);
  }
  for (const auto& row : marks) machine.paging.slot_marks.insert(row.first);
}

inline bool is_page_store(const Buffered& item) {
  return item.is_write() && item.kind != Buffered::Kind::code &&
         item.kind != Buffered::Kind::flags && in_pool(item.at.address);
}

/// The machine once `cpu`'s buffered stores to pages have landed, or nothing if it has none.
/// `visit(view)` is called after each.
template <Domain D, class Visit>
std::optional<Machine<D>> own_view(const Machine<D>& machine, Cpu cpu, const Visit& visit) {
  std::optional<Machine<D>> view;
  for_each_buffered(machine, cpu, [&](const Buffered& item) {
    if (!is_page_store(item)) return;
    if (!view) view.emplace(machine).backlogs.clear();
    const Word<D> value = compute<D>(item.operation, read_cells(view->paging.pool.cells, item.at),
                                     Word<D>{item.value}, bits_in(item.at));
    write_page(*view, item.at, value, item.slot_marks);
    visit(*view);
  });
  return view;
}

template <Domain D>
std::optional<Machine<D>> own_view(const Machine<D>& machine, Cpu cpu) {
  return own_view(machine, cpu, [](const Machine<D>&) {});
}

/// R7: nothing if `cpu`'s walker sees just what is in memory.
template <Domain D>
std::optional<Machine<D>> walker_view(const Machine<D>& machine, Cpu cpu) {
  std::optional<Machine<D>> view;
  if constexpr (std::same_as<D, Concrete>) {
    for (const auto& row : machine.paging.shown) {
      const ShownStore& store = row.first;
      if (store.cpu != cpu || (store.asid != every && store.asid != machine.paging.mmus[cpu].asid))
        continue;
      if (!view) view.emplace(machine).paging.shown = {};
      if (store.mark == SlotMark{}) write_page(*view, store.at, store.value, {});
      if (store.mark != SlotMark{}) view->paging.slot_marks.insert(store.mark);
    }
  }
  return view;
}

/// Brings what walks and fetches can tell of `cpu`'s window up to date. A refill is then due.
template <Domain D>
void show_window(Machine<D>& machine, Cpu cpu) {
  auto& paging = machine.paging;
  paging.shown.erase_if([&](const ShownStore& store) { return store.cpu == cpu; });
  paging.unreplaced.erase_if([&](const UnreplacedCode& old) { return old.writer == cpu; });
  std::uint32_t rank = 0;
  for_each_buffered(machine, cpu, [&](const Buffered& item) {
    for (const auto& row : item.old_code) paging.unreplaced.insert({cpu, row.first});
    for (const auto& [asid, is] : item.shown_in) {
      paging.shown.insert({cpu, rank, item.at, item.value, asid, {}});
      for (const auto& row : item.slot_marks)
        paging.shown.insert({cpu, rank, item.at, item.value, asid, row.first});
      ++rank;
    }
  });
}

}  // namespace flushproof
