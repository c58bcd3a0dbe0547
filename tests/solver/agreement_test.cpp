// Z3 against the exhaustive search. For a longer campaign:
//   solver_test --gtest_filter='Agreement.*' --gtest_shuffle --gtest_repeat=100
#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <map>

#include "solver/prover.hpp"
#include "tests/engines/programs.hpp"

namespace flushproof::test {
namespace {

/// How many programs Z3 found to be "complete", "bounded" or "violated".
using Shares = std::map<std::string, unsigned>;

Outcome prove(const props::System& system, unsigned rounds) {
  props::Budget budget;
  return props::run_engine(system, budget, Engine::z3, [&](Outcome& outcome) {
    const auto confirm = [&](const Plan& plan, bool run_on) {
      return props::confirm(system, plan, run_on, budget);
    };
    solver::Prover({.program = system.program, .platform = system.platform, .rounds = rounds})
        .decide(system.platform.assumed, confirm, outcome);
  });
}

/// Most covers belong to other programs, so this compares what a verdict is made from. The covers
/// in fp_final tell final states apart, so a lost interleaving shows even where nothing goes wrong.
void compare_engines(const props::System& system, Shares& shares) {
  props::Budget budget;
  const Outcome searched = props::search(system, budget);
  // Z3 needs seconds to cover all interleavings of the larger programs.
  const unsigned rounds = searched.stats.states <= 70 ? 8 : 3;
  Outcome proved;
  ASSERT_NO_THROW(proved = prove(system, rounds));
  ASSERT_FALSE(searched.stopped_by || proved.stopped_by);
  // Z3 does not tell whether a promise binds anyone.
  for (const auto& [cover, flaw] : searched.promises) {
    if (flaw != Flaw::none) proved.cover_hits.at(cover) = 0;
  }
  if (proved.counterexample) {
    ++shares["violated"];
    EXPECT_TRUE(searched.counterexample);
  } else if (proved.bounds.empty()) {
    ++shares["complete"];
    ASSERT_FALSE(searched.counterexample) << name(searched.counterexample->kind);
    EXPECT_EQ(searched.bounds, proved.bounds);
    EXPECT_EQ(searched.cover_hits, proved.cover_hits);
  } else if (searched.counterexample) {
    ++shares["bounded, missing " + std::string(name(searched.counterexample->kind))];
  } else {
    ++shares["bounded"];
    EXPECT_TRUE(std::ranges::equal(proved.cover_hits, searched.cover_hits, std::less_equal{}));
  }
}

void expect_agreement(std::uint64_t seed, const std::string& arch, const std::string& cpus,
                      unsigned count) {
  Shares shares;
  for_each_program(generate_programs(campaign_seed() + seed, count,
                                     {.is_short = true, .broadcasts = arch == "arm64"}),
                   arch, cpus,
                   [&](const props::System& system) { compare_engines(system, shares); });
  std::cout << "Z3 found " << testing::PrintToString(shares) << '\n';

  // Agreement would show little if a bound cut most programs, or none went wrong.
  if (GTEST_FLAG_GET(shuffle)) return;
  EXPECT_GE(5 * shares["complete"], count);
  EXPECT_GE(15 * shares["violated"], count);
}

TEST(Agreement, OnRiscvProgramsThatWriteCode) { expect_agreement(0, "riscv", "2", 30); }
TEST(Agreement, OnX86ProgramsThatUnmapPages) { expect_agreement(1, "x86", "2", 30); }
TEST(Agreement, OnArm64ProgramsThatBroadcast) { expect_agreement(3, "arm64", "2", 30); }
TEST(Agreement, OnThreeCpus) { expect_agreement(4, "x86", "3", 10); }

}  // namespace
}  // namespace flushproof::test
