// What must never be true of a state: a CPU can use something that it must not. No access has to
// happen, as hardware and user code may make one at any moment.
#pragma once

#include "flushproof/core/effect.hpp"
#include "flushproof/core/hart.hpp"
#include "flushproof/mmu/ops.hpp"
#include "flushproof/mmu/tlb.hpp"
#include "flushproof/mmu/walk.hpp"

namespace flushproof {

constexpr bool is_dead_in(const Mark& mark, Address space) {
  return mark == dead_in(space) || mark == dead_in(every);
}

/// R2: whether a usable entry belongs to an address space other than the running one.
template <Domain D>
Bool<D> is_foreign(const Machine<D>& machine, const Entry& entry, Address space) {
  if (entry.root == space && !entry.root_freed) return Bool<D>{false};
  if (!entry.global()) return Bool<D>{true};
  // A global entry may come from any root that agrees with this one, or did until a change that
  // is not promised yet.
  Bool<D> changing{};
  if (!is_dead_in(entry.mark, space)) {
    for (const auto& mmu : machine.paging.mmus) {
      changing = changing || mmu.tlb.any([&](const Entry& other) {
        return is_open(other.mark) && other.marked(entry.mark) == entry;
      });
    }
  }
  return !changing && !backed_by(machine, space, entry);
}

/// The kernel may use a user's pages.
template <Domain D>
Bool<D> permits(const Hart<D>& hart, const Entry& entry, Rights right) {
  return Bool<D>{(entry.rights & right) == right} &&
         !(Bool<D>{entry.is_kernels()} && in_user_mode(hart));
}

/// Calls `visit(kind, entry, condition)` for each promise that `cpu` breaks by using `entry` in
/// `space`. `pages` are those that it may run.
template <Domain D, class Visit>
void for_each_broken_promise(const Machine<D>& machine, Cpu cpu, const Entry& entry, Address space,
                             const Extent& pages, const Bool<D>& usable, const Visit& visit) {
  if (is_dead_in(entry.mark, space)) {
    const Bool<D> is_backed = space == 0 ? Bool<D>{} : backed_by(machine, space, entry);  // R10
    visit(Violation::stale_tlb, entry, usable && !is_backed);
  }
  if ((entry.rights & right::exec) == 0 || pages.size == 0) return;
  visit(Violation::stale_icache, entry,
        usable && machine.paging.mmus[cpu].icache.any([&](const OldCode& code) {
          return pages.contains(code.page, 1) && is_dead_in(code.mark, space);
        }));
}

/// Calls `visit(space, condition)` with the root that the kernel means `entry` to be of.
template <Domain D, class Visit>
void with_loaded_root(const Machine<D>& machine, Cpu cpu, const Entry& entry, const Visit& visit) {
  const auto& mmu = machine.paging.mmus[cpu];
  cases(entry.is_upper ? mmu.upper_root : mmu.root, [&](Address root, const Bool<D>& is) {
    // A global entry serves under the empty root too.
    visit(root == 0 && !entry.root_freed ? entry.root : root, is);
  });
}

/// Calls `visit(kind, entry, condition)` for each entry that an access could use, and must not.
template <Domain D, class Visit>
void for_each_misuse(const Machine<D>& machine, Cpu cpu, const Use& use, const Visit& visit) {
  if (const auto view = walker_view(machine, cpu)) return for_each_misuse(*view, cpu, use, visit);
  const Address va = translated_bits(machine, use.va);
  for_each_usable(machine, cpu, &Mmu<D>::tlb, [&](const Entry& entry, const Bool<D>& cached) {
    if (!entry.spans(va) || entry.is_upper != is_upper(machine, cpu, use.va)) return;
    const Bool<D> usable = cached && permits(machine.harts[cpu], entry, use.right);
    const Extent page{entry.target + va - entry.va, page_size};
    const auto& pool = machine.paging.pool;
    const Bool<D> is_freed =
        pool.released.any([&](const Extent& it) { return it.overlaps(page); }) ||
        pool.freed.any([&](const FreePage& it) { return it.page.address == page.address; });
    visit(Violation::freed_page, entry,
          usable && (entry.size() == page_size ? Bool<D>{entry.target_freed} : is_freed));
    with_loaded_root(machine, cpu, entry, [&](Address space, const Bool<D>& is) {
      if (space != 0)
        visit(Violation::foreign_tlb, entry, usable && is && is_foreign(machine, entry, space));
      for_each_broken_promise(machine, cpu, entry, space,
                              (use.right & right::exec) != 0 ? page : Extent{}, usable && is,
                              visit);
    });
  });
}

/// R4: the walker runs in every mode.
template <Domain D, class Visit>
void for_each_freed_table(const Machine<D>& machine, Cpu cpu, const Visit& visit) {
  const auto& mmu = machine.paging.mmus[cpu];
  const auto check_root = [&](Address root, const Bool<D>& is_freed) {
    const Bool<D> is_loaded =
        mmu.root == Word<D>{root} || mmu.upper_root == Word<D>{root} ||
        mmu.former_upper_roots.get(root) ||
        mmu.staged.any([&](const StagedRoot& pair) { return pair.root == root; });
    visit(Violation::freed_table, root_link(machine, root), is_freed && is_loaded);
  };
  for (const auto& [free, is] : machine.paging.pool.freed) check_root(free.page.address, is);
  for (const auto& [pages, is] : machine.paging.pool.released) check_root(pages.address, is);
  for_each_usable(machine, cpu, &Mmu<D>::walk_cache, [&](const Entry& link, const Bool<D>& usable) {
    if (link.target_freed && link.fading != Fading::finished)
      visit(Violation::freed_table, link, usable);
  });
}

/// Calls `visit(kind, entry, condition)` for each violation on `cpu`, with the entry behind it.
template <Domain D, class Visit>
void for_each_hazard(const Machine<D>& machine, Cpu cpu, const Visit& visit) {
  if (const auto view = walker_view(machine, cpu)) return for_each_hazard(*view, cpu, visit);
  const auto& hart = machine.harts[cpu];
  for_each_freed_table(machine, cpu, visit);
  for (const auto& [use, is] : machine.paging.mmus[cpu].uses) {
    if (use.is_open && (use.how & how::held) == 0) for_each_misuse(machine, cpu, use, visit);
  }

  for_each_usable(machine, cpu, &Mmu<D>::tlb, [&](const Entry& entry, const Bool<D>& cached) {
    const Extent pages{entry.target, entry.size()};
    if (!is_zero(in_user_mode(hart)) && !entry.is_upper) {
      cases(hart.space, [&](Address space, const Bool<D>& runs) {
        const Bool<D> usable = in_user_mode(hart) && runs && cached;
        visit(Violation::foreign_tlb, entry, usable && is_foreign(machine, entry, space));
        // A kernel's direct map has the free pages too.
        if (entry.target_freed && (!entry.is_kernels() || entry.size() == page_size))
          visit(Violation::freed_page, entry, usable);
        for_each_broken_promise(machine, cpu, entry, space, pages, usable, visit);
      });
    }
    if (!entry.counts_in_kernel()) return;
    with_loaded_root(machine, cpu, entry, [&](Address space, const Bool<D>& is) {
      for_each_broken_promise(machine, cpu, entry, space, pages, cached && is, visit);
    });
  });
}

template <Domain D>
void report_hazards(const Machine<D>& machine, Cpu cpu, Effect<D>& effect) {
  for_each_hazard(machine, cpu, [&](Violation kind, const Entry&, const Bool<D>& condition) {
    effect.report(kind, condition);
  });
}

}  // namespace flushproof
