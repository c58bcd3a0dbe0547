// R26: entries of several sizes.
#include "mapped.hpp"

namespace flushproof::test {
namespace {

constexpr const char* large_leaf = R"(
  #define PAGE fp_alloc_large("large", 1)
  #define RIGHTS (FP_READ | FP_WRITE | FP_LARGE))";

TEST(LargePages, AnyOneOfItsAddressesRemovesOne) {
  const std::string body =
      unmapped("mb(); fp_flush_tlb(1, VA + (511 + BUG_IN) * 4096, 0)", large_leaf);
  for (const std::string options : {"--arch riscv", "--arch x86", "--arch arm64", "--engine z3"})
    EXPECT_EQ(without_and_with_bug(body, "--cpus 1 " + options), holds_then_stale) << options;
}

TEST(LargePages, ThatAddressLeavesTheSmallEntriesBesideIt) {
  EXPECT_EQ(without_and_with_bug(mapped(R"(
    fp_retire(root, VA);
    *fp_slot(root, 1, VA) = fp_pte(fp_alloc_large("large", 1), FP_READ | FP_LARGE);
    fp_flush_tlb(1, BUG_IN ? VA + 4096 : FP_ALL, 0);
    fp_promise(root);)"),
                                 "--arch x86 --cpus 1"),
            holds_then_stale);
}

TEST(LargePages, OneMayStandAtAHigherLevel) {
  EXPECT_EQ(without_and_with_bug(unmapped("fp_flush_tlb(1, 2 * VA - 1 + BUG_IN, 0)",
                                          R"(#define VA (1UL << 30)
                                             #define PAGE fp_alloc_large("giant", 2)
                                             #define RIGHTS (FP_READ | FP_LARGE))"),
                                 "--cpus 1 -D FP_LEVELS=3"),
            holds_then_stale);
}

TEST(LargePages, R9_ASplitNeedsBreakBeforeMakeWithoutBbml2) {
  const std::string splits = mapped(R"(
    fp_pte_t *table = fp_alloc_table("table");
    table[0] = fp_pte(page, FP_READ | FP_WRITE);
    if (!BUG_IN) { *slot = 0; fp_flush_tlb(1, VA, 0); }
    *slot = fp_pte(table, FP_TABLE);)",
                                    large_leaf);
  EXPECT_EQ(without_and_with_bug(splits, "--arch arm64 --cpus 1"),
            "holds, violated:break-before-make");
  EXPECT_EQ(without_and_with_bug(splits, "--arch arm64 --cpus 1 --assume bbml2"), "holds, holds");
  EXPECT_EQ(without_and_with_bug(splits, "--arch x86 --cpus 1"), "holds, holds");
}

TEST(LargePages, AContiguousEntryMayServeItsWholeGroup) {
  const std::string body = mapped(R"(
    slot[1] = fp_pte(page + 4096, RIGHTS);
    fp_retire(root, VA);
    slot[0] = 0;
    if (!BUG_IN) slot[1] = 0;
    fp_flush_tlb(1, FP_ALL, 0);
    fp_assert(!fp_access(VA, FP_READ));
    fp_promise(root);)",
                                  R"(#define PAGE fp_alloc_large("large", 1)
                                     #define RIGHTS (FP_READ | FP_CONTIGUOUS))");
  for (const std::string arch : {"arm64", "riscv"})
    EXPECT_EQ(without_and_with_bug(body, "--cpus 1 --arch " + arch), holds_then_assertion) << arch;
}

TEST(LargePages, AFreedPieceCanBeReachedThroughTheWhole) {
  EXPECT_EQ(without_and_with_bug(mapped(R"(
    if (!BUG_IN) { *slot = 0; fp_flush_tlb(1, VA, 0); }
    fp_free_page(page + 5 * 4096);)",
                                        large_leaf),
                                 "--cpus 1"),
            "holds, violated:freed-page");
}

}  // namespace
}  // namespace flushproof::test
