#include "run/state/uses.hpp"

#include <flushproof/property/promise.hpp>

namespace flushproof::props {
namespace {

void note_executable(std::set<Address>& pages, const Machine<>& machine) {
  for (const auto& [slot, value] : machine.paging.pool.cells) {
    for (const unsigned level : {0U, 1U}) {
      const auto pte = decode_pte(machine.platform().arch, value, level);
      if (pte && (level == 0 || pte->is_large) && (pte->rights & right::exec) != 0)
        pages.insert(allocation_of(pte->target));
    }
  }
}

/// Of the entries that are cached, or could be, and that are retired or hold retired code.
void note_kernel_use(Uses& uses, const Machine<>& machine) {
  const auto note = [&](const Entry& entry, bool is_retired) {
    const auto has_its_code = [&](const OldCode& code) {
      return (entry.rights & right::exec) != 0 && code.page - entry.target < entry.size();
    };
    if (entry.counts_in_kernel() && (is_retired || machine.paging.mmus[0].icache.any(has_its_code)))
      uses.is_used_by_kernel = true;
  };
  for (const auto& mmu : machine.paging.mmus) {
    for (const auto& [entry, cached] : mmu.tlb) note(entry, is_open(entry.mark));
  }
  for (const auto& row : machine.paging.slot_marks) {
    walk(machine, root_link(machine, row.first.root), row.first.va,
         [&](const Entry& entry, bool) { note(entry, entry.is_leaf()); });
  }
}

void note_retire(Uses& uses, const Machine<>& machine, Cpu cpu, const op::Retire& retire) {
  const Address va = translated_bits(machine, retire.va);
  Uses::Retired found;
  bool has_translation = false;
  const auto note = [&](const Entry& entry, bool) {
    found.pages.insert({entry.target, allocation_of(entry.target), page_of(entry.slot)});
    found.is_global = found.is_global || entry.global();
    has_translation = has_translation || entry.is_leaf();
  };
  const auto walk_in = [&](const Machine<>& tables) {
    walk(tables, root_link(tables, retire.root), va, note);
  };
  walk_in(machine);
  own_view(machine, cpu, walk_in);
  for (const auto& mmu : machine.paging.mmus) {
    for (const auto& [entry, cached] : mmu.tlb) {
      if (entry.root == retire.root && (va == every || entry.spans(va))) note(entry, cached);
    }
  }
  if (!has_translation) return;
  Uses::Retired& known = uses.retired[{retire.root, retire.va}];
  known.pages.merge(found.pages);
  known.is_global = known.is_global || found.is_global;
}

}  // namespace

void Uses::note_start(const System& system, const Machine<>& machine) {
  const Primitives used = system.start ? system.start->primitives : system.program->primitives();
  writes_code = used.test(static_cast<std::size_t>(Primitive::write_code));
  note_kernel_use(*this, machine);
  if (writes_code) note_executable(executable, machine);
  cpus.resize(machine.cpus());
  for (Cpu cpu = 0; cpu < machine.cpus(); ++cpu) {
    const auto is_own = [&](const auto& it) { return is_open(it.mark) && it.mark.owner == cpu; };
    const auto& own = machine.paging.mmus[cpu];
    cpus[cpu].has_root = own.root != 0 || own.upper_root != 0 || !own.staged.empty();
    if (machine.harts[cpu].user) cpus[cpu].user_space = machine.harts[cpu].space;
    cpus[cpu].has_retired = machine.paging.slot_marks.any(is_own) ||
                            std::ranges::any_of(machine.paging.mmus, [&](const auto& mmu) {
                              return mmu.tlb.any(is_own) || mmu.icache.any(is_own);
                            });
  }
}

bool Uses::may_learn_from(const Statement& statement) {
  const auto access = access_of<Concrete>(statement.op);
  if (access) return access->writes && in_pool(access->at.address);
  return statement.as<op::Retire>() != nullptr || statement.as<op::Promise>() != nullptr ||
         statement.as<op::Map>() != nullptr || statement.as<op::Drain>() != nullptr;
}

void Uses::note(const Machine<>& machine, Cpu cpu, const Statement& statement) {
  if (statement.as<op::Retire>() != nullptr || statement.as<op::Promise>() != nullptr)
    note_kernel_use(*this, machine);
  if (const auto* retire = statement.as<op::Retire>())
    return note_retire(*this, machine, cpu, *retire);
  if (const auto* promise = statement.as<op::Promise>(); promise != nullptr && promise->root != 0) {
    walk(machine, root_link(machine, promise->root), every, [&](const Entry& entry, bool) {
      if (!entry.is_leaf()) tables[promise->root].insert(entry.target);
    });
  } else if (writes_code) {
    note_executable(executable, machine);
  }
}

}  // namespace flushproof::props
