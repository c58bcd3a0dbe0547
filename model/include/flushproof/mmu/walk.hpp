// The page-table walker: what the tables say now, whatever is cached.
#pragma once

#include "flushproof/core/refusal.hpp"
#include "flushproof/core/state.hpp"
#include "flushproof/mmu/address.hpp"
#include "flushproof/mmu/pte.hpp"

namespace flushproof {

/// The link from which a walk of `root` starts.
template <Domain D>
Entry root_link(const Machine<D>& machine, Address root, std::uint64_t asid = 0,
                bool is_upper = false) {
  Entry link{};
  link.is_upper = is_upper;
  link.level = machine.platform().levels;
  link.asid = asid;
  link.target = link.root = root;
  link.rights = right::access;
  return link;
}

/// What `slot`, in the table that `link` points at, gives if it holds `pte`.
inline Entry entry_below(const Architecture& switches, const Entry& link, Address slot,
                         const Pte& pte) {
  const std::uint64_t index = (slot - link.target) / word_size;
  Entry entry = link;
  entry.level = link.level - 1;
  entry.is_large = pte.is_large;
  entry.va = link.va + (index << level_shift(entry.level));
  entry.target = pte.target;
  entry.rights = (pte.rights & (link.rights | ~right::access)) | (link.rights & right::kernel_only);
  if (switches.global_is_inherited) entry.rights |= link.rights & right::global;  // R2
  if (entry.global()) entry.asid = 0;
  if (switches.arch == Arch::riscv && (pte.rights & right::contiguous) != 0)
    entry.target += index % group_size * page_size;
  entry.memory_type = pte.memory_type;
  entry.slot = slot;
  return entry;
}

/// R26: any one contiguous entry may be cached as that of its whole group.
constexpr Entry group_of(Entry entry) {
  entry.is_group = true;
  entry.va &= ~(entry.size() - 1);
  entry.target &= ~(entry.size() - 1);
  return entry;
}

/// Calls `visit(entry, condition)` for each valid entry of the table that `link` points at, that
/// may bear on `range`.
template <Domain D, class Visit>
void read_table(const Machine<D>& machine, const Entry& link, const Visit& visit,
                const Extent& range = {0, every}) {
  if (link.target_freed) return;  // whatever is there now, reaching it is the violation
  const Architecture& switches = machine.platform().switches();
  const auto& pool = machine.paging.pool;
  const auto offer = [&](Entry entry, const Bool<D>& holds) {
    if (!entry.range().overlaps(range)) return;
    const Extent pages{entry.target, entry.is_leaf() ? entry.size() : page_size};
    const Bool<D> dangles = machine.paging.dangling.get(entry.slot) ||
                            pool.released.any([&](const Extent& it) { return it.overlaps(pages); });
    for (const bool freed : {false, true}) {
      entry.target_freed = freed;
      const Bool<D> condition = holds && (freed ? dangles : !dangles);
      if (!is_zero(condition)) visit(entry, condition);
    }
  };

  Extent slots{link.target, page_size};
  if (range.size == page_size) {
    slots.size = group_size * word_size;
    slots.address = slot_of(link.target, link.level - 1, range.address) & ~(slots.size - 1);
  }
  for (const auto& cell : pool.cells.range(slots.address, slots.address + slots.size)) {
    cases(cell.second, [&](std::uint64_t value, const Bool<D>& holds) {
      const auto pte = decode_pte(switches.arch, value, link.level - 1);
      if (!pte) return;
      const Entry entry = entry_below(switches, link, cell.first, *pte);
      if (!entry.is_leaf()) require_table(entry.target);
      offer(entry, holds);
      if ((entry.rights & right::contiguous) != 0) offer(group_of(entry), holds);
    });
  }
}

constexpr Extent range_of(Address va) {
  return va == every ? Extent{0, every} : Extent{va, page_size};
}

/// Calls `visit(entry, condition)` for each link and translation on the way from `link` to `range`.
template <Domain D, class Visit>
void walk(const Machine<D>& machine, const Entry& link, const Extent& range, const Visit& visit,
          const Bool<D>& reached = Bool<D>{true}) {
  const auto descend = [&](const Entry& entry, const Bool<D>& valid) {
    visit(entry, reached && valid);
    if (!entry.is_leaf()) walk(machine, entry, range, visit, reached && valid);
  };
  read_table(machine, link, descend, range);
}

/// The same to `va`, which may be `every`.
template <Domain D, class Visit>
void walk(const Machine<D>& machine, const Entry& link, Address va, const Visit& visit,
          const Bool<D>& reached = Bool<D>{true}) {
  walk(machine, link, range_of(va), visit, reached);
}

/// Whether the tables of `root` give a translation of `va` that `matches`.
template <Domain D, class Predicate>
Bool<D> translates(const Machine<D>& machine, Address root, Address va, const Predicate& matches) {
  Bool<D> found{};
  walk(machine, root_link(machine, root), va, [&](const Entry& entry, const Bool<D>& valid) {
    if (entry.is_leaf()) found = found || (valid && Bool<D>{matches(entry)});
  });
  return found;
}

/// Whether the value that `on` marks is the translation in `space` still. For `every`, that is
/// asked of the root that it came from.
template <Domain D>
Bool<D> is_current(const Machine<D>& machine, const SlotMark& on, Address space = every) {
  return translates(machine, space == every ? on.root : space, on.va,
                    [&](const Entry& now) { return now.slot == on.slot; });
}

/// Whether the two give the same page for the addresses that they share.
constexpr bool maps_alike(const Entry& a, const Entry& b) {
  return a.target - a.va == b.target - b.va;
}

/// R10, R11: whether `old` lets nothing happen that `now` would not. A write through a dirty entry
/// sets no dirty bit.
constexpr bool allows_no_more(const Entry& old, const Entry& now) {
  const Rights lost = old.rights & ~now.rights & right::access;
  const Rights noticed = (old.rights & right::write) != 0 ? right::clean : 0;
  return maps_alike(old, now) && old.memory_type == now.memory_type && lost == 0 &&
         (now.rights & ~old.rights & (right::kernel_only | noticed)) == 0;
}

/// R10: an old entry is harmless while the tables give the same pages with at least its rights.
template <Domain D>
Bool<D> backed_by(const Machine<D>& machine, Address root, const Entry& old) {
  const auto backs = [&](const Entry& now) {
    return now.is_leaf() && !now.is_group && allows_no_more(old, now);
  };
  if (old.size() == page_size) return translates(machine, root, old.va, backs);
  Word<D> bytes{};
  walk(machine, root_link(machine, root), old.range(), [&](const Entry& now, const Bool<D>& is) {
    if (backs(now)) bytes = bytes + ite(is, Word<D>{std::min(now.size(), old.size())}, Word<D>{});
  });
  return bytes == Word<D>{old.size()};
}

}  // namespace flushproof
