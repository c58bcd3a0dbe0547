// Which addresses the tables translate. A scenario's tables may be shallower than hardware's, and
// then stand for the part of the address space that it names.
#pragma once

#include "flushproof/core/state.hpp"
#include "flushproof/mmu/pte.hpp"

namespace flushproof {

/// The part of an address that tables of this depth translate.
template <Domain D>
Address translated_bits(const Machine<D>& machine, Address va) {
  if (va == every) return every;
  return page_of(va) & low_bits(level_shift(machine.platform().levels));
}

/// The rest of it.
template <Domain D>
Address segment_of(const Machine<D>& machine, Address va) {
  return va & ~low_bits(level_shift(machine.platform().levels));
}

template <Domain D>
bool has_real_depth(const Machine<D>& machine) {
  return machine.platform().levels >= machine.platform().switches().fewest_levels;
}

/// R2: whether hardware has tables of this depth, and they translate that address.
template <Domain D>
bool is_canonical(const Machine<D>& machine, Address va) {
  const unsigned bits = level_shift(machine.platform().levels);
  if (!has_real_depth(machine)) return false;
  if (!machine.platform().switches().has_upper_root)
    return sign_extend(va & low_bits(bits), bits) == va;
  return segment_of(machine, va) == 0 || segment_of(machine, ~va) == 0;
}

/// Whether the scenario has named another address with the translated bits of one of these. With
/// deeper tables the two would have nothing to do with each other.
template <Domain D>
Bool<D> is_alias(const Machine<D>& machine, Address va, std::uint64_t size = page_size) {
  return machine.paging.watched.any([&](Address named) {
    return va != every && segment_of(machine, named) != segment_of(machine, va) &&
           translated_bits(machine, named) - translated_bits(machine, va) < size &&
           !(is_canonical(machine, named) && is_canonical(machine, va));
  });
}

/// The scenario says that the tables translate `va`.
template <Domain D>
void name_address(Machine<D>& machine, Address va) {
  if (!is_zero(is_alias(machine, va)))
    throw Refusal("two addresses fall in one slot of tables this shallow: raise FP_LEVELS");
  if (va != every && !is_canonical(machine, va)) machine.paging.watched.insert(page_of(va));
}

/// Whether the tables are known to translate `va`, if it is no alias.
template <Domain D>
bool is_translated(const Machine<D>& machine, Address va) {
  const auto is_near = [&](Address named) {
    return segment_of(machine, named) == segment_of(machine, va);
  };
  return is_canonical(machine, va) || (!has_real_depth(machine) && segment_of(machine, va) == 0) ||
         !is_zero(machine.paging.watched.any(is_near));
}

/// R2: whether `cpu` looks `va` up in its upper root.
template <Domain D>
bool is_upper(const Machine<D>& machine, Cpu cpu, Address va) {
  return va != every && (va >> 55 & 1) != 0 && !is_zero(machine.paging.mmus[cpu].upper_root);
}

inline void require_table(Address table) {
  if (!in_pool(table) || table != page_of(table)) {
    throw Refusal(
        "a root or page table must come from fp_alloc_table(), or be a static variable that is "
        "aligned to a page");
  }
}

}  // namespace flushproof
