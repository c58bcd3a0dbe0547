// Tasks that change CPU.
#include "tests/commands/scenarios/races.hpp"

namespace flushproof::test {
namespace {

TEST(Moves, HappenOnlyWhereAndAsOftenAsTheyMay) {
  const std::string movable = "fp_migratable(1, NULL, NULL); ";
  const auto moves_within = [&](const std::string& before, const std::string& after,
                                unsigned possible) -> Race {
    return {movable + before + "; a = ME; z = 1; b = ME; " + after + ";", "", "a != b", possible};
  };
  expect_races(
      R"(
    #define ME smp_processor_id()
    DEFINE_PER_CPU(int, mine);
    DEFINE_SPINLOCK(lock);
    void out(void) { a = 10 * a + 1 + ME; c += irqs_disabled(); }
    void in(void) { a = 10 * a + 3 + ME; c += irqs_disabled(); }
    void where(void *unused) { c = 1 + ME; })",
      {moves_within("", "", on::all),
       moves_within("preempt_disable()", "preempt_enable()", on::none),
       moves_within("local_irq_disable()", "local_irq_enable()", on::none),
       moves_within("spin_lock(&lock)", "spin_unlock(&lock)", on::none),
       moves_within("fp_migratable(0, NULL, NULL)", "", on::none),
       {movable + "a = ME; b = ME;", "", "a && !b", on::none},
       {"fp_migratable(2, NULL, NULL); a = ME; b = ME;", "", "a && !b", on::all},
       {"fp_migratable(1, out, in); z = 1;", "", "a == 14 && c == 2", on::all},
       {"fp_migratable(1, out, in); z = 1; b = irqs_disabled();", "", "(a && a != 14) || b",
        on::none},
       {movable + "a = cpu; z = 1; b = cpu;", "", "a || b", on::none},
       {movable + "int kept = 7, *volatile p = &kept; z = 1; a = *p;", "", "a != 7", on::none},
       {movable + "this_cpu_inc(mine);", "this_cpu_inc(mine);",
        "per_cpu(mine, 0) + per_cpu(mine, 1) != 2", on::none},
       {movable + "__this_cpu_inc(mine);", "__this_cpu_inc(mine);",
        "per_cpu(mine, 0) + per_cpu(mine, 1) != 2", on::all},
       // The new CPU's own task is interrupted, if it can be, and goes on afterwards.
       {movable + "a = get_cpu(); b = y; put_cpu();", "y = 1; y = 0; c = 1;", "a && b && c",
        on::all},
       {movable + "a = get_cpu(); b = y; put_cpu();",
        "preempt_disable(); y = 1; y = 0; preempt_enable();", "a && b", on::none},
       {movable + "a = ME; if (a) smp_call_function_single(0, where, NULL, 1);", "", "a && c != 1",
        on::none},
       // A move is a full barrier.
       {movable + "x = 1; a = x;", "", "!a", on::none},
       {"x = 1; " + movable + "c = ME; a = y;", "y = 1; smp_mb(); b = x;", "c && !a && !b",
        on::none},
       {"x = 1; " + movable + "c = ME; a = y;", "y = 1; smp_mb(); b = x;", "!a && !b",
        on::buffered}},
      on::riscv | on::x86 | on::sc);
}

constexpr const char* moving_flusher = R"(
  void *root;
  fp_pte_t *pte;
  void fp_setup(void) { pte = fp_map(root = fp_alloc_table("root"), 0, fp_alloc_page("page"), FP_READ); }
  void out(void) { if (!BUG_IN) fp_flush_wait(); }
  void fp_main(unsigned cpu) {
    fp_load_root(root, 1, 0);
    if (cpu == 2) fp_enter_user(root);
    if (cpu) return;
    fp_migratable(1, out, NULL);
    fp_retire(root, 0);
    *pte = 0;
    wmb();
    fp_flush_tlb(1, 0, FP_BROADCAST);
    fp_flush_wait();
    fp_promise(root);
  })";

TEST(Moves, FinishNoBroadcastAndCarryWhatTheTaskRetired) {  // R8
  EXPECT_EQ(without_and_with_bug(moving_flusher, "--arch arm64 --memory weak --cpus 3"),
            "holds, violated:stale-tlb");
}

TEST(Moves, AreNoWayOutOfADeadlockAndCauseNone) {
  EXPECT_EQ(without_and_with_bug(R"(
    int flag;
    void fp_main(unsigned cpu) {
      if (cpu) { flag = !BUG_IN; return; }
      fp_migratable(2, NULL, NULL);
      while (!flag) cpu_relax();
    })",
                                 "--memory weak"),
            "holds, violated:deadlock");
}

TEST(Moves, ReplayFromEitherEngineAndZ3RefusesThem) {
  const std::string body = R"(
    void fp_main(unsigned cpu) {
      fp_migratable(1, NULL, NULL);
      fp_assert(smp_processor_id() == cpu);
    })";
  for (const std::string options : {"--memory sc", "--memory weak --engine random"})
    expect_replay(body, options, "violated:assertion", {"migrate", "arrive"});
  EXPECT_EQ(verdict(body, "--cpus 1"), "holds");
  EXPECT_TRUE(is_refused(check(body, "--engine z3"), {"z3", "fp_migratable"}));
}

}  // namespace
}  // namespace flushproof::test
