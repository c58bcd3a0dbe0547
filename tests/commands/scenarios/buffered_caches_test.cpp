// TLBs and icaches while the stores that outdate them are still in a buffer.
#include "tests/commands/scenarios/races.hpp"

namespace flushproof::test {
namespace {

constexpr const char* running_space = R"(
  #define VA 0x1000
  #define UNMAP (fp_retire(root, VA), *pte = 0)
  void *root, *page, *spare;
  fp_pte_t *pte;
  int flag;
  void nothing(void *unused) {}
  void flush(void *unused) { fp_flush_tlb(1, VA, 0); }
  void fence(void *unused) { fp_flush_icache(0); }
  void fp_setup(void) {
    root = fp_alloc_table("root");
    spare = fp_alloc_page("spare");
    pte = fp_map(root, VA, page = fp_alloc_page("page"), FP_READ | FP_EXEC);
  }
)";

/// Every CPU runs one address space. CPU 0 first runs `change`, and promises.
std::string changing(const std::string& change) {
  return running_space + ("void fp_main(unsigned cpu) { fp_load_root(root, 1, 0);\nif (!cpu) { " +
                          change + "; fp_promise(root); }\nfp_enter_user(root); }");
}

std::string once_changed(const std::string& change, const std::string& options) {
  return verdict(changing(change), options);
}

/// With and without what `change` calls BARRIER.
std::string with_and_without(const std::string& barrier, const std::string& change,
                             const std::string& options) {
  return without_and_with_bug("#define BARRIER if (!BUG_IN) " + barrier + "\n" + changing(change),
                              options);
}

const std::string weak_riscv = "--memory weak --arch riscv ";
const std::string weak_arm64 = "--memory weak --arch arm64 ";
const std::string tso_x86 = "--memory tso --arch x86 ";

TEST(BufferedCaches, ALocalFlushSeesItsOwnCpusStoreExceptOnArm64) {  // R7
  const std::string local = "UNMAP; BARRIER; flush(NULL)";
  EXPECT_EQ(once_changed("UNMAP; flush(NULL)", weak_riscv + "--cpus 1"), "holds");
  EXPECT_EQ(once_changed("UNMAP; flush(NULL)", tso_x86 + "--cpus 1"), "holds");
  EXPECT_EQ(with_and_without("wmb()", local, weak_arm64 + "--cpus 1"), "holds, violated:stale-tlb");
  EXPECT_EQ(once_changed("UNMAP; smp_wmb(); flush(NULL)", weak_arm64 + "--cpus 1"),
            "violated:stale-tlb");
}

TEST(BufferedCaches, AnotherWalkerRefillsFromMemoryUntilTheStoreDrains) {  // R7, R19
  const std::string remote = "UNMAP; flush(NULL); fp_firmware_call(2, flush, NULL)";
  EXPECT_EQ(
      with_and_without("wmb()", "UNMAP; BARRIER; fp_firmware_call(3, flush, NULL)", weak_riscv),
      "holds, violated:stale-tlb");
  EXPECT_EQ(once_changed(remote, weak_riscv + "--assume firmware-call-is-fence"), "holds");
  EXPECT_EQ(once_changed(remote, "--memory tso"), "holds");
  EXPECT_EQ(once_changed(remote, "--memory tso --deny firmware-fence-waits"), "violated:stale-tlb");
  EXPECT_EQ(with_and_without("wmb()", "UNMAP; BARRIER; on_each_cpu(flush, NULL, 1)", weak_arm64),
            "holds, violated:stale-tlb");
}

TEST(BufferedCaches, ABroadcastNeedsABarrierBeforeItAndAWaitAfterIt) {  // R7, R8
  const std::string broadcast = "fp_flush_tlb(1, VA, FP_BROADCAST)";
  EXPECT_EQ(
      with_and_without("wmb()", "UNMAP; BARRIER; " + broadcast + "; fp_flush_wait()", weak_arm64),
      "holds, violated:stale-tlb");
  EXPECT_EQ(once_changed("UNMAP; wmb(); " + broadcast + "; wmb(); smp_mb()", weak_arm64),
            "violated:stale-tlb");
  EXPECT_EQ(with_and_without("wmb()",
                             "*pte = 0; BARRIER; " + broadcast +
                                 "; fp_flush_wait(); *pte = fp_pte(spare, FP_WRITE)",
                             weak_arm64),
            "vacuous, violated:break-before-make");
}

TEST(BufferedCaches, NeitherADmbNorAnExchangeOrdersAPteBeforeABroadcast) {  // R7
  const std::string broadcast = "; fp_flush_tlb(1, VA, FP_BROADCAST); fp_flush_wait()";
  EXPECT_EQ(once_changed("UNMAP; smp_mb()" + broadcast, weak_arm64), "violated:stale-tlb");
  EXPECT_EQ(
      with_and_without("wmb()", "fp_retire(root, VA); xchg_relaxed(pte, 0); BARRIER" + broadcast,
                       weak_arm64),
      "holds, violated:stale-tlb");
}

TEST(BufferedCaches, ASiblingsWalkerDoesNotSeeTheBuffer) {  // R7, R12, R13
  const std::string local = "UNMAP; BARRIER; flush(NULL)";
  EXPECT_EQ(with_and_without("smp_mb()", local, weak_riscv + "--cores 2 --assume smt-shared-tlb"),
            "holds, violated:stale-tlb");
  EXPECT_EQ(once_changed("UNMAP; flush(NULL)", tso_x86 + "--cores 2 --assume cnp"), "holds");
  EXPECT_EQ(once_changed("UNMAP; smp_mb(); flush(NULL); smp_call_function(flush, NULL, 1)",
                         weak_riscv + "--cores 2 --assume smt-shared-hits"),
            "holds");
}

TEST(BufferedCaches, RetiringTakesOnBufferedValuesAndThoseThatTheyOverwrite) {
  const std::string remap = "*pte = fp_pte(spare, FP_READ); ";
  const std::string alone = weak_riscv + "--cpus 1";
  EXPECT_EQ(once_changed(remap + "flush(NULL); UNMAP", alone), "violated:stale-tlb");
  EXPECT_EQ(once_changed(remap + "UNMAP; flush(NULL)", alone), "holds");
  // Only the value in memory can be cached when the flush comes, and it is refilled.
  EXPECT_EQ(once_changed("*pte = 0; UNMAP; flush(NULL)", weak_arm64 + "--cpus 1"),
            "violated:stale-tlb");
  // The buffered value reaches memory only after the other CPU has flushed, and no flush follows.
  EXPECT_EQ(once_changed("*pte = 0; on_each_cpu(flush, NULL, 1);" + remap + "UNMAP; flush(NULL)",
                         "--memory tso"),
            "violated:stale-tlb");
  EXPECT_EQ(once_changed("UNMAP; on_each_cpu(flush, NULL, 1);" + remap, weak_riscv), "holds");
}

TEST(BufferedCaches, ARemoteFenceIDoesNotSeeBufferedCode) {  // R15
  const std::string remote = "fp_write_code(page); fence(NULL); fp_firmware_call(2, fence, NULL)";
  EXPECT_EQ(once_changed("fp_write_code(page); fence(NULL)", weak_riscv + "--cpus 1"), "holds");
  EXPECT_EQ(
      with_and_without("wmb()", "fp_write_code(page); BARRIER; fp_firmware_call(3, fence, NULL)",
                       weak_riscv),
      "holds, violated:stale-icache");
  EXPECT_EQ(once_changed(remote, weak_riscv), "violated:stale-icache");
  EXPECT_EQ(once_changed(remote, weak_riscv + "--assume fence-i-orders-data"), "holds");
}

TEST(BufferedCaches, ACoherentFetchSeesMemoryButNoBuffer) {  // R14
  EXPECT_EQ(with_and_without("smp_mb()", "fp_write_code(page); BARRIER",
                             weak_riscv + "--assume coherent-icache"),
            "holds, violated:stale-icache");
}

TEST(BufferedCaches, NewCodeOnArm64AndX86) {  // R16, R17
  EXPECT_EQ(
      with_and_without(
          "wmb()", "fp_write_code(page); BARRIER; fp_flush_icache(FP_BROADCAST); fp_flush_wait()",
          weak_arm64),
      "holds, violated:stale-icache");
  const std::string by_iret =
      "fp_write_code(page); fence(NULL); smp_call_function(nothing, NULL, 1)";
  EXPECT_EQ(once_changed(by_iret, tso_x86), "holds");
  EXPECT_EQ(once_changed(by_iret, "--memory tso"), "violated:stale-icache");
}

TEST(BufferedCaches, JoiningAMaskNeedsABarrierBeforeTheFirstFill) {  // R24
  const std::string joins = running_space + std::string(R"(
    void fp_main(unsigned cpu) {
      if (cpu) {
        flag = 1;
        if (!BUG_IN) smp_mb();
        fp_load_root(root, 1, 0);
        fp_enter_user(root);
        return;
      }
      UNMAP;
      smp_mb();
      if (flag) smp_call_function(flush, NULL, 1);
      fp_promise(root);
    })");
  EXPECT_EQ(without_and_with_bug(joins, weak_riscv), "holds, violated:stale-tlb");
  EXPECT_EQ(verdict("#define BUG_IN 1\n" + joins, tso_x86), "holds");
  expect_replay("#define BUG_IN 1\n" + joins, weak_arm64 + "--engine random", "violated:stale-tlb",
                {"drain"});
}

TEST(BufferedCaches, AStoreMustDrainBeforeAnotherCpuFreesItsPage) {
  EXPECT_EQ(without_and_with_bug(running_space + std::string(R"(
    void fp_main(unsigned cpu) {
      if (cpu) { *(int *)spare = 1; if (!BUG_IN) smp_wmb(); flag = 1; }
      else if (smp_load_acquire(&flag)) { *(int *)spare = 2; fp_free_page(spare); }
    })"),
                                 weak_riscv),
            "holds, violated:freed-page");
}

}  // namespace
}  // namespace flushproof::test
