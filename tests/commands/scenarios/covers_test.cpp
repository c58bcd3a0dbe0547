// Covers and bounds: when a search that found nothing still may not say "holds".
#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

std::string in_main(const std::string& statements) {
  return "int x;\nvoid fp_main(unsigned int cpu) {\n" + statements + "\n}\n";
}

TEST(Covers, OneThatNoRunHitsIsVacuousAndNamed) {
  Folder folder;
  const std::string file = folder.write(
      "test.c", "#include <flushproof.h>\n" + in_main("if (x) fp_cover(\"x is set\");"));
  const Finished run = flushproof({"check", file, "--memory", "sc"});
  EXPECT_EQ(run.exit, 3);
  for (const char* text : {"vacuous", "x is set", "test.c:4"})
    EXPECT_NE(run.out.find(text), std::string::npos) << run.out;
}

TEST(Covers, PromisesAndFreesCountToo) {
  EXPECT_EQ(verdict(in_main("if (x) fp_promise(NULL);")), "vacuous");
  EXPECT_EQ(verdict(in_main("if (x) fp_free_page(NULL);")), "vacuous");
}

TEST(Covers, OnlyAConditionThatIsFalseAtCompileTimeExcusesOne) {
  EXPECT_EQ(verdict("void unused(void) { fp_cover(\"a\"); }\n"
                    "void maybe(int on) { if (on) fp_cover(\"b\"); }\n" +
                    in_main("if (NR_CPUS > 2) fp_cover(\"c\");\nmaybe(0);")),
            "holds");
  EXPECT_EQ(verdict(in_main("if (cpu == 2) fp_cover(\"a third CPU\");")), "vacuous");
}

TEST(Covers, CountPerLineNotPerCall) {
  EXPECT_EQ(verdict("static inline void note(void) { fp_cover(\"noted\"); }\n" +
                    in_main("note();\nif (x) note();")),
            "holds");
  EXPECT_EQ(verdict(in_main("fp_cover(\"same\");\nif (x) fp_cover(\"same\");")), "vacuous");
}

TEST(Covers, CountInHandlersAndInFinal) {
  EXPECT_EQ(verdict("void handler(void *unused) { fp_cover(\"handled\"); }\n" +
                    in_main("if (x) fp_send_ipi(0, handler, NULL);")),
            "vacuous");
  EXPECT_EQ(verdict("void fp_final(void) { fp_cover(\"end\"); }\n" + in_main("fp_assume(x);")),
            "vacuous");
}

TEST(Covers, AViolationOutranksAMissedOne) {
  EXPECT_EQ(verdict(in_main("if (x) fp_cover(\"never\");\nfp_assert(cpu);")), "violated:assertion");
}

TEST(Covers, RandomRunsThatMissOneAreInconclusive) {
  EXPECT_EQ(verdict(in_main("if (x) fp_cover(\"never\");"), "--engine random --runs 50"),
            "inconclusive");
}

TEST(Unwind, BoundsTheRoundsAndTheVerdictSaysSo) {
  const std::string code = in_main("for (int n = 1; fp_repeat(); n++) fp_assert(n < 3);");
  const Finished bounded = check(code, "--unwind 2");
  EXPECT_EQ(verdict_of(bounded), "holds-bounded");
  EXPECT_NE(bounded.out.find("--unwind 2"), std::string::npos);
  EXPECT_EQ(verdict(code, "--unwind 3"), "violated:assertion");
  EXPECT_EQ(verdict(code), "violated:assertion");
}

TEST(Unwind, LeavesCountedLoopsAlone) {
  EXPECT_EQ(without_and_with_bug(
                in_main("for (int n = 0; n < 50 + BUG_IN; n++) fp_assert(n < 50);"), "--unwind 1"),
            "holds, violated:assertion");
}

TEST(Unwind, ACoverBeyondTheBoundIsInconclusive) {
  EXPECT_EQ(verdict(in_main("for (int n = 0; fp_repeat(); n++) if (n == 5) fp_cover(\"deep\");"),
                    "--unwind 2"),
            "inconclusive");
}

TEST(Bounds, ASearchThatRanOutOfRoomForRequestsDoesNotHold) {
  EXPECT_EQ(verdict("void nothing(void *unused) {}\n" +
                    in_main("while (cpu && fp_repeat()) fp_send_ipi(0, nothing, NULL);")),
            "inconclusive");
}

}  // namespace
}  // namespace flushproof::test
