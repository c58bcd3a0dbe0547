// An access through a translation: the entry that it uses, its fault, and the bits that it sets.
#pragma once

#include <algorithm>

#include "flushproof/core/effect.hpp"
#include "flushproof/core/hart.hpp"
#include "flushproof/mmu/holes.hpp"
#include "flushproof/mmu/invalidation.hpp"
#include "flushproof/property/hazard.hpp"

namespace flushproof {

/// One way that an access can go. Those that succeed come first.
struct Way {
  BOOST_HANA_DEFINE_STRUCT(Way,
      (bool, faults),
      (Address, page),
      (Address, slot),     // of the entry that it uses
      (Rights, lacking));  // R11: what the walker sets there first

  [[nodiscard]] constexpr Address result() const { return faults ? 0 : page + 1; }
};

/// The ways for one access, on tables as the hart's walker sees them.
template <Domain D>
class Ways {
 public:
  Ways(const Machine<D>& machine, Cpu cpu, const op::Translate& access)
      : machine_(&machine), access_(access), va_(translated_bits(machine, access.va)) {
    const auto& mmu = machine.paging.mmus[cpu];
    const bool upper = is_upper(machine, cpu, access.va);
    const auto serves = [&](const Entry& it) { return it.spans(va_) && it.is_upper == upper; };
    for_each_usable(machine, cpu, &Mmu<D>::tlb, [&](const Entry& entry, const Bool<D>& usable) {
      if (!serves(entry)) return;
      const Bool<D> permitted = permits(machine.harts[cpu], entry, access.right);
      add_entry(entry, usable && permitted);
      add_fault(usable && !permitted && may_be_cached(entry));
    });
    for_each_usable(machine, cpu, &Mmu<D>::holes, [&](const Entry& hole, const Bool<D>& usable) {
      if (!serves(hole) || hole.slot == 0) return;
      const Rights lacking = hole.rights & right::unaccessed;
      add_fault(lacking == 0 ? usable : usable && may_fault(lacking));
    });
    for_each_start(machine, cpu, [&](const Entry& link, const Bool<D>& usable) {
      if (serves(link))
        add_fault(usable && !holds(slot_of(link.target, link.level - 1, va_), link.level - 1,
                                   [](const Pte&) { return true; }));
    });
    if (!upper) {
      add_fault(mmu.root == Word<D>{0});
      add_fault(mmu.staged.any([](const StagedRoot& pair) { return pair.root == 0; }));
    }
    // An entry that lacks a bit has changed meanwhile.
    add_fault(!all_.any([](const Way&) { return true; }));
  }

  [[nodiscard]] const Set<D, Way>& all() const { return all_; }

 private:
  [[nodiscard]] const Architecture& switches() const { return machine_->platform().switches(); }
  [[nodiscard]] bool has(std::uint32_t flag) const { return (access_.how & flag) != 0; }

  template <class Predicate>
  [[nodiscard]] Bool<D> holds(Address slot, unsigned level, const Predicate& matches) const {
    Bool<D> found{};
    cases(machine_->paging.pool.cells.get(slot), [&](std::uint64_t value, const Bool<D>& is) {
      const auto pte = decode_pte(switches().arch, value, level);
      if (pte && matches(*pte)) found = found || is;
    });
    return found;
  }

  /// R11: the walker sets a bit only in the very entry that it has read.
  [[nodiscard]] Bool<D> is_in_slot(const Entry& entry) const {
    constexpr Rights flags = right::clean | right::unaccessed;
    return holds(entry.slot, entry.level, [&](const Pte& now) {
      const bool is_grouped = (entry.rights & right::contiguous) != 0;
      const std::uint64_t size = is_grouped ? group_of(entry).size() : entry.size();
      return now.target / size == entry.target / size && now.is_large == entry.is_large &&
             (entry.rights & ~now.rights & right::access) == 0 &&
             ((entry.rights ^ now.rights) & flags) == 0;
    });
  }

  /// Only RISC-V caches an entry that is not accessed.
  [[nodiscard]] Bool<D> may_be_cached(const Entry& entry) const {
    if ((entry.rights & right::unaccessed) == 0 || switches().caches_invalid_entries)
      return Bool<D>{true};
    return is_in_slot(entry);
  }

  [[nodiscard]] Bool<D> may_set(Rights lacking) const {
    if (switches().always_sets_flags) return Bool<D>{true};
    if (!has(how::known_walker)) return !machine_->assumes(Assumption::walker_leaves_flags);
    return Bool<D>{((lacking & right::unaccessed) == 0 || has(how::sets_accessed)) &&
                   ((lacking & right::clean) == 0 || has(how::sets_dirty))};
  }

  [[nodiscard]] Bool<D> may_fault(Rights lacking) const {
    if (switches().always_sets_flags || has(how::known_walker)) return !may_set(lacking);
    return !machine_->assumes(Assumption::walker_sets_flags) || !may_set(lacking);
  }

  void add_fault(const Bool<D>& condition) { all_.insert({true, 0, 0, 0}, condition); }

  void add_entry(const Entry& entry, const Bool<D>& usable) {
    if (is_zero(usable)) return;
    const Address page = entry.target + va_ - entry.va;
    const Rights needed =
        right::unaccessed | ((access_.right & right::write) != 0 ? right::clean : 0);
    const Rights lacking = entry.rights & needed;
    // A group's entry sets the bits of the slot that the access is for.
    if (lacking == 0) return all_.insert({false, page, entry.is_group ? 0 : entry.slot, 0}, usable);
    if (entry.is_group) return;
    const Bool<D> is_current = is_in_slot(entry);
    add_fault(usable && may_fault(lacking) && may_be_cached(entry));
    all_.insert({false, page, entry.slot, lacking}, usable && is_current && may_set(lacking));
    // A speculative walk may have set the bit, before a plain store took that away.
    if (lacking == right::unaccessed && !has(how::known_walker)) {
      const Bool<D> is_replaced = !holds(
          entry.slot, entry.level, [&](const Pte& now) { return now.target == entry.target; });
      all_.insert({false, page, entry.slot, 0}, usable && is_replaced && may_set(lacking));
    }
  }

  const Machine<D>* machine_;
  op::Translate access_;
  Address va_;
  Set<D, Way> all_;
};

template <Domain D>
Set<D, Way> ways_of(const Machine<D>& machine, Cpu cpu, const op::Translate& access) {
  const auto view = walker_view(machine, cpu);
  return Ways<D>(view ? *view : machine, cpu, access).all();
}

/// Calls `visit(way, condition)` for the one that the access picks.
template <Domain D, class Visit>
void pick_way(const Machine<D>& machine, Cpu cpu, const op::Translate& access, const Visit& visit) {
  const Set<D, Way> ways = ways_of(machine, cpu, access);
  if (ways.rows().size() > op::max_ways)
    throw Refusal("an access can go in more than " + std::to_string(op::max_ways) + " ways");
  const auto one_if = [](const Bool<D>& is) { return ite(is, Word<D>{1}, Word<D>{0}); };
  Word<D> count{};
  for (const auto& row : ways) count = count + one_if(row.second);
  const Word<D> wanted = urem(Word<D>{access.pick}, count);
  Word<D> rank{};
  for (const auto& [way, is] : ways) {
    const Bool<D> is_picked = is && rank == wanted;
    if (!is_zero(is_picked)) visit(way, is_picked);
    rank = rank + one_if(is);
  }
}

/// R3, R10: on x86 a fault invalidates its address. With Svvptc a hole lasts a bounded time, for
/// which one fault stands.
template <Domain D>
void take_fault(Machine<D>& machine, Cpu cpu, Address va) {
  const Architecture& switches = machine.platform().switches();
  auto& mmu = machine.paging.mmus[cpu];
  if (switches.fault_invalidates) {
    when_value(machine, mmu.asid, [&](std::uint64_t asid) {
      invalidate(machine, cpu, {asid, va, true, Links::for_address, {}});
    });
  }
  const auto is_met = [&](const Entry& hole) { return hole.slot != 0 && hole.spans(va); };
  if (!switches.caches_invalid_entries || is_zero(mmu.holes.any(is_met))) return;
  when(mmu, machine.assumes(Assumption::svvptc), [&] { mmu.holes.erase_if(is_met); });
}

/// Whether the access is not over. It may be in the window.
template <Domain D>
bool is_under_way(const Machine<D>& machine, Cpu cpu, const Use& use) {
  bool is_buffered = false;
  for_each_buffered(machine, cpu, [&](const Buffered& item) {
    is_buffered = is_buffered || (item.at.size > 0 && page_of(item.at.address) + 1 == use.result);
  });
  return use.is_open || is_buffered;
}

/// R8: whether an access that is under way on `cpu` has gone in a way that it could not `after`.
template <Domain D>
bool loses_use(const Machine<D>& machine, const Machine<D>& after, Cpu cpu) {
  return std::ranges::any_of(machine.paging.mmus[cpu].uses, [&](const auto& row) {
    const Use& use = row.first;
    const auto can_in = [&](const Machine<D>& it) {
      return !is_zero(ways_of(it, cpu, {use.va, use.right, 0, use.how}).any([&](const Way& way) {
        return way.result() == use.result;
      }));
    };
    return is_under_way(machine, cpu, use) && can_in(machine) && !can_in(after);
  });
}

/// `use(way)` sets the bits that a way lacks.
template <Domain D, class UseWay>
Effect<D> translate(Machine<D>& machine, Cpu cpu, const op::Translate& access, const UseWay& use) {
  if (!machine.platform().translates) throw Refusal("op::Translate needs Platform::translates");
  name_address(machine, access.va);
  auto& uses = machine.paging.mmus[cpu].uses;
  uses.erase_if([&](const Use& it) { return !is_under_way(machine, cpu, it); });
  Use own{page_of(access.va), access.right, access.how, 0, true};

  Effect<D> effect{};
  for_each_misuse(machine, cpu, own, [&](Violation kind, const Entry&, const Bool<D>& condition) {
    effect.report(kind, condition);
  });
  if constexpr (std::same_as<D, Concrete>) {
    // It is left open, so that for_each_hazard() can name the entry.
    if (effect.kind() != Violation::none) {
      uses.insert({own.va, own.right, 0, 0, true});
      for_each_misuse(machine, cpu, own, [&](Violation, const Entry& entry, bool applies) {
        if (applies) effect.value = entry.target + translated_bits(machine, own.va) - entry.va + 1;
      });
      return effect;
    }
  }
  pick_way(machine, cpu, access, [&](const Way& way, const Bool<D>& is) {
    effect.value = ite(is, Word<D>{way.result()}, effect.value);
    when(machine.paging, is, [&] {
      way.faults ? take_fault(machine, cpu, translated_bits(machine, access.va)) : use(way);
      own.result = way.result();
      if ((access.how & how::held) != 0) machine.paging.mmus[cpu].uses.insert(own);
    });
  });
  return effect;
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::Translate& access) {
  return translate(machine, cpu, access, [&](const Way& way) {
    if (way.lacking != 0) set_flags(machine, way.slot, way.lacking);
  });
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::EndAccess& /*end*/) {
  auto& uses = machine.paging.mmus[cpu].uses;
  uses.transform([](Use& use) { use.is_open = false; });
  uses.erase_if([&](const Use& use) { return !is_under_way(machine, cpu, use); });
  return {};
}

}  // namespace flushproof
