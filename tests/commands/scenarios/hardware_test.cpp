// Each kind of violation, from C: a right kernel holds, and one planted bug does not.
#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

/// Both CPUs run one address space, with `page` at VA. Once CPU 1 is in user mode, CPU 0 runs
/// `change` and enters it too.
std::string after_change(const std::string& change, const std::string& options = "") {
  return without_and_with_bug(R"(
    #define VA 0x1000
    void *root, *page, *spare;
    fp_pte_t *pte;
    int running;
    void flush(void *va) { fp_flush_tlb(1, (unsigned long)va, 0); }
    void fence(void *unused) { fp_flush_icache(0); }
    void shoot_down(unsigned long va) { on_each_cpu(flush, (void *)va, 1); }
    void fp_setup(void) {
      root = fp_alloc_table("root");
      page = fp_alloc_page("page");
      spare = fp_alloc_page("spare");
      pte = fp_map(root, VA, page, FP_READ | FP_WRITE | FP_EXEC);
    }
    void fp_main(unsigned cpu) {
      fp_load_root(root, 1, 0);
      if (cpu) running = 1; else { while (!running) {} )" +
                                  change + "}\nfp_enter_user(root); }",
                              options);
}

TEST(Hardware, APromiseMustWaitForTheShootdown) {
  EXPECT_EQ(after_change("fp_retire(root, VA); *pte = 0;"
                         "on_each_cpu(flush, (void *)VA, !BUG_IN); fp_promise(root);"),
            "holds, violated:stale-tlb");
}

TEST(Hardware, AFlushBeforeTheChangeIsUndoneByARefill) {
  EXPECT_EQ(after_change("fp_retire(root, VA); if (BUG_IN) shoot_down(VA); *pte = 0;"
                         "if (!BUG_IN) shoot_down(VA); fp_promise(NULL);"),
            "holds, violated:stale-tlb");
}

TEST(Hardware, AnOldEntryIsDeadOnlyIfItGivesMoreThanTheTables) {
  EXPECT_EQ(
      after_change("fp_retire(root, VA); *pte = fp_pte(page, FP_READ); shoot_down(VA);"
                   "fp_promise(root); fp_retire(root, VA);"
                   "*pte = fp_pte(BUG_IN ? spare : page, FP_READ | FP_WRITE); fp_promise(root);"),
      "holds, violated:stale-tlb");
}

TEST(Hardware, APageMayBeFreedOnlyAfterTheShootdown) {
  EXPECT_EQ(after_change("*pte = 0; shoot_down(BUG_IN ? 2 * VA : VA); fp_free_page(page);"),
            "holds, violated:freed-page");
}

TEST(Hardware, AFlushOfOneAddressReachesTheWalkCacheOnX86ButNotOnRiscv) {
  const std::string unlink =
      "fp_pte_t *link = fp_slot(root, 1, VA); void *table = fp_pte_page(*link);"
      "*pte = 0; *link = 0; shoot_down(BUG_IN ? VA : FP_ALL); fp_free_page(table);";
  EXPECT_EQ(after_change(unlink, "--arch riscv"), "holds, violated:freed-table");
  EXPECT_EQ(after_change(unlink, "--arch x86"), "holds, holds");
}

TEST(Hardware, ABroadcastIsFinishedOnlyByTheWait) {
  EXPECT_EQ(
      after_change("fp_retire(root, VA); *pte = 0; fp_flush_tlb(1, VA, FP_BROADCAST | FP_LEAF);"
                   "if (!BUG_IN) fp_flush_wait(); fp_promise(root);",
                   "--arch arm64"),
      "holds, violated:stale-tlb");
}

TEST(Hardware, Arm64NeedsABreakBeforeAMake) {
  const std::string move =
      "if (!BUG_IN) { *pte = 0; shoot_down(VA); } *pte = fp_pte(spare, FP_READ);";
  EXPECT_EQ(after_change(move, "--arch arm64"), "holds, violated:break-before-make");
  EXPECT_EQ(after_change(move, "--arch x86"), "holds, holds");
}

TEST(Hardware, NewCodeNeedsAFenceOnEveryCpuUnlessFetchesAreCoherent) {
  const std::string rewrite =
      "fp_write_code(page); fp_firmware_call(BUG_IN ? 1 : 3, fence, NULL); fp_promise(root);";
  EXPECT_EQ(after_change(rewrite), "holds, violated:stale-icache");
  EXPECT_EQ(after_change(rewrite, "--assume coherent-icache"), "holds, holds");
}

TEST(Hardware, ALocalFlushServesASiblingOnlyIfTheyShareATlb) {
  const std::string local =
      "fp_retire(root, VA); *pte = 0; if (BUG_IN) flush((void *)VA); else shoot_down(VA);"
      "fp_promise(root);";
  EXPECT_EQ(after_change(local, "--cores 2"), "holds, violated:stale-tlb");
  EXPECT_EQ(after_change(local, "--cores 2 --assume smt-shared-tlb"), "holds, holds");
}

TEST(Hardware, AReusedAsidNeedsAFlush) {
  EXPECT_EQ(without_and_with_bug(R"(
    void *roots[2];
    void fp_setup(void) {
      for (int i = 0; i < 2; i++)
        fp_map(roots[i] = fp_alloc_table("root"), 0, fp_alloc_page("page"), FP_READ);
    }
    void fp_main(unsigned cpu) {
      for (int i = 0; i < 2; i++) {
        fp_load_root(roots[i], 1, BUG_IN ? 0 : FP_FLUSH);
        fp_enter_user(roots[i]);
        fp_leave_user();
      }
    })",
                                 "--cpus 1"),
            "holds, violated:foreign-tlb");
}

TEST(Hardware, CodeOverwrittenInSetUpMayBeInEveryIcache) {
  EXPECT_EQ(without_and_with_bug(R"(
    void *root;
    void fp_setup(void) {
      void *text = fp_alloc_page("text");
      fp_map(root = fp_alloc_table("root"), 0, text, FP_READ | FP_EXEC);
      fp_write_code(text);
      fp_promise(NULL);
    }
    void fp_main(unsigned cpu) {
      if (!BUG_IN || !cpu) fp_flush_icache(0);
      fp_load_root(root, 1, 0);
      fp_enter_user(root);
    })"),
            "holds, violated:stale-icache");
}

TEST(Hardware, TablesHaveAsManyLevelsAsAskedAndPagesAreReusedZeroed) {
  for (const std::string arch : {"riscv", "x86", "arm64"}) {
    EXPECT_TRUE(computes(R"(
      #define VA 0x7654321000UL
      long *root, *page; fp_pte_t *leaf;
      void fp_setup(void) {
        leaf = fp_map(root = fp_alloc_table("root"), VA, page = fp_alloc_page("page"), FP_READ);
      })",
                         R"(
      void *table = root;
      for (int level = FP_LEVELS - 1; level > 0; level--) table = fp_pte_page(*fp_slot(table, level, VA));
      IS(fp_slot(table, 0, VA), leaf); IS(*leaf, fp_pte(page, FP_READ)); IS(fp_pte_page(0), NULL);
      page[511] = 1; *leaf = 0; fp_free_page(page);
      IS(fp_alloc_page("again"), page); IS(page[511], 0);)",
                         "-D FP_LEVELS=4 --arch " + arch));
  }
}

}  // namespace
}  // namespace flushproof::test
