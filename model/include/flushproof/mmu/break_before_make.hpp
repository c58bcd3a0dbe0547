// R9: the translations that arm64 must never be able to cache side by side.
#pragma once

#include <utility>

#include "flushproof/mmu/walk.hpp"

namespace flushproof {

template <Domain D>
Bool<D> same_content(const Machine<D>& machine, const Extent& pages, Address other) {
  const auto& cells = machine.paging.pool.cells;
  Bool<D> same{in_pool(pages.address) && in_pool(other)};
  for (const auto& [from, to] :
       {std::pair{pages.address, other}, std::pair{other, pages.address}}) {
    for (const auto& [address, word] : cells.range(from, from + pages.size)) {
      same = same && word == cells.get(address - from + to);
    }
  }
  return same;
}

/// Of two translations that share an address.
template <Domain D>
Bool<D> conflicts(const Machine<D>& machine, const Entry& old, const Entry& now) {
  if (old.memory_type != now.memory_type || (now.global() && !old.global())) return Bool<D>{true};
  const bool is_resized =
      old.level != now.level || ((old.rights ^ now.rights) & right::contiguous) != 0;
  if (maps_alike(old, now)) return is_resized ? !machine.assumes(Assumption::bbml2) : Bool<D>{};
  if (is_resized || ((old.rights | now.rights) & right::write) != 0) return Bool<D>{true};
  return old.size() == now.size() ? !same_content(machine, {old.target, old.size()}, now.target)
                                  : Bool<D>{};
}

/// Calls `visit(holder, old, condition)` for each cached translation that conflicts with one that
/// the tables now give by way of `slot`.
template <Domain D, class Visit>
void for_each_conflict(const Machine<D>& machine, Address slot, const Visit& visit) {
  const Platform<D>& platform = machine.platform();
  if (!platform.switches().needs_break_before_make || !platform.checks_break_before_make) return;
  for (Cpu holder = 0; holder < machine.cpus(); ++holder) {
    for (const auto& row : machine.paging.mmus[holder].tlb) {
      const Entry& old = row.first;
      if (old.root_freed || old.fading == Fading::finished) continue;
      Bool<D> conflict{};
      const auto compare = [&](const Entry& now, const Bool<D>& is) {
        if (now.is_leaf()) conflict = conflict || (is && conflicts(machine, old, now));
      };
      walk(machine, root_link(machine, old.root), old.range(),
           [&](const Entry& now, const Bool<D>& is) {
             if (now.slot != slot) return;
             now.is_leaf() ? compare(now, is) : walk(machine, now, old.range(), compare, is);
           });
      visit(holder, old, row.second && conflict);
    }
  }
}

}  // namespace flushproof
