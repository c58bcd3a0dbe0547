// `check --engine z3`, as a user runs it.
#include "tests/support/command.hpp"

#include <gmock/gmock.h>

namespace flushproof::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

Finished with_z3(const std::string& body, const std::string& options = "") {
  return check(body, "--engine z3 " + options);
}

/// The verdict, and then the JSON of `field`.
std::string verdict_and(const std::string& field, const Finished& run) {
  const auto json = nlohmann::json::parse(run.out, nullptr, false);
  return verdict_of(run) + " " + (json.is_discarded() ? "" : json.at(field).dump());
}

/// Z3 would have to factor a 63-bit prime.
constexpr const char* hard_question = R"(
  unsigned long half(void) { return fp_choose(1 << 16) | (unsigned long)fp_choose(1 << 16) << 16; }
  void fp_main(unsigned cpu) { fp_assert(half() * half() != 0x7fffffffffffffe7); })";

constexpr const char* lost_update = R"(
  int x;
  void fp_main(unsigned cpu) { if (BUG_IN) x++; else __atomic_fetch_add(&x, 1, __ATOMIC_RELAXED); }
  void fp_final(void) { fp_assert(x == 2); })";

TEST(Z3Bounds, NoneIsNamedIfNoneCutAnything) {
  EXPECT_EQ(verdict_and("bounds", with_z3(lost_update, "-D BUG_IN=0")), "holds []");
}

TEST(Z3Bounds, TooFewRoundsAreNamed) {
  EXPECT_THAT(verdict_and("bounds", with_z3(lost_update, "-D BUG_IN=0 --rounds 1")),
              StartsWith("holds-bounded [\"--rounds 1: "));
}

TEST(Z3Bounds, UnwindCutsRepeatLoopsAndIsNamed) {
  const std::string body =
      "void fp_main(unsigned cpu) { int n = 0; while (fp_repeat()) n++; fp_assert(n < 3); }";
  EXPECT_THAT(verdict_and("bounds", with_z3(body)), StartsWith("holds-bounded [\"--unwind 2: "));
  EXPECT_EQ(verdict_of(with_z3(body, "--unwind 3")), "violated:assertion");
}

TEST(Z3Bounds, ALoopThatEndsWithinTheBoundIsNotCut) {
  const std::string body =
      "void fp_main(unsigned cpu) { for (unsigned n = fp_choose(N); n; n--) smp_mb(); }";
  EXPECT_EQ(verdict_of(with_z3(body, "-D N=3")), "holds");
  EXPECT_EQ(verdict_of(with_z3(body, "-D N=4")), "holds-bounded");
}

TEST(Z3Bounds, CountedLoopsUnrollFully) {
  const std::string body = R"(
    void fp_main(unsigned cpu) {
      int n = 0;
      for (int i = 0; i < 9; i++) n += fp_choose(2);
      fp_assert(n != 10 - BUG_IN);
    })";
  EXPECT_EQ(without_and_with_bug(body, "--engine z3"), "holds, violated:assertion");
}

TEST(Z3Bounds, UnwindCutsRecursionThatNoConstantCounts) {
  const std::string body = R"(
    int depth(unsigned n) { return n ? depth(n - 1) + 1 : 0; }
    void fp_main(unsigned cpu) { fp_assert(depth(9) == 9 && depth(fp_choose(6)) != 5); })";
  EXPECT_THAT(verdict_and("bounds", with_z3(body)), StartsWith("holds-bounded [\"--unwind 2: "));
  EXPECT_EQ(verdict_of(with_z3(body, "--unwind 5")), "violated:assertion");
}

TEST(Z3Covers, AMissedOneIsVacuousOnlyIfNothingWasCut) {
  const std::string body = R"(
    int x;
    void fp_main(unsigned cpu) { if (cpu) x = 1; else if (x == WANTED) fp_cover("seen"); })";
  EXPECT_EQ(verdict_of(with_z3(body, "-D WANTED=1")), "holds");
  EXPECT_EQ(verdict_of(with_z3(body, "-D WANTED=2")), "vacuous");
  EXPECT_EQ(verdict_of(with_z3(body, "-D WANTED=2 --rounds 1")), "inconclusive");
}

TEST(Z3Covers, OneBehindAFalseAssumptionIsMissedEvenOnOneCpu) {
  const std::string body =
      "void fp_main(unsigned cpu) { int x = fp_choose(2); fp_assume(x); if (!x) "
      "fp_cover(\"no\"); }";
  EXPECT_EQ(verdict_of(with_z3(body, "--cpus 1")), "vacuous");
  EXPECT_EQ(verdict_of(with_z3(body, "--cpus 2")), "vacuous");
}

TEST(Z3Refuses, WhatItCannotEncodeNamingTheCause) {
  EXPECT_TRUE(is_refused(with_z3("void nothing(void *unused) {} void fp_main(unsigned cpu) {}\n"
                                 "void fp_setup(void) { fp_send_ipi(1, nothing, NULL); }"),
                         {"test.c:2", "Z3", "set-up"}));
  EXPECT_TRUE(is_refused(with_z3("int down(int n) { return n ? down(n - 1) + 1 : 0; }\n"
                                 "void fp_main(unsigned cpu) { down(500); }"),
                         {"test.c:1", "Z3's limit"}));
  EXPECT_TRUE(is_refused(flushproof(words_of("check riscv-icache --engine z3 --memory weak")),
                         {"--memory weak"}));
}

TEST(Z3Refuses, AMisuseOnlyIfSomeRunReachesIt) {
  const std::string body = R"(int x;
    void fp_main(unsigned cpu) { if (cpu) x = 1; else if (x == WANTED) fp_slot(NULL, 9, 0); })";
  EXPECT_TRUE(is_refused(with_z3(body, "-D WANTED=1"), {"test.c:2", "fp_slot()"}));
  EXPECT_EQ(verdict_of(with_z3(body, "-D WANTED=2")), "holds");
}

TEST(Z3Refuses, ItsOptionsUnderAnotherEngine) {
  EXPECT_TRUE(is_refused(check_target({"riscv-icache", "--rounds", "2"}), {"--rounds 2", "z3"}));
  EXPECT_TRUE(is_refused(check_target({"riscv-icache", "--smt2", "q"}), {"--smt2 q", "z3"}));
}

TEST(Z3Limits, AnUnboundedPointerIsInconclusive) {
  const Finished run =
      with_z3("char big[5000]; void fp_main(unsigned cpu) { big[fp_choose(5000)] = 1; }");
  EXPECT_THAT(verdict_and("stopped_by", run), StartsWith("inconclusive"));
  EXPECT_THAT(verdict_and("stopped_by", run), HasSubstr("test.c:1, where a pointer"));
}

TEST(Z3Limits, SoIsOneThatOnlyBecomesUnboundedWhileItsCpuWaits) {
  const Finished run = with_z3(R"(
    int locks[600], which;
    void fp_main(unsigned cpu) {
      if (cpu) which = 1;
      else fp_builtin_lock(&locks[300 * which + fp_choose(300)], sizeof(int), FP_FULL);
    })",
                               "--rounds 2");
  EXPECT_THAT(verdict_and("stopped_by", run), HasSubstr("too many possible values"));
}

TEST(Z3Limits, TimeoutStopsSolvingAndEncoding) {
  const std::string long_loops =
      "void fp_main(unsigned cpu) { for (int i = 0; i < 4000; i++) for (int j = 0; j < 4000; j++)"
      "for (int k = 0; k < 4000; k++) {} }";
  for (const std::string& body : {std::string(hard_question), long_loops}) {
    EXPECT_THAT(verdict_and("stopped_by", with_z3(body, "--cpus 1 --timeout 1")),
                StartsWith("inconclusive \"--timeout"));
  }
}

TEST(Z3Limits, SigintGivesAVerdict) {
  Folder folder;
  const std::string file = folder.write(
      "test.c", std::string("#include <flushproof.h>\n#include \"new.h\"\n") + hard_question);
  // The warning about the file that is not read comes between compiling and solving.
  const std::string patch = folder.write("patch",
                                         "--- /dev/null\n+++ b/new.h\n@@ -0,0 +1 @@\n+;\n"
                                         "--- /dev/null\n+++ b/not.h\n@@ -0,0 +1 @@\n+;\n");
  const Finished run =
      check_target({file, "--engine", "z3", "--patch", patch}, {.interrupt_after = "warning"});
  EXPECT_THAT(verdict_and("stopped_by", run), StartsWith("inconclusive \"an interrupt (SIGINT)"));
}

std::string masks(const std::string& options) {
  return verdict_of(check_target(words_of("x86-shootdown --scenario masks " + options)));
}

TEST(Masks, BothEnginesAgreeOnSmallWidths) {
  for (const std::string variant : {"pruned", "pruned-repaired"}) {
    for (const char* width : {"2", "3"}) {
      const std::string options = "--variant " + variant + " -D WIDTH=" + width;
      EXPECT_EQ(masks(options + " --engine z3"), masks(options)) << options;
    }
  }
}

TEST(Masks, Z3RefutesThePruningAndProvesTheRepair) {
  EXPECT_EQ(masks("--engine z3 -D WIDTH=10 --variant pruned"), "violated:assertion");
  EXPECT_EQ(masks("--engine z3 -D WIDTH=10 --variant pruned-repaired"), "holds");
}

TEST(Smt2, TheZ3BinaryGivesTheSameAnswer) {
  if (std::string_view(Z3_BINARY).empty()) GTEST_SKIP() << "no z3 binary is installed";
  const Folder folder;
  const std::string query = folder.path() / "query.smt2";
  const std::string body = R"(
    void *root;
    fp_pte_t *pte;
    void fp_setup(void) {
      pte = fp_map(root = fp_alloc_table("root"), 0, fp_alloc_page("data"), FP_READ);
    }
    void fp_main(unsigned cpu) {
      if (cpu) { fp_load_root(root, 0, 0); fp_enter_user(root); return; }
      fp_retire(root, 0); *pte = 0; fp_flush_tlb(FP_ALL, FP_ALL, 0); fp_promise(root);
    })";
  const auto answers = [&](const std::string& options) {
    const Finished run = with_z3(body, "--arch x86 --cores 2 " + options + " --smt2 " + query);
    const std::string answer = run_program({Z3_BINARY, query}).out;
    return std::to_string(run.exit) + " " + answer;
  };
  EXPECT_EQ(answers("--deny smt-shared-tlb"), "1 sat\n");
  EXPECT_EQ(answers("--assume smt-shared-tlb"), "0 unsat\n");
}

TEST(Smt2, NamesSayWhichCpuRoundAndLineTheyAreAbout) {
  const Folder folder;
  const std::string query = folder.path() / "query.smt2";
  EXPECT_EQ(verdict_of(with_z3(lost_update, "-D BUG_IN=1 --smt2 " + query)), "violated:assertion");
  EXPECT_THAT(read_file(query), StartsWith("; flushproof: sat if a run goes wrong"));
  EXPECT_THAT(read_file(query), HasSubstr("(declare-fun smt-shared-tlb () Bool)"));
  EXPECT_THAT(read_file(query), testing::ContainsRegex("round1.cpu1.passes@[^ ]*test.c_3"));
}

TEST(Smt2, NoSourceFileIsOverwritten) {
  Folder folder;
  const std::string source = folder.write("mine.c", "int mine;\n");
  EXPECT_TRUE(is_refused(with_z3(lost_update, "-D BUG_IN=0 --smt2 " + source), {"--smt2", source}));
  EXPECT_EQ(read_file(source), "int mine;\n");
}

}  // namespace
}  // namespace flushproof::test
