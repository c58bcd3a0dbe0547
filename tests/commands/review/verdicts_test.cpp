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
  EXPECT_EQ(run.column("comparisons", "change"), "new; new; not-judged");
}

TEST_F(Verdicts, ViolatedAlikeIsNotJudgedAndAnotherKindIsNew) {
  const Reviewed alike = review_edit(unfenced, "(flag, 1)", "(flag, 2)", "--memory weak");
  EXPECT_EQ(alike.exit, 0);
  EXPECT_NE(alike.column("patches", "reply").find("could not judge"), std::string::npos);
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

TEST_F(Verdicts, ACommentThatChangesTheDefaultsIsSearchedAgain) {
  const std::string racy =
      "// flushproof: --cpus 1\n#include <flushproof.h>\nint n;\n"
      "void fp_main(unsigned cpu) { fp_assert(++n == 1); }\n";
  EXPECT_EQ(review_edit(racy, "--cpus 1", "--cpus 2", "--memory sc").exit, 1);
  const Reviewed same = review_edit(racy, "int n;", "\nint n; /* so far */", "--memory sc");
  EXPECT_EQ(same.json["comparisons"][0]["same_steps"], true);
  EXPECT_EQ(review_edit(racy, "int n;", "int n = 1;", "--memory sc").exit, 1);
}

TEST_F(Verdicts, NeedsAPatchAndSomethingToCheck) {
  EXPECT_TRUE(is_refused(flushproof({"review", "riscv-icache"}), {"--patch or --variant"}));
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
