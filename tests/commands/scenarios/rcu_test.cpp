// Grace periods and callbacks (R21), under each memory model.
#include "tests/commands/scenarios/races.hpp"

namespace flushproof::test {
namespace {

TEST(Rcu, AGracePeriodOrdersAllAroundItsReaders) {
  const auto reader_spans = [](const std::string& lock, const std::string& unlock,
                               const std::string& wait, unsigned possible) -> Race {
    return {"x = 1; " + wait + ";", lock + "; a = x; b = y; " + unlock + ";", "!a && b", possible};
  };
  const std::string sync = "synchronize_rcu(); y = 1";
  const std::string defer = "call_rcu(&head, set)";
  expect_races(
      R"(
    struct rcu_head head, second;
    void set(struct rcu_head *unused) { y = 1; }
    void get(struct rcu_head *unused) { a = y; }
    void count(struct rcu_head *which) { c += which == &head ? 1 : 2; })",
      {reader_spans("rcu_read_lock()", "rcu_read_unlock()", sync, on::none),
       reader_spans("rcu_read_lock()", "rcu_read_unlock()", defer, on::none),
       reader_spans("local_irq_disable()", "local_irq_enable()", defer, on::none),
       reader_spans("", "", sync, on::all),
       reader_spans("", "", defer, on::all),
       {"x = 1; synchronize_rcu(); a = y;", "rcu_read_lock(); y = 1; b = x; rcu_read_unlock();",
        "!a && !b", on::none},
       {"x = 1; call_rcu(&head, get);", "rcu_read_lock(); b = x; y = 1; rcu_read_unlock();",
        "!a && !b", on::none},
       {"x = 1; synchronize_rcu(); a = y;", "b = x; y = 1;", "!a && !b", on::all},
       both_miss("call_rcu(&head, count)", on::buffered),
       {"x = 1; smp_mb(); call_rcu(&head, count); y = 1;", "a = y; b = x;", "a && !b", on::weak},
       {"local_irq_disable(); call_rcu(&head, set); x = 1; local_irq_enable();",
        "rcu_read_lock(); a = x; b = y; rcu_read_unlock();", "!a && b", on::all},
       both_miss("rcu_read_lock(); rcu_read_unlock()", on::buffered),
       {"call_rcu(&head, count); call_rcu(&second, count);", "", "c != 3", on::none},
       {"call_rcu(&head, set); a = y;", "", "!a", on::all},
       {"call_rcu(&head, set); a = y;", "", "a", on::all},
       {"local_bh_disable(); call_rcu(&head, set); a = y; local_bh_enable();", "", "a", on::none}});
}

constexpr const char* reclaimer = R"(
  struct rcu_head head;
  int *shared, *old;
  void fp_setup(void) { shared = fp_alloc_page("object"); }
  void reclaim(struct rcu_head *unused) { fp_free_page(old); }
  void fp_main(unsigned cpu) {
    if (!cpu) { old = shared; rcu_assign_pointer(shared, NULL); call_rcu(&head, reclaim); return; }
    rcu_read_lock();
    int *seen = rcu_dereference(shared);
    if (BUG_IN) rcu_read_unlock();
    if (seen) ++*seen;
    if (!BUG_IN) rcu_read_unlock();
  })";

TEST(Rcu, ACallbackMayFreeWhatNoReaderHolds) {
  EXPECT_EQ(without_and_with_bug(reclaimer, "--memory weak"), "holds, violated:freed-page");
  expect_replay(reclaimer, "-D BUG_IN=1 --memory tso --engine random", "violated:freed-page",
                {"interrupt"});
  EXPECT_EQ(verdict(reclaimer, "-D BUG_IN=0 --memory weak --engine random --runs 500"),
            "not-found");
  EXPECT_TRUE(is_refused(check(reclaimer, "-D BUG_IN=0 --engine z3"), {"z3", "call_rcu"}));
}

TEST(Rcu, WaitingForACallbackInAReaderIsADeadlock) {
  EXPECT_EQ(without_and_with_bug(R"(
    struct rcu_head head;
    int done;
    void finish(struct rcu_head *unused) { done = 1; }
    void fp_main(unsigned cpu) {
      if (!cpu) return call_rcu(&head, finish);
      if (BUG_IN) rcu_read_lock();
      while (!done) cpu_relax();
    })",
                                 "--memory weak"),
            "holds, violated:deadlock");
}

}  // namespace
}  // namespace flushproof::test
