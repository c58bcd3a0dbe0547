// Inline assembly means what each instruction does.
#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

TEST(Assembly, RiscvComputes) {
  EXPECT_TRUE(computes("long cell = 5; int word = -2;", R"c(long a, b;
    asm("addi %0, %1, -7\n slli %0, %0, 1" : "=&r"(a) : "r"(3L)); IS(a, -8);
    asm("addw %0, %1, %1" : "=r"(a) : "r"(0x40000000L)); IS(a, -0x80000000L);
    asm("lw %0, %2\n lwu %1, %2" : "=&r"(a), "=r"(b) : "m"(word)); IS(a, -2); IS(b, 0xfffffffe);
    asm volatile("amomax.d %0, %2, %1" : "=r"(a), "+A"(cell) : "r"(9L)); IS(a, 5); IS(cell, 9);
    asm("li %0, 0\n 1: addi %0, %0, 2\n blt %0, %1, 1b" : "=&r"(a) : "r"(5L)); IS(a, 6);
    asm volatile("csrrc %0, sstatus, 2" : "=r"(a)); IS(a & 2, 2); IS(irqs_disabled(), true);)c"));
}

TEST(Assembly, Arm64Computes) {
  EXPECT_TRUE(computes("long cell = 6;", R"c(long a; int w;
    asm("add %0, %1, %1, lsl #2" : "=r"(a) : "r"(3L)); IS(a, 15);
    asm("cmp %w1, %w2\n cset %w0, lo" : "=r"(w) : "r"(1), "r"(-1) : "cc"); IS(w, 1);
    asm("cmp %w1, %w2\n cset %w0, lt" : "=r"(w) : "r"(1), "r"(-1) : "cc"); IS(w, 0);
    asm volatile("ldclr %2, %0, %1" : "=r"(a), "+Q"(cell) : "r"(2L)); IS(a, 6); IS(cell, 4);
    a = 3; asm volatile("cas %0, %2, %1" : "+r"(a), "+Q"(cell) : "r"(8L)); IS(a, 4); IS(cell, 4);
    asm volatile("msr daifset, #3"); IS(irqs_disabled(), true);)c",
                       "--cpus 1 --arch arm64"));
}

TEST(Assembly, X86Computes) {
  EXPECT_TRUE(computes("long cells[2] = {7};", R"c(long a = 1; bool is;
    asm volatile("lock xaddq %0, %1" : "+r"(a), "+m"(cells[0])); IS(a, 7); IS(cells[0], 8);
    asm volatile("lock btsq %2, %0" : "+m"(cells), "=@ccc"(is) : "r"(65L)); IS(is, 0); IS(cells[1], 2);
    asm volatile("lock cmpxchgq %3, %1" : "+a"(a), "+m"(cells[0]), "=@ccz"(is) : "r"(1L));
    IS(is, 0); IS(a, 8);
    a = -1; asm("movb $0, %b0" : "+q"(a)); IS(a, -256);
    asm("bsrq %1, %0" : "=r"(a) : "r"(40L)); IS(a, 5);
    asm volatile("pushf; pop %0; cli" : "=r"(a)); IS(a & 0x200, 0x200); IS(irqs_disabled(), true);)c",
                       "--cpus 1 --arch x86"));
}

TEST(Assembly, AnUpdateIsAtomicOnlyWhereTheInstructionsMakeItSo) {
  const auto adding = [](const std::string& arch, const std::string& right,
                         const std::string& wrong) {
    return without_and_with_bug("long cell;\n#if BUG_IN\n#define TEXT \"" + wrong +
                                    "\"\n#else\n#define TEXT \"" + right + R"("
        #endif
        void fp_main(unsigned cpu) { long a, b; asm volatile(TEXT : "=&r"(a), "=&r"(b) : "r"(&cell)); }
        void fp_final(void) { fp_assert(cell == 2); })",
                                "--arch " + arch);
  };
  const std::string expected = "holds, violated:assertion";
  EXPECT_EQ(
      adding("riscv", R"(1: lr.d %0, (%2)\n addi %0, %0, 1\n sc.d %1, %0, (%2)\n bnez %1, 1b)",
             R"(lr.d %0, (%2)\n addi %0, %0, 1\n sc.d %1, %0, (%2))"),
      expected);
  EXPECT_EQ(
      adding("arm64", R"(1: ldxr %0, [%2]\n add %0, %0, 1\n stxr %w1, %0, [%2]\n cbnz %w1, 1b)",
             R"(ldxr %0, [%2]\n add %0, %0, 1\n str %0, [%2])"),
      expected);
  EXPECT_EQ(adding("x86", "lock incq (%2)", "incq (%2)"), expected);
}

TEST(Assembly, AStoreConditionalMayFailInALoopThatCountsItsTries) {
  const auto tries_once = [](const std::string& arch, const std::string& loop) {
    return verdict(R"(long cell;
      void fp_main(unsigned cpu) {
        long tries = 0, a, b;
        asm volatile(")" +
                       loop + R"(" : "+&r"(tries), "=&r"(a), "=&r"(b) : "r"(&cell));
        fp_assert(tries == 1);
      })",
                   "--cpus 1 --arch " + arch);
  };
  EXPECT_EQ(
      tries_once("riscv", R"(1: xori %0, %0, 1\n lr.d %1, (%3)\n sc.d %2, %1, (%3)\n bnez %2, 1b)"),
      "violated:assertion");
  EXPECT_EQ(tries_once("arm64",
                       R"(1: ldxr %1, [%3]\n eor %0, %0, 1\n stxr %w2, %1, [%3]\n cbnz %w2, 1b)"),
            "violated:assertion");
}

TEST(Assembly, ABarrierOrdersOnlyWhatItsKindDoes) {
  const auto buffering = [](const std::string& options, const std::string& barrier) {
    return verdict(R"(int flags[2], seen[2];
      void fp_main(unsigned cpu) {
        WRITE_ONCE(flags[cpu], 1);
        asm volatile(")" +
                       barrier + R"(" ::: "memory");
        seen[cpu] = READ_ONCE(flags[!cpu]);
      }
      void fp_final(void) { fp_assert(seen[0] || seen[1]); })",
                   options);
  };
  for (const auto& [options, full, partial] : std::vector<std::array<std::string, 3>>{
           {"--memory weak", "fence rw, rw", "fence.tso"},
           {"--memory weak", "fence iorw, iorw", "fence rw, w"},
           {"--memory weak --arch arm64", "dmb ish", "dmb ishst"},
           {"--memory weak --arch arm64", "dsb sy", "dmb ishld"},
           {"--memory tso --arch x86", "mfence", "lfence"},
           {"--memory tso --arch x86", "lock addl $0, -4(%%rsp)", "nop"}}) {
    EXPECT_EQ(buffering(options, full), "holds") << full;
    EXPECT_EQ(buffering(options, partial), "violated:assertion") << partial;
  }
}

/// One CPU loads a root with ASID 1, unmaps its page at 0x5000, and runs `flush`.
std::string after_unmap(const std::string& arch, const std::string& flush,
                        const std::string& load = "fp_load_root(root, 1, 0);") {
  return verdict(R"(static void *root; static fp_pte_t *pte;
    void fp_setup(void) { pte = fp_map(root = fp_alloc_table("root"), 0x5000, fp_alloc_page("page"), FP_READ); }
    void fp_main(unsigned cpu) {)" +
                     load + R"(
      fp_retire(root, 0x5000);
      *pte = 0;)" + flush +
                     R"(
      fp_promise(root);
      fp_enter_user(root);
    })",
                 "--cpus 1 --arch " + arch);
}

TEST(Assembly, SfenceVmaHasItsAddressAndAsid) {
  const auto fence = [](const std::string& operands) {
    return after_unmap(
        "riscv", R"(asm volatile("sfence.vma %0, %1" :: )" + operands + ");",
        R"(asm volatile("csrw satp, %0" :: "r"(8UL << 60 | 1UL << 44 | (long)root >> 12));)");
  };
  EXPECT_EQ(fence(R"("r"(0x5008L), "r"(1L))"), "holds");
  EXPECT_EQ(fence(R"("r"(0x6000L), "r"(1L))"), "violated:stale-tlb");
  EXPECT_EQ(fence(R"("r"(0x5000L), "r"(2L))"), "violated:stale-tlb");
  // Only x0 is every ASID.
  EXPECT_EQ(fence(R"("r"(0x5000L), "r"(-1L))"), "violated:stale-tlb");
  EXPECT_EQ(after_unmap("riscv", R"(asm volatile("sfence.vma");)"), "holds");
}

TEST(Assembly, ATlbiHasItsOperandAndItsCompletion) {
  const auto tlbi = [](const std::string& operand, const std::string& wait) {
    return after_unmap(
        "arm64", R"(asm volatile("tlbi vale1is, %0\n)" + wait + R"(" :: "r"()" + operand + "));");
  };
  EXPECT_EQ(tlbi("1UL << 48 | 5", "dsb ish"), "holds");
  EXPECT_EQ(tlbi("2UL << 48 | 5", "dsb ish"), "violated:stale-tlb");
  EXPECT_EQ(tlbi("1UL << 48 | 6UL << 44 | 5", "dsb ish"), "violated:stale-tlb");
  for (const char* wait : {"dsb nsh", "dsb ishst", "dmb ish"})
    EXPECT_EQ(tlbi("1UL << 48 | 5", wait), "violated:stale-tlb") << wait;
}

TEST(Assembly, X86sInvalidationsHaveTheirPcid) {
  const std::string load =
      R"(asm volatile("mov %0, %%cr4\n mov %1, %%cr3" :: "r"(1L << 17), "r"((long)root | 1));)";
  const auto invpcid = [&](const std::string& pcid) {
    return after_unmap("x86",
                       "struct { long pcid, va; } d = {" + pcid +
                           R"(, 0x5000}; asm volatile("invpcid %0, %1" :: "m"(d), "r"(0L));)",
                       load);
  };
  EXPECT_EQ(invpcid("1"), "holds");
  EXPECT_EQ(invpcid("2"), "violated:stale-tlb");
  const auto reload = [&](const std::string& bits) {
    return after_unmap("x86", R"(asm volatile("mov %0, %%cr3" :: "r"((long)root | )" + bits + "));",
                       load);
  };
  EXPECT_EQ(reload("1"), "holds");
  EXPECT_EQ(reload("1 | 1UL << 63"), "violated:stale-tlb");
}

TEST(Assembly, EachPairOfTtbrsOnTheWayToAnIsbFillsTheTlb) {
  EXPECT_EQ(without_and_with_bug(R"c(static void *a, *b;
    void fp_setup(void) {
      fp_map(a = fp_alloc_table("a"), 0x1000, fp_alloc_page("page"), FP_READ);
      b = fp_alloc_table("b");
    }
    static void run(void *root, unsigned long asid) {
      if (!BUG_IN) asm volatile("msr ttbr0_el1, xzr");
      asm volatile("msr ttbr1_el1, %0\n msr ttbr0_el1, %1\n isb" :: "r"(asid << 48), "r"(root));
      fp_enter_user(root);
      fp_leave_user();
    }
    void fp_main(unsigned cpu) { run(a, 1); run(b, 2); })c",
                                 "--cpus 1 --arch arm64"),
            "holds, violated:foreign-tlb");
}

TEST(Assembly, AlternativesJumpLabelsAndBugTablesAreRead) {
  const std::string code = R"c(int key, has;
    bool fp_has_feature(unsigned long feature) { return has && feature == 7; }
    static long patched(void) {
      long a;
      asm("1: mov %0, #1\n 2:\n .pushsection .altinstructions, \"a\"\n"
          ".word 1b - .\n .word 3f - .\n .hword 7\n .byte 2b - 1b, 4f - 3f\n .popsection\n"
          ".subsection 1\n 3: mov %0, #2\n 4:\n .previous" : "=r"(a));
      return a;
    }
    static bool is_on(void) {
      asm goto("1: nop\n .pushsection __jump_table, \"aw\"\n .long 1b - ., %l[on] - .\n"
               ".quad %c0 - .\n .popsection" :: "i"(&key) :: on);
      return false;
    on:
      return true;
    })c";
  EXPECT_TRUE(computes(
      code, "IS(patched(), 1); has = 1; IS(patched(), 2); IS(is_on(), 0); key = 1; IS(is_on(), 1);",
      "--cpus 1 --arch arm64"));
  EXPECT_EQ(verdict(R"c(void fp_main(unsigned cpu) {
      asm volatile("1: ud2\n .pushsection __bug_table, \"aw\"\n .long 1b - .\n .popsection"); })c",
                    "--arch x86"),
            "violated:assertion");
}

TEST(Assembly, ARiscvAlternativeMayHaveABranchInIt) {
  EXPECT_TRUE(computes(R"c(int has;
    bool fp_has_feature(unsigned long feature) { return has && feature == (3UL << 32 | 9); }
    static long patched(long a) {
      asm("1: nop\n nop\n .pushsection .alternative, \"a\"\n .4byte 1b - ., 2f - .\n"
          ".2byte 3, 3f - 2f\n .4byte 9\n .popsection\n"
          ".subsection 1\n 2: bnez %0, 3f\n li %0, 7\n 3:\n .previous" : "+r"(a));
      return a;
    })c",
                       "IS(patched(0), 0); has = 1; IS(patched(0), 7); IS(patched(1), 1);"));
}

TEST(Assembly, WhatIsNotModelledIsRefusedAndNoFileIsRead) {
  const auto running = [](const std::string& text, const std::string& options = "") {
    return check("void fp_main(unsigned cpu) { asm volatile(\"" + text + "\"); }", options);
  };
  EXPECT_TRUE(is_refused(running("wfi"), {"test.c:1", "wfi", "FP_ASM"}));
  EXPECT_TRUE(is_refused(running("hfence.gvma zero, zero"), {"hfence.gvma", "unknown"}));
  EXPECT_TRUE(is_refused(running("tlbi alle2is", "--arch arm64"), {"alle2is", "stage 1 of EL1"}));
  EXPECT_TRUE(is_refused(running("no such thing"), {"the assembler says"}));
  EXPECT_TRUE(is_refused(running(R"(.incbin \"test.c\")"), {"reads a file"}));
  EXPECT_TRUE(is_refused(running(R"(.rept 100000000\n nop\n .endr)"), {"limit"}));
}

}  // namespace
}  // namespace flushproof::test
