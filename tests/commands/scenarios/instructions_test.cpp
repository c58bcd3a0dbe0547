// The bare invalidations: each has its own scope, and its own completion.
#include "mapped.hpp"

namespace flushproof::test {
namespace {

std::string on_arm64(const std::string& tlbi, const std::string& options = "") {
  return without_and_with_bug(unmapped(R"(DO("dsb ishst"); )" + tlbi + R"(; DO("dsb ish\n isb"))"),
                              "--arch arm64 " + options);
}

TEST(Instructions, R5_ARangeEndsWhereItsOperandSays) {
  // Two pages of 4 KiB, from the base.
  EXPECT_EQ(on_arm64(R"(DO(".arch armv8.4-a\n tlbi rvae1is, %0",
                     "r"(1UL << 48 | 1UL << 46 | ((VA >> 12) - 1 - BUG_IN))))"),
            holds_then_stale);
}

TEST(Instructions, R5_AWrongLevelHintRemovesNothingWhereItIsHeeded) {
  const std::string tlbi =
      R"(DO("tlbi vale1is, %0", "r"(1UL << 48 | (7UL - BUG_IN) << 44 | VA >> 12)))";
  EXPECT_EQ(on_arm64(tlbi), holds_then_stale);
  EXPECT_EQ(on_arm64(tlbi, "--deny ttl"), "holds, holds");
  EXPECT_EQ(on_arm64(tlbi, "--engine z3 --memory sc"), holds_then_stale);
}

TEST(Instructions, R7_ATlbiThatPassesItsStoreIsCalledAFlush) {
  const Finished run = check(unmapped(R"(DO("dmb ish\n tlbi vmalle1is\n dsb ish\n isb"))"),
                             "--arch arm64 --memory weak");
  EXPECT_EQ(run.exit, 1) << run.err;
  EXPECT_NE(run.out.find("CPU 0's flush ("), std::string::npos) << run.out;
}

TEST(Instructions, R8_ALocalTlbiNeedsItsDsb) {
  EXPECT_EQ(without_and_with_bug(unmapped(R"(DO("dsb nshst\n tlbi vmalle1");
                                             if (!BUG_IN) DO("dsb nsh"); DO("isb"))"),
                                 "--arch arm64 --cpus 1"),
            holds_then_stale);
}

TEST(Instructions, R8_TheKernelsOwnEntryNeedsAnIsbToo) {
  EXPECT_EQ(without_and_with_bug(unmapped(R"(DO("dsb nshst\n tlbi vmalle1\n dsb nsh");
                                             if (!BUG_IN) DO("isb"))",
                                          "#define RIGHTS (FP_READ | FP_KERNEL | FP_GLOBAL)"),
                                 "--arch arm64 --cpus 1"),
            holds_then_stale);
}

TEST(Instructions, R7_SinvalNeedsTheFenceOnEachSide) {
  for (const std::string missing : {"1", "2"}) {
    const std::string flush = R"(
      if (BUG_IN * MISSING != 1) DO(".insn r 0x73, 0, 0x0c, x0, x0, x0");
      DO(".insn r 0x73, 0, 0x0b, x0, %0, %1", "r"(VA), "r"(1L));
      if (BUG_IN * MISSING != 2) DO(".insn r 0x73, 0, 0x0c, x0, x0, x1"))";
    for (const std::string engine : {"--memory weak", "--engine z3"}) {
      EXPECT_EQ(
          without_and_with_bug(unmapped(flush, "#define MISSING " + missing), "--cpus 1 " + engine),
          holds_then_stale)
          << missing << engine;
    }
  }
}

TEST(Instructions, R8_InvlpgbNeedsItsTlbsync) {
  EXPECT_EQ(without_and_with_bug(unmapped(R"(DO("invlpgb", "a"(VA | 3), "c"(0), "d"(1 << 16));
                                             if (!BUG_IN) DO("tlbsync"))"),
                                 "--arch x86 --memory tso"),
            holds_then_stale);
}

TEST(Instructions, R5_WithTceInvlpgSparesTheLinksOfOtherAddresses) {
  const std::string frees = mapped(R"c(
    *fp_slot(root, 1, VA) = 0;
    DO("invlpg (%0)", "r"(BUG_IN ? 3 * VA : VA));
    fp_free_page((void *)((unsigned long)slot & ~4095UL));)c");
  EXPECT_EQ(without_and_with_bug(frees, "--arch x86 --cpus 1"), "holds, holds");
  EXPECT_EQ(without_and_with_bug(frees, "--arch x86 --cpus 1 --assume tce"),
            "holds, violated:freed-table");
}

TEST(Instructions, R16_NewCodeNeedsItsDcUnlessTheCpuHasIdc) {
  const std::string writes = mapped(R"(
    fp_write_code(page);
    if (!BUG_IN) DO("dc cvau, %0", "r"(page));
    DO("dsb ish\n ic ivau, %0\n dsb ish\n isb", "r"(page));
    fp_promise(root);)",
                                    "#define RIGHTS (FP_READ | FP_EXEC)");
  EXPECT_EQ(without_and_with_bug(writes, "--arch arm64 --cpus 1"), "holds, violated:stale-icache");
  EXPECT_EQ(without_and_with_bug(writes, "--arch arm64 --cpus 1 --assume idc"), "holds, holds");
}

TEST(Instructions, R16_EachCpusDsbFinishesItsOwnDc) {
  EXPECT_EQ(without_and_with_bug(R"c(
    static void *root, *page;
    void fp_setup(void) {
      root = fp_alloc_table("root");
      fp_map(root, 0x1000, page = fp_alloc_page("text"), FP_READ | FP_EXEC);
      fp_write_code(page);
      fp_promise(root);
    }
    void fp_main(unsigned cpu) {
      fp_load_root(root, 1, 0);
      if (!BUG_IN || cpu == 0) asm volatile("dc cvau, %0" :: "r"(page));
      asm volatile("dsb ish\n ic iallu\n dsb ish\n isb");
      fp_enter_user(root);
    })c",
                                 "--arch arm64"),
            "holds, violated:stale-icache");
}

TEST(Instructions, R6_Epd0StopsTheWalksFromTtbr0) {
  EXPECT_EQ(without_and_with_bug(R"c(
    void fp_main(unsigned cpu) {
      void *root = fp_alloc_table("root");
      asm volatile("msr ttbr0_el1, %0\n isb" :: "r"(root));
      asm volatile("msr tcr_el1, %0\n isb" :: "r"(BUG_IN ? 16UL : 16UL | 1 << 7));
      fp_free_page(root);
    })c",
                                 "--arch arm64 --cpus 1"),
            "holds, violated:freed-table");
}

TEST(Instructions, ThoseForGuestsAreRefused) {
  const std::vector<std::pair<std::string, std::string>> rows{
      {"arm64", R"(DO("tlbi ipas2e1is, %0", "r"(0L)))"},
      {"arm64", R"(DO("tlbi alle2"))"},
      {"arm64", R"(DO("tlbi vmalls12e1is"))"},
      {"riscv", R"(DO(".insn r 0x73, 0, 0x31, x0, x0, x0"))"},
      {"riscv", R"(DO(".insn r 0x73, 0, 0x13, x0, x0, x0"))"},
      {"x86", R"(DO("invept (%0), %0", "r"(page)))"},
      {"x86", R"(DO("invlpga", "a"(VA), "c"(1)))"},
      {"x86", R"(DO("invlpgb", "a"(VA | 0x23), "c"(0), "d"(0)))"}};
  for (const auto& [arch, flush] : rows)
    EXPECT_TRUE(is_refused(check(unmapped(flush), "--arch " + arch), {"test.c:"})) << flush;
}

}  // namespace
}  // namespace flushproof::test
