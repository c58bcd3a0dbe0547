// The properties that the project exists for, as RapidCheck properties.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>

#include "analysis/job.hpp"
#include "props/random.hpp"
#include "report/result.hpp"
#include "tests/support/process.hpp"

namespace flushproof::test {
namespace {

/// What to check, besides the protocol.
struct Checked {
  std::optional<std::string> variant{};
  std::vector<std::string> defines{};
  Options options{};
};

Options with_shared_tlb() { return {.assumptions = {{Assumption::smt_shared_tlb}}}; }
Options on_one_cnp_core() { return {.cores = std::vector<Cpu>{2}, .assumptions = {{cnp}}}; }

analysis::Job job_for(const std::string& protocol, const Checked& checked) {
  const Options random{
      .flags = {.defines = checked.defines}, .memory = MemoryModel::sc, .engine = Engine::random};
  return analysis::Job(
      {{.name = protocol, .variant = checked.variant}, overlay(checked.options, random)});
}

/// A protocol, compiled once for all of a property's cases.
class Subject {
 public:
  Subject(const std::string& protocol, const Checked& checked)
      : job_(job_for(protocol, checked)),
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
  analysis::Job job_;
  props::Budget budget_;
  Outcome outcome_;
  props::Runner runner_;
};

RC_GTEST_PROP(DeferredFlush, WithThePassedCpuNeverLeavesStaleInstructions, ()) {
  static Subject merged("riscv-icache", {.options = {.cpus = 3}});
  RC_ASSERT(merged.violation_in_random_runs() == "none");
}

RC_GTEST_PROP(PrunedShootdown, NeverLeavesAStaleEntryWhenSiblingsShareATlb, ()) {
  static Subject pruned("x86-shootdown", {.variant = "pruned", .options = with_shared_tlb()});
  RC_ASSERT(pruned.violation_in_random_runs() == "none");
}

RC_GTEST_PROP(FastGup, NeverReadsAFreedTableOrReturnsAFreedPage, ()) {
  static Subject by_firmware("riscv-gup", {});
  static Subject by_ipi("riscv-gup", {.defines = {"SBI=0", "RCU=0"}});
  RC_ASSERT(by_firmware.violation_in_random_runs() == "none");
  RC_ASSERT(by_ipi.violation_in_random_runs() == "none");
}

RC_GTEST_PROP(AsidAllocator, NeverExposesAnotherAddressSpace, ()) {
  static Subject merged("arm64-asid", {.defines = {"ROLLOVERS=3"}, .options = on_one_cnp_core()});
  RC_ASSERT(merged.violation_in_random_runs() == "none");
}

Schedule schedule_in(const Outcome& outcome) {
  return schedule_of(outcome.counterexample.value().steps);
}

struct Length {
  std::size_t steps = 120;
  std::size_t lines = 60;
};

void expect_found_and_minimised(const std::string& protocol, const Checked& checked,
                                const std::string& kind, Length most = {}) {
  analysis::Job job = job_for(protocol, checked);
  const Result result = job.check();
  ASSERT_EQ(name(result.outcome.verdict()), "violated");
  EXPECT_EQ(name(result.outcome.counterexample->kind), kind);

  Schedule schedule = schedule_in(result.outcome);
  EXPECT_LE(schedule.size(), most.steps);
  const auto again = job.replay({.arguments = {}, .schedule = schedule}).outcome.counterexample;
  ASSERT_TRUE(again);
  EXPECT_EQ(name(again->kind), kind);
  schedule.pop_back();
  EXPECT_FALSE(job.replay({.arguments = {}, .schedule = schedule}).outcome.counterexample)
      << "the last step is not needed";

  const std::string text = report::as_text(result);
  const Words lines = words_of(text, '\n');
  EXPECT_LE(lines.size(), most.lines) << text;
  EXPECT_LE(std::ranges::max(lines, {}, &std::string::size).size(), 80U) << text;
}

TEST(DeferredFlush, RapidCheckFindsAWrongCpuNumber) {
  expect_found_and_minimised("riscv-icache", {.variant = "wrong-cpu"}, "stale-icache");
}

TEST(DeferredFlush, RapidCheckFindsAMissingFlush) {
  expect_found_and_minimised("riscv-icache", {.variant = "no-deferred-flush"}, "stale-icache");
}

TEST(DeferredFlush, RapidCheckFindsAMaskJoinedLate) {
  expect_found_and_minimised("riscv-icache", {.variant = "late-mask"}, "stale-icache");
}

TEST(DeferredFlush, RapidCheckFindsABitClearedLate) {
  expect_found_and_minimised("riscv-icache", {.variant = "late-clear"}, "stale-icache");
}

TEST(PrunedShootdown, RapidCheckFindsTheStaleEntryWithoutASharedTlb) {
  expect_found_and_minimised("x86-shootdown", {.variant = "pruned"}, "stale-tlb");
  expect_found_and_minimised("x86-shootdown", {.variant = "pruned-repaired"}, "stale-tlb");
}

TEST(PrunedShootdown, RapidCheckFindsTheSiblingThatHasJustLeft) {
  expect_found_and_minimised(
      "x86-shootdown", {.variant = "pruned", .defines = {"SWITCH=1"}, .options = with_shared_tlb()},
      "stale-tlb");
}

TEST(PrunedShootdown, RapidCheckFindsTheSiblingThatWalksAFreedTable) {
  expect_found_and_minimised(
      "x86-shootdown", {.variant = "pruned", .defines = {"GUP=1"}, .options = with_shared_tlb()},
      "freed-table");
}

TEST(FastGup, RapidCheckFindsATableFreedWithoutAGracePeriod) {
  expect_found_and_minimised("riscv-gup", {.defines = {"RCU=0"}}, "freed-table");
}

TEST(FastGup, RapidCheckFindsThePageWithANewOwner) {
  expect_found_and_minimised("riscv-gup", {.variant = "no-recheck"}, "freed-page");
}

/// The ASIDs have to run out first, which makes these traces long.
void expect_foreign_entry(const Checked& checked) {
  expect_found_and_minimised("arm64-asid", checked, "foreign-tlb", {.steps = 240, .lines = 200});
}

TEST(AsidAllocator, RapidCheckFindsARolloverThatReservesNothing) {
  expect_foreign_entry({.variant = "no-reserved"});
}

TEST(AsidAllocator, RapidCheckFindsARolloverThatMarksNoFlush) {
  expect_foreign_entry({.variant = "no-pending-flush"});
}

TEST(AsidAllocator, RapidCheckFindsAFastPathThatDoesNotCompare) {
  expect_foreign_entry({.variant = "plain-store"});
}

TEST(AsidAllocator, RapidCheckFindsAReservationLostInTheSecondRollover) {
  expect_foreign_entry({.variant = "lost-reservation", .defines = {"ROLLOVERS=2"}});
}

TEST(AsidAllocator, RapidCheckFindsTheSiblingThatFillsFromItsOldRoot) {
  expect_foreign_entry({.variant = "no-empty-root", .options = on_one_cnp_core()});
}

TEST(RandomRuns, ASeedReproducesARun) {
  const analysis::Job job = job_for("riscv-icache", {.variant = "late-mask"});
  props::Budget budget;
  const Outcome first = props::sample(job.system(), budget, 7);
  const Outcome second = props::sample(job.system(), budget, 7);
  EXPECT_TRUE(schedule_in(first) == schedule_in(second));
  EXPECT_EQ(first.stats.transitions, second.stats.transitions);
  EXPECT_NE(first.stats.transitions, props::sample(job.system(), budget, 8).stats.transitions);
}

// Users keep seeds in their CI. The figures under sc were taken at commit 62e58a6.
TEST(RandomRuns, ASeedGivesTheSameRunsInEveryRelease) {
  const Outcome late = job_for("riscv-icache", {.variant = "late-clear"}).check().outcome;
  EXPECT_EQ(late.stats.runs, 1'504U);
  EXPECT_EQ(late.stats.transitions, 88'194U);
  const Request buffered{{"x86-shootdown"}, {.engine = Engine::random, .runs = 2'000}};
  EXPECT_EQ(analysis::Job(buffered).check().outcome.stats.transitions, 57'940U);
}

TEST(RandomRuns, CountTheRunsThatHitEachCoverAndProveNothing) {
  const Outcome outcome = job_for("riscv-icache", {.options = {.runs = 500}}).check().outcome;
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
