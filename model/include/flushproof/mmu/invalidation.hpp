// What each invalidation removes (R5), and root writes (R6).
#pragma once

#include <utility>

#include "flushproof/core/effect.hpp"
#include "flushproof/mmu/icache.hpp"
#include "flushproof/mmu/ops.hpp"
#include "flushproof/mmu/tlb.hpp"

namespace flushproof {

/// From its first address to its last.
constexpr std::uint64_t length_of(const Reach& reach) {
  return (std::uint64_t{reach.further} << level_shift(reach.stride_level)) + page_size;
}

/// R26: any one address of a large entry will do.
constexpr bool names_address_of(const Invalidation& scope, const Entry& entry) {
  if (scope.va == every) return true;
  if (entry.is_upper != scope.reach.is_upper) return false;
  const std::uint64_t stride = 1UL << level_shift(scope.reach.stride_level);
  const std::uint64_t skipped =
      entry.va > scope.va ? (entry.va - scope.va + stride - 1) / stride : 0;
  return skipped <= scope.reach.further && entry.spans(scope.va + (skipped * stride));
}

/// R5. Hardware may always remove more; the model never does.
constexpr bool covers(const Invalidation& scope, const Entry& entry) {
  const bool tag = entry.global() ? scope.globals : scope.asid == every || scope.asid == entry.asid;
  const bool address = names_address_of(scope, entry);
  const std::uint32_t hint = scope.reach.hint;
  if (entry.is_leaf()) return tag && address && (hint == 0 || hint == entry.level + 1);
  return tag && entry.level >= hint &&
         (scope.links == Links::all || (scope.links == Links::for_address && address));
}

/// Calls `edit(cache)` for each cache that `cpu`'s invalidations reach. R12: those are its own,
/// unless siblings are assumed to share their TLB. R1: what the tables still hold is back at once.
template <Domain D, class Edit>
void edit_caches(Machine<D>& machine, Cpu cpu, const Edit& edit) {
  for (Cpu holder = 0; holder < machine.cpus(); ++holder) {
    auto& mmu = machine.paging.mmus[holder];
    when(mmu, shares(machine, cpu, holder, Assumption::smt_shared_tlb), [&] {
      for (auto* cache : {&mmu.tlb, &mmu.walk_cache, &mmu.holes}) edit(*cache);
    });
  }
  refill(machine);
}

template <Domain D>
void invalidate(Machine<D>& machine, Cpu cpu, const Invalidation& scope) {
  edit_caches(machine, cpu, [&](Set<D, Entry>& cache) {
    cache.erase_if([&](const Entry& entry) { return covers(scope, entry); });
  });
}

/// Brings the entries that `matches` to that stage. One that is back at once needs no note.
template <Domain D, class Predicate>
void fade(Machine<D>& machine, Cpu cpu, Fading stage, const Predicate& matches) {
  edit_caches(machine, cpu, [&](Set<D, Entry>& cache) {
    edit_if(
        cache, [&](const Entry& entry) { return entry.fading < stage && matches(entry); },
        [&](Entry& entry) {
          entry.fading = stage;
          entry.flusher = cpu;
        });
  });
  for (Cpu holder = 0; holder < machine.cpus(); ++holder) {
    if (machine.platform().core_of(holder) != machine.platform().core_of(cpu)) continue;
    auto& mmu = machine.paging.mmus[holder];
    for (auto* cache : {&mmu.tlb, &mmu.walk_cache, &mmu.holes}) {
      cache->erase_if([all = *cache](Entry entry) {
        entry.flusher = 0;
        return std::exchange(entry.fading, Fading::no) != Fading::no ? all.get(entry) : Bool<D>{};
      });
    }
  }
}

/// Does `usually`, or `otherwise` if the assumption holds. That is asked only if the two differ.
template <Domain D, class Usually, class Otherwise>
void unless_assumed(Machine<D>& machine, Assumption assumption, const Usually& usually,
                    const Otherwise& otherwise) {
  if constexpr (std::same_as<D, Concrete>) {
    Machine<D> other = machine;
    usually(machine);
    otherwise(other);
    if (other.paging != machine.paging && machine.assumes(assumption)) machine = std::move(other);
  } else {
    when(machine.paging, !machine.assumes(assumption), [&] { usually(machine); });
    when(machine.paging, machine.assumes(assumption), [&] { otherwise(machine); });
  }
}

/// R5: sfence.vma x0, asid; INVPCID 1; TLBI ASIDE1. Global entries stay.
constexpr Invalidation whole_asid(std::uint64_t asid) {
  return {asid, every, false, Links::all, {}};
}

constexpr bool is_invlpg(const Architecture& switches, const op::FlushTlb& flush,
                         std::uint64_t loaded_asid) {
  return switches.has_invlpg && flush.va != every && (flush.how & how::invpcid) == 0 &&
         (flush.asid == every || flush.asid == loaded_asid);
}

/// R5: the architecture's instruction for these arguments, and what it removes.
constexpr Invalidation scope_of(const Architecture& switches, const op::FlushTlb& flush,
                                std::uint64_t loaded_asid) {
  // Elsewhere the bits above an ASID's are reserved, and a flush with them promises nothing.
  const bool is_cut = switches.has_broadcast && flush.asid != every;
  const std::uint64_t asid = is_cut ? flush.asid & low_bits(switches.asid_bits) : flush.asid;
  if (flush.va == every) {
    const bool globals = asid == every && (flush.how & how::invpcid) == 0;
    return {asid, every, globals, Links::all, {}};
  }
  if (is_invlpg(switches, flush, loaded_asid)) {
    const Links links = (flush.how & how::tce) != 0 ? Links::for_address : Links::all;
    return {loaded_asid, flush.va, true, links, {}};
  }
  const bool leaf_only = !switches.address_flush_reaches_walk_cache ||
                         (switches.has_leaf_flush && (flush.how & how::leaf) != 0);
  return {asid,
          flush.va,
          asid == every || switches.address_flush_reaches_globals,
          leaf_only ? Links::none : Links::for_address,
          {}};
}

/// R5. On x86 it is INVLPGB, which has a bit for each part of its scope.
constexpr Invalidation scope_of(const Architecture& switches, const op::Invalidate& bare) {
  Invalidation scope = scope_of(switches, {bare.asid, bare.va, bare.how}, 0);
  if (switches.has_invlpg) {
    const Links links = bare.va == every ? Links::all : Links::for_address;
    scope = {bare.asid,
             bare.va,
             (bare.how & how::globals) != 0,
             (bare.how & how::leaf) != 0 ? Links::none : links,
             {}};
  }
  scope.reach.further = bare.further;
  scope.reach.stride_level = (bare.how & how::large_stride) != 0 ? 1 : 0;
  scope.reach.hint = bare.hint;
  scope.reach.is_bare = true;
  return scope;
}

/// Gives `scope` the address that entries have. One that these tables do not translate matches
/// none.
template <Domain D>
Invalidation in_tables(const Machine<D>& machine, Cpu cpu, Invalidation scope) {
  const Address va = scope.va;
  if (va == every) return scope;
  scope.va = translated_bits(machine, va);
  scope.reach.is_upper = is_upper(machine, cpu, va);
  const bool aliases = !is_zero(is_alias(machine, va, length_of(scope.reach)));
  if (!aliases && is_translated(machine, va)) return scope;
  const auto is_named = [&](const Entry& entry) { return names_address_of(scope, entry); };
  if (!aliases && !has_real_depth(machine) &&
      !is_zero(machine.paging.mmus[cpu].tlb.any(is_named))) {
    throw Refusal(
        "an address is flushed that tables this shallow may or may not translate: give it to "
        "fp_map() or fp_retire(), or raise FP_LEVELS");
  }
  scope.va |= 1UL << 62;
  return scope;
}

/// R6: a root write sets root and ASID together, and removes nothing unless it is asked to, as a
/// CR3 write is by default.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::LoadRoot& load) {
  const Platform<D>& platform = machine.platform();
  if (load.root != 0) require_table(load.root);
  if (load.asid == every) throw Refusal("fp_load_root() needs one ASID, not FP_ALL");
  const unsigned levels = load.how / how::levels;
  if (levels != 0 && levels != platform.levels && has_real_depth(machine))
    throw Refusal("the root is loaded in a mode with another number of levels than FP_LEVELS");
  auto& mmu = machine.paging.mmus[cpu];
  const std::uint64_t asid = load.asid & low_bits(platform.switches().asid_bits);
  if ((load.how & how::upper) != 0) {
    if (!platform.switches().has_upper_root)
      throw Refusal("FP_UPPER needs --arch arm64: elsewhere one root has all addresses (R2)");
    cases(mmu.upper_root, [&](Address root, const Bool<D>& is) {
      if (root != 0) mmu.former_upper_roots.insert(root, is);
    });
    mmu.upper_root = Word<D>{load.root};
  } else {
    mmu.root = Word<D>{load.root};
    mmu.asid = Word<D>{asid};
    mmu.staged = {};
  }
  if ((load.how & how::bare) == 0) {
    mmu.former_upper_roots = {};
    synchronise_context(machine, cpu);
  }
  serialise(machine, cpu);
  (load.how & how::flush) != 0 ? invalidate(machine, cpu, whole_asid(asid)) : refill(machine);
  return {};
}

/// R6: the old pair stays in use until the ISB, but each pair on the way there may fill too.
template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::StageRoot& stage) {
  if (stage.root != 0) require_table(stage.root);
  auto& staged = machine.paging.mmus[cpu].staged;
  staged.transform([](StagedRoot& pair) { pair.is_latest = false; });
  staged.insert({stage.root, stage.asid, true});
  refill(machine);
  return {};
}

template <Domain D>
Effect<D> execute(Machine<D>& machine, Cpu cpu, const op::Synchronise& /*isb*/) {
  auto& mmu = machine.paging.mmus[cpu];
  for (const auto& [pair, staged] : std::exchange(mmu.staged, {})) {
    if (!pair.is_latest) continue;
    mmu.root = ite(staged, Word<D>{pair.root}, mmu.root);
    mmu.asid = ite(staged, Word<D>{pair.asid}, mmu.asid);
  }
  mmu.former_upper_roots = {};
  refill(machine);
  return {};
}

}  // namespace flushproof
