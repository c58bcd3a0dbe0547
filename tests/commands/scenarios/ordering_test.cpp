// What orders loads and stores under `tso` and `weak`, and what does not.
#include "tests/commands/scenarios/races.hpp"

namespace flushproof::test {
namespace {

/// Load buffering: each CPU reads what the other stores afterwards.
Race store_overtakes_load(const std::string& between, unsigned possible) {
  return {"unsigned long r = x; " + between + "; y = 1; a = r;", "b = y; smp_mb(); x = 1;",
          "a && b", possible};
}

TEST(Ordering, OfAStoreAfterALoad) {
  expect_races("DEFINE_SPINLOCK(lock);",
               {store_overtakes_load("", on::weak),
                store_overtakes_load("smp_wmb()", on::weak),
                store_overtakes_load("smp_rmb()", on::riscv),
                store_overtakes_load("smp_mb()", on::none),
                store_overtakes_load("if (!r) return", on::none),
                store_overtakes_load("z = r", on::weak),
                store_overtakes_load("smp_store_release(&z, 1)", on::arm64),
                store_overtakes_load("spin_lock(&lock)", on::weak),
                {"a = x; smp_store_release(&y, 1);", "b = y; smp_mb(); x = 1;", "a && b", on::none},
                {"y = x;", "x = y;", "x || y", on::none}});
}

TEST(Ordering, ADependencyFollowsEachByteOfALocal) {
  const std::string load = "volatile union { long whole; int half[2]; } own; own.whole = y; ";
  const std::string other = "b = x; smp_mb(); y = 1L << 32;";
  expect_races(
      "",
      {{load + "own.half[0] = 0; x = 1; a = own.half[1];", other, "a && b", on::weak},
       {load + "x = 1 + (own.half[1] >> 8); a = own.whole;", other, "a && b", on::none},
       {load + "a = own.whole; own.half[1] = 0; x = 1 + own.half[1];", other, "a && b", on::weak}});
}

TEST(Ordering, OfBarriersAndLinuxsHelpersIsAsInR22R23AndR25) {
  constexpr unsigned unless_drained = on::weak;  // R22: under tso every atomic operation drains
  expect_races(
      "atomic_t n; cpumask_t mask; DEFINE_SPINLOCK(lock); DEFINE_SPINLOCK(other);",
      {both_miss("", on::buffered),
       both_miss("smp_mb()", on::none),
       both_miss("smp_wmb(); smp_rmb()", on::buffered),
       both_miss("wmb()", on::buffered & ~on::arm64),
       both_miss("barrier(); preempt_disable(); local_irq_disable()", on::buffered),
       both_miss("atomic_set(&n, 1); __set_bit(0, &z); cpumask_setall(&mask)", on::buffered),
       both_miss("set_bit(0, &z); atomic_inc(&n); cpumask_set_cpu(0, &mask)", unless_drained),
       both_miss("cmpxchg_relaxed(&z, 0, 1)", unless_drained),
       both_miss("xchg(&z, 1)", on::none),
       both_miss("atomic_add_return(1, &n)", on::none),
       both_miss("cpumask_test_and_clear_cpu(0, &mask)", on::none),
       both_miss("cmpxchg(&z, 0, 1)", on::none),
       both_miss("cmpxchg(&z, 1, 2)", unless_drained),
       both_miss("atomic_add_unless(&n, 1, 1)", on::none),
       both_miss("atomic_add_unless(&n, 1, 0)", on::buffered),
       both_miss("spin_lock(&lock)", on::weak),
       both_miss("spin_lock(&lock); smp_mb__after_spinlock()", on::none),
       both_miss("smp_mb__before_atomic()", on::x86),
       both_miss("atomic_inc(&n); smp_mb__after_atomic()", on::none),
       both_miss("smp_store_release(&z, 1); c = smp_load_acquire(&z)", on::buffered & ~on::arm64),
       {"spin_lock(&lock); x = 1; spin_unlock(&lock); a = y;", "y = 1; smp_mb(); b = x;",
        "!a && !b", on::buffered},
       {"spin_lock(&lock); x = 1; spin_unlock(&lock); spin_lock(&other); a = y;",
        "y = 1; smp_mb(); b = x;", "!a && !b", on::riscv},
       {"set_bit(0, &x); a = y;", "set_bit(0, &y); b = x;", "!a && !b", on::weak},

       flag_overtakes("y = 1", on::weak),
       flag_overtakes("smp_wmb(); y = 1", on::none),
       flag_overtakes("smp_store_release(&y, 1)", on::none),
       flag_overtakes("smp_rmb(); y = 1", on::weak),
       flag_overtakes("set_bit(0, &y)", on::weak),
       flag_overtakes("smp_wmb(); set_bit(0, &y)", on::none),
       flag_overtakes("xchg_release(&y, 1)", on::none),
       flag_overtakes("xchg_acquire(&y, 1)", on::weak),
       flag_overtakes("smp_store_release(&z, 1); y = 1", on::arm64),

       data_is_stale("a = y", on::weak),
       data_is_stale("a = y; smp_rmb()", on::none),
       data_is_stale("a = y; smp_wmb()", on::weak),
       data_is_stale("a = y; wmb()", on::weak),
       data_is_stale("a = smp_load_acquire(&y)", on::none),
       data_is_stale("a = y; c = smp_load_acquire(&z)", on::arm64),
       data_is_stale("a = xchg_relaxed(&y, 0)", on::weak),
       data_is_stale("a = xchg_acquire(&y, 0)", on::none),
       data_is_stale("a = cmpxchg_acquire(&y, 5, 6)", on::weak),
       data_is_stale("while (!(a = y)) cpu_relax()", on::weak),

       {"x = 1; smp_mb(); y = 1;", "a = y; b = xchg_relaxed(&x, 2);", "a && !b", on::weak},
       {"x = 1; a = xchg_relaxed(&x, 2);", "", "a != 1 || x != 2", on::none},
       {"x = 1; x = 2;", "a = x; b = x;", "a > b || x != 2", on::none},
       {"x = 1; a = x; b = y;", "y = 1; smp_mb(); c = x;", "a && !b && !c", on::buffered},
       {"spin_lock(&lock); x++; y++; spin_unlock(&lock);",
        "spin_lock(&lock); a = y++; b = x++; spin_unlock(&lock);", "a != b || x != 2", on::none}});
}

TEST(Ordering, AnAddressDependencyOrdersALoadAndABranchDoesNot) {
  const std::string publish = "x = 1; smp_wmb(); p = &x;";
  expect_races(
      "unsigned long one = 1, *p = &one;"
      "void nothing(void) {} void set_z(void) { z = 1; } void (*f)(void) = nothing;"
      "__attribute__((noinline)) unsigned long *same(unsigned long *q) { return q; }",
      {{publish, "a = *READ_ONCE(p);", "!a", on::none},
       {"x = 1; p = &x;", "a = *READ_ONCE(p);", "!a", on::weak},
       {publish, "a = *same(p);", "!a", on::none},
       {publish, "unsigned long *kept[2]; kept[cpu] = p; a = *kept[cpu];", "!a", on::none},
       {publish, "z = (unsigned long)p; a = *(unsigned long *)z;", "!a", on::none},
       {publish, "a = p == &x ? x : 1;", "!a", on::weak},
       {"a = z; smp_mb(); f = set_z;", "f();", "a", on::none},
       {publish, "a = *(p == &x ? &x : &one);", "!a", on::weak}},
      on::weak | on::x86);
}

TEST(Ordering, OfC11Atomics) {
  const auto store_buffering = [](const std::string& store, const std::string& load,
                                  unsigned possible) -> Race {
    return {"PUT(x, " + store + "); a = GET(y, " + load + ");",
            "PUT(y, " + store + "); b = GET(x, " + load + ");", "!a && !b", possible};
  };
  expect_races(R"(
    #define PUT(v, order) __atomic_store_n(&v, 1, __ATOMIC_##order)
    #define GET(v, order) __atomic_load_n(&v, __ATOMIC_##order)
    #define FENCE(order) __atomic_thread_fence(__ATOMIC_##order)
    #define FAIL(v, order) ({ unsigned long seen = 5; \
      __atomic_compare_exchange_n(&v, &seen, 6, 0, __ATOMIC_ACQUIRE, __ATOMIC_##order); seen; }))",
               {store_buffering("SEQ_CST", "SEQ_CST", on::none),
                store_buffering("RELEASE", "ACQUIRE", on::buffered & ~on::arm64),
                store_buffering("RELAXED", "RELAXED", on::buffered),
                both_miss("FENCE(SEQ_CST)", on::none), both_miss("FENCE(ACQ_REL)", on::buffered),
                both_miss("__atomic_signal_fence(__ATOMIC_SEQ_CST)", on::buffered),
                flag_overtakes("FENCE(RELEASE); PUT(y, RELAXED)", on::none),
                flag_overtakes("FENCE(ACQUIRE); PUT(y, RELAXED)", on::weak),
                flag_overtakes("__atomic_fetch_add(&y, 1, __ATOMIC_RELEASE)", on::none),
                data_is_stale("a = GET(y, RELAXED); FENCE(ACQUIRE)", on::none),
                data_is_stale("a = GET(y, RELAXED); FENCE(RELEASE)", on::weak),
                data_is_stale("a = FAIL(y, ACQUIRE)", on::none),
                data_is_stale("a = FAIL(y, RELAXED)", on::weak)},
               on::buffered);
}

TEST(Ordering, FieldsThatShareAWordAreCellsOfTheirOwn) {
  expect_races("union { unsigned long whole; struct { unsigned int low, high; }; } w;",
               {{"w.low = 1;", "w.high = 1;", "w.whole != 0x100000001", on::none},
                {"w.low = 1; a = w.high;", "w.high = 1; b = w.low;", "!a && !b", on::buffered},
                {"w.low = 1; w.high = 1;", "a = w.whole;", "a == 1UL << 32", on::weak},
                {"w.whole = -1;", "a = w.whole;", "a && ~a", on::none},
                {"w.low = 1; a = w.whole;", "w.whole = -1;", "(int)a == 0", on::none},
                {"w.whole = 0x100000001; w.low = 2;", "", "w.whole != 0x100000002", on::none},
                {"w.low = 1; smp_mb(); w.high = 1;", "a = w.high; b = w.low;", "a > b", on::weak},
                {"w.low = 1;", "a = w.whole; b = w.low;", "a > b", on::none}},
               on::riscv | on::x86);
}

TEST(Ordering, GhostsAreNeverLateAndOrderNothing) {
  expect_races(
      "",
      {{"c = 1; x = 1;", "if (x) a = 1, b = c;", "a && !b", on::none},
       {"c = 1; x = 1;", "a = x; b = c;", "a && !b", on::riscv},
       {"c = 1; x = 1;", "a = smp_load_acquire(&x); b = c;", "a && !b", on::none},
       {"x = 1; c = 1;", "fp_assume(!y); a = c; smp_mb(); b = x;", "a && !b", on::buffered},
       both_miss("__atomic_fetch_add(&c, 1, __ATOMIC_SEQ_CST)", on::buffered)},
      on::riscv | on::x86 | on::sc);
}

constexpr const char* racing_handlers = R"(
  void nothing(void *unused) {}
  void glance(void *unused) { a = x; }
  void look(void *unused) { smp_mb(); a = x; }
  void set(void *unused) { x = 1; }
)";

Race request_overtakes(const std::string& request, unsigned possible) {
  return {"a = 1; x = 1; " + request + ";", "", "!a", possible};
}

TEST(Ordering, OfRequestsIsAsInR17ToR20) {
  expect_races(racing_handlers,
               {request_overtakes("fp_send_ipi(1, look, NULL)", on::buffered),
                request_overtakes("smp_wmb(); fp_send_ipi(1, look, NULL)", on::buffered),
                request_overtakes("wmb(); fp_send_ipi(1, look, NULL)", on::x86),
                request_overtakes("smp_mb(); fp_send_ipi(1, look, NULL)", on::buffered & ~on::x86),
                request_overtakes("mb(); fp_send_ipi(1, look, NULL)", on::none),
                request_overtakes("mb(); fp_send_ipi(1, glance, NULL)", on::weak),
                request_overtakes("fp_firmware_call(2, look, NULL)", on::weak),
                request_overtakes("wmb(); fp_firmware_call(2, look, NULL)", on::none),
                request_overtakes("smp_call_function(glance, NULL, 0)", on::none),
                request_overtakes("smp_call_function_single(1, glance, NULL, 1)", on::none),
                {"smp_call_function(set, NULL, 1); a = x;", "", "!a", on::none},
                {"smp_call_function(set, NULL, 0); a = x;", "", "!a", on::all},
                {"y = 1; smp_call_function(nothing, NULL, 1); a = x;", "x = 1; b = y;", "!a && !b",
                 on::none},
                {"fp_firmware_call(2, set, NULL); a = x;", "local_irq_disable();", "!a", on::none},
                both_miss("on_each_cpu_mask(cpumask_of(0), nothing, NULL, 1)", on::buffered),
                both_miss("fp_send_ipi(1, nothing, NULL)", on::buffered),
                // R17: only iret drains.
                {"fp_send_ipi(0, set, NULL); while (!x) {} a = z;", "z = 1; smp_mb(); b = x;",
                 "!a && !b", on::buffered & ~on::x86}});
}

TEST(Ordering, OfFirmwareCallsIsUpToTheAssumptions) {
  expect_races(racing_handlers,
               {request_overtakes("fp_firmware_call(2, glance, NULL)", on::none),
                request_overtakes("fp_send_ipi(1, look, NULL)", on::weak),
                {"fp_firmware_call(2, set, NULL); smp_mb(); a = x;", "", "!a", on::all}},
               on::riscv, "--assume firmware-call-is-fence --deny firmware-fence-waits");
}

TEST(Ordering, FlushesOrderDataOnlyAsInR7R15AndR16) {
  constexpr unsigned unless_serialising = on::buffered & ~on::x86;
  expect_races(
      "void *root(void) { return fp_alloc_table(\"root\"); }",
      {both_miss("fp_flush_tlb(FP_ALL, 0, 0)", unless_serialising),
       both_miss("fp_load_root(root(), 1, 0)", unless_serialising),
       both_miss("fp_flush_icache(0)", unless_serialising), both_miss("fp_flush_wait()", on::none),
       both_miss("void *r = root(); fp_retire(r, 0); fp_promise(r); fp_enter_user(r);"
                 "fp_leave_user(); fp_free_page(r)",
                 on::buffered)},
      on::weak | on::x86);
  expect_races("", {both_miss("fp_flush_icache(0)", on::arm64)}, on::weak,
               "--assume fence-i-orders-data");
}

TEST(Ordering, SetUpComesBeforeAllAndFinalAfterEveryStore) {
  EXPECT_EQ(verdict(R"(
    int before[40], after[2];
    void fp_setup(void) { for (int i = 0; i < 40; i++) before[i] = 1; }
    void fp_main(unsigned cpu) { fp_assert(before[39]); after[cpu] = 1; }
    void fp_final(void) { fp_assert(after[0] && after[1]); fp_cover("end"); })",
                    "--memory weak"),
            "holds");
}

TEST(Ordering, AStaleLoadOrABufferedStoreIsNoDeadlockButCanCauseOne) {
  const std::string sleeper = R"(
    int work, asleep, woken;
    void fp_main(unsigned cpu) {
      if (cpu) { work = 1; smp_mb(); if (asleep) woken = 1; return; }
      asleep = 1;
      if (!BUG_IN) smp_mb();
      if (!work) while (!woken) {}
    })";
  EXPECT_EQ(without_and_with_bug(sleeper, "--memory tso"), "holds, violated:deadlock");
  EXPECT_EQ(without_and_with_bug(sleeper, "--memory weak"), "holds, violated:deadlock");
  EXPECT_EQ(verdict("int x, y; void fp_main(unsigned cpu) { while (!y) x = 1; }", "--memory weak"),
            "violated:deadlock");
}

TEST(Ordering, AFullWindowIsNeverAProof) {
  const std::string stores = R"(
    int x, y;
    void fp_main(unsigned cpu) {
      if (cpu) { y = 1; fp_assert(x <= N); return; }
      for (int i = 1; i <= N; i++) x = i;
      fp_assert(y <= 1);
    })";
  EXPECT_EQ(verdict(stores, "--memory tso -D N=32"), "holds");
  EXPECT_EQ(verdict(stores, "--memory tso -D N=33"), "inconclusive");
}

TEST(Ordering, ValuesThatRecurAndStoresThatRaceWithNothingMeetNoLimit) {
  EXPECT_EQ(verdict(R"(
    int x;
    void fp_main(unsigned cpu) {
      if (cpu) fp_assert(x + x <= 2); else for (int i = 0; i < 8; i++) x = i % 2;
    })",
                    "--memory weak"),
            "holds");
  EXPECT_EQ(verdict(R"(
    char pages[2][4096];
    void fp_main(unsigned cpu) { memset(pages[cpu], 1, 4096); fp_assert(pages[cpu][4095]); })",
                    "--memory weak"),
            "holds");
}

TEST(Ordering, TracesWithOldValuesReplayFromEitherEngine) {
  const std::string message = R"(
    int data, flag;
    void fp_main(unsigned cpu) {
      if (cpu) { data = 1; smp_mb(); flag = 1; } else if (flag) { if (FIXED) smp_rmb(); fp_assert(data); }
    })";
  for (const std::string engine : {"exhaustive", "random"}) {
    expect_replay(message, "-D FIXED=0 --memory weak --engine " + engine, "violated:assertion",
                  {"early"});
  }
  EXPECT_EQ(verdict(message, "-D FIXED=1 --memory weak --engine random --runs 500"), "not-found");
  EXPECT_TRUE(is_refused(check(message, "-D FIXED=0 --memory tso --engine z3"), {"--memory tso"}));
}

}  // namespace
}  // namespace flushproof::test
