#include "report/trace/life.hpp"

#include <flushproof/machine.hpp>

namespace flushproof::report {
namespace {

bool is_same_entry(const Entry& a, const Entry& b) {
  return a.size() == b.size() && a.level == b.level && a.va == b.va && a.asid == b.asid &&
         a.target == b.target && a.rights == b.rights && a.root == b.root;
}

bool gives(const Machine<>& tables, const Entry& entry) {
  bool found = entry.slot == 0;
  walk(tables, root_link(tables, entry.root, entry.asid), entry.va, [&](const Entry& now, bool) {
    found = found || (is_same_entry(now, entry) && now.memory_type == entry.memory_type);
  });
  return found;
}

}  // namespace

Life life_of(const Entry& entry, Cpu victim, const Result& result) {
  const Violation kind = result.outcome.counterexample.value().kind;
  const auto is_it = [&](const Entry& other) { return is_same_entry(other, entry); };
  Life life{entry};
  std::array<bool, 3> was{};
  rerun(result, [&](std::size_t index, const Machine<>& machine) {
    bool held = false;
    bool dead = false;
    for (Cpu holder = 0; holder < machine.cpus(); ++holder) {
      const auto& mmu = machine.paging.mmus[holder];
      if (kind == Violation::stale_icache && holder == victim) {
        held = mmu.icache.any([&](const OldCode& c) { return c.page == entry.target; });
        dead = mmu.icache.any([&](const OldCode& c) {
          return c.page == entry.target && c.mark.standing == Standing::dead;
        });
      } else if (kind != Violation::stale_icache &&
                 shares(machine, victim, holder, Assumption::smt_shared_hits)) {
        held = held || mmu.tlb.any(is_it) || mmu.walk_cache.any(is_it) ||
               (entry.slot == 0 && mmu.root == entry.root);
        dead = dead || mmu.tlb.any([&](const Entry& e) {
          return is_it(e) && e.mark.standing == Standing::dead;
        });
      }
    }
    // A change dates from its store, however long that is buffered.
    bool current = gives(machine, entry);
    for (Cpu cpu = 0; cpu < machine.cpus(); ++cpu) {
      if (const auto view = own_view(machine, cpu)) current = current && gives(*view, entry);
    }
    const std::array now{held, kind == Violation::stale_icache ? held : !current, dead};
    const std::array moments{&life.filled, &life.outdated, &life.declared_dead};
    for (std::size_t i = 0; i < now.size(); ++i) {
      if (!now.at(i)) moments.at(i)->reset();
      if (now.at(i) && !was.at(i)) *moments.at(i) = index;
    }
    was = now;
  });
  return life;
}

/// The model refills within the flush's own step. So the flush is tried again with empty tables.
std::optional<Refill> last_refill(const Story& story, const std::set<std::size_t>& flushes,
                                  const Entry& entry, const Result& result) {
  std::optional<Refill> last;
  rerun(result, [&](std::size_t index, const Machine<>& before) {
    if (!flushes.contains(index + 1)) return;
    const Moment& flush = story.moments[index + 1];
    const auto holds_it = [&](const Machine<>& machine) {
      const auto is_it = [&](const Entry& other) { return is_same_entry(other, entry); };
      const auto& mmu = machine.paging.mmus[flush.cpu];
      return mmu.tlb.any(is_it) || mmu.walk_cache.any(is_it);
    };
    Machine<> emptied = before;
    emptied.paging.pool.cells = {};
    perform(emptied, flush.cpu, flush.statement->op, flush.statement->issue);
    if (holds_it(before) && !holds_it(emptied)) last = {index + 1, gives(before, entry)};
  });
  return last;
}

}  // namespace flushproof::report
