// What a kernel that is not Linux needs, to be checked unedited.
#include "mapped.hpp"

namespace flushproof::test {
namespace {

constexpr const char* static_tables = R"c(
  static struct { fp_pte_t root[512], leaves[512], window[512]; } __attribute__((aligned(4096))) all;
  #define SLOT(va) fp_slot(all.leaves, 0, (unsigned long)(va))
  #define LINK(va) *fp_slot(all.root, 1, (unsigned long)(va)) = fp_pte(all.leaves, FP_TABLE)
)c";

TEST(OtherKernels, TablesMayBeStatic) {
  EXPECT_EQ(without_and_with_bug(std::string(static_tables) + R"c(
    void fp_main(unsigned cpu) {
      LINK(0x1000);
      *SLOT(0x1000) = fp_pte(fp_alloc_page("page"), FP_READ | FP_KERNEL);
      fp_load_root(all.root, 1, 0);
      fp_retire(all.root, 0x1000);
      *SLOT(0x1000) = 0;
      if (!BUG_IN) fp_flush_tlb(1, 0x1000, 0);
      fp_promise(all.root);
    })c",
                                 "--cpus 1"),
            holds_then_stale);
}

TEST(OtherKernels, AWindowShowsWhatTheTlbHas) {
  EXPECT_EQ(without_and_with_bug(std::string(static_tables) + R"c(
    FP_TRANSLATED(all.window, 4096);
    static void show(void *page) { *SLOT(all.window) = fp_pte(page, FP_READ | FP_WRITE | FP_KERNEL); }
    void fp_main(unsigned cpu) {
      long *first = fp_alloc_page("first"), *second = fp_alloc_page("second");
      LINK(all.window);
      show(first);
      fp_load_root(all.root, 1, 0);
      show(second);
      if (!BUG_IN) fp_flush_tlb(1, FP_ALL, 0);
      all.window[3] = 7;
      fp_assert(second[3] == 7 && first[3] == 0);
    })c",
                                 "--cpus 1 --arch x86"),
            holds_then_assertion);
}

TEST(OtherKernels, ADirectMapHasAnOffset) {
  EXPECT_EQ(
      without_and_with_bug(mapped(R"(
    fp_pte_t *leaves = (fp_pte_t *)((*fp_slot(root, 1, VA) >> 10 << 12) + OFFSET);
    fp_retire(root, VA);
    leaves[BUG_IN] = 0;
    fp_flush_tlb(1, VA, 0);
    fp_promise(root);
    fp_assert(!fp_access(VA, FP_READ));)",
                                  "#define OFFSET 0xffffffc000000000\nFP_DIRECT_MAP(OFFSET);"),
                           "--cpus 1"),
      holds_then_assertion);
}

TEST(OtherKernels, AllUndefinedNamesAreListedAtOnce) {
  EXPECT_TRUE(is_refused(check(R"c(
    void take_lock(void), log_it(void); extern int level;
    void fp_main(unsigned cpu) { take_lock(); if (level) log_it(); })c"),
                         {"take_lock", "log_it", "level"}));
}

Finished with_command(const std::string& flags) {
  Folder folder;
  folder.write("include/size.h", "#define SIZE (4 * SCALE)\n");
  folder.write("mmu.c", "#include <size.h>\nstatic int size(void) { return SIZE; }\n");
  const nlohmann::json commands{{{"directory", "."},
                                 {"file", "mmu.c"},
                                 {"command", "cross-gcc -Iinclude -O2 -c mmu.c " + flags}}};
  const std::string scenario = folder.write("test.c", R"c(#include <flushproof/core.h>
    #include "mmu.c"
    void fp_main(unsigned cpu) { fp_assert(size() == 8); })c");
  return check_target(
      {scenario, "--compile-commands", folder.write("compile_commands.json", commands.dump())});
}

TEST(OtherKernels, FlagsComeFromItsOwnCommands) {
  EXPECT_EQ(verdict_of(with_command("-DSCALE=2 -fplugin=never-loaded.so")), "holds");
  EXPECT_EQ(verdict_of(with_command("-Wp,-DSCALE=2")), "holds");
  EXPECT_EQ(verdict_of(with_command("-D SCALE=3")), "violated:assertion");
}

TEST(OtherKernels, ACommandThatCantBeFollowedIsRefused) {
  EXPECT_TRUE(is_refused(with_command("-DSCALE=2 -m32"), {"mmu.c", "-m32"}));
  EXPECT_TRUE(is_refused(with_command("-DSCALE=2 @more"), {"mmu.c", "@more"}));
}

}  // namespace
}  // namespace flushproof::test
