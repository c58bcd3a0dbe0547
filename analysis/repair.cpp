#include "analysis/repair.hpp"

#include <flushproof/memory/annotation.hpp>

#include "front/passes/mutation.hpp"

namespace flushproof::analysis {
namespace {

constexpr std::size_t most_barriers = 4;

/// An architecture's barriers, the weakest first.
std::vector<AddedBarrier> barriers_of(Arch arch) {
  if (arch == Arch::x86) return {{"smp_mb()", Barrier::full}};
  if (arch == Arch::riscv) {
    return {{"smp_wmb()", Barrier::write},
            {"smp_rmb()", Barrier::read},
            {"wmb()", Barrier::device_write},
            {"smp_mb()", Barrier::full},
            {"mb()", Barrier::device_full}};
  }
  return {{"smp_wmb()", Barrier::write},   {"smp_rmb()", Barrier::acquire},
          {"smp_mb()", Barrier::full},     {"wmb()", Barrier::device_write},
          {"rmb()", Barrier::device_read}, {"mb()", Barrier::device_full}};
}

/// What it is as the earlier of the two, or else as the later.
Kinds kinds_of(const Statement& statement, MemoryModel memory, bool is_earlier) {
  const auto asked = asked_by(statement.op, statement.issue);
  if (!asked) return is_earlier ? counts::read : counts_as(statement.op, memory);
  if (statement.issue.is_ghost) return is_earlier ? counts::read : counts::note;
  if (asked->shape == Shape::load || statement.issue.age > 0) return counts::read;
  const bool is_write = asked->shape == Shape::store || statement.issue.timing == Timing::late;
  return is_write ? counts::write : counts::memory;
}

/// The barriers that order the pair, each after the earlier access and then before the later one.
std::vector<AddedBarrier> candidates_for(const Platform<>& platform, const Statement& earlier,
                                         const Statement& later) {
  const Kinds first = kinds_of(earlier, platform.memory, true);
  const Kinds second = kinds_of(later, platform.memory, false);
  std::vector<AddedBarrier> candidates;
  for (AddedBarrier each : barriers_of(platform.arch)) {
    const FenceSets sets = sets_of(each.barrier, platform.switches());
    const auto held = static_cast<Kinds>(((first & counts::read) != 0 ? sets.after_reads : 0) |
                                         ((first & counts::write) != 0 ? sets.after_writes : 0));
    if ((held & second) == 0) continue;
    // Linux's smp_mb() is a locked instruction, which an x2APIC write does not wait for.
    if (platform.arch == Arch::x86 && second == counts::device) each.name = "mb()";
    for (const bool is_after : {true, false}) {
      const Statement& beside = is_after ? earlier : later;
      if (beside.function == no_index) continue;
      candidates.push_back({each.name, each.barrier, beside, is_after});
      if (is_after && each.name == "smp_mb()" && beside.as<op::Update<>>() != nullptr)
        candidates.back().name = "smp_mb__after_atomic()";
    }
  }
  return candidates;
}

/// The two places of each pair.
std::vector<std::pair<Statement, Statement>> pairs_in(const Counterexample& run) {
  const auto events = events_of(run);
  std::vector<std::pair<Statement, Statement>> pairs;
  for (const Reordered& each : reorderings_in(run))
    pairs.emplace_back(events[each.earlier]->statement, events[each.later]->statement);
  return pairs;
}

bool is_same_place(const Statement& a, const Statement& b) {
  return a.function == b.function && a.where == b.where;
}

}  // namespace

/// Each round orders one pair of the latest counterexample, as both sides of a race may need a
/// barrier.
std::optional<Repair> find_repair(const Program& program, const Platform<>& platform,
                                  const Counterexample& found,
                                  const std::function<Outcome(const Program&)>& search) {
  std::optional<Repair> repair;
  Program repaired = program;
  for (auto pairs = pairs_in(found); !pairs.empty();) {
    const auto [earlier, later] = pairs.front();
    const auto is_it = [&](const auto& pair) {
      return is_same_place(pair.first, earlier) && is_same_place(pair.second, later);
    };
    pairs.clear();
    for (const AddedBarrier& added : candidates_for(platform, earlier, later)) {
      Program changed = front::with_barrier(repaired, added.beside.function, added.beside.pc,
                                            added.barrier, added.is_after);
      const Outcome outcome = search(changed);
      const auto& next = outcome.counterexample;
      if (next && std::ranges::any_of(pairs_in(*next), is_it)) continue;
      if (!repair) repair.emplace();
      repair->barriers.push_back(added);
      repair->verdict = outcome.verdict();
      repair->remaining = next ? next->kind : Violation::none;
      if (next && next->kind == found.kind && repair->barriers.size() < most_barriers)
        pairs = pairs_in(*next);
      repaired = std::move(changed);
      break;
    }
  }
  return repair;
}

}  // namespace flushproof::analysis
