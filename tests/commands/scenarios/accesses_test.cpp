// fp_access(): faults, and accessed and dirty bits.
#include "mapped.hpp"

namespace flushproof::test {
namespace {

TEST(Accesses, R3_ANewMappingMayFaultOnRiscvUntilItIsFenced) {
  const std::string body = mapped(R"(
    slot[1] = fp_pte(page, FP_READ);
    if (!BUG_IN) fp_flush_tlb(1, VA + 4096, 0);
    fp_assert(fp_access(VA + 4096, FP_READ));)");
  EXPECT_EQ(without_and_with_bug(body, "--cpus 1"), holds_then_assertion);
  EXPECT_EQ(without_and_with_bug(body, "--cpus 1 --engine z3"), holds_then_assertion);
  EXPECT_EQ(without_and_with_bug(body, "--cpus 1 --arch x86"), "holds, holds");
}

TEST(Accesses, R3_WithSvvptcARetrySucceeds) {
  const std::string body = mapped(R"(
    slot[1] = fp_pte(page, FP_READ);
    fp_assert(fp_access(VA + 4096, FP_READ) || fp_access(VA + 4096, FP_READ));)");
  EXPECT_EQ(verdict(body, "--cpus 1"), "violated:assertion");
  EXPECT_EQ(verdict(body, "--cpus 1 --assume svvptc"), "holds");
}

TEST(Accesses, R3_OnArm64ANewMappingNeedsAnIsb) {
  EXPECT_EQ(without_and_with_bug(mapped(R"(
    slot[1] = fp_pte(page, FP_READ);
    DO("dsb ishst");
    if (!BUG_IN) DO("isb");
    fp_assert(fp_access(VA + 4096, FP_READ));)"),
                                 "--cpus 1 --arch arm64 --memory weak"),
            holds_then_assertion);
}

TEST(Accesses, R10_AFaultRemovesTheOldEntryOnlyOnX86) {
  const std::string body = mapped(R"(
    *slot = fp_pte(page, FP_READ | FP_WRITE);
    fp_assert(fp_access(VA, FP_WRITE) || fp_access(VA, FP_WRITE));)",
                                  "#define RIGHTS FP_READ");
  EXPECT_EQ(verdict(body, "--cpus 1 --arch x86"), "holds");
  EXPECT_EQ(verdict(body, "--cpus 1"), "violated:assertion");
}

TEST(Accesses, R11_ACachedDirtyEntryIsWrittenThroughUnnoticed) {
  EXPECT_EQ(without_and_with_bug(mapped(R"(
    *slot &= ~64UL;
    if (!BUG_IN) fp_flush_tlb(1, VA, 0);
    fp_assert(fp_access(VA, FP_WRITE));
    fp_assert(*slot & 64);)"),
                                 "--cpus 1 --arch x86"),
            holds_then_assertion);
}

TEST(Accesses, R11_AMissingBitFaultsOrIsSetAsTheHardwareHasIt) {
  const auto with = [](const std::string& claim, const std::string& options) {
    return verdict(mapped("*slot &= ~64UL; fp_flush_tlb(1, VA, 0); fp_assert(" + claim + ");"),
                   "--cpus 1 " + options);
  };
  const std::string is_set = "fp_access(VA, FP_READ) && *slot & 64";
  const std::string faults = "!fp_access(VA, FP_READ)";
  EXPECT_EQ(with(is_set, ""), "violated:assertion");
  EXPECT_EQ(with(faults, ""), "violated:assertion");
  EXPECT_EQ(with(is_set, "--assume walker-sets-flags"), "holds");
  EXPECT_EQ(with(faults, "--assume walker-leaves-flags"), "holds");
}

TEST(Accesses, TheKernelMayNotUseADeadEntryOfAUsersPage) {
  EXPECT_EQ(without_and_with_bug(mapped(R"(
    fp_retire(root, VA); *slot = 0;
    if (!BUG_IN) fp_flush_tlb(1, VA, 0);
    fp_promise(root);
    fp_access(VA, FP_READ);
    fp_flush_tlb(1, VA, 0);)"),
                                 "--cpus 1"),
            holds_then_stale);
}

TEST(Accesses, UserModeFaultsOnTheKernelsPage) {
  EXPECT_EQ(without_and_with_bug(
                mapped("if (BUG_IN) fp_enter_user(root); fp_assert(fp_access(VA, FP_READ));",
                       "#define RIGHTS (FP_READ | FP_KERNEL)"),
                "--cpus 1"),
            holds_then_assertion);
}

}  // namespace
}  // namespace flushproof::test
