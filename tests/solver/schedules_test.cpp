// Schedules that fusing steps, ending runs or counting rounds could lose, or make up.
#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

/// "EXHAUSTIVE, Z3" if their verdicts differ, and else the verdict.
std::string of_both(const std::string& body, const std::string& options = "") {
  const std::string searched = verdict(body, options);
  const std::string proved = verdict(body, "--engine z3 " + options);
  return searched == proved ? proved : searched + ", " + proved;
}

/// CPU 0 sets `x` and goes on to `rest`. Only a CPU 1 that then makes an unlikely choice fails, so
/// running on from a cut run does not find it by luck.
std::string seen_before(const std::string& rest) {
  return "int x; void nothing(void *unused) {}\n"
         "void fp_main(unsigned cpu) {\n"
         "  if (cpu) { local_irq_disable(); fp_assert(!x || fp_choose(4) != 3); return; }\n"
         "  x = 1;\n" +
         rest + "}";
}

TEST(Schedules, OthersSeeAStoreThatComesBeforeALoopIsCut) {
  EXPECT_EQ(of_both(seen_before("for (int n = 5 + fp_choose(2); n; n--) smp_mb();")),
            "violated:assertion");
}

TEST(Schedules, OthersSeeAStoreThatComesBeforeRecursionIsCut) {
  EXPECT_EQ(of_both("void down(int n) { if (n) down(n - 1); }\n" +
                    seen_before("down(5 + fp_choose(2));")),
            "violated:assertion");
}

TEST(Schedules, OthersSeeAStoreThatComesBeforeTooManyRequests) {
  EXPECT_EQ(verdict(seen_before("for (int i = 0; i < 17; i++) fp_send_ipi(1, nothing, NULL);"),
                    "--engine z3 --rounds 2"),
            "violated:assertion");
}

TEST(Schedules, OthersSeeAStoreThatIsNotTheLastStepBeforeAFalseAssumption) {
  EXPECT_EQ(of_both(seen_before("smp_mb(); fp_assume(false);")), "violated:assertion");
  EXPECT_EQ(of_both(seen_before("fp_assume(false);")), "vacuous");
}

TEST(Schedules, AStepThatMovesBothWaysStillPartsTwoGhostStores) {
  const std::string body = R"(
    FP_GHOST int ghost;
    void fp_main(unsigned cpu) {
      if (cpu) { fp_assert(!ghost); return; }
      ghost = 1;
      if (BUG_IN) smp_mb();
      ghost = 0;
    })";
  EXPECT_EQ(without_and_with_bug(body, "--engine z3"), "holds, violated:assertion");
}

TEST(Schedules, FinalWaitsForARequestThatCpu0SentLast) {
  EXPECT_EQ(of_both(R"(
    int done;
    void note(void *unused) { done = 1; }
    void fp_main(unsigned cpu) { if (!cpu) fp_send_ipi(1, note, NULL); }
    void fp_final(void) { fp_assert(done); })"),
            "holds");
}

TEST(Schedules, FinalWaitsForARequestThatCpu0UnmaskedLast) {
  EXPECT_EQ(of_both(R"(
    int done;
    void note(void *unused) { done = 1; }
    void fp_main(unsigned cpu) {
      if (cpu) return fp_send_ipi(0, note, NULL);
      local_irq_disable();
      done |= 0;
      local_irq_enable();
    }
    void fp_final(void) { fp_assert(done); })"),
            "holds");
}

TEST(Schedules, ABugThatNeedsManyRoundsIsFoundOrTheBoundIsNamed) {
  const std::string body = R"(
    int ball;
    void fp_main(unsigned cpu) {
      for (int i = 0; i < 5; i++) { if (ball != 2 * i + cpu) return; ball++; }
      fp_assert(!cpu);
    })";
  EXPECT_EQ(of_both(body), "violated:assertion");
  EXPECT_EQ(verdict(body, "--engine z3 --rounds 4"), "holds-bounded");
  EXPECT_EQ(verdict(body, "--engine z3 --rounds 5"), "violated:assertion");
}

TEST(Schedules, AHazardThatPassesIsStillFound) {
  EXPECT_EQ(of_both(R"(
    void *root, *text;
    void fp_setup(void) {
      fp_map(root = fp_alloc_table("root"), 0, text = fp_alloc_page("text"), FP_EXEC);
      fp_write_code(text);
      fp_promise(root);
    }
    void fp_main(unsigned cpu) {
      fp_load_root(root, 1, 0);
      fp_enter_user(root);
      fp_leave_user();
      fp_flush_icache(0);
    })"),
            "violated:stale-icache");
}

TEST(Schedules, LocksTakenInBothOrdersDeadlock) {
  const std::string body = R"(
    spinlock_t locks[2];
    void fp_main(unsigned cpu) {
      unsigned first = BUG_IN ? cpu : 0;
      spin_lock(&locks[first]); spin_lock(&locks[!first]);
      spin_unlock(&locks[0]); spin_unlock(&locks[1]);
    })";
  EXPECT_EQ(without_and_with_bug(body, "--engine z3"), "holds, violated:deadlock");
}

TEST(Schedules, CallsThatWaitWithIrqsOffDeadlock) {
  EXPECT_EQ(of_both(R"(
    void nothing(void *unused) {}
    void fp_main(unsigned cpu) {
      local_irq_disable(); smp_call_function(nothing, NULL, 1); local_irq_enable();
    })"),
            "violated:deadlock");
}

TEST(Schedules, ASpinThatNobodyEndsIsADeadlock) {
  EXPECT_EQ(of_both("int go; void fp_main(unsigned cpu) { while (cpu && !go) cpu_relax(); }"),
            "violated:deadlock");
}

TEST(Schedules, ALoneRunThatHasReturnedTakesNoMoreSteps) {
  const std::string code = R"((void) {
      stay = fp_choose(2);
      if (stay) for (;;) { fp_assert(stay); fp_assume(false); }
    })";
  const std::string main = "void fp_main(unsigned cpu) { fp_assert(!stay); }";
  EXPECT_EQ(of_both("int stay; void fp_setup" + code + main), "holds");
  EXPECT_EQ(of_both("int stay; void fp_final" + code + main, "--cpus 1"), "holds");
  EXPECT_EQ(of_both(R"(
    void fp_main(unsigned cpu) {
      int stay = fp_choose(2);
      if (!stay) return;
      fp_assert(stay);
      for (;;) fp_assume(false);
    })",
                    "--cpus 1"),
            "holds");
}

TEST(Schedules, SetUpChoosesAndAssumes) {
  const std::string body = R"(
    int x;
    void fp_setup(void) { x = fp_choose(4); fp_assume(x != 2); }
    void fp_main(unsigned cpu) { fp_assert(x != 2 + BUG_IN); })";
  EXPECT_EQ(without_and_with_bug(body, "--engine z3"), "holds, violated:assertion");
}

TEST(Schedules, AHandlersOwnLocalReachesAnotherHandler) {
  EXPECT_EQ(of_both(R"(
    void set(void *cell) { *(int *)cell = 1; }
    void ask(void *unused) { int cell = 0; fp_firmware_call(1, set, &cell); fp_assert(!cell); }
    void fp_main(unsigned cpu) { if (!cpu) fp_send_ipi(1, ask, NULL); })"),
            "violated:assertion");
}

}  // namespace
}  // namespace flushproof::test
