// Typed requests, and the searches that follow a first one.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analysis/review/review.hpp"
#include "request/words.hpp"
#include "tests/engines/programs.hpp"
#include "tests/support/process.hpp"

namespace flushproof::test {
namespace {

/// The search that finds the pruned shootdown safe if siblings share a TLB.
Stats search_that_explains(Options options) {
  options.memory = MemoryModel::sc;
  options.cores = {2, 1};
  analysis::Job job({{.name = "x86-shootdown", .variant = "pruned-repaired"}, options});
  Result result = job.check();
  job.explain(result);
  const auto found = std::ranges::find_if(result.alternatives, &Alternative::hides);
  return found == result.alternatives.end() ? Stats{} : found->stats;
}

TEST(FurtherSearches, ThatExplainAViolationObeyStrategyAndNoReduce) {
  const Stats reduced = search_that_explains({.strategy = Strategy::explicit_states});
  EXPECT_GT(reduced.states, 0U);
  EXPECT_EQ(reduced.strategy, Strategy::explicit_states);
  EXPECT_EQ(search_that_explains({.strategy = Strategy::diagram}).strategy, Strategy::diagram);
  const Stats plain =
      search_that_explains({.strategy = Strategy::explicit_states, .reduce = false});
  EXPECT_EQ(plain.strategy, Strategy::explicit_states);
  EXPECT_GT(plain.states, 2 * reduced.states);
}

/// Both sides fail at once, so only the search for costs goes on to the private loops. Those make
/// over a million states unless their steps are fused.
std::string what_cuts_the_costs(bool reduce) {
  Folder folder;
  const std::string scenario = folder.write("test.c", R"(#include <flushproof.h>
int own[NR_CPUS];
void fp_main(unsigned int cpu) {
  fp_assert(fp_choose(2));
  for (int i = 0; i < 120; i++) own[cpu] = 0;
}
)");
  const std::string patch = folder.write("longer.diff", R"(--- a/test.c
+++ b/test.c
@@ -4,3 +4,3 @@
   fp_assert(fp_choose(2));
-  for (int i = 0; i < 120; i++) own[cpu] = 0;
+  for (int i = 0; i < 121; i++) own[cpu] = 0;
 }
)");
  const Review review = analysis::review({{.name = scenario, .patch = patch},
                                          {.memory = MemoryModel::sc, .cpus = 3, .reduce = reduce}},
                                         false);
  return review.patches.at(0).protocols.at(0).costs_cut_by;
}

TEST(FurtherSearches, OfAReviewObeyNoReduce) {
  EXPECT_EQ(what_cuts_the_costs(true), "");
  EXPECT_EQ(what_cuts_the_costs(false), "a limit of 1000000 states");
}

TEST(Requests, KeepEveryOptionThatDecidesAResult) {
  const Words words = words_of(
      "mine --variant a --tree t --config c --patch p --upto 2 --undo --scenario s --source a.c "
      "--source b.c --compile-commands j "
      "-I i "
      "-D A=1 -D B=2 --arch x86 --memory tso --cpus 3 --cores 2,1 --assume cnp --assume "
      "coherent-icache "
      "--deny firmware-fence-waits --race r --engine z3 --seed 9 --runs 8 --unwind 7 --rounds 6 "
      "--strategy diagram --no-reduce");
  const OptionFilter decides = [](const OptionInfo& info) {
    return info.role == Role::target || info.role == Role::position || info.role == Role::setting;
  };
  for (const OptionInfo& info : option_table) {
    if (decides(info) && info.name != "--git") {
      EXPECT_THAT(words, testing::Contains(info.name)) << "add it to this test";
    }
  }
  // --git goes with no --patch.
  for (const Words& given : {words, words_of("mine --tree t --git a..b --upto 1")}) {
    const std::array commands{CommandInfo{"check", "", decides, "TARGET"}};
    const CommandLine line =
        CommandLineParser({"program", "", [](const OptionInfo&) { return false; }}, "", commands)
            .parse(Words{"check"} + given);
    const Target target = target_from(line.operands.at(0), line.given);
    EXPECT_EQ(to_arguments({target, options_from(line.given)}), given);
    EXPECT_EQ(to_arguments({target, overlay({}, options_from(line.given))}), given);
  }
}

TEST(Requests, ReplaceTheDefaultsMachineAsAWholeAndWinOverTheirAssumptions) {
  const Options options = overlay(options_from_defaults("--cores 2,2 --assume cnp -D A=1"),
                                  {.flags = {.defines = {"A=2"}},
                                   .cpus = 3,
                                   .assumptions = {{Assumption::smt_shared_hits, false}}});
  EXPECT_EQ(options.cores, std::nullopt);
  EXPECT_EQ(options.cpus, 3U);
  EXPECT_EQ(options.assumed(),
            (Condition{{Assumption::smt_shared_tlb, true}, {Assumption::smt_shared_hits, false}}));
  EXPECT_THAT(options.flags.defines, testing::ElementsAre("A=1", "A=2"));
}

}  // namespace
}  // namespace flushproof::test
