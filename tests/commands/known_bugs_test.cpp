// The bugs that shipped: each is found under its own name, and its fix holds.
#include <map>

#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

const std::map<std::string, std::string>& kinds_of_known_bugs() {
  static const std::map<std::string, std::string> kinds{
      {"asid-reuse", "foreign-tlb"},       {"early-clean-flag", "stale-icache"},
      {"moved-broadcast", "stale-tlb"},    {"mremap-late-flush", "freed-page"},
      {"reclaim-mprotect", "stale-tlb"},   {"riscv-remote-fence", "stale-icache"},
      {"two-queues", "deadlock"},          {"x86-lazy-table", "freed-table"},
      {"riscv-asid-mask", "stale-tlb"},    {"riscv-nonleaf", "freed-table"},
      {"x86-switch-barrier", "stale-tlb"}, {"x86-switch-window", "stale-tlb"},
  };
  return kinds;
}

class KnownBug : public testing::TestWithParam<std::pair<const std::string, std::string>> {};

TEST_P(KnownBug, IsFoundAndReplaysAndItsFixHolds) {
  const auto& [name, kind] = GetParam();
  EXPECT_EQ(verdict_of(flushproof({"check", name, "--json"})), "holds");

  const Finished broken = flushproof({"check", name, "--variant", "broken", "--json"});
  ASSERT_EQ(verdict_of(broken), "violated:" + kind);
  Folder folder;
  EXPECT_EQ(flushproof({"replay", folder.write("trace.json", broken.out)}).exit, 1);
}

INSTANTIATE_TEST_SUITE_P(Shipped, KnownBug, testing::ValuesIn(kinds_of_known_bugs()),
                         [](const auto& row) {
                           std::string name = row.param.first;
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

TEST(KnownBugs, AreListedApartFromTheProtocols) {
  const std::string list = flushproof({"list"}).out;
  const std::size_t heading = list.find("\nKnown bugs");
  ASSERT_NE(heading, std::string::npos);
  const std::string section = list.substr(heading, list.find("\n\n", heading) - heading);
  EXPECT_EQ(std::ranges::count(section, '\n'), kinds_of_known_bugs().size() + 1) << section;
  for (const auto& [name, kind] : kinds_of_known_bugs()) {
    EXPECT_NE(section.find("  " + name + " "), std::string::npos) << name;
    EXPECT_EQ(("\n" + list).find("\n" + name), std::string::npos) << name << " is no protocol";
  }
  EXPECT_LT(list.find("riscv-icache"), heading);
  EXPECT_TRUE(is_refused(flushproof({"check", "two-queue"}), {"known bugs: ", "two-queues"}));
}

}  // namespace
}  // namespace flushproof::test
