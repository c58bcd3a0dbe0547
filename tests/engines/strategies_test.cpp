// Decision diagrams against the plain explicit search, and that search on several threads against
// itself on one.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <flushproof/core/refusal.hpp>
#include <iostream>
#include <map>

#include "request/words.hpp"
#include "run/profile.hpp"
#include "tests/engines/programs.hpp"
#include "tests/support/process.hpp"

namespace flushproof::test {
namespace {

using Counts = std::map<std::string, unsigned>;

Outcome by_strategy(const props::System& system, Strategy strategy, bool reduce,
                    std::uint64_t most_states = UINT64_MAX) {
  props::Budget budget;
  budget.cap(most_states);
  return props::search(system, budget, reduce, strategy);
}

/// A counterexample has been replayed on the plain model, so it needs no further check.
void compare_strategies(const props::System& system, std::uint64_t most_states, Counts& counts) {
  const Outcome plain = by_strategy(system, Strategy::explicit_states, false, most_states);
  if (plain.stopped_by) {
    ++counts["too large"];
    return;
  }
  for (const bool reduce : {false, true}) {
    SCOPED_TRACE(reduce ? "reduced" : "not reduced");
    const Outcome found = by_strategy(system, Strategy::diagram, reduce);
    if (found.stopped_by) {
      EXPECT_THAT(*found.stopped_by, testing::Not(testing::HasSubstr("lost the way")));
      ++counts[*found.stopped_by];
      return;
    }
    ASSERT_EQ(found.counterexample.has_value(), plain.counterexample.has_value());
    if (plain.counterexample) continue;
    EXPECT_EQ(found.cover_hits, plain.cover_hits);
    EXPECT_EQ(found.bounds, plain.bounds);
    EXPECT_EQ(found.stats.strategy, Strategy::diagram);
    EXPECT_TRUE(reduce || found.stats.states == plain.stats.states)
        << found.stats.states << " states, and not " << plain.stats.states;
  }
  ++counts[std::string(name(plain.counterexample ? plain.counterexample->kind : Violation::none))];
}

/// With `siblings`, the first two CPUs are one core under those assumptions.
void compare_on(const std::string& source, const std::string& arch, const std::string& cpus,
                Counts& counts, const std::vector<Assumption>& siblings = {}) {
  for_each_program(source, arch, cpus, [&](props::System system) {
    if (!siblings.empty()) {
      system.platform.cores.pop_back();
      system.platform.cores.front() = 2;
    }
    for (const Assumption assumption : siblings) system.platform.assumed[assumption] = true;
    compare_strategies(system, GTEST_FLAG_GET(shuffle) ? 100'000 : 10'000, counts);
  });
}

/// Agreement on programs that all pass, or all fail alike, would show little.
void expect_variety(Counts counts, unsigned safe, const Words& kinds) {
  std::cout << "Found " << testing::PrintToString(counts) << "\n";
  if (GTEST_FLAG_GET(shuffle)) return;
  EXPECT_GE(counts["none"], safe);
  for (const std::string& kind : kinds) EXPECT_GT(counts[kind], 0U) << kind;
}

TEST(GeneratedDiagrams, OfHandlersLocksAndPages) {
  const std::uint64_t seed = campaign_seed();
  Counts counts;
  compare_on(generate_programs(seed, 40), "x86", "2", counts);
  compare_on(generate_programs(seed + 1, 40), "riscv", "2", counts);
  compare_on(generate_programs(seed + 2, 20, {.broadcasts = true}), "arm64", "2", counts);
  compare_on(generate_racy_programs(seed, 15, Feature::locks), "riscv", "2", counts);
  compare_on(generate_racy_programs(seed, 15, Feature::spins), "arm64", "3", counts);
  expect_variety(counts, 50, {"deadlock"});
}

TEST(GeneratedDiagrams, OfMasksAndPerCpuData) {
  const std::uint64_t seed = campaign_seed();
  Counts counts;
  compare_on(generate_split_programs(seed, 60), "riscv", "2", counts);
  compare_on(generate_split_programs(seed + 1, 40), "arm64", "2", counts);
  compare_on(generate_split_programs(seed + 2, 20), "x86", "3", counts);
  expect_variety(counts, 40, {"deadlock", "assertion", "stale-tlb"});
}

/// Without the reduction, what is guessed depends on the order of the search, so counts may differ.
void compare_reordered(const std::string& source, const std::string& arch, Counts& counts) {
  for_each_program(source, arch, "2", [&](props::System system) {
    system.platform.memory = arch == "x86" ? MemoryModel::tso : MemoryModel::weak;
    const Outcome plain = by_strategy(system, Strategy::explicit_states, false,
                                      GTEST_FLAG_GET(shuffle) ? 200'000 : 20'000);
    const Outcome found = plain.stopped_by ? plain : by_strategy(system, Strategy::diagram, true);
    if (found.stopped_by) {
      ++counts["not compared"];
      return;
    }
    ASSERT_EQ(found.counterexample.has_value(), plain.counterexample.has_value());
    EXPECT_TRUE(plain.counterexample || found.cover_hits == plain.cover_hits);
    ++counts[std::string(
        name(plain.counterexample ? plain.counterexample->kind : Violation::none))];
  });
}

TEST(GeneratedDiagrams, UnderTsoAndWeak) {
  std::uint64_t seed = campaign_seed();
  Counts counts;
  for (const Feature feature : {Feature::accesses, Feature::locks, Feature::requests,
                                Feature::grace_periods, Feature::spins, Feature::caches}) {
    const std::string arch(architectures.at(++seed % architectures.size()).name);
    compare_reordered(generate_racy_programs(seed, 12, feature), arch, counts);
  }
  compare_reordered(generate_split_programs(seed, 15), "riscv", counts);
  compare_reordered(generate_split_programs(seed + 1, 15), "x86", counts);
  expect_variety(counts, 40, {});
}

TEST(GeneratedDiagrams, OnSiblings) {
  const std::uint64_t seed = campaign_seed();
  Counts counts;
  using enum Assumption;
  compare_on(generate_split_programs(seed + 3, 40), "x86", "2", counts, {smt_shared_tlb});
  compare_on(generate_split_programs(seed + 4, 30), "arm64", "2", counts, {smt_shared_hits});
  compare_on(generate_split_programs(seed + 5, 15), "x86", "3", counts, {smt_shared_tlb});
  expect_variety(counts, 25, {"foreign-tlb"});
}

TEST(GeneratedDiagrams, OnSiblingsWithOneTlb) {
  const std::uint64_t seed = campaign_seed();
  const std::vector both{Assumption::smt_shared_tlb, Assumption::smt_shared_hits};
  Counts counts;
  compare_on(generate_split_programs(seed + 6, 40), "arm64", "2", counts, both);
  compare_on(generate_split_programs(seed + 7, 10), "arm64", "3", counts, both);
  expect_variety(counts, 10, {"foreign-tlb"});
}

Request request_for(const std::string& protocol, const std::string& options) {
  Given given;
  const Words words = words_of(options);
  for (std::size_t i = 0; i + 1 < words.size(); i += 2) given[words[i]].push_back(words[i + 1]);
  return {target_from(protocol, given), options_from(given)};
}

TEST(Diagrams, CountTheStatesOfEachProtocol) {
  Counts counts;
  const std::vector<std::pair<std::string, std::string>> small{
      {"riscv-icache", "-D SBI=1"},
      {"riscv-icache", "-D ASID=1 --variant late-clear"},
      {"x86-shootdown", "--cpus 2 -D SWITCH=1 -D GUP=1"},
      {"x86-shootdown", "--cores 2,1 --variant pruned-repaired --assume smt-shared-tlb"},
      {"riscv-gup", "--cpus 2"},
      {"riscv-gup", "--cpus 2 --variant slow"},
      {"arm64-asid", "--cpus 1 -D ROLLOVERS=2 -D UNMAP=1"},
      {"riscv-tlb", "--cpus 1"},
      {"x86-lazy-table", ""},
      {"mremap-late-flush", ""},
      {"reclaim-mprotect", ""},
      {"early-clean-flag", ""},
      {"riscv-remote-fence", ""},
      {"asid-reuse", ""},
      {"two-queues", ""}};
  for (const auto& [protocol, options] : small) {
    SCOPED_TRACE(testing::Message() << protocol << " " << options);
    compare_strategies(analysis::Job(request_for(protocol, "--memory sc " + options)).system(),
                       300'000, counts);
  }
  expect_variety(counts, static_cast<unsigned>(small.size()) - 1, {});
}

TEST(Diagrams, SayOnlyThatCodeRanIfItCan) {
  const analysis::Job job = compile(R"(
    cpumask_t mask;
    int x;
    void fp_main(unsigned int cpu) {
      if (cpu) cpumask_set_cpu(1, &mask);
      else if (cpumask_test_cpu(0, &mask)) x = 1;
    })",
                                    {.memory = MemoryModel::sc});
  const auto executed = [&](Strategy strategy) {
    props::System system = job.system();
    props::Profile profile(*system.program);
    system.profile = &profile;
    EXPECT_EQ(by_strategy(system, strategy, true).verdict(), Verdict::holds);
    std::vector<props::Seen> all;
    for (const auto& function : profile.executed())
      all.insert(all.end(), function.begin(), function.end());
    return all;
  };
  // They may see fewer values, as they read only the bits that matter.
  EXPECT_TRUE(std::ranges::equal(executed(Strategy::diagram), executed(Strategy::explicit_states),
                                 [](props::Seen found, props::Seen possible) {
                                   return (found & ~possible) == 0 &&
                                          (found == 0) == (possible == 0);
                                 }));
}

/// All that a report is made from.
auto facts_with_jobs(const props::System& system, unsigned jobs) {
  props::Budget budget({.jobs = jobs});
  const Outcome outcome = props::search(system, budget, true, Strategy::explicit_states);
  // Smaller searches never start a second thread.
  EXPECT_GT(outcome.stats.states, 25'000U);
  std::vector<std::tuple<Cpu, Move, std::uint64_t>> steps;
  for (const Step& step : outcome.counterexample.value_or(Counterexample{}).steps)
    steps.emplace_back(step.action.cpu, step.action.move, step.action.choice);
  return std::tuple{std::string(name(outcome.verdict())),
                    outcome.stats.states,
                    outcome.stats.transitions,
                    outcome.cover_hits,
                    outcome.bounds,
                    steps};
}

/// Nothing happens at the `end` until CPU 0 has come a long way, when threads are at work.
void expect_same_on_threads(const std::string& end, MemoryModel memory,
                            const std::string& verdict) {
  SCOPED_TRACE(end);
  const analysis::Job job = compile(R"(
    unsigned int x, y, z;
    void fp_main(unsigned int cpu) {
      z = cpu + 1;
      if (cpu) { x = 1; x = 0; return; }
      unsigned int sum = fp_choose(3000);
      for (int i = 0; i < 6; i++) xchg(&z, 1);
      if (sum == 2900) { )" + end + " } }",
                                    {.memory = memory});
  const auto alone = facts_with_jobs(job.system(), 1);
  EXPECT_EQ(std::get<0>(alone), verdict);
  EXPECT_EQ(facts_with_jobs(job.system(), 2), alone);
}

TEST(ExplicitSearch, GivesTheSameOnTwoThreads) {
  expect_same_on_threads("fp_cover(\"late\");", MemoryModel::weak, "holds");
  expect_same_on_threads("fp_assert(z != 2);", MemoryModel::sc, "violated");
  expect_same_on_threads("while (!y) cpu_relax();", MemoryModel::tso, "violated");
  // Until then x looks private.
  expect_same_on_threads("fp_assert(!x);", MemoryModel::sc, "violated");
}

}  // namespace
}  // namespace flushproof::test
