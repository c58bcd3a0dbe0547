// The reduced search against the plain one. For a longer campaign:
//   engine_test --gtest_filter='Reduction.Generated*' --gtest_shuffle --gtest_repeat=100
// Shuffling gives each repetition a seed, which --gtest_random_seed brings back.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "cli/job.hpp"
#include "tests/engines/programs.hpp"
#include "tests/support/process.hpp"

namespace flushproof::test {
namespace {

std::string kind_of(const Outcome& outcome) {
  return std::string(name(outcome.counterexample ? outcome.counterexample->kind : Violation::none));
}

struct Tally {
  std::map<std::string, unsigned> kinds;
  std::uint64_t reduced_states = 0;
  std::uint64_t plain_states = 0;
};

/// Most covers belong to other programs, so this compares what a verdict is made from.
void compare_searches(const props::System& system, Tally& tally) {
  props::Budget budget;
  const Outcome reduced = props::search(system, budget, true);
  const Outcome plain = props::search(system, budget, false);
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
  Folder folder;
  const std::string source = generate_programs(seed, count);
  const cli::Job job(folder.write("generated.c", source),
                     {{"--memory", {"sc"}}, {"--arch", {arch}}, {"--cpus", {cpus}}});
  props::System system = job.system();
  Program program = *system.program;
  system.program = &program;
  const auto which = std::ranges::find(program.variables, "which", &Variable::name);
  for (unsigned i = 0; i < count; ++i) {
    const auto start = [&](unsigned n) { return source.find(" program_" + std::to_string(n)); };
    SCOPED_TRACE(testing::Message() << "seed " << seed << ", " << arch << ", " << cpus << " CPUs:\n"
                                    << source.substr(start(i), start(i + 1) - start(i)));
    program.initial_values.set(which->extent.address, i);
    compare_searches(system, tally);
  }
}

TEST(Reduction, GeneratedProgramsGiveTheSameVerdictWithoutIt) {
  const int given = GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0;
  const std::uint64_t seed = 10 * static_cast<std::uint64_t>(given);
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

void expect_both_searches_find(const std::string& kind, const std::string& body) {
  Folder folder;
  const cli::Job job(folder.write("test.c", "#include <flushproof.h>\n" + body),
                     {{"--memory", {"sc"}}});
  props::Budget budget;
  EXPECT_EQ(kind_of(props::search(job.system(), budget, false)), kind);
  EXPECT_EQ(kind_of(props::search(job.system(), budget, true)), kind);
}

TEST(Reduction, AHandlerMayLeaveUserModeJustBeforeItsTaskEnters) {
  expect_both_searches_find("stale-icache", R"(
    void *root, *text;
    int ready;
    void fp_setup(void) {
      fp_map(root = fp_alloc_table("root"), 0, text = fp_alloc_page("text"), FP_EXEC);
    }
    void kick(void *unused) { fp_leave_user(); }
    void fp_main(unsigned int cpu) {
      if (cpu) { fp_load_root(root, 1, 0); ready = 1; fp_enter_user(root); return; }
      fp_assume(ready);
      smp_call_function(kick, NULL, 1);
      fp_write_code(text);
      fp_promise(root);
    })");
}

TEST(Reduction, ACpuStaysInOneAddressSpaceUntilItEntersTheNext) {
  expect_both_searches_find("stale-icache", R"(
    void *a, *b, *text;
    int ready;
    void fp_setup(void) {
      text = fp_alloc_page("text");
      fp_map(a = fp_alloc_table("a"), 0, text, FP_EXEC | FP_GLOBAL);
      fp_map(b = fp_alloc_table("b"), 0, text, FP_EXEC | FP_GLOBAL);
    }
    void fp_main(unsigned int cpu) {
      if (cpu) { fp_load_root(a, 1, 0); fp_enter_user(a); ready = 1; fp_enter_user(b); return; }
      fp_assume(ready);
      fp_write_code(text);
      fp_promise(a);
    })");
}

TEST(Reduction, ALockThatIsOnlyBrieflyFreeIsStillShared) {
  expect_both_searches_find("assertion", R"(
    int held = 1;
    void fp_main(unsigned int cpu) {
      if (!cpu) held = 0;
      fp_builtin_lock(&held, sizeof(held), FP_FULL);
      fp_assert(!cpu);
      fp_assume(false);
    })");
}

}  // namespace
}  // namespace flushproof::test
