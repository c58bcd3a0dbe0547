// <flushproof.h>: each family of Linux's helpers computes what Linux's does.
#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

TEST(Vocabulary, AtomicsOfEachWidthAndOrdering) {
  for (const std::string arch : {"riscv", "x86", "arm64"}) {
    EXPECT_TRUE(computes(R"(
      #define FORM(a, v, f) a##_set(&v, 12); \
        IS(a##_fetch_add##f(3, &v), 12); IS(a##_fetch_sub##f(1, &v), 15); \
        IS(a##_fetch_and##f(7, &v), 14); IS(a##_fetch_or##f(9, &v), 6); \
        IS(a##_fetch_xor##f(5, &v), 15); IS(a##_fetch_andnot##f(2, &v), 10); \
        IS(a##_fetch_inc##f(&v), 8); IS(a##_fetch_dec##f(&v), 9); \
        IS(a##_add_return##f(2, &v), 10); IS(a##_sub_return##f(13, &v), -3); \
        IS(a##_inc_return##f(&v), -2); IS(a##_dec_return##f(&v), -3); \
        IS(a##_add_negative##f(2, &v), true); IS(a##_xchg##f(&v, -5), -1); \
        IS(a##_cmpxchg##f(&v, 4, 9), -5); IS(a##_cmpxchg##f(&v, -5, 9), -5); \
        { __auto_type old = v.counter + 1; \
          IS(a##_try_cmpxchg##f(&v, &old, 1), false); IS(old, 9); \
          IS(a##_try_cmpxchg##f(&v, &old, 1), true); IS(a##_read(&v), 1); }
      #define TYPE(a, v) IS(a##_read_acquire(&v), 7); \
        FORM(a, v, ) FORM(a, v, _relaxed) FORM(a, v, _acquire) FORM(a, v, _release) \
        a##_add(6, &v); a##_sub(1, &v); a##_or(9, &v); a##_and(13, &v); a##_xor(3, &v); \
        a##_andnot(8, &v); a##_inc(&v); IS(a##_read(&v), 7); a##_dec(&v); \
        IS(a##_sub_and_test(5, &v), false); IS(a##_dec_and_test(&v), true); \
        IS(a##_inc_not_zero(&v), false); IS(a##_dec_if_positive(&v), -1); \
        IS(a##_add_unless(&v, 2, 1), true); IS(a##_fetch_add_unless(&v, 5, 2), 2); \
        IS(a##_dec_unless_positive(&v), false); a##_set_release(&v, -1); \
        IS(a##_inc_unless_negative(&v), false); IS(a##_inc_and_test(&v), true); \
        IS(a##_cond_read_acquire(&v, VAL == 0), 0);
      atomic_t i = ATOMIC_INIT(7);
      atomic64_t q = ATOMIC64_INIT(7);
      atomic_long_t l = ATOMIC_LONG_INIT(7);)",
                         R"(
      TYPE(atomic, i)
      TYPE(atomic64, q)
      TYPE(atomic_long, l)
      atomic_set(&i, INT32_MAX);
      IS(atomic_inc_return(&i), INT32_MIN);
      IS(atomic64_add_return(1L << 40, &q), 1L << 40);)",
                         "--arch " + arch));
  }
}

TEST(Vocabulary, ExchangesKeepTheTypeAndSpareTheNeighbours) {
  EXPECT_TRUE(computes("struct { s8 a, b; u16 c; int d; } s = {1, -2, 3, 4}; int *p; u64 w;", R"(
    IS(xchg(&s.b, -7), -2);
    IS(cmpxchg_relaxed(&s.b, -7, 5), -7);
    IS(xchg_acquire(&s.c, 0x1ffff), 3);
    IS(s.a + s.b + s.c + s.d, 1 + 5 + 0xffff + 4);
    IS(cmpxchg_release(&p, NULL, &s.d), NULL);
    IS(*xchg_relaxed(&p, NULL), 4);
    u64 old = 1;
    IS(try_cmpxchg64(&w, &old, 3), false);
    IS(try_cmpxchg_acquire(&w, &old, 3), true);
    IS(cmpxchg64(&w, 3, 4), 3);)"));
}

TEST(Vocabulary, MarkedAccessesAndBarriers) {
  EXPECT_TRUE(computes("int x; bool b; void *p; typedef struct { long v; } pte_t; pte_t e;", R"(
    WRITE_ONCE(x, 3); smp_mb(); smp_rmb(); smp_wmb(); mb(); rmb(); wmb(); barrier(); cpu_relax();
    smp_mb__before_atomic(); smp_mb__after_atomic(); smp_mb__after_spinlock();
    IS(READ_ONCE(x), 3);
    smp_store_release(&b, true); smp_store_release(&p, &x); smp_store_mb(x, 4);
    IS(smp_load_acquire(&b), true);
    IS(*(int *)smp_load_acquire(&p), 4);
    IS(smp_cond_load_acquire(&x, VAL > 3), 4);
    WRITE_ONCE(e, (pte_t){9});
    pte_t copy = READ_ONCE(e);
    IS(copy.v, 9);)"));
}

TEST(Vocabulary, BitsAndBitmapsAcrossWords) {
  EXPECT_TRUE(computes("DECLARE_BITMAP(m, 130); DECLARE_BITMAP(n, 130);", R"(
    set_bit(1, m); __set_bit(64, m); change_bit(129, m); set_bit(5, m); clear_bit(5, m);
    IS(m[0] * 100 + m[1] * 10 + m[2], 212);
    IS(test_and_set_bit(70, m), false); IS(test_and_clear_bit(70, m), true);
    IS(test_and_change_bit(70, m), false); IS(__test_and_clear_bit(70, m), true);
    IS(test_and_set_bit_lock(3, m), false); clear_bit_unlock(3, m); IS(test_bit(3, m), false);
    IS(find_first_bit(m, 130), 1); IS(find_next_bit(m, 130, 65), 129);
    IS(find_next_bit(m, 129, 65), 129); IS(find_next_bit(m, 130, 500), 130);
    IS(find_next_zero_bit(m, 130, 64), 65); IS(find_last_bit(m, 129), 64);
    unsigned long bit, sum = 0;
    for_each_set_bit(bit, m, 130) sum += bit;
    IS(sum, 194);
    bitmap_fill(n, 130); IS(bitmap_full(n, 130), true); IS(find_first_zero_bit(n, 130), 130);
    bitmap_clear(n, 60, 10); IS(bitmap_weight(n, 130), 120);
    bitmap_zero(n, 130); bitmap_set(n, 63, 2); IS(n[0], 1UL << 63); IS(n[1], 1);
    IS(bitmap_intersects(m, n, 130), true); IS(bitmap_subset(n, m, 130), false);
    unsigned int w = m[0] * 0x48;
    IS(ffs(w), 5); IS(__ffs(w), 4); IS(fls(w), 8); IS(__fls(w), 7); IS(ffz(w), 0);
    IS(ffs(w - w) + fls(w - w), 0); IS(hweight32(w), 2); IS(hweight8(~w), 6);
    IS(GENMASK(7, 4), 0xf0);)"));
}

TEST(Vocabulary, CpumasksAndTheirLoops) {
  EXPECT_TRUE(
      computes("cpumask_t a, b = CPU_MASK_ALL, c = CPU_MASK_NONE; unsigned cpu, seen;\n"
               "#define DIGITS(loop) ({ seen = 0; loop seen = 10 * seen + cpu + 1; seen; })",
               R"(
    IS(NR_CPUS, 5); IS(nr_cpu_ids, 5); IS(num_online_cpus(), 5); IS(cpumask_weight(&b), 5);
    IS(cpumask_empty(&c), true); IS(cpumask_first(&c), 5); IS(cpumask_last(&c), 5);
    cpumask_set_cpu(1, &a); __cpumask_set_cpu(3, &a); IS(cpumask_test_and_set_cpu(4, &a), false);
    IS(DIGITS(for_each_cpu(cpu, &a)), 245); IS(cpu, 5);
    IS(DIGITS(for_each_cpu_wrap(cpu, &a, 2)), 452);
    IS(DIGITS(for_each_cpu_not(cpu, &a)), 13);
    IS(DIGITS(for_each_cpu_or(cpu, &a, cpumask_of(0))), 1245);
    IS(DIGITS(for_each_online_cpu(cpu)), 12345);
    cpu = 2; IS(DIGITS(for_each_cpu_from(cpu, &a)), 45);
    IS(cpumask_next(1, &a), 3); IS(cpumask_next(-1, &a), 1); IS(cpumask_last(&a), 4);
    IS(cpumask_any_but(&a, 1), 3); IS(cpumask_nth(2, &a), 4); IS(cpumask_nth(3, &a), 5);
    IS(cpumask_any_and_but(&a, cpumask_of(3), 3), 5); IS(cpumask_weight_and(&a, &b), 3);
    IS(cpumask_andnot(&c, &b, &a), true); IS(c.bits[0], 5); IS(cpumask_and(&c, &c, &a), false);
    cpumask_or(&c, &a, cpumask_of(0)); cpumask_xor(&c, &c, &b);
    IS(cpumask_equal(&c, cpumask_of(2)), true);
    IS(cpumask_subset(cpu_none_mask, &a), true); IS(cpumask_full(cpu_all_mask), true);
    cpumask_var_t v;
    IS(zalloc_cpumask_var(&v, GFP_KERNEL), true); IS(cpumask_empty(v), true);
    cpumask_copy(v, &a); IS(cpumask_test_and_clear_cpu(3, v), true); IS(cpumask_weight(v), 2);
    void *info = &a;
    IS(cpumask_test_cpu(3, info), true);
    /* A loop sees what its body removes. */
    seen = 0;
    for_each_cpu(cpu, &a) { seen++; cpumask_clear_cpu(3, &a); }
    IS(seen, 2);)",
               "--cpus 5"));
}

TEST(Vocabulary, AScenarioMaySizeItsOwnCpumasks) {
  EXPECT_TRUE(computes("cpumask_t a;", R"(
    cpumask_setall(&a); cpumask_clear_cpu(99, &a);
    IS(sizeof(a), 16); IS(cpumask_weight(&a), 99); IS(cpumask_last(&a), 98);)",
                       "--cpus 1 -D NR_CPUS=100"));
}

TEST(Vocabulary, EachCpuHasItsOwnInitialisedCopy) {
  EXPECT_TRUE(computes(R"(
    struct pair { int a; u8 b[2]; };
    DECLARE_PER_CPU(int, n);
    DEFINE_PER_CPU(int, n) = 5;
    static DEFINE_PER_CPU(struct pair, pair) = {1, {2, 3}};)",
                       R"(
    this_cpu_inc(n); this_cpu_add(n, 4); __this_cpu_dec(n); this_cpu_or(n, 2); raw_cpu_inc(n);
    IS(this_cpu_read(n), 12); IS(per_cpu(n, 1), 5);
    IS(this_cpu_xchg(n, 1), 12); IS(this_cpu_cmpxchg(n, 0, 3), 1); IS(this_cpu_cmpxchg(n, 1, 3), 1);
    IS(__this_cpu_xchg(n, 4), 3); IS(this_cpu_dec_return(n), 3);
    int old = 0;
    IS(this_cpu_try_cmpxchg(n, &old, 8), false); IS(this_cpu_try_cmpxchg(n, &old, 8), true);
    this_cpu_write(pair.b[1], 255); IS(this_cpu_cmpxchg(pair.b[1], -1, 7), 255);
    IS(this_cpu_ptr(&pair)->b[1], 7); IS(per_cpu_ptr(&pair, 1)->b[1], 3);
    IS(get_cpu_var(n), 8); IS(preemptible(), false); put_cpu_var(n);
    IS(irqs_disabled(), false);)",
                       "--cpus 2"));
}

TEST(Vocabulary, LocksIrqsAndPreemptionNest) {
  EXPECT_TRUE(computes("DEFINE_SPINLOCK(a); raw_spinlock_t b; int x = 3, __rcu *p;", R"(
    unsigned long outer, inner;
    raw_spin_lock_init(&b);
    spin_lock_irqsave(&a, outer); raw_spin_lock_irqsave(&b, inner);
    IS(spin_trylock(&a), 0); IS(preempt_count(), 2);
    raw_spin_unlock_irqrestore(&b, inner); IS(irqs_disabled(), true);
    spin_unlock_irqrestore(&a, outer); IS(preemptible(), true);
    IS(spin_trylock_irq(&a), 1); IS(spin_is_locked(&a), true); spin_unlock_irq(&a);
    spin_lock_bh(&a); spin_unlock_bh(&a); IS(spin_is_locked(&a), false);
    IS(get_cpu(), 0); IS(preempt_count(), 1); put_cpu();
    rcu_assign_pointer(p, &x);
    rcu_read_lock(); IS(*rcu_dereference(p), 3); rcu_read_unlock();
    IS(rcu_replace_pointer(p, NULL, true), &x); synchronize_rcu(); IS(p, NULL);)"));
}

TEST(Vocabulary, EachKindOfCallReachesItsCpus) {
  EXPECT_TRUE(computes(R"(
    int hits[3];
    void hit(void *by) { IS(irqs_disabled(), true); hits[smp_processor_id()] += (long)by; }
    bool is_odd(int cpu, void *unused) { return cpu & 1; }
    call_single_data_t csd;
    #define HITS(call) \
      ({ memset(hits, 0, sizeof(hits)); call; hits[0] * 100 + hits[1] * 10 + hits[2]; }))",
                       R"(
    IS(HITS(on_each_cpu(hit, (void *)2, 1)), 222);
    IS(HITS(smp_call_function(hit, (void *)1, 1)), 11);
    IS(HITS(smp_call_function_many(cpumask_of(0), hit, (void *)1, true)), 0);
    IS(HITS(on_each_cpu_mask(cpumask_of(0), hit, (void *)1, true)), 100);
    IS(HITS(on_each_cpu_cond(is_odd, hit, (void *)1, true)), 10);
    IS(HITS(smp_call_function_single(0, hit, (void *)1, 1)), 100);
    IS(HITS(smp_call_function_any(cpumask_of(2), hit, (void *)1, 1)), 1);
    IS(HITS(fp_firmware_call(5, hit, (void *)1)), 101);
    IS(smp_call_function_single(3, hit, NULL, 1), -6);
    INIT_CSD(&csd, hit, (void *)1);
    IS(HITS(smp_call_function_single_async(1, &csd); while (!READ_ONCE(hits[1])) {}), 10);)",
                       "--cpus 3"));
}

TEST(Vocabulary, MemoryFunctionsHandleOverlapAndOddSizes) {
  EXPECT_TRUE(computes("char a[20] = \"0123456789abcdefghi\", b[20];", R"(
    IS(memset(b + 1, '-', 17), b + 1); IS(b[0] + b[18], 0); IS(b[17], '-');
    memcpy(b + 3, a + 1, 11); IS(memcmp(b + 1, "--123456789ab-", 14), 0);
    memmove(a + 2, a, 17); IS(memcmp(a, "010123456789abcdefg", 20), 0);
    memmove(a, a + 8, 11); IS(memcmp(a, "6789abcdefg9abcdefg", 20), 0);
    IS(memcmp(a, "7", 1) < 0, true);)"));
}

}  // namespace
}  // namespace flushproof::test
