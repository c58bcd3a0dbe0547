// What a trace says was reordered, and the barriers that it offers.
#include <gmock/gmock.h>

#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

using testing::UnorderedElementsAre;

/// CPU 0's statements are on lines 3 and 4, and CPU 1's on lines 6 and 7.
nlohmann::json violation_in(const Words& statements, const std::string& wrong,
                            const std::string& options) {
  const Finished run =
      check("int x, y; FP_GHOST int a, b;\nvoid fp_main(unsigned cpu) { int r = 0; if (!cpu) {\n" +
                statements.at(0) + "\n" + statements.at(1) + "\na = r; } else {\n" +
                statements.at(2) + "\n" + statements.at(3) +
                "\nb = r; } }\nvoid fp_final(void) { fp_assert(!(" + wrong + ")); }",
            options);
  EXPECT_EQ(verdict_of(run), "violated:assertion");
  return nlohmann::json::parse(run.out).at("violation");
}

Words barriers_in(const nlohmann::json& violation) {
  EXPECT_EQ(violation.at("repair").at("verdict"), "holds");
  Words barriers;
  for (const auto& added : violation.at("repair").at("barriers")) {
    barriers.push_back(added.at("barrier").get<std::string>() + " " +
                       added.at("place").get<std::string>() + " " + added.at("line").dump());
  }
  return barriers;
}

TEST(Repairs, NameThePairThatWasReordered) {
  const auto violation =
      violation_in({"x = 1;", "y = 1;", "r = y; smp_rmb();", "r = r && !x;"}, "b", "--memory weak");
  ASSERT_EQ(violation.at("reordered").size(), 1U);
  const auto& pair = violation.at("reordered").at(0);
  EXPECT_EQ(pair.at("cpu"), 0);
  EXPECT_EQ(pair.at("earlier").at("line"), 3);
  EXPECT_EQ(pair.at("later").at("line"), 4);
  EXPECT_THAT(barriers_in(violation), UnorderedElementsAre("smp_wmb() after 3"));
}

TEST(Repairs, AreTheWeakestBarrierOnEachSide) {
  EXPECT_THAT(barriers_in(violation_in({"x = 1;", "y = 1;", "r = y;", "r = r && !x;"}, "b",
                                       "--memory weak")),
              UnorderedElementsAre("smp_wmb() after 3", "smp_rmb() after 6"));
  EXPECT_THAT(barriers_in(violation_in({"x = 1;", "r = y;", "y = 1;", "r = x;"}, "!a && !b",
                                       "--arch x86 --memory tso")),
              UnorderedElementsAre("smp_mb() after 3", "smp_mb() after 6"));
}

TEST(Repairs, KnowWhatEachArchitecturesBarriersOrder) {
  const Words load_buffering{"r = x;", "y = 1;", "r = y; smp_mb();", "x = 1;"};
  EXPECT_THAT(barriers_in(violation_in(load_buffering, "a && b", "--memory weak --arch arm64")),
              UnorderedElementsAre("smp_rmb() after 3"));
  EXPECT_THAT(barriers_in(violation_in(load_buffering, "a && b", "--memory weak --arch riscv")),
              UnorderedElementsAre("smp_mb() after 3"));
}

TEST(Repairs, AreNotOfferedForWhatNeedsNoReordering) {
  const auto violation =
      violation_in({"x = 1;", "y = 1;", "r = x;", "r = r && !y;"}, "b", "--memory weak");
  EXPECT_TRUE(violation.at("reordered").empty());
  EXPECT_FALSE(violation.contains("repair"));
}

}  // namespace
}  // namespace flushproof::test
