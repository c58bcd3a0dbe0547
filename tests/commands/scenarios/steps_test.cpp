// What is one step, what may come between two, and when each entry point runs.
#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

constexpr const char* only_the_bug_fails_an_assertion = "holds, violated:assertion";

TEST(Steps, APlainIncrementRacesAndALockedOneDoesNot) {
  EXPECT_EQ(without_and_with_bug(R"(
    int n; DEFINE_SPINLOCK(lock);
    void fp_main(unsigned cpu) { if (!BUG_IN) spin_lock(&lock); n++; if (!BUG_IN) spin_unlock(&lock); }
    void fp_final(void) { fp_assert(n == 2); })"),
            only_the_bug_fails_an_assertion);
}

TEST(Steps, EachPlainAccessHappensExactlyOnce) {
  EXPECT_EQ(without_and_with_bug(R"(
    int x;
    void fp_main(unsigned cpu) { int a = x; fp_assert(a == (BUG_IN ? x : a)); x = 1; })"),
            only_the_bug_fails_an_assertion);
  EXPECT_EQ(
      verdict("int x; void fp_main(unsigned cpu) { if (cpu) x = 1, x = 0; else fp_assert(!x); }"),
      "violated:assertion");
}

TEST(Steps, ACopyWiderThanEightBytesCanTear) {
  EXPECT_EQ(without_and_with_bug(R"(
    struct __attribute__((aligned(8))) pair { int a, gap[BUG_IN], b; } shared;
    void fp_main(unsigned cpu) {
      struct pair ones = {.a = 1, .b = 1}, seen = shared;
      fp_assert(seen.a == seen.b);
      shared = ones;
    })"),
            only_the_bug_fails_an_assertion);
}

TEST(Steps, AGhostAccessHappensAtOnceWithTheStepBefore) {
  const std::string code = R"(
    int x; FP_GHOST int copy, count;
    void fp_main(unsigned cpu) {
      count++;
      if (cpu) { x = 1; BETWEEN; copy = 1; } else if (x) fp_assert(copy);
    }
    void fp_final(void) { fp_assert(count == 2); })";
  EXPECT_EQ(verdict(code, "-D BETWEEN=fp_assume(1)"), "holds");
  for (const std::string step : {"cpu_relax()", "fp_repeat()", "fp_choose(1)", "fp_promise(0)"})
    EXPECT_EQ(verdict(code, "-D BETWEEN=" + step), "violated:assertion") << step;
}

TEST(Steps, AFalseAssumptionEndsTheRunButTakesNothingBack) {
  EXPECT_EQ(without_and_with_bug(R"(
    int x;
    void fp_main(unsigned cpu) {
      if (cpu && fp_choose(2)) { x = 1; if (BUG_IN) cpu_relax(); fp_assume(false); fp_assert(false); }
      fp_assert(!x);
    })"),
            only_the_bug_fails_an_assertion);
}

TEST(Steps, EachAnswerInSetUpIsAStartState) {
  EXPECT_EQ(without_and_with_bug(R"(
    unsigned n = 99;
    void fp_setup(void) { n = fp_choose(3); n = 4 * n + fp_choose(3 + BUG_IN); }
    void fp_main(unsigned cpu) { fp_assert(n <= 10); if (n == 10) fp_cover("the last"); })"),
            only_the_bug_fails_an_assertion);
}

TEST(Steps, FinalRunsAfterEveryCpuAndHandler) {
  EXPECT_EQ(without_and_with_bug(R"(
    atomic_t n;
    void count(void *unused) { atomic_inc(&n); }
    void fp_main(unsigned cpu) { fp_send_ipi(0, count, NULL); }
    void fp_final(void) { fp_assert(atomic_read(&n) == NR_CPUS + BUG_IN); })",
                                 "--cpus 3"),
            only_the_bug_fails_an_assertion);
}

TEST(Steps, AnIpiComesBetweenAnyTwoUnlessMasked) {
  EXPECT_EQ(without_and_with_bug(R"(
    DEFINE_PER_CPU(int, n);
    void count(void *unused) { __this_cpu_inc(n); }
    void fp_main(unsigned cpu) {
      if (cpu) fp_send_ipi(0, count, NULL); else if (BUG_IN) count(NULL); else this_cpu_inc(n);
    }
    void fp_final(void) { fp_assert(per_cpu(n, 0) == 2); })"),
            only_the_bug_fails_an_assertion);
}

TEST(Steps, TheIrqMaskDoesNotHoldOffFirmware) {
  EXPECT_EQ(without_and_with_bug(R"(
    int inside;
    void look(void *unused) { fp_assert(!inside); }
    void fp_main(unsigned cpu) {
      if (!cpu) { local_irq_disable(); inside = 1; inside = 0; local_irq_enable(); }
      else if (BUG_IN) fp_firmware_call(1, look, NULL);
      else smp_call_function(look, NULL, 1);
    })"),
            only_the_bug_fails_an_assertion);
}

TEST(Steps, AHandlerMayReadItsSendersStackWhileTheSenderWaits) {
  EXPECT_EQ(without_and_with_bug(R"(
    void look(void *info) { fp_assert(*(int *)info == 7); }
    void ask(void) { int info = 7; smp_call_function(look, &info, !BUG_IN); }
    void fp_main(unsigned cpu) { ask(); })"),
            "holds, violated:bad-access");
}

TEST(Steps, AGracePeriodWaitsForEarlierReaders) {
  EXPECT_EQ(without_and_with_bug(R"(
    int *shared;
    void fp_setup(void) { shared = fp_alloc_page("data"); }
    void fp_main(unsigned cpu) {
      if (cpu) {
        rcu_read_lock();
        int *p = rcu_dereference(shared);
        if (p) fp_assert(*p == 0);
        rcu_read_unlock();
      } else {
        int *old = xchg(&shared, NULL);
        if (!BUG_IN) synchronize_rcu();
        fp_free_page(old);
      }
    })"),
            "holds, violated:freed-page");
}

TEST(Steps, TheProgramSeesTheMachine) {
  EXPECT_TRUE(computes("", R"(
    IS(NR_CPUS, 5); IS(fp_core(1), 0); IS(fp_core(2), 1); IS(fp_core(4), 2);
    IS(fp_assumed("smt-shared-hits") && fp_assumed("smt-shared-tlb"), true);
    IS(fp_assumed("firmware-fence-waits"), true); IS(fp_assumed("coherent-icache"), false);)",
                       "--cores 2,2,1 --assume cnp"));
}

TEST(Builtins, LoadAndStoreAreAccessesOfTheSizeGiven) {
  EXPECT_TRUE(computes("unsigned long word = 0x1122;", R"(
    fp_builtin_store(&word, 1, FP_RELEASE, 0x333);
    IS(word, 0x1133);
    IS(fp_builtin_load((char *)&word + 1, 1, FP_ACQUIRE), 0x11);)"));
}

}  // namespace
}  // namespace flushproof::test
