// The C that a scenario may use, and what is said of the C that it may not.
#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

TEST(Language, StructsPassByValueUnderEachCallingConvention) {
  for (const std::string arch : {"riscv", "x86", "arm64"}) {
    EXPECT_TRUE(computes(R"(
      struct tiny { char a, b, c; };
      struct padded { char a; long b; };
      struct odd { int a, b, c; };
      struct large { long a[4], b; };
      struct __attribute__((packed)) tight { char a; long b; };
      #define BUMP(T) struct T bump_##T(struct T v) { v.b++; return v; } struct T shared_##T;
      BUMP(tiny) BUMP(padded) BUMP(odd) BUMP(large) BUMP(tight)
      #define TRY(T) { struct T v = {.b = 4}; shared_##T = bump_##T(bump_##T(v)); \
                       IS(v.b, 4); IS(shared_##T.b, 6); IS(bump_##T(shared_##T).b, 7); })",
                         R"(
      TRY(tiny)
      TRY(padded)
      TRY(odd)
      TRY(large)
      TRY(tight)
      struct odd partly;
      partly.b = 1;
      shared_odd = bump_odd(partly);
      IS(shared_odd.b, 2);)",
                         "--arch " + arch));
  }
}

TEST(Language, MemoryIsLittleEndianAndLp64) {
  EXPECT_TRUE(computes(R"(
    union { u64 all; u32 half[2]; u8 byte[8]; struct { unsigned low : 4; int next : 5; }; } u;
    struct node { int key; struct node *next; } last = {2}, first = {1, &last};
    int grid[2][3] = {{1, 2, 3}, {[2] = 6}}, *inside = &grid[1][2];)",
                       R"(
    u.all = 0x11223344556677f8;
    IS(u.byte[0], 0xf8); IS(u.half[1], 0x11223344); IS(u.low, 8); IS(u.next, -1);
    u.next = 0; IS(u.half[0], 0x55667608);
    IS(sizeof(long) + sizeof(void *), 16);
    IS(*inside, 6); IS(inside - grid[0], 5);
    unsigned long tagged = (unsigned long)first.next | 1;
    IS(((struct node *)(tagged & ~1UL))->key, 2);
    IS(container_of(&last.next, struct node, next), &last);)"));
}

TEST(Language, ControlFlowCallsAndStaticLocals) {
  EXPECT_TRUE(computes(R"(
    int pick(int n) {
      switch (n) { case -1: return 7; case 1: n += 10; case 2 ... 4: n += 100; break; default: n = 0; }
      return n;
    }
    int fib(int n) { int parts[2] = {n - 1, n - 2}; return n < 2 ? n : fib(parts[0]) + fib(parts[1]); }
    int count(void) { static int calls = 10; return ++calls; }
    inline int twice(int n) { return 2 * n; }
    const struct { int (*op)(int); } ops[] = {{pick}, {fib}};
    void log_it(const char *format, ...) {})",
                       R"(
    IS(pick(-1), 7); IS(pick(1), 111); IS(pick(3), 103); IS(pick(9), 0);
    IS(ops[self + 1].op(10), 55);
    count(); IS(count(), 12);
    IS(twice(4), 8);
    log_it("%d", 1);
    int n = 0;
  again:
    do { if (++n == 2) continue; if (n == 4) break; } while (n < 3);
    if (n < 4) goto again;
    IS(n, 4); IS(self ?: 5, 5); IS(((int[]){1, 2})[1], 2);)"));
}

TEST(Language, ALocalOutlivesAnyDisguiseOfItsAddress) {
  EXPECT_TRUE(computes("", R"(
    int a = 1, b = 2, c = 3;
    unsigned long tagged = (unsigned long)&a | 1UL << 63, inverted = ~(unsigned long)&b;
    unsigned long shifted = (unsigned long)&c >> 2;
    cpu_relax();
    IS(*(int *)(tagged & ~0UL >> 1) + *(int *)~inverted + *(int *)(shifted << 2), 6);)"));
}

TEST(Language, AConstVariableMaySizeAnArrayButNoOtherMay) {
  EXPECT_TRUE(computes("", R"(
    const int n = 3, one = 1;
    for (int i = 0; i < n; i++) {
      long a[n], b[one];
      b[0] = a[2] = i; IS(a[2] + b[0], 2 * i); IS(sizeof(a), 24);
    })"));
  EXPECT_TRUE(is_refused(check("void fp_main(unsigned cpu) {\nint a[cpu + 1]; a[0] = 1; }"),
                         {"test.c:2", "variable-length"}));
}

TEST(Language, RotationsWrapTheirCount) {
  EXPECT_TRUE(computes("unsigned x = 0x80000001, n = 33;", R"(
    IS(__builtin_rotateleft32(x, n), 3); IS(__builtin_rotateright32(x, n), 0xc0000000);
    IS(__builtin_rotateleft32(x, n - 1), x); IS(__builtin_rotateright8(x, n), 0x80);)"));
}

TEST(Language, CoreHeaderLeavesEveryOtherNameToTheKernel) {
  Folder folder;
  const std::string file = folder.write("own.c", R"(
    #include <flushproof/core.h>
    #include <stdatomic.h>
    #include <stdint.h>
    typedef struct { _Atomic uint32_t value; } atomic_t;
    typedef int bool, u64, cpumask_t, size_of;
    enum { false, true, NR_CPUS, READ_ONCE, smp_mb };
    atomic_t count;
    atomic_flag busy = ATOMIC_FLAG_INIT;
    long plain, swapped;
    void fp_main(unsigned int cpu) {
      uint32_t old = atomic_load_explicit(&count.value, memory_order_relaxed);
      while (!atomic_compare_exchange_weak(&count.value, &old, old + 1)) {}
      count.value += 10;
      while (atomic_flag_test_and_set(&busy)) {}
      if (EARLY) atomic_flag_clear(&busy);
      plain++;
      atomic_thread_fence(memory_order_seq_cst);
      if (!EARLY) atomic_flag_clear(&busy);
      __atomic_add_fetch(&swapped, 1, __ATOMIC_ACQ_REL);
      __sync_fetch_and_add(&swapped, 2);
    }
    void fp_final(void) { fp_assert(count.value == 22 && plain == 2 && swapped == 6); })");
  EXPECT_EQ(verdict_of(check_target({file, "-D", "EARLY=0"})), "holds");
  EXPECT_EQ(verdict_of(check_target({file, "-D", "EARLY=1"})), "violated:assertion");
}

TEST(Language, SourcesLinkAndKeepTheirStatics) {
  Folder folder;
  folder.write("include/api.h", "#include <flushproof.h>\nint a(void), b(void);\n");
  folder.write("a.c", "#include <api.h>\nstatic int n = 1;\nint a(void) { return n; }\n");
  folder.write("b.c", "#include <api.h>\nstatic int n = 2;\nint b(void) { return n * K; }\n");
  folder.write("main.c",
               "#include <api.h>\nvoid fp_main(unsigned c) { fp_assert(a() + b() == 7); }");
  const auto with = [&](const std::string& options) {
    return check_target(words_of("main.c -I include --source a.c " + options), {folder.path()});
  };
  EXPECT_EQ(verdict_of(with("--source b.c -D K=3")), "holds");
  EXPECT_EQ(verdict_of(with("--source b.c -DK=4")), "violated:assertion");
  EXPECT_TRUE(is_refused(with("-D K=3"), {"main.c:2", "undefined function b", "fp_main"}));
  EXPECT_TRUE(is_refused(with("--source a.c"), {"a.c", "does not link"}));
}

TEST(Language, AccessesOutsideEveryObjectAreBad) {
  for (const std::string statement :
       {"*(int *)pointer = 1;", "((void (*)(void))pointer)();", "array[four] = 1;",
        "array[3 - four] = 1;", "int own[4] = {0}; own[four] = 1;", "fp_assert(table[four]);",
        "*(long *)&array[3] = 1;", "*leak() = 1;", "pointer = leak(); *(int *)pointer = 1;",
        "((char *)fp_alloc_page(\"page\"))[4096] = 1;", "per_cpu(mine, four) = 1;",
        "fp_send_ipi(cpu, NULL, NULL);"}) {
    EXPECT_EQ(verdict(R"(
      void *pointer; int array[4], after, four = 4; const int table[4] = {1}; DEFINE_PER_CPU(int, mine);
      int *leak(void) { int gone = 0, *p = &gone; return p; }
      void fp_main(unsigned int cpu) { after = 1; )" +
                      statement + "}"),
              "violated:bad-access")
        << statement;
  }
}

TEST(Language, DivisionByZeroIsAnAssertion) {
  EXPECT_EQ(without_and_with_bug("int x; void fp_main(unsigned cpu) { x = 1 % (cpu + !BUG_IN); }"),
            "holds, violated:assertion");
  EXPECT_EQ(verdict("int x; void fp_main(unsigned cpu) { x = 1 / 0; }"), "violated:assertion");
}

TEST(Language, AnUninitialisedValueMayBeCopiedButNotUsed) {
  const std::string start =
      "int x;\nvoid fp_main(unsigned cpu) {\nint v, a[2]; if (cpu) v = a[0] = 1;\n";
  EXPECT_EQ(verdict(start + "int w = v; if (cpu) x = w + a[0]; }"), "holds");
  EXPECT_TRUE(
      computes("struct pair { long a, b; } *shared;\n"
               "struct pair half(void) { struct pair p; p.a = 1; return p; }",
               "struct pair copy = half(); shared = &copy; IS(shared->a, 1);"));
  EXPECT_TRUE(is_refused(check(start + "if (v) x = 1; }"), {"test.c:4", "uninitialised"}));
  EXPECT_TRUE(is_refused(check(start + "x = a[1]; }"), {"test.c:4", "uninitialised"}));
}

TEST(Language, FpAsmOverridesWhatAssemblyMeans) {
  const std::string code = R"c(
    long cell;
    void fp_main(unsigned int cpu) {
      long old;
      asm volatile("" ::: "memory");
      asm volatile("amoadd.d %0, %2, (%1)" : "=r"(old) : "r"(&cell), "r"(3L));
      fp_assert(old == 0 || old == 3);
    }
    void fp_final(void) { fp_assert(cell == 6); })c";
  EXPECT_EQ(verdict(code), "holds");
  EXPECT_EQ(without_and_with_bug(code + R"c(
    FP_ASM("amoadd.d %0, %2, (%1)") static long amoadd(long *p, long n) {
      return BUG_IN ? (*p += n) - n : __atomic_fetch_add(p, n, __ATOMIC_RELAXED);
    })c"),
            "holds, violated:assertion");
}

TEST(Language, OnlyReachableCodeMustBeUnderstood) {
  const std::string code = R"(void missing(void); extern int elsewhere; double real;
    void odd(int n) { if (n == 1) missing(); if (n == 2) elsewhere++; if (n == 3) real *= 2; }
    void never(void) { asm("nop"); }
    void fp_main(unsigned int cpu) { odd(N); })";
  EXPECT_EQ(verdict(code, "-D N=0"), "holds");
  EXPECT_TRUE(is_refused(check(code, "-D N=1"), {"test.c:2", "missing", "fp_main > odd"}));
  EXPECT_TRUE(is_refused(check(code, "-D N=2"), {"test.c:2", "elsewhere"}));
  EXPECT_TRUE(is_refused(check(code, "-D N=3"), {"test.c:2", "floating point"}));
}

TEST(Language, SourceErrorsNameTheFileAndLine) {
  EXPECT_TRUE(is_refused(check("int x;\nint y = ;\n"), {"test.c:2"}));
  EXPECT_TRUE(is_refused(check("int x;\n"), {"test.c", "no fp_main"}));
}

TEST(Language, MisuseOfTheApiIsRefusedWithItsLine) {
  for (const std::string call :
       {"fp_choose(0)", "fp_assumed(\"no-such\")", "fp_flush_tlb(1, 0, FP_BROADCAST)",
        "fp_map(fp_alloc_table(\"root\"), 0, NULL, FP_READ)"}) {
    EXPECT_TRUE(is_refused(check("void fp_main(unsigned cpu) {\n" + call + "; }"), {"test.c:2"}))
        << call;
  }
}

}  // namespace
}  // namespace flushproof::test
