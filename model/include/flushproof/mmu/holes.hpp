// R3: an entry that was invalid may make an access fault after it has become valid. RISC-V caches
// it until it is invalidated, and arm64 may have looked at it as long ago as its last ISB.
//
// There are too many invalid entries to keep, so each is noted only as it becomes valid.
#pragma once

#include <utility>
#include <vector>

#include "flushproof/mmu/tlb.hpp"

namespace flushproof {

/// Calls `visit(link, condition)` for each link by which `cpu` may have looked at a table.
template <Domain D, class Visit>
void for_each_past_start(const Machine<D>& machine, Cpu cpu, const Visit& visit) {
  if (!machine.platform().switches().caches_invalid_entries)
    return for_each_start(machine, cpu, visit);
  const auto& mmu = machine.paging.mmus[cpu];
  for (const auto& [link, cached] : mmu.walk_cache) visit(link, cached);
  for (const auto& [root, cached] : mmu.holes) {
    if (root.level == machine.platform().levels) visit(root, cached);
  }
}

/// `slot` has gone from `old` to `now`.
template <Domain D>
void note_hole(Machine<D>& machine, Address slot, std::uint64_t old, std::uint64_t now,
               const Bool<D>& condition) {
  const Architecture& switches = machine.platform().switches();
  for (Cpu cpu = 0; cpu < machine.cpus(); ++cpu) {
    std::vector<std::pair<Entry, Bool<D>>> holes;
    for_each_past_start(machine, cpu, [&](const Entry& link, const Bool<D>& usable) {
      if (link.target != page_of(slot) || link.target_freed) return;
      const auto before = decode_pte(switches.arch, old, link.level - 1);
      const auto after = decode_pte(switches.arch, now, link.level - 1);
      // arm64 caches no entry without its access flag, so that one is as good as invalid.
      const Rights lacking = before && switches.has_isb ? before->rights & right::unaccessed : 0;
      if (old == now || (before ? lacking == 0 : !after)) return;
      Entry hole = entry_below(switches, link, slot, {.is_large = after && after->is_large});
      hole.rights = (hole.rights & right::global) | lacking;
      hole.fading = Fading::no;
      hole.flusher = 0;
      holes.emplace_back(hole, usable && condition);
    });
    for (const auto& [hole, is] : holes) machine.paging.mmus[cpu].holes.insert(hole, is);
  }
}

/// Calls `store()`, which changes `at` in a page.
template <Domain D, class Store>
void noting_holes(Machine<D>& machine, const Extent& at, const Store& store) {
  const Architecture& switches = machine.platform().switches();
  if (!machine.platform().translates || !(switches.caches_invalid_entries || switches.has_isb))
    return store();
  const Address slot = word_of(at.address);
  const Word<D> old = machine.paging.pool.cells.get(slot);
  store();
  cases(old, [&](std::uint64_t before, const Bool<D>& was) {
    cases(machine.paging.pool.cells.get(slot), [&](std::uint64_t after, const Bool<D>& is) {
      note_hole(machine, slot, before, after, was && is);
    });
  });
}

/// R11: the walker sets bits of a leaf. That makes it no new value, so its marks stay.
template <Domain D>
void set_flags(Machine<D>& machine, Address slot, Rights lacking) {
  auto& cells = machine.paging.pool.cells;
  const Arch arch = machine.platform().arch;
  const Word<D> set{with_flags_set(arch, 0, lacking)};
  const Word<D> kept{with_flags_set(arch, every, lacking)};
  noting_holes(machine, {slot, word_size},
               [&] { cells.set(slot, (cells.get(slot) | set) & kept); });
  refill(machine);
}

}  // namespace flushproof
