// Allocating, mapping and freeing pages and tables.
#pragma once

#include "flushproof/core/effect.hpp"
#include "flushproof/memory/access.hpp"
#include "flushproof/memory/cells.hpp"
#include "flushproof/mmu/icache.hpp"
#include "flushproof/mmu/invalidation.hpp"
#include "flushproof/mmu/ops.hpp"
#include "flushproof/mmu/tlb.hpp"

namespace flushproof {

/// Gives the page that was freed last, as that is what exposes an old entry; else a new one.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu /*cpu*/, const op::AllocatePage& allocate) {
  auto& pool = machine.paging.pool;
  const auto on_top = [](const FreePage& free) { return free.depth == 0; };
  const Bool<D> reuses = pool.freed.any(on_top);

  Effect<D> effect{};
  effect.overflow = !reuses && pool.created == Word<D>{max_pages};
  effect.value = Word<D>{pool_base} + (pool.created * Word<D>{pool_stride});
  for (const auto& [free, is] : pool.freed) {
    if (on_top(free)) effect.value = ite(is, Word<D>{free.page.address}, effect.value);
  }
  pool.created = ite(reuses, pool.created, pool.created + Word<D>{1});
  pool.freed.erase_if(on_top);
  pool.freed.transform([](FreePage& free) { --free.depth; });
  cases(effect.value,
        [&](Address page, const Bool<D>& is) { pool.live.insert({page, allocate.is_table}, is); });
  return effect;
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu /*cpu*/, const op::AllocateLarge& allocate) {
  if (allocate.order > level_shift(max_levels - 1) - level_shift(0))
    throw Refusal("no page is that large");
  auto& pool = machine.paging.pool;
  const std::uint64_t size = page_size << allocate.order;
  const Region region = size <= large_pages.stride / 2 ? large_pages : giant_pages;
  Effect<D> effect{};
  effect.overflow = !ult(pool.created_large, Word<D>{region.count});
  effect.value = Word<D>{region.base} + (pool.created_large * Word<D>{region.stride});
  pool.created_large = pool.created_large + Word<D>{1};
  cases(effect.value,
        [&](Address page, const Bool<D>& is) { pool.large.insert({page, size}, is); });
  return effect;
}

/// Notes in every slot and cached entry that refers to `extent` that it is gone. The notes outlast
/// its reuse: an old entry then reaches somebody else's data.
template <Domain D>
void disown(Machine<D>& machine, const Extent& extent) {
  auto& paging = machine.paging;
  const Address page = extent.address;
  clear_cells(paging.pool.cells, extent);
  paging.dangling.erase_if([&](Address slot) { return extent.contains(slot, 1); });
  // If it was a root, the promises made for it do not bind the next address space to get it.
  const auto promised_here = [&](const auto& item) { return item.mark == dead_in(page); };
  paging.slot_marks.erase_if(
      [&](const SlotMark& on) { return extent.contains(on.slot, 1) || promised_here(on); });
  for (const auto& cell : paging.pool.cells) {
    cases(cell.second, [&](std::uint64_t value, const Bool<D>& holds) {
      if (pte_target(machine.platform().arch, value) != page) return;
      paging.dangling.insert(cell.first, holds);
    });
  }
  for (auto& mmu : paging.mmus) {
    for (auto* cache : {&mmu.tlb, &mmu.walk_cache}) {
      cache->transform([&](Entry& entry) {
        const Extent pages{entry.target, entry.is_leaf() ? entry.size() : page_size};
        entry.target_freed = entry.target_freed || extent.overlaps(pages);
        entry.root_freed = entry.root_freed || entry.root == page;
      });
    }
    mmu.tlb.erase_if(promised_here);
    mmu.icache.erase_if(promised_here);
  }
}

/// Freeing twice touches a freed page, and is reported as that.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu /*cpu*/, const op::Free& request) {
  auto& pool = machine.paging.pool;
  Effect<D> effect = check_access(machine, {request.page, page_size});
  effect.report(Violation::bad_access,
                Bool<D>{!in_pool(request.page) || request.page != page_of(request.page)});
  const Extent extent = extent_of(request);
  if (!small_pages.contains(request.page)) {
    when(machine.paging, effect.violation == Word<D>{0}, [&] {
      pool.released.insert(extent);
      disown(machine, extent);
      refill(machine);
    });
    return effect;
  }
  for (const bool is_table : {false, true}) {
    const Page page{request.page, is_table};
    when(machine.paging, pool.live.get(page), [&] {
      pool.live.set(page, Bool<D>{false});
      pool.freed.transform([](FreePage& free) { ++free.depth; });
      pool.freed.insert({page, 0});
      disown(machine, extent);
      refill(machine);
    });
  }
  return effect;
}

/// Of the leaf that `map` makes. A large page has the level that it was allocated for, or else 1.
template <Domain D>
unsigned level_of(const Machine<D>& machine, const op::Map& map) {
  if ((map.rights & right::large) == 0) return 0;
  unsigned level = 1;
  for (const auto& [pages, is] : machine.paging.pool.large) {
    while (pages.address == map.page && pages.size >> level_shift(level + 1) != 0) ++level;
  }
  if (level >= machine.platform().levels)
    throw Refusal("tables this shallow have no slot for that large page: raise FP_LEVELS");
  if ((map.va | map.page) % (1UL << level_shift(level)) != 0)
    throw Refusal("a large page and its address must be aligned to its size");
  return level;
}

/// Set-up's shorthand for the allocations and stores that map a page. Gives the leaf slot. The
/// tables on the way must be plain values, as they are in set-up.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::Map& map) {
  require_table(map.root);
  name_address(machine, map.va);

  const Arch arch = machine.platform().arch;
  Effect<D> effect{};
  const auto store = [&](Address slot, Address target, Rights rights) {
    const Word<D> pte{encode_pte(arch, target, rights)};
    store_if(machine, cpu, {slot, word_size}, pte, Bool<D>{true}, effect);
    // It stands for a mapping that has long been there.
    for (auto& mmu : machine.paging.mmus)
      mmu.holes.erase_if([&](const Entry& hole) { return hole.slot == slot; });
  };
  const auto plain = [](const Word<D>& word) {
    std::uint64_t result = 0;
    cases(word, [&](std::uint64_t value, const Bool<D>& is) {
      if (!is_zero(!is)) throw Refusal("fp_map() needs tables whose contents are known");
      result = value;
    });
    return result;
  };

  Address table = map.root;
  const unsigned leaf_level = level_of(machine, map);
  for (unsigned level = machine.platform().levels - 1;; --level) {
    const Address slot = slot_of(table, level, map.va);
    effect = check_access(machine, {slot, word_size});
    if (plain(effect.violation) != 0) return effect;
    if (level == leaf_level) {
      store(slot, map.page, map.rights);
      effect.value = Word<D>{slot};
      return effect;
    }
    const auto link = decode_pte(arch, plain(peek(machine, {slot, word_size})), level);
    if (link && link->is_large) throw Refusal("fp_map() meets a large page on its way");
    table = link ? link->target : 0;
    if (table == 0) {
      const Effect<D> made = execute(machine, cpu, op::AllocatePage{true});
      if (!is_zero(made.overflow)) return made;
      table = plain(made.value);
      store(slot, table, right::table);
    }
    require_table(table);
  }
}

/// Versions are not counted, and the page's data is left alone: only who holds old code matters.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::WriteCode& write) {
  const Effect<D> effect = check_access(machine, {write.page, 1});
  overwrite_code(machine, cpu, page_of(write.page));
  return effect;
}

}  // namespace flushproof
