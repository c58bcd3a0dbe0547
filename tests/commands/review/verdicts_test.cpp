// What `review` concludes from before and after.
#include "tests/commands/review/reviewed.hpp"

namespace flushproof::test {
namespace {

class Verdicts : public ReviewTest {
 public:
  /// Message passing, which needs both barriers under weak and neither under tso.
  std::string source = R"(#include <flushproof.h>
int data, flag;
void fp_main(unsigned cpu)
{
  if (cpu == 0) {
    WRITE_ONCE(data, 1);
    smp_wmb();
    WRITE_ONCE(flag, 1);
  } else if (READ_ONCE(flag)) {
    fp_cover("the flag is seen");
    smp_rmb();
    fp_assert(READ_ONCE(data) == 1);
  }
}
)";
  std::string unfenced = edited(source, "    smp_wmb();\n", "");
};

TEST_F(Verdicts, ABugThatNeedsWeakMemoryIsNewThereAndReplays) {
  const Reviewed run = review(source, diff_of(source, unfenced), "");
  ASSERT_EQ(run.exit, 1) << run.err;
  EXPECT_EQ(run.column("comparisons", "memory"), "sc; tso; weak");
  EXPECT_EQ(run.column("comparisons", "change"), "unchanged; unchanged; new");
  EXPECT_EQ(run.column("comparisons", "before/verdict"), "holds; holds; holds");
  EXPECT_EQ(replay(run.json["comparisons"][2]["after"]), 1);
  EXPECT_EQ(read_file(folder.path() / "test.c"), source);
}

TEST_F(Verdicts, TheModelsGoUpToTheArchitecturesOwnUnlessOneIsGiven) {
  const std::string patch = diff_of(source, unfenced);
  const Reviewed x86 = review_edit(source, "(flag, 1)", "(flag, 2)", "--arch x86");
  EXPECT_EQ(x86.exit, 0);
  EXPECT_EQ(x86.column("comparisons", "memory"), "sc; tso");
  EXPECT_EQ(review(source, patch, "--memory tso --jobs 1").column("comparisons", "memory"), "tso");
  const Reviewed z3 = review(source, patch, "--engine z3");
  EXPECT_EQ(z3.column("comparisons", "memory"), "sc");
  EXPECT_EQ(z3.column("hunks", "coverage"), "checked");
}

TEST_F(Verdicts, AnOldViolationUnderWeakHidesNoNewOneUnderSc) {
  const Reviewed run = review_edit(unfenced, "(data, 1)", "(data, 2)", "");
  EXPECT_EQ(run.exit, 1);
  EXPECT_EQ(run.column("comparisons", "change"), "new; new; new");
}

TEST_F(Verdicts, TheSameFindingIsNotNewButAnotherIs) {
  const Reviewed alike = review_edit(unfenced, "(flag, 1)", "(flag, 2)", "--memory weak");
  EXPECT_EQ(alike.exit, 0);
  EXPECT_EQ(alike.column("comparisons", "change"), "unchanged");
  const Reviewed hidden = review_edit(unfenced, "    smp_rmb();\n", "", "--memory weak");
  EXPECT_EQ(hidden.exit, 1);
  const Reviewed other = review_edit(unfenced, "(flag, 1)", "(*(int *)0, 1)", "--memory weak");
  EXPECT_EQ(other.exit, 1);
  EXPECT_EQ(other.column("comparisons", "after/violation/kind"), "bad-access");
}

TEST_F(Verdicts, ReverseSwapsTheSidesWhetherThePatchIsMergedOrNot) {
  const std::string fix = diff_of(unfenced, source);
  const Reviewed merged = review(source, fix, "--memory weak --reverse");
  EXPECT_EQ(merged.exit, 0);
  EXPECT_EQ(merged.column("comparisons", "change"), "fixed");
  EXPECT_EQ(replay(merged.json["comparisons"][0]["before"]), 1);

  const Reviewed undone = review(unfenced, fix, "--memory weak --reverse");
  EXPECT_EQ(undone.exit, 1);
  EXPECT_EQ(replay(undone.json["comparisons"][0]["after"]), 1);
}

TEST_F(Verdicts, APatchThatMakesItVacuousOrTooLongIsUndecided) {
  const Reviewed vacuous = review_edit(source, "(flag, 1)", "(flag, 0)", "--memory sc");
  EXPECT_EQ(vacuous.exit, 3);
  EXPECT_EQ(vacuous.column("comparisons", "after/verdict"), "vacuous");
  const Reviewed endless =
      review_edit(source, "smp_wmb();", "for (;;) data++;", "--timeout 2 --cpus 1");
  EXPECT_EQ(endless.exit, 3);
  EXPECT_EQ(review_edit(source, "smp_wmb", "smp_mb", "--timeout 0.001").exit, 3);
}

TEST_F(Verdicts, APatchThatLeavesRunsOutIsUndecided) {
  for (const std::string call : {"fp_assume", "fp_wlog"}) {
    const Reviewed run = review_edit(source, "smp_wmb();", "smp_wmb(); " + call + "(!flag);", "");
    EXPECT_EQ(run.exit, 3) << call;
    EXPECT_NE(run.out.find("adds an " + call + "()"), std::string::npos) << run.out;
  }
}

TEST_F(Verdicts, ACommentThatChangesTheDefaultsIsSearchedAgain) {
  const std::string racy =
      "// flushproof: --cpus 1\n#include <flushproof.h>\nint n;\n"
      "void fp_main(unsigned cpu) { fp_assert(++n == 1); }\n";
  EXPECT_EQ(review_edit(racy, "--cpus 1", "--cpus 2", "--memory sc").exit, 1);
  const Reviewed same = review_edit(racy, "int n;", "\nint n; /* so far */", "--memory sc");
  EXPECT_EQ(same.json["comparisons"][0]["same_steps"], true);
  EXPECT_EQ(review_edit(racy, "int n;", "int n = 1;", "--memory sc").exit, 1);
}

TEST_F(Verdicts, ABarrierMayGoOnlyIfAnotherIsSeenToDoItsWork) {
  const std::string twice = edited(source, "    smp_wmb();\n", "    smp_wmb();\n    smp_mb();\n");
  const Reviewed spare = review_edit(twice, "    smp_mb();\n", "", "");
  EXPECT_EQ(spare.exit, 0);
  EXPECT_NE(spare.column("patches", "reply").find("test.c:7"), std::string::npos);
  EXPECT_EQ(review_edit(twice, "smp_mb", "smp_rmb", "").exit, 0);
  const std::string blind = edited(twice, "== 1", "<= 1");
  EXPECT_EQ(review_edit(blind, "    smp_mb();\n", "", "").exit, 3);
  EXPECT_EQ(review_edit(blind, "smp_mb", "smp_rmb", "").exit, 3);
  EXPECT_EQ(review_edit(blind, "smp_wmb", "smp_mb", "").exit, 0);
}

TEST_F(Verdicts, ABarrierMayBeSkippedAtTimesOnlyIfTheScenarioWouldMissIt) {
  const std::string idle =
      edited(source, "    WRITE_ONCE(flag, 1);", "    if (news) WRITE_ONCE(flag, 1);");
  const std::string sighted =
      edited(idle, "  if (cpu == 0) {", "  int news = fp_choose(2);\n  if (cpu == 0) {");
  const std::string blind = edited(sighted, "== 1", "<= 1");
  for (const char* skip :
       {"if (news)\n      smp_wmb();", "if (!news)\n      return;\n    smp_wmb();"}) {
    const Reviewed run = review_edit(sighted, "smp_wmb();", skip, "");
    EXPECT_EQ(run.exit, 0) << skip;
    EXPECT_NE(run.out.find("successor"), std::string::npos) << skip;
    EXPECT_EQ(review_edit(blind, "smp_wmb();", skip, "").exit, 3) << skip;
  }
  EXPECT_EQ(review_edit(blind, "smp_wmb();", "smp_wmb();\n    if (news) smp_mb();", "").exit, 0);
}

TEST_F(Verdicts, AConditionForABarrierMayChangeOnlyIfTheScenarioWouldMissTheBarrier) {
  std::string sighted =
      edited(source, "    WRITE_ONCE(flag, 1);", "    if (news > 1) WRITE_ONCE(flag, 1);");
  sighted = edited(sighted, "  if (cpu == 0) {", "  int news = fp_choose(3);\n  if (cpu == 0) {");
  sighted = edited(sighted, "int data, flag;",
                   "int data, flag;\nstatic int is_due(int news)\n{\n  return news > 0;\n}");
  for (const char* test : {"if (is_due(news))", "if (news > 0)"}) {
    const std::string tested = edited(sighted, "smp_wmb();", std::string(test) + "\n smp_wmb();");
    const char* old = test == std::string("if (is_due(news))") ? "news > 0;" : "news > 0)";
    const std::string narrower = edited(old, "0", "1");
    EXPECT_EQ(review_edit(tested, old, narrower, "").exit, 0) << test;
    EXPECT_EQ(review_edit(edited(tested, "== 1", "<= 1"), old, narrower, "").exit, 3) << test;
  }
}

TEST_F(Verdicts, APatchThatChecksLessOrASearchThatProvesLessIsUndecided) {
  for (const char* check : {"fp_cover(\"the flag is seen\");", "fp_assert(READ_ONCE(data) == 1);"})
    EXPECT_EQ(review_edit(source, check, "", "").exit, 3) << check;
  EXPECT_EQ(review_edit(source, "(flag, 1)", "(flag, 2)", "").exit, 0);
  EXPECT_EQ(review_edit(source, "(flag, 1)", "(flag, 2)", "--engine random").exit, 3);
  EXPECT_EQ(review_edit(source, "(flag, 1)", "(flag, 2)", "--engine z3").exit, 3);
}

TEST_F(Verdicts, ATimeOutSaysNothingOfWhatRan) {
  const std::string endless = edited(source, "smp_wmb();", "for (;;) data++;");
  const Reviewed run = review_edit(endless, "(flag, 1)", "(flag, 2)", "--timeout 2 --cpus 1");
  EXPECT_EQ(run.exit, 3);
  EXPECT_EQ(run.out.find("did not run"), std::string::npos) << run.out;
}

TEST_F(Verdicts, CodeThatChoosesAmongCpusIsTriedOnThree) {
  const std::string all = R"(#include <flushproof.h>
int told[NR_CPUS];
void tell(void *unused) { told[smp_processor_id()] = 1; }
void fp_main(unsigned self)
{
  int cpu;
  if (self) return;
  for_each_online_cpu(cpu) {
    smp_call_function_single(cpu, tell, NULL, 1);
  }
  fp_assert(told[NR_CPUS - 1]);
}
)";
  const Reviewed run = review_edit(all, "1);\n", "1);\n    if (cpu) break;\n", "");
  EXPECT_EQ(run.exit, 1) << run.err;
  EXPECT_NE(run.column("patches", "reply").find("3 CPUs"), std::string::npos);
}

TEST_F(Verdicts, TheReplyHasTheTraceAndACommandButNoLocalPath) {
  const Reviewed run(flushproof({"review", folder.write("test.c", source), "--json", "--patch",
                                 folder.write("fix.diff", diff_of(source, unfenced))}));
  const std::string reply = run.column("patches", "reply");
  for (const char* part : {"CPU 1", "Not covered", "flushproof review test.c --patch fix.diff"})
    EXPECT_NE(reply.find(part), std::string::npos) << part << "\n" << reply;
  EXPECT_EQ(reply.find(folder.path().filename()), std::string::npos) << reply;
}

TEST_F(Verdicts, ARaceIsComparedIfItReachesTheChangeOrItsSetUpLeftAnotherMachine) {
  const std::string races = R"c(#include <flushproof.h>
int kind, prepared, done;
static int work(int how) {
  if (how == 0)
    return 1;
  return how + 1;
}
void fp_setup(void) {
  if (fp_race("early"))
    prepared = work(1) - 2;
  else
    kind = fp_race("late") ? 1 : fp_race("never") ? 0 : (fp_assume(0), 0);
}
void fp_main(unsigned cpu) {
  done = work(kind);
  fp_assert(prepared == 0);
}
)c";
  const Reviewed harmless = review_edit(races, "how + 1", "1 + how");
  EXPECT_EQ(harmless.exit, 0) << harmless.err;
  EXPECT_EQ(harmless.json["comparisons"][0]["races"].dump(), R"({"late":"unchanged"})");
  const Reviewed harmful = review_edit(races, "how + 1", "how + 2");
  EXPECT_EQ(harmful.exit, 1) << harmful.err;
  EXPECT_EQ(harmful.json["comparisons"][0]["races"].dump(), R"({"early":"new"})");
}

TEST_F(Verdicts, CodeThatKeepsStepInOrderIsStillComparedWhereReorderingPartsThem) {
  const std::string races = R"c(#include <flushproof.h>
int data, flag, result;
static int weigh(int seen, int value) {
  return seen * 0 + 1;
}
void fp_setup(void) { fp_name_race("only"); }
void fp_main(unsigned cpu) {
  if (cpu == 0) {
    WRITE_ONCE(data, 1);
    WRITE_ONCE(flag, 1);
    return;
  }
  int seen = READ_ONCE(flag);
  fp_assert(weigh(seen, READ_ONCE(data)));
}
)c";
  EXPECT_EQ(review_edit(races, "seen * 0 + 1", "value + 1 - seen", "--memory sc").exit, 0);
  EXPECT_EQ(review_edit(races, "seen * 0 + 1", "value + 1 - seen", "").exit, 1);
  EXPECT_EQ(review_edit(races, "seen * 0 + 1", "value + 2 - seen", "").exit, 0);
}

TEST_F(Verdicts, ALoopThatOnlyAsksForItsModeIsNoLongerInStep) {
  const std::string races = R"c(#include <flushproof.h>
void fp_setup(void) { fp_name_race("only"); }
void fp_main(unsigned cpu) {
  local_irq_disable();
  while (irqs_disabled() - 1) {}
  local_irq_enable();
}
)c";
  EXPECT_EQ(review_edit(races, " - 1", " - 0").exit, 1);
}

TEST_F(Verdicts, NeedsAPatchAndSomethingToCheck) {
  EXPECT_TRUE(is_refused(flushproof({"review", "riscv-icache"}), {"--patch, --git or --variant"}));
  EXPECT_TRUE(is_refused(flushproof({"review", "--variant", "fenced"}), {"TARGET"}));
  EXPECT_TRUE(is_refused(review_edit(source, "smp_wmb", "smp_mb", "--expect holds"), {"--expect"}));
  EXPECT_TRUE(is_refused(review_edit(source, "smp_wmb", "unknown"), {"test.c:7", "unknown"}));
  EXPECT_TRUE(is_refused(flushproof({"check", "riscv-icache", "--reverse"}), {"--reverse"}));
}

TEST(ReviewOfAVariant, NamesTheAssumptionThatItComesToNeed) {
  const Words command = words_of("review x86-shootdown --variant pruned --memory sc");
  const Reviewed run(flushproof(command + Words{"--json"}));
  EXPECT_EQ(run.exit, 1);
  EXPECT_EQ(run.json["comparisons"][0]["after"]["holds_when"].dump(),
            R"([{"smt-shared-tlb":true}])");

  const Finished text = flushproof(command);
  for (const std::string& line : words_of(text.out, '\n')) EXPECT_LE(line.size(), 72U) << line;
  for (const char* part : {"STALE", "0-3      0-2", "review x86-shootdown --variant pruned"})
    EXPECT_NE(text.out.find(part), std::string::npos) << part << "\n" << text.out;
}

}  // namespace
}  // namespace flushproof::test
