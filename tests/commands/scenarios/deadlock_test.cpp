#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

constexpr const char* only_the_bug_deadlocks = "holds, violated:deadlock";

TEST(Deadlock, LocksTakenInOppositeOrders) {
  EXPECT_EQ(without_and_with_bug(R"(
    spinlock_t locks[2];
    void fp_main(unsigned cpu) {
      int first = BUG_IN && cpu;
      spin_lock(&locks[first]); spin_lock(&locks[!first]);
      spin_unlock(&locks[0]); spin_unlock(&locks[1]);
    })"),
            only_the_bug_deadlocks);
}

TEST(Deadlock, WaitingForAnIpiWithIrqsOff) {
  EXPECT_EQ(without_and_with_bug(R"(
    void nothing(void *unused) {}
    void fp_main(unsigned cpu) {
      if (BUG_IN) local_irq_disable();
      smp_call_function(nothing, NULL, 1);
      local_irq_enable();
    })"),
            only_the_bug_deadlocks);
}

TEST(Deadlock, AHandlerThatWantsItsTasksLock) {
  EXPECT_EQ(without_and_with_bug(R"(
    DEFINE_SPINLOCK(lock);
    void take(void *unused) { spin_lock(&lock); spin_unlock(&lock); }
    void fp_main(unsigned cpu) {
      fp_send_ipi(!cpu, take, NULL);
      if (!BUG_IN) local_irq_disable();
      take(NULL);
      local_irq_enable();
    })"),
            only_the_bug_deadlocks);
}

/// CPU 0 runs `loop` until `flag` is set, which the bug forgets.
std::string polling(const std::string& loop) {
  return without_and_with_bug(R"(
    int flag, other;
    void fetch(int *into) { *into = flag; }
    void (*fetcher)(int *) = fetch;
    int through_the_stack(void) { int seen = -1; fetcher(&seen); cpu_relax(); return seen; }
    void fp_main(unsigned cpu) { if (cpu) { flag = !BUG_IN; return; })" +
                              loop + "}");
}

TEST(Deadlock, PollingWithOrWithoutCpuRelax) {
  EXPECT_EQ(polling("while (!READ_ONCE(flag)) cpu_relax();"), only_the_bug_deadlocks);
  EXPECT_EQ(polling("while (!other && !flag) {}"), only_the_bug_deadlocks);
}

TEST(Deadlock, PollingWithWritesThatChangeNothing) {
  EXPECT_EQ(polling("while (cmpxchg(&flag, 1, 2) != 1) other = 0;"), only_the_bug_deadlocks);
  EXPECT_EQ(
      polling("for (int tries = 0; !flag; tries++) { local_irq_disable(); local_irq_enable(); }"),
      only_the_bug_deadlocks);
}

TEST(Deadlock, PollingThatKeepsNotesOnItsStack) {
  EXPECT_EQ(polling("while (!through_the_stack()) {}"), only_the_bug_deadlocks);
  EXPECT_EQ(polling("int seen; do { seen = -1; fetcher(&seen); } while (!seen);"),
            only_the_bug_deadlocks);
}

TEST(Deadlock, NotWhileAnotherCpuPollsThoseNotes) {
  EXPECT_EQ(without_and_with_bug(R"(
    int *shared, seen;
    void fp_main(unsigned cpu) {
      int note = 0;
      if (cpu) { while (!shared || !*shared) {} seen = 1; return; }
      shared = &note;
      while (!seen) { note = !BUG_IN; note = 0; }
    })"),
            only_the_bug_deadlocks);
}

TEST(Deadlock, PollingAGhostOrNothingAtAll) {
  EXPECT_EQ(without_and_with_bug("FP_GHOST int go; void fp_main(unsigned cpu) { if (cpu) go = "
                                 "!BUG_IN; else while (!go); }"),
            only_the_bug_deadlocks);
  EXPECT_EQ(verdict("void fp_main(unsigned cpu) { while (cpu) {} }"), "violated:deadlock");
}

TEST(Deadlock, NotALoopThatAChoiceCanLeave) {
  EXPECT_EQ(polling("while (!flag && fp_repeat()) {}"), "holds, holds");
  EXPECT_EQ(polling("while (!flag && fp_choose(3) != 2) cpu_relax();"), "holds, holds");
}

TEST(Deadlock, NotARunThatAnAssumptionEndsNorALoopThatWorks) {
  EXPECT_EQ(verdict("int x; void fp_main(unsigned cpu) { fp_assume(cpu); while (!x) {} }"),
            "vacuous");
  EXPECT_EQ(verdict("int x; void fp_main(unsigned cpu) { for (;;) x = !x; }"), "holds");
}

TEST(Deadlock, ALoopThatCouldEndButNeverCanEvenIfItTakesLocks) {
  const std::string polls = R"(
    DEFINE_SPINLOCK(lock);
    int ready, polls;
    void fp_main(unsigned cpu) {
      if (cpu) {
        spin_lock(&lock);
        ready = !BUG_IN || polls;
        spin_unlock(&lock);
        return;
      }
      for (int seen = 0; !seen;) {
        spin_lock(&lock);
        seen = ready;
        polls = 1;
        spin_unlock(&lock);
      }
    })";
  for (const char* options : {"", "--memory weak", "--strategy diagram", "--no-reduce"})
    EXPECT_EQ(without_and_with_bug(polls, options), "holds, violated:deadlock") << options;
  EXPECT_EQ(without_and_with_bug(polls, "--engine random --runs 300"),
            "not-found, violated:deadlock");
  EXPECT_NE(verdict("#define BUG_IN 1\n" + polls, "--engine z3 --rounds 3"), "holds");
}

TEST(Deadlock, NotARunThatRestsOnAWrongGuess) {
  EXPECT_EQ(verdict_of(check_target(
                words_of("riscv-icache --variant test-and-clear --memory weak --engine random"))),
            "violated:stale-icache");
}

TEST(Deadlock, TwoQueuesWhoseWaitsDoNotServeEachOther) {
  const std::string code = R"(
    int asked[2];
    void serve(int queue) { if (READ_ONCE(asked[queue])) WRITE_ONCE(asked[queue], 0); }
    void interrupt(void *queue) { serve((long)queue); }
    void fp_main(unsigned cpu) {
      local_irq_disable();
      asked[cpu] = 1;
      fp_send_ipi(!cpu, interrupt, (void *)(long)cpu);
      while (READ_ONCE(asked[cpu])) if (!BUG_IN) serve(!cpu);
      local_irq_enable();
    })";
  EXPECT_EQ(without_and_with_bug(code), only_the_bug_deadlocks);
  EXPECT_EQ(without_and_with_bug(code, "--engine random --runs 200"),
            "not-found, violated:deadlock");
}

}  // namespace
}  // namespace flushproof::test
