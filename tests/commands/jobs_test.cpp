// --jobs changes how long a command takes, and nothing else.
#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

/// What the command prints with one thread, which it must also print with several.
std::string whatever_the_jobs(const Words& command) {
  const Finished alone = flushproof(command + words_of("--jobs 1"));
  const Finished spread = flushproof(command + words_of("--jobs 5"));
  EXPECT_EQ(spread.exit, alone.exit);
  EXPECT_EQ(spread.out, alone.out);
  EXPECT_EQ(spread.err, alone.err);
  return alone.out;
}

nlohmann::json random_runs(const std::string& body, const std::string& options) {
  Folder folder;
  const std::string file = folder.write("test.c", "#include <flushproof.h>\n" + body);
  return nlohmann::json::parse(whatever_the_jobs(
      Words{"check", file} + words_of("--engine random --memory sc --cpus 1 --json " + options)));
}

TEST(Jobs, RandomRunsAddUpOverTheirStreams) {
  const auto result = random_runs(
      "void fp_main(unsigned cpu) { fp_cover(\"all\");\n if (fp_choose(3)) fp_cover(\"some\"); }",
      "--runs 12345");
  EXPECT_EQ(result.at("stats").at("runs"), 12345);
  EXPECT_EQ(result.at("covers").at(0).at("hits"), 12345);
}

TEST(Jobs, TheFirstFailingRunIsReportedThoughItIsInALaterStream) {
  const auto result = random_runs(
      "void fp_main(unsigned cpu) { fp_assert(fp_choose(60000) != 77); }", "--runs 1000000");
  EXPECT_EQ(result.at("verdict"), "violated");
  EXPECT_GT(result.at("stats").at("runs"), 10'000);
}

TEST(Jobs, AssumptionsMutantsAndReviewsAreTheSame) {
  for (const char* command : {"assumptions x86-shootdown --variant pruned --memory sc --json",
                              "mutate riscv-icache --memory sc --json",
                              "review riscv-icache --variant late-mask --memory tso --json"}) {
    const std::string printed = whatever_the_jobs(words_of(command));
    EXPECT_NE(printed.find("\"violated\""), std::string::npos) << command;
    EXPECT_NE(printed.find("\"holds\""), std::string::npos) << command;
  }
}

TEST(Jobs, AViolationIsExplainedAlikeBesideTheSearchForOthers) {
  const auto result =
      nlohmann::json::parse(whatever_the_jobs(words_of("check riscv-icache --json")));
  EXPECT_EQ(result.at("verdict"), "violated");
  EXPECT_TRUE(result.at("violation").contains("repair"));
}

TEST(Jobs, ManyFitInFourGibibytesOfAddressSpace) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer reserves terabytes";
#endif
  Folder folder;
  const std::string file = folder.write("test.c", "void fp_main(unsigned cpu) {}");
  EXPECT_EQ(verdict_of(check_target(Words{file} + words_of("--engine random --jobs 4096"),
                                    {.address_space = 4UL << 30})),
            "not-found");
}

}  // namespace
}  // namespace flushproof::test
