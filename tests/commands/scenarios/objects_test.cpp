// Misuse of memory and locks that a run could get away with.
#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

/// In the search and in Z3.
void expect_only_the_bug(const std::string& body, const std::string& kind) {
  for (const char* engine : {"--cpus 1", "--cpus 1 --engine z3", "--cpus 1 --memory weak"})
    EXPECT_EQ(without_and_with_bug(body, engine), "holds, violated:" + kind) << engine;
}

TEST(Objects, ALocalDiesWithItsBlock) {
  expect_only_the_bug(R"(
    int *kept, copy;
    void fp_main(unsigned cpu) {
      { int local = 1; kept = &local; copy = *kept; }
      if (BUG_IN) copy = *kept;
    })",
                      "bad-access");
}

TEST(Objects, ALocalThatWasNeverSetIsNotZero) {
  const std::string body = R"(
    struct pair { long first, second; } *kept;
    void fp_main(unsigned cpu) {
      struct pair local;
      local.first = 0;
      kept = &local;
      fp_assert(kept->FIELD == 0);
    })";
  for (const std::string engine : {"--cpus 1", "--cpus 1 --engine z3", "--cpus 1 --memory weak"}) {
    EXPECT_EQ(verdict(body, engine + " -D FIELD=first"), "holds");
    EXPECT_TRUE(is_refused(check(body, engine + " -D FIELD=second"), {"uninitialised"}));
  }
}

TEST(Objects, AHeapThatWasNeverSetIsNotZero) {
  const std::string body = R"(
    FP_UNINITIALISED long heap[1000];
    void fp_setup(void) { heap[1] = 0; }
    void fp_main(unsigned cpu) {
      WRITE_ONCE(heap[2 + cpu], 5);
      fp_assert(xchg(&heap[2 + cpu], 0) == 5 && heap[INDEX] == 0);
    })";
  for (const std::string engine : {"--memory sc", "--engine z3", "--memory weak"}) {
    EXPECT_EQ(verdict(body, engine + " -D INDEX=1"), "holds");
    EXPECT_TRUE(is_refused(check(body, engine + " -D INDEX=9"), {"uninitialised"}));
  }
}

TEST(Objects, AnIndexStaysWithinItsArrayThoughMoreOfTheObjectFollows) {
  expect_only_the_bug(R"(
    struct { long slots[2], after; } queue;
    void fp_main(unsigned cpu) { queue.slots[fp_choose(2 + BUG_IN)] = 1; })",
                      "bad-access");
}

TEST(Objects, OnlyALockThatIsHeldIsReleased) {
  expect_only_the_bug(R"(
    DEFINE_SPINLOCK(lock);
    void fp_main(unsigned cpu) {
      spin_lock(&lock);
      spin_unlock(&lock);
      if (BUG_IN) spin_unlock(&lock);
    })",
                      "assertion");
}

TEST(Objects, FirmwareIsAskedOnlyForCpusThatExist) {
  expect_only_the_bug(R"(
    void fence(void *unused) { fp_flush_icache(0); }
    void fp_main(unsigned cpu) { fp_firmware_call(1 << BUG_IN, fence, NULL); })",
                      "bad-access");
}

}  // namespace
}  // namespace flushproof::test
