// What a promise answers for, and when it answers for nothing.
#include "tests/commands/review/reviewed.hpp"

namespace flushproof::test {
namespace {

const std::string shootdown = R"(
  void *root, *other, *page;
  fp_pte_t *pte;
  void flush(void *unused) { fp_flush_tlb(1, 0x1000, 0); }
  void fp_setup(void) {
    root = fp_alloc_table("root");
    other = fp_alloc_table("other");
    pte = fp_map(root, 0x1000, page = fp_alloc_page("page"), FP_READ | FP_WRITE);
  }
  void fp_main(unsigned cpu) {
    fp_load_root(root, 1, 0);
    if (cpu == 0) {
      fp_retire(root, 0x1000);
      xchg(pte, fp_pte(page, FP_READ));
      on_each_cpu(flush, NULL, 1);
      fp_promise(root);
    }
    fp_enter_user(root);
  })";

TEST(Promises, CoverWhatTheirTaskStoresToTheSlotMeanwhile) {
  const std::string in_two_steps =
      edited(shootdown, "fp_promise",
             "xchg(pte, 0); if (!BUG_IN) on_each_cpu(flush, NULL, 1); fp_promise");
  for (const char* options : {"", "--memory weak", "--strategy diagram"})
    EXPECT_EQ(without_and_with_bug(in_two_steps, options), "holds, violated:stale-tlb") << options;
  EXPECT_EQ(verdict("#define BUG_IN 1\n" + in_two_steps, "--engine z3"), "violated:stale-tlb");
}

TEST(Promises, DoNotCoverALaterValueThatAnotherTaskTakesAway) {
  const std::string raced = edited(shootdown, "    fp_enter_user",
                                   "else cmpxchg(pte, fp_pte(page, FP_READ), 0); fp_enter_user");
  for (const char* options : {"", "--memory weak", "--strategy diagram", "--engine z3"})
    EXPECT_EQ(verdict(raced, options), "holds") << options;
}

TEST(Promises, ThatCheckNothingAreVacuousAndSayWhatToAdd) {
  ASSERT_EQ(verdict(shootdown), "holds");
  for (const auto& [from, to, advice] : std::vector<std::array<std::string, 3>>{
           {"fp_enter_user(root);", "", "Add fp_enter_user()"},
           {"fp_load_root(root, 1, 0);", "", "Add fp_load_root()"},
           {"fp_retire(root, 0x1000);", "", "Add fp_retire()"},
           {"fp_retire(root, 0x1000);", "fp_retire(root, 0x2000);", "Add fp_retire()"},
           {"fp_promise(root);", "", "Add fp_promise()"},
           {"fp_promise(root);", "fp_promise(other);", "the same root"},
           {"fp_enter_user(root);", "fp_enter_user(root); fp_assume(cpu);", "gets to the end"}}) {
    for (const std::string engine :
         {"", "--strategy diagram", "--engine random --runs 200", "--engine z3"}) {
      const Finished run = check(edited(shootdown, from, to), engine);
      EXPECT_EQ(verdict_of(run), engine.ends_with("200") ? "inconclusive" : "vacuous")
          << from << " as " << to << engine;
      EXPECT_NE(run.out.find(advice), std::string::npos) << from << " as " << to << engine;
    }
  }
}

}  // namespace
}  // namespace flushproof::test
