// Instruction caches. They are tagged by physical page, and hold all that they may: once code is
// overwritten, every hart has the old instructions until it drops them.
#pragma once

#include <utility>

#include "flushproof/core/state.hpp"
#include "flushproof/mmu/fading.hpp"

namespace flushproof {

/// The code of `page`, as `writer` replaces it. R16: on arm64 the new code has yet to be cleaned.
template <Domain D>
OldCode old_code_of(const Machine<D>& machine, Cpu writer, Address page) {
  const Cleaning cleaning = machine.platform().cleans_code ? Cleaning::due : Cleaning::done;
  return {page, retired_by(writer), Fading::no, cleaning, 0};
}

/// R14: a hart may run any value that a location has held since it last dropped its instructions,
/// even over its own stores.
template <Domain D>
void overwrite_code(Machine<D>& machine, Cpu writer, Address page) {
  const Bool<D> incoherent = !machine.assumes(Assumption::coherent_icache);
  for (auto& mmu : machine.paging.mmus)
    mmu.icache.insert(old_code_of(machine, writer, page), incoherent);
}

/// R15, R16: fence.i, a serialising instruction, or IC, DSB and ISB. It is local: SMT siblings
/// keep theirs under every assumption. Code whose replacement is still buffered is back at once.
template <Domain D>
void drop_instructions(Machine<D>& machine, Cpu cpu) {
  auto& icache = machine.paging.mmus[cpu].icache;
  icache = {};
  for (const auto& [old, is] : machine.paging.unreplaced) {
    if (old.writer != cpu || !machine.platform().switches().sees_own_stores)
      icache.insert(old.code, is);
  }
}

/// R16: a bare IC, of `page` or of `every` one, brings the old code to that stage. Not so while a
/// fetch would find it again.
template <Domain D>
void fade_instructions(Machine<D>& machine, Cpu cpu, Address page, Fading stage) {
  auto& icache = machine.paging.mmus[cpu].icache;
  for (const auto& row : std::exchange(icache, {})) {
    OldCode code = row.first;
    Bool<D> goes{(page == every || page == code.page) && code.fading < stage};
    goes = goes && !machine.paging.unreplaced.any([&](const UnreplacedCode& old) {
      return old.code.page == code.page && old.code.mark == code.mark;
    });
    if (code.cleaning != Cleaning::done && !is_zero(goes))
      goes = goes && machine.assumes(Assumption::idc);
    icache.insert(code, row.second && !goes);
    code.fading = stage;
    icache.insert(code, row.second && goes);
  }
}

/// R16: DC CVAU, which a DSB finishes.
template <Domain D>
void clean_code(Machine<D>& machine, Cpu cpu, Address page) {
  const auto is_due = [&](const OldCode& code) {
    return code.page == page && code.cleaning != Cleaning::done;
  };
  const auto issue = [&](OldCode& code) {
    code.cleaning = Cleaning::issued;
    code.cleaners |= 1UL << cpu;
  };
  for (auto& mmu : machine.paging.mmus) edit_if(mmu.icache, is_due, issue);
}

/// R16, R17: on x86, CR3 writes, INVLPG and iret serialise. Elsewhere their counterparts drop
/// nothing.
template <Domain D>
void serialise(Machine<D>& machine, Cpu cpu) {
  if (machine.platform().switches().serialising_drops_code) drop_instructions(machine, cpu);
}

}  // namespace flushproof
