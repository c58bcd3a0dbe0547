// Instruction caches. They are tagged by physical page, and hold all that they may: once code is
// overwritten, every hart has the old instructions until it drops them.
#pragma once

#include "flushproof/core/state.hpp"

namespace flushproof {

/// R14: a hart may run any value that a location has held since it last dropped its instructions,
/// even over its own stores.
template <Domain D>
void overwrite_code(Machine<D>& machine, Cpu writer, Address page) {
  const Bool<D> incoherent = !machine.assumes(Assumption::coherent_icache);
  for (auto& mmu : machine.paging.mmus) mmu.icache.insert({page, retired_by(writer)}, incoherent);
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

/// R16, R17: on x86, CR3 writes, INVLPG and iret serialise. Elsewhere their counterparts drop
/// nothing.
template <Domain D>
void serialise(Machine<D>& machine, Cpu cpu) {
  if (machine.platform().switches().serialising_drops_code) drop_instructions(machine, cpu);
}

}  // namespace flushproof
