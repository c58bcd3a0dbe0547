// The reduced search against the plain one, on generated programs. For a longer campaign:
//   engine_test --gtest_filter='*Generated*' --gtest_shuffle --gtest_repeat=100
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <map>

#include "front/passes/passes.hpp"
#include "tests/engines/programs.hpp"
#include "tests/engines/searches.hpp"

namespace flushproof::test {
namespace {

struct Tally {
  std::map<std::string, unsigned> kinds;
  std::uint64_t reduced_states = 0;
  std::uint64_t plain_states = 0;
  /// The most states of a reduced search under tso or weak that was compared.
  std::uint64_t largest_buffered = 0;
};

/// Most covers belong to other programs, so this compares what a verdict is made from.
void compare_with_plain(const Outcome& reduced, const Outcome& plain, Tally& tally) {
  ASSERT_FALSE(reduced.stopped_by || plain.stopped_by);
  ASSERT_EQ(reduced.counterexample.has_value(), plain.counterexample.has_value())
      << "reduced: " << kind_of(reduced) << ", plain: " << kind_of(plain);
  ++tally.kinds[kind_of(plain)];
  if (plain.counterexample) return;
  EXPECT_EQ(reduced.cover_hits, plain.cover_hits);
  EXPECT_EQ(reduced.bounds, plain.bounds);
  tally.reduced_states += reduced.stats.states;
  tally.plain_states += plain.stats.states;
}

void compare_generated(std::uint64_t seed, const std::string& arch, const std::string& cpus,
                       unsigned count, Tally& tally) {
  for_each_program(generate_programs(seed, count), arch, cpus, [&](const props::System& system) {
    compare_with_plain(searched(system, true), searched(system, false), tally);
  });
}

TEST(Reduction, GeneratedProgramsGiveTheSameVerdictWithoutIt) {
  const std::uint64_t seed = campaign_seed();
  Tally tally;
  compare_generated(seed, "riscv", "2", 50, tally);
  compare_generated(seed + 1, "riscv", "2", 50, tally);
  compare_generated(seed + 2, "x86", "2", 50, tally);
  compare_generated(seed + 3, "x86", "2", 40, tally);
  compare_generated(seed + 4, "arm64", "3", 10, tally);

  // Agreement on programs that all pass, or all fail alike, would show little.
  EXPECT_GE(tally.kinds["none"], 50U);
  EXPECT_LE(tally.kinds["none"], 185U);
  EXPECT_GE(tally.kinds.size(), 4U) << testing::PrintToString(tally.kinds);
  EXPECT_LT(2 * tally.reduced_states, tally.plain_states);
  RecordProperty("kinds", testing::PrintToString(tally.kinds));
}

/// Whether `weaker` allows more than `stronger`. It must allow no less.
bool allows_more(const Outcome& weaker, const Outcome& stronger) {
  if (weaker.counterexample) return !stronger.counterexample;
  EXPECT_EQ(kind_of(stronger), "none");
  if (!weaker.bounds.empty()) return false;
  EXPECT_TRUE(std::ranges::equal(stronger.cover_hits, weaker.cover_hits, std::less_equal{}));
  return stronger.cover_hits != weaker.cover_hits;
}

/// Under each memory model in turn. `gains` counts the programs to which each adds an outcome.
void compare_models(props::System system, Tally& tally, std::map<std::string, unsigned>& gains) {
  // The plain search is many times larger than the reduced one.
  const std::uint64_t most_reduced = GTEST_FLAG_GET(shuffle) ? 20'000 : 2'000;
  const std::uint64_t most_plain = 8 * most_reduced;
  std::optional<Outcome> stronger;
  for (const MemoryModel memory : {MemoryModel::sc, MemoryModel::tso, MemoryModel::weak}) {
    SCOPED_TRACE(name(memory));
    system.platform.memory = memory;
    const Outcome reduced = searched(system, true);
    if (stronger && allows_more(reduced, *stronger)) ++gains[std::string(name(memory))];
    Tally unused;
    compare_with_plain(rehearsed(system), reduced, unused);
    const auto plain = reduced.stats.states <= most_reduced
                           ? std::optional(searched(system, false, most_plain))
                           : std::nullopt;
    if (!plain || plain->stopped_by) {
      ++tally.kinds["too large"];
      return;
    }
    compare_with_plain(reduced, *plain, tally);
    if (memory != MemoryModel::sc)
      tally.largest_buffered = std::max(tally.largest_buffered, reduced.stats.states);
    stronger = reduced;
  }
}

/// Goes through the architectures, so that neighbours in `features` get different ones.
void compare_racy(const std::vector<Feature>& features, unsigned count,
                  const std::string& cpus = "2") {
  Tally tally;
  std::map<std::string, unsigned> gains;
  for (std::size_t i = 0; i < features.size(); ++i) {
    const std::uint64_t seed = campaign_seed() + i;
    for_each_program(generate_racy_programs(seed, count, features[i]),
                     std::string(architectures.at(seed % architectures.size()).name), cpus,
                     [&](const props::System& system) { compare_models(system, tally, gains); });
  }
  std::cout << "Found " << testing::PrintToString(tally.kinds) << ", more under "
            << testing::PrintToString(gains) << ", in " << tally.plain_states
            << " states, and up to " << tally.largest_buffered << " reduced\n";
  if (GTEST_FLAG_GET(shuffle)) return;
  EXPECT_GE(tally.kinds["none"], features.size() * count) << "a third of the searches";
  EXPECT_LE(tally.kinds["too large"], features.size() * count) << "a third of the searches";
  // A small sample may lack one of them.
  EXPECT_GE(gains.size(), features.size() * count < 40 ? 1U : 2U);
}

TEST(GeneratedRaces, OfAccessesAndBarriers) {
  compare_racy({Feature::accesses, Feature::accesses, Feature::accesses}, 30);
}
TEST(GeneratedRaces, AroundLocks) {
  compare_racy({Feature::locks, Feature::spins, Feature::locks, Feature::locks_and_handlers}, 8);
}
TEST(GeneratedRaces, WithHandlers) {
  compare_racy({Feature::firmware, Feature::requests, Feature::requests}, 10);
}
TEST(GeneratedRaces, WithRcu) {
  compare_racy({Feature::grace_periods, Feature::callbacks, Feature::grace_periods}, 10);
}
TEST(GeneratedRaces, WithMoves) { compare_racy({Feature::moves, Feature::moves}, 10); }
TEST(GeneratedRaces, OverCaches) {
  compare_racy({Feature::caches, Feature::caches, Feature::caches}, 12);
}
TEST(GeneratedRaces, OnThreeCpus) { compare_racy({Feature::accesses}, 10, "3"); }

/// Most are too large for a search with no reduction.
TEST(GeneratedRaces, ThatPublishAnObject) {
  Tally tally;
  unsigned smaller = 0;
  unsigned count = 0;
  const auto compare = [&](props::System system) {
    system.platform.memory = MemoryModel::weak;
    const Outcome usual = searched(system, true, 2'000);
    if (usual.stopped_by) return;
    const Outcome outcome = rehearsed(system);
    compare_with_plain(outcome, usual, tally);
    smaller += outcome.stats.states < usual.stats.states ? 1 : 0;
    if (++count % 8 != 0 || usual.stats.states > 60) return;
    const Outcome plain = searched(system, false, 10'000);
    if (!plain.stopped_by) compare_with_plain(usual, plain, tally);
  };
  for (std::uint64_t i = 0; i < 4; ++i) {
    for_each_program(generate_publishing_programs(campaign_seed() + i, i < 2 ? 25 : 4, i >= 2),
                     i % 2 == 0 ? "riscv" : "arm64", "2", compare);
  }
  std::cout << smaller << " of " << count << " are smaller\n";
  EXPECT_GE(smaller, count / 4);
}

/// As a race, a program keeps what it does not share out of the machine, and skips idle flushes.
void compare_as_race(props::System system, Tally& tally) {
  constexpr std::uint64_t most_plain = 15'000;
  Program program = *system.program;
  front::find_counters(program);
  system.program = &program;
  for (const MemoryModel memory : {MemoryModel::sc, MemoryModel::weak}) {
    SCOPED_TRACE(name(memory));
    system.platform.memory = memory;
    const Outcome plain = searched(system, false, most_plain);
    if (plain.stopped_by) return;
    props::Budget budget;
    const Outcome raced =
        props::Races(system, budget).run({}, budget, [](const props::System& race, props::Budget&) {
          return searched(race, true);
        });
    compare_with_plain(raced, plain, tally);
    Tally unused;
    compare_with_plain(
        props::Races(system, budget)
            .run({}, budget,
                 [](const props::System& race, props::Budget&) { return rehearsed(race); }),
        plain, unused);
  }
}

TEST(Sharing, ALoadMayBeLateThoughOnlyFinalLooksAtItsValue) {
  const analysis::Job job = compile(R"(
    long x, y, a, b;
    void fp_main(unsigned int cpu) {
      if (cpu) { b = x; smp_mb(); y = 1; } else { long seen = y; x = 1; a = seen; }
    }
    void fp_final(void) { fp_assert(!a || !b); })",
                                    {.memory = MemoryModel::sc});
  Tally tally;
  compare_as_race(job.system(), tally);
  EXPECT_EQ(tally.kinds["assertion"], 1U);
}

TEST(GeneratedRaces, KeepTheirVerdictsWhenSharingIsLearned) {
  const std::uint64_t seed = campaign_seed();
  Tally tally;
  const auto compare = [&](const props::System& system) { compare_as_race(system, tally); };
  for_each_program(generate_programs(seed, 30, {.broadcasts = true}), "arm64", "2", compare);
  for_each_program(generate_programs(seed + 1, 20), "x86", "2", compare);
  for (const Feature feature : {Feature::accesses, Feature::locks_and_handlers, Feature::requests,
                                Feature::callbacks, Feature::moves, Feature::spins}) {
    for_each_program(generate_racy_programs(seed, 6, feature), "riscv", "2", compare);
  }
  EXPECT_GE(tally.kinds["none"], 30U);
  EXPECT_GE(tally.kinds.size(), 4U) << testing::PrintToString(tally.kinds);
}

}  // namespace
}  // namespace flushproof::test
