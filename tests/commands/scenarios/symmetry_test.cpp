// fp_wlog(): runs that differ from others only in their names.
#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

/// Each CPU uses one of four slots, which are numbered in the order of their first use.
std::string slots(const std::string& property) {
  return R"(int count[4], uses;
    FP_GHOST unsigned used;
    void fp_main(unsigned cpu) {
      unsigned slot = fp_choose(4);
      if (slot >= used) fp_wlog(slot == used++);
      if (BUG_IN) count[slot]++; else __atomic_fetch_add(&count[slot], 1, __ATOMIC_SEQ_CST);
    }
    void fp_final(void) { fp_assert()" +
         property + "); }";
}

std::string all_counted() { return slots("count[0] + count[1] + count[2] + count[3] == 2"); }

TEST(Symmetry, KeepsABugThatTreatsAllAlike) {
  for (const char* options :
       {"--strategy explicit", "--strategy diagram", "--memory weak", "--no-reduce"})
    EXPECT_EQ(without_and_with_bug(all_counted(), options), "holds, violated:assertion") << options;
  EXPECT_EQ(verdict(all_counted(), "-D BUG_IN=1 --engine z3"), "violated:assertion");
}

TEST(Symmetry, AFalseClaimShowsWithoutTheReductionAndInRandomRuns) {
  const std::string lopsided = slots("count[3] == 0");
  EXPECT_EQ(verdict(lopsided, "-D BUG_IN=0"), "holds");
  EXPECT_EQ(verdict(lopsided, "-D BUG_IN=0 --no-reduce"), "violated:assertion");
  EXPECT_EQ(verdict(lopsided, "-D BUG_IN=0 --engine random"), "violated:assertion");
}

}  // namespace
}  // namespace flushproof::test
