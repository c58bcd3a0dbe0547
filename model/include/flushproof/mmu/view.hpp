// Stores to pages, and the tables as a hart sees them while some of its own are buffered (R7).
#pragma once

#include <optional>

#include "flushproof/core/state.hpp"
#include "flushproof/memory/cells.hpp"
#include "flushproof/mmu/pte.hpp"

namespace flushproof {

/// A slot has been stored to: what was said of its old value does not carry over.
template <Domain D>
void renew_slot(Machine<D>& machine, Address slot) {
  auto& paging = machine.paging;
  paging.slot_marks.erase_if([&](const SlotMark& on) { return on.slot == slot; });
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
  return item.kind == Buffered::Kind::store && in_pool(item.at.address);
}

/// The machine once `cpu`'s buffered stores to pages have landed, or nothing if it has none.
/// `visit(view)` is called after each.
template <Domain D, class Visit>
std::optional<Machine<D>> own_view(const Machine<D>& machine, Cpu cpu, const Visit& visit) {
  std::optional<Machine<D>> view;
  for_each_buffered(machine, [&](Cpu writer, const Buffered& item) {
    if (writer != cpu || !is_page_store(item)) return;
    if (!view) view.emplace(machine).backlogs.clear();
    write_page(*view, item.at, Word<D>{item.value}, item.slot_marks);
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
  if (!machine.platform().switches().sees_own_stores) return std::nullopt;
  return own_view(machine, cpu);
}

}  // namespace flushproof
