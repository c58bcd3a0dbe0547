// Runs that a short cut of the reduction would lose, if it were taken any further.
#include <gtest/gtest.h>

#include "run/reduction/subsumption.hpp"
#include "tests/engines/programs.hpp"
#include "tests/engines/searches.hpp"

namespace flushproof::test {
namespace {

void expect_both_searches_find(const std::string& kind, const std::string& body,
                               MemoryModel memory = MemoryModel::sc) {
  const analysis::Job job = compile(body, {.memory = memory});
  EXPECT_EQ(kind_of(searched(job.system(), false)), kind);
  EXPECT_EQ(kind_of(searched(job.system(), true)), kind);
  EXPECT_EQ(kind_of(rehearsed(job.system())), kind);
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

TEST(Reduction, AGracePeriodMayPassBetweenALoadAndTheStoreAfterIt) {
  expect_both_searches_find("assertion", R"(
    int x, y, a, b;
    void fp_main(unsigned int cpu) {
      if (cpu) { a = y; x = 1; } else { y = 1; synchronize_rcu(); b = x; }
    }
    void fp_final(void) { fp_assert(a || b); })",
                            MemoryModel::tso);
}

TEST(Reduction, ADeadlockOfAReaderAndAGracePeriodReplays) {
  expect_both_searches_find("deadlock", R"(
    int x;
    void fp_main(unsigned int cpu) {
      if (cpu) rcu_read_lock();
      while (!x) if (!cpu) synchronize_rcu();
    })");
}

TEST(Reduction, AnOldValueIsNoWayOutOfADeadlock) {
  expect_both_searches_find("deadlock", R"(
    int x, y;
    void fp_main(unsigned int cpu) {
      if (!cpu) { x = 1; smp_mb(); y = 1; return; }
      fp_assume(y);
      while (x == 1) {}
    })",
                            MemoryModel::weak);
}

/// CPU 0 loads `*x` twice. A rehearsal sees a write come after that, and never sees `between`.
void expect_found_between_loads(const std::string& between) {
  expect_both_searches_find("assertion", R"(
    int *x, p, q, go, done, over;
    void set(void *unused) { *x = 1; }
    void wait(void *unused) { go = 1; while (!done) {} }
    void fp_setup(void) { x = fp_alloc_page("page"); }
    void fp_main(unsigned int cpu) {
      if (!cpu) {
        p = 1; q = 1; xchg(&over, 0);
        int first = *x;
        fp_assert(*x == first);
        smp_store_release(&over, 1);
      } else if (q && !p) { )" + between + R"(
      } else if (smp_load_acquire(&over)) { *x = 1; }
    })",
                            MemoryModel::weak);
}

TEST(Reduction, AnotherCpuMayWriteBetweenTwoLoads) { expect_found_between_loads("*x = 1;"); }

TEST(Reduction, AHandlerMayWriteBetweenTwoLoadsOfItsTask) {
  expect_found_between_loads("fp_send_ipi(0, set, NULL);");
}

TEST(Reduction, AnotherCpuMayWriteWhileAHandlerStandsBetweenTwoLoads) {
  expect_found_between_loads(
      "fp_send_ipi(0, wait, NULL); while (!go) {} *x = 1; smp_mb(); done = 1;");
}

TEST(Reduction, AWordThatIsClearedMayHaveBeenWrittenJustBefore) {
  expect_both_searches_find("assertion", R"(
    long *x, first = 1;
    int p, q, over, done;
    void fp_setup(void) { x = fp_alloc_page("page"); *x = 0; }
    void fp_main(unsigned int cpu) {
      if (!cpu) { p = 1; q = 1; xchg(&over, 0); first = *x; *x = 0; }
      else if (q && !p) { *x = 1; done = 1; }
    }
    void fp_final(void) { fp_assert(!done || first || *x); })",
                            MemoryModel::weak);
}

TEST(Reduction, ClearingATableIsFewStatesWhateverIsInTheWindow) {
  const auto states_for = [](const std::string& words) {
    const analysis::Job job = compile(R"(
      long *table, a, b, seen;
      void fp_setup(void) { table = fp_alloc_page("table"); }
      void fp_main(unsigned int cpu) {
        if (cpu) { b = 1; smp_mb(); a = 2; return; }
        long early = a;
        for (int i = 0; i < )" + words + R"(; i++) table[i] = 0;
        b = 2;
        seen = early;
      })",
                                      {.memory = MemoryModel::weak});
    const Outcome outcome = rehearsed(job.system());
    EXPECT_EQ(outcome.verdict(), Verdict::holds);
    return outcome.stats.states;
  };
  EXPECT_LE(states_for("100"), 2 * states_for("2"));
}

// In these, z passes the stores before it, which would otherwise not be late at all.

TEST(Reduction, TheOrderOfTwoStoresShowsToEarlyLoads) {
  expect_both_searches_find("assertion", R"(
    int a, b, z, ready;
    void fp_main(unsigned int cpu) {
      if (!cpu) { a = 1; b = 1; z = 1; smp_store_release(&ready, 1); return; }
      if (!z || !ready) return;
      int seen = b;
      fp_assert((&a)[seen >> 8] >= seen);
    })",
                            MemoryModel::weak);
}

TEST(Reduction, AnAtomicWaitsOnlyForTheStoresToItsOwnWord) {
  expect_both_searches_find("assertion", R"(
    long a, b, ready;
    void fp_main(unsigned int cpu) {
      if (!cpu) { a = 1; b = 1; ready = xchg_relaxed(&b, 2); return; }
      fp_assume(smp_load_acquire(&ready));
      fp_assert(b + a == 3);
    })",
                            MemoryModel::weak);
}

TEST(Reduction, AReleaseWaitsForNoLaterStore) {
  expect_both_searches_find("assertion", R"(
    long a, b, y, z, first, second;
    void fp_main(unsigned int cpu) {
      if (!cpu) { a = 1; z = 1; smp_store_release(&first, 1); b = 1; second = 1; READ_ONCE(y); return; }
      y = 1;
      if (z && smp_load_acquire(&first) && smp_load_acquire(&second)) fp_assert(a == b);
    })",
                            MemoryModel::weak);
}

TEST(Reduction, ALoadMayBeAsEarlyAsTheStoreThatNobodyWaitsFor) {
  expect_both_searches_find("assertion", R"(
    long a, y, ready, done;
    void fp_main(unsigned int cpu) {
      if (cpu) {
        y = 1;
        smp_store_release(&ready, 1);
        if (smp_load_acquire(&done)) fp_assert(a);
        return;
      }
      a = 1;
      fp_assume(ready);
      asm volatile("fence w,r" ::: "memory");
      long seen = y;
      smp_store_release(&done, 1);
      fp_assume(smp_load_acquire(&ready));
      fp_assert(seen);
    })",
                            MemoryModel::weak);
}

TEST(Reduction, AnInterruptDrainsTheStoresOfATaskThatWaits) {
  expect_both_searches_find("assertion", R"(
    long a, z, p, q, is_past;
    DEFINE_SPINLOCK(lock);
    void look(void *unused) { fp_assume(is_past); }
    void fp_setup(void) { spin_lock(&lock); }
    void fp_main(unsigned int cpu) {
      if (!cpu) {
        p = 1; q = 1; xchg(&is_past, 0);
        local_irq_disable(); a = 1; z = 1; is_past = 1; local_irq_enable();
        spin_lock(&lock);
      }
      if (!q || p || !z) fp_assume(false);
      smp_call_function(look, NULL, 1);
      fp_assert(!a);
    })",
                            MemoryModel::weak);
}

TEST(Reduction, AStoreQueuesBehindAGuessThatNoRunInOrderReads) {
  expect_both_searches_find("assertion", R"(
    long x, y, a, b, never;
    void nothing(void *unused) { READ_ONCE(y); }
    void fp_main(unsigned int cpu) {
      if (never) fp_send_ipi(0, nothing, NULL);
      if (cpu) { long r = x; smp_wmb(); y = r ? 2 : 1; b = r; return; }
      long r = y;
      local_irq_disable(); y = 1; r = 3 * r + y; local_irq_enable();
      x = 1;
      a = r;
    }
    void fp_final(void) { fp_assert(a != 7 || !b); })",
                            MemoryModel::weak);
}

TEST(Subsumption, NeedsTheSameOverwritesAndNoFurtherMark) {
  const Past x{Past::Kind::overwritten, {8, 8}, 1, false, 0};
  const Past y{Past::Kind::overwritten, {16, 8}, 1, false, 0};
  const Past other_x{Past::Kind::overwritten, {8, 8}, 2, false, 0};
  const Past mark{Past::Kind::last_write, {}, 0, false, 0};
  const Past no_y{Past::Kind::floor, y.at, 0, false, 0};
  using Pasts = std::vector<Past>;
  const std::vector<std::pair<Pasts, Pasts>> wider{{{x}, {}},
                                                   {{x, y}, {y}},
                                                   {{x}, {x, mark}},
                                                   {{x, mark, y}, {x, y, mark}},
                                                   {{x, y}, {x, no_y}}};
  for (const auto& [wide, narrow] : wider) {
    EXPECT_TRUE(props::subsumes(wide, wide));
    EXPECT_TRUE(props::subsumes(wide, narrow));
    EXPECT_FALSE(props::subsumes(narrow, wide));
  }
  const std::vector<std::pair<Pasts, Pasts>> apart{
      {{x, y}, {y, x}}, {{x}, {other_x}}, {{x, y}, {x}}};
  for (const auto& [one, other] : apart)
    EXPECT_FALSE(props::subsumes(one, other) || props::subsumes(other, one));
}

TEST(Reduction, ADeadlockThatNeedsAStoreToDrainReplays) {
  expect_both_searches_find("deadlock", R"(
    int x, y;
    void fp_main(unsigned int cpu) {
      if (cpu) { int r = x + y; y = 1; while (x == 1) {} y = r; } else { x = 1; y = 1; }
    })",
                            MemoryModel::tso);
}

}  // namespace
}  // namespace flushproof::test
