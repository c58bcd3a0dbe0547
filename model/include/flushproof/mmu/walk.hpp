// The page-table walker: what the tables say now, whatever is cached.
#pragma once

#include "flushproof/core/refusal.hpp"
#include "flushproof/core/state.hpp"
#include "flushproof/mmu/pte.hpp"

namespace flushproof {

/// The part of an address that tables of this depth translate.
template <Domain D>
Address translated_bits(const Machine<D>& machine, Address va) {
  if (va == every) return every;
  return page_of(va) & low_bits(level_shift(machine.platform().levels));
}

/// Whether set-up mapped another address with the same translated bits. With real, deeper tables
/// the two would have nothing to do with each other.
template <Domain D>
Bool<D> is_alias(const Machine<D>& machine, Address va) {
  return machine.paging.watched.any([&](Address mapped) {
    return mapped != page_of(va) &&
           translated_bits(machine, mapped) == translated_bits(machine, va);
  });
}

inline void require_table(Address table) {
  if (!in_pool(table) || table != page_of(table)) {
    throw Refusal("a root or page table must come from fp_alloc_table()");
  }
}

/// The link from which a walk of `root` starts.
template <Domain D>
Entry root_link(const Machine<D>& machine, Address root, std::uint64_t asid = 0) {
  Entry link{};
  link.level = machine.platform().levels;
  link.asid = asid;
  link.target = link.root = root;
  link.rights = right::access;
  return link;
}

/// Calls `visit(entry, condition)` for each valid entry of the table that `link` points at.
///
/// R3: RISC-V may cache invalid entries too. One can only cause a spurious fault, which is no
/// violation, so the model keeps none.
template <Domain D, class Visit>
void read_table(const Machine<D>& machine, const Entry& link, const Visit& visit) {
  if (link.target_freed) return;  // whatever is there now, reaching it is the violation
  const Architecture& switches = machine.platform().switches();
  const std::uint32_t level = link.level - 1;
  for (const auto& cell : machine.paging.pool.cells.range(link.target, link.target + page_size)) {
    const Address slot = cell.first;
    cases(cell.second, [&](std::uint64_t value, const Bool<D>& holds) {
      const auto pte = decode_pte(switches.arch, value, level);
      if (!pte) return;
      if (level > 0) require_table(pte->target);

      Entry entry = link;
      entry.level = level;
      entry.va = link.va + ((slot - link.target) / word_size << level_shift(level));
      entry.target = pte->target;
      entry.rights = pte->rights & (link.rights | right::global);
      entry.rights |= (pte->rights | link.rights) & right::kernel_only;
      if (switches.global_is_inherited) entry.rights |= link.rights & right::global;  // R2
      if (entry.global()) entry.asid = 0;
      entry.memory_type = pte->memory_type;
      entry.slot = slot;

      for (const bool freed : {false, true}) {
        entry.target_freed = freed;
        const Bool<D> dangles = machine.paging.dangling.get(slot);
        const Bool<D> condition = holds && (freed ? dangles : !dangles);
        if (!is_zero(condition)) visit(entry, condition);
      }
    });
  }
}

/// Calls `visit(entry, condition)` for each link and translation on the way from `link` to `va`,
/// which may be `every`.
template <Domain D, class Visit>
void walk(const Machine<D>& machine, const Entry& link, Address va, const Visit& visit,
          const Bool<D>& reached = Bool<D>{true}) {
  read_table(machine, link, [&](const Entry& entry, const Bool<D>& valid) {
    if (va != every && !entry.spans(va)) return;
    visit(entry, reached && valid);
    if (entry.level > 0) walk(machine, entry, va, visit, reached && valid);
  });
}

/// Whether the tables of `root` give a translation of `va` that `matches`.
template <Domain D, class Predicate>
Bool<D> translates(const Machine<D>& machine, Address root, Address va, const Predicate& matches) {
  Bool<D> found{};
  walk(machine, root_link(machine, root), va, [&](const Entry& entry, const Bool<D>& valid) {
    if (entry.level == 0) found = found || (valid && Bool<D>{matches(entry)});
  });
  return found;
}

/// R10: an old entry is harmless while the tables give the same page with at least its rights.
template <Domain D>
Bool<D> backed_by(const Machine<D>& machine, Address root, const Entry& old) {
  return translates(machine, root, old.va, [&](const Entry& now) {
    const Rights lost = old.rights & ~now.rights & right::access;
    const Rights closed = now.rights & ~old.rights & right::kernel_only;
    return now.target == old.target && lost == 0 && closed == 0;
  });
}

}  // namespace flushproof
