// What must never be true of a state: a CPU can use something that it must not. No access has to
// happen, as hardware and user code may make one at any moment.
#pragma once

#include "flushproof/core/effect.hpp"
#include "flushproof/core/hart.hpp"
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

/// Calls `visit(kind, entry, condition)` for each violation on `cpu`, with the entry behind it.
template <Domain D, class Visit>
void for_each_hazard(const Machine<D>& machine, Cpu cpu, const Visit& visit) {
  if (const auto view = walker_view(machine, cpu)) return for_each_hazard(*view, cpu, visit);
  const auto& mmu = machine.paging.mmus[cpu];
  const auto& hart = machine.harts[cpu];

  // R4: the walker runs in every mode.
  for (const auto& [free, is] : machine.paging.pool.freed) {
    const Address root = free.page.address;
    const Bool<D> is_staged =
        mmu.staged.any([&](const StagedRoot& pair) { return pair.root == root; });
    visit(Violation::freed_table, root_link(machine, root),
          is && (mmu.root == Word<D>{root} || is_staged));
  }
  for_each_usable(machine, cpu, &Mmu<D>::walk_cache, [&](const Entry& link, const Bool<D>& usable) {
    if (link.target_freed) visit(Violation::freed_table, link, usable);
  });

  if (is_zero(in_user_mode(hart))) return;
  cases(hart.space, [&](Address space, const Bool<D>& runs) {
    for_each_usable(machine, cpu, &Mmu<D>::tlb, [&](const Entry& entry, const Bool<D>& cached) {
      const Bool<D> usable = in_user_mode(hart) && runs && cached;
      visit(Violation::foreign_tlb, entry, usable && is_foreign(machine, entry, space));
      if (entry.target_freed) visit(Violation::freed_page, entry, usable);
      if (is_dead_in(entry.mark, space)) {
        visit(Violation::stale_tlb, entry, usable && !backed_by(machine, space, entry));  // R10
      }
      if ((entry.rights & right::exec) != 0) {
        visit(Violation::stale_icache, entry, usable && mmu.icache.any([&](const OldCode& code) {
          return code.page == entry.target && is_dead_in(code.mark, space);
        }));
      }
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
