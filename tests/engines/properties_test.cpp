// The properties that the project exists for, as RapidCheck properties.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>

#include "cli/job.hpp"
#include "props/random.hpp"
#include "tests/support/process.hpp"

namespace flushproof::test {
namespace {

cli::Job job_for(const std::string& protocol, cli::Given given) {
  given["--memory"] = {"sc"};
  given["--engine"] = {"random"};
  return {protocol, given};
}

/// A protocol, compiled once for all of a property's cases.
class Subject {
 public:
  Subject(const std::string& protocol, const cli::Given& given)
      : job_(job_for(protocol, given)),
        outcome_{.cover_hits = std::vector<std::uint64_t>(job_.system().program->covers.size())},
        runner_(job_.system(), budget_, outcome_) {}

  /// Few runs get as far as a promise, so each case has many.
  std::string violation_in_random_runs() {
    for (const auto& interleaving :
         *rc::gen::container<std::vector<props::Interleaving>>(20, props::interleavings())) {
      const Violation found = runner_.run(interleaving);
      if (found != Violation::none) return std::string(name(found));
    }
    return "none";
  }

 private:
  cli::Job job_;
  props::Budget budget_;
  Outcome outcome_;
  props::Runner runner_;
};

RC_GTEST_PROP(DeferredFlush, WithThePassedCpuNeverLeavesStaleInstructions, ()) {
  static Subject merged("riscv-icache", {{"--cpus", {"3"}}});
  RC_ASSERT(merged.violation_in_random_runs() == "none");
}

RC_GTEST_PROP(PrunedShootdown, NeverLeavesAStaleEntryWhenSiblingsShareATlb, ()) {
  static Subject pruned("x86-shootdown",
                        {{"--variant", {"pruned"}}, {"--assume", {"smt-shared-tlb"}}});
  RC_ASSERT(pruned.violation_in_random_runs() == "none");
}

RC_GTEST_PROP(FastGup, NeverReadsAFreedTableOrReturnsAFreedPage, ()) {
  static Subject by_firmware("riscv-gup", {});
  static Subject by_ipi("riscv-gup", {{"-D", {"SBI=0", "RCU=0"}}});
  RC_ASSERT(by_firmware.violation_in_random_runs() == "none");
  RC_ASSERT(by_ipi.violation_in_random_runs() == "none");
}

RC_GTEST_PROP(AsidAllocator, NeverExposesAnotherAddressSpace, ()) {
  static Subject merged("arm64-asid",
                        {{"--cores", {"2"}}, {"--assume", {"cnp"}}, {"-D", {"ROLLOVERS=3"}}});
  RC_ASSERT(merged.violation_in_random_runs() == "none");
}

Schedule schedule_of(const Outcome& outcome) {
  Schedule schedule;
  for (const Step& step : outcome.counterexample.value().steps) schedule.push_back(step.action);
  return schedule;
}

struct Length {
  std::size_t steps = 120;
  std::size_t lines = 60;
};

void expect_found_and_minimised(const std::string& protocol, const cli::Given& given,
                                const std::string& kind, Length most = {}) {
  cli::Job job = job_for(protocol, given);
  const report::Result result = job.check();
  ASSERT_EQ(name(result.outcome.verdict()), "violated");
  EXPECT_EQ(name(result.outcome.counterexample->kind), kind);

  Schedule schedule = schedule_of(result.outcome);
  EXPECT_LE(schedule.size(), most.steps);
  const auto again = job.replay(schedule).outcome.counterexample;
  ASSERT_TRUE(again);
  EXPECT_EQ(name(again->kind), kind);
  schedule.pop_back();
  EXPECT_FALSE(job.replay(schedule).outcome.counterexample) << "the last step is not needed";

  const std::string text = report::as_text(result);
  const Words lines = words_of(text, '\n');
  EXPECT_LE(lines.size(), most.lines) << text;
  EXPECT_LE(std::ranges::max(lines, {}, &std::string::size).size(), 80U) << text;
}

TEST(DeferredFlush, RapidCheckFindsAWrongCpuNumber) {
  expect_found_and_minimised("riscv-icache", {{"--variant", {"wrong-cpu"}}}, "stale-icache");
}

TEST(DeferredFlush, RapidCheckFindsAMissingFlush) {
  expect_found_and_minimised("riscv-icache", {{"--variant", {"no-deferred-flush"}}},
                             "stale-icache");
}

TEST(DeferredFlush, RapidCheckFindsAMaskJoinedLate) {
  expect_found_and_minimised("riscv-icache", {{"--variant", {"late-mask"}}}, "stale-icache");
}

TEST(DeferredFlush, RapidCheckFindsABitClearedLate) {
  expect_found_and_minimised("riscv-icache", {{"--variant", {"late-clear"}}}, "stale-icache");
}

TEST(PrunedShootdown, RapidCheckFindsTheStaleEntryWithoutASharedTlb) {
  expect_found_and_minimised("x86-shootdown", {{"--variant", {"pruned"}}}, "stale-tlb");
  expect_found_and_minimised("x86-shootdown", {{"--variant", {"pruned-repaired"}}}, "stale-tlb");
}

TEST(PrunedShootdown, RapidCheckFindsTheSiblingThatHasJustLeft) {
  expect_found_and_minimised(
      "x86-shootdown",
      {{"--variant", {"pruned"}}, {"--assume", {"smt-shared-tlb"}}, {"-D", {"SWITCH=1"}}},
      "stale-tlb");
}

TEST(PrunedShootdown, RapidCheckFindsTheSiblingThatWalksAFreedTable) {
  expect_found_and_minimised(
      "x86-shootdown",
      {{"--variant", {"pruned"}}, {"--assume", {"smt-shared-tlb"}}, {"-D", {"GUP=1"}}},
      "freed-table");
}

TEST(FastGup, RapidCheckFindsATableFreedWithoutAGracePeriod) {
  expect_found_and_minimised("riscv-gup", {{"-D", {"RCU=0"}}}, "freed-table");
}

TEST(FastGup, RapidCheckFindsThePageWithANewOwner) {
  expect_found_and_minimised("riscv-gup", {{"--variant", {"no-recheck"}}}, "freed-page");
}

/// The ASIDs have to run out first, which makes these traces long.
void expect_foreign_entry(const cli::Given& given) {
  expect_found_and_minimised("arm64-asid", given, "foreign-tlb", {.steps = 240, .lines = 200});
}

TEST(AsidAllocator, RapidCheckFindsARolloverThatReservesNothing) {
  expect_foreign_entry({{"--variant", {"no-reserved"}}});
}

TEST(AsidAllocator, RapidCheckFindsARolloverThatMarksNoFlush) {
  expect_foreign_entry({{"--variant", {"no-pending-flush"}}});
}

TEST(AsidAllocator, RapidCheckFindsAFastPathThatDoesNotCompare) {
  expect_foreign_entry({{"--variant", {"plain-store"}}});
}

TEST(AsidAllocator, RapidCheckFindsAReservationLostInTheSecondRollover) {
  expect_foreign_entry({{"--variant", {"lost-reservation"}}, {"-D", {"ROLLOVERS=2"}}});
}

TEST(AsidAllocator, RapidCheckFindsTheSiblingThatFillsFromItsOldRoot) {
  expect_foreign_entry(
      {{"--variant", {"no-empty-root"}}, {"--cores", {"2"}}, {"--assume", {"cnp"}}});
}

TEST(RandomRuns, ASeedReproducesARun) {
  const cli::Job job = job_for("riscv-icache", {{"--variant", {"late-mask"}}});
  props::Budget budget;
  const Outcome first = props::sample(job.system(), budget, 7);
  const Outcome second = props::sample(job.system(), budget, 7);
  EXPECT_TRUE(schedule_of(first) == schedule_of(second));
  EXPECT_EQ(first.stats.transitions, second.stats.transitions);
  EXPECT_NE(first.stats.transitions, props::sample(job.system(), budget, 8).stats.transitions);
}

TEST(RandomRuns, CountTheRunsThatHitEachCoverAndProveNothing) {
  const Outcome outcome = job_for("riscv-icache", {{"--runs", {"500"}}}).check().outcome;
  EXPECT_EQ(name(outcome.verdict()), "not-found");
  EXPECT_EQ(outcome.stats.runs, 500U);
  ASSERT_EQ(outcome.cover_hits.size(), 2U);  // the promise, and entering user mode after it
  for (const std::uint64_t hits : outcome.cover_hits) {
    EXPECT_GT(hits, 10U);
    EXPECT_LT(hits, 500U);
  }
}

}  // namespace
}  // namespace flushproof::test
