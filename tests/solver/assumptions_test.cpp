// The `assumptions` command, which must say the same under either engine.
#include <gmock/gmock.h>

#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

class Surveys : public testing::TestWithParam<const char*> {
 protected:
  static Finished survey(const Words& arguments) {
    return flushproof(Words{"assumptions", "--memory", "sc", "--engine", GetParam()} + arguments);
  }

  /// "EXIT HOLDS_WHEN".
  static std::string cases_of(const Words& arguments) {
    const Finished run = survey(arguments + Words{"--json"});
    const auto json = nlohmann::json::parse(run.out, nullptr, false);
    return std::to_string(run.exit) + " " +
           (json.is_discarded() ? run.err : json.at("holds_when").dump());
  }

  /// The text, with no line breaks.
  static std::string said_about(const Words& arguments) {
    std::string text = survey(arguments).out;
    std::ranges::replace(text, '\n', ' ');
    return text;
  }

  /// A scenario that runs `statements`, in which A and B are two assumptions.
  Words running(const std::string& statements) {
    return {folder.write("test.c",
                         "#include <flushproof.h>\n"
                         "#define A fp_assumed(\"coherent-icache\")\n"
                         "#define B fp_assumed(\"fence-i-orders-data\")\n"
                         "int x; void fp_main(unsigned cpu) {" +
                             statements + "}")};
  }

  static Words pruned(const std::string& cores) {
    return words_of("x86-shootdown --variant pruned --cores " + cores);
  }

  Folder folder;
};

INSTANTIATE_TEST_SUITE_P(Engines, Surveys, testing::Values("exhaustive", "z3"),
                         [](const auto& engine) { return engine.param; });

TEST_P(Surveys, AlwaysIsOneEmptyCase) {
  EXPECT_EQ(cases_of(running("x = A;")), "0 [{}]");
  EXPECT_THAT(said_about(running("")), testing::HasSubstr("holds with no hardware assumption"));
}

TEST_P(Surveys, NeverIsNoCase) {
  EXPECT_EQ(cases_of(running("fp_assert(A && !cpu);")), "1 []");
  EXPECT_THAT(said_about(running("fp_assert(false);")), testing::HasSubstr("never holds"));
}

TEST_P(Surveys, ACaseNamesAllThatItNeedsAndNoMore) {
  EXPECT_EQ(cases_of(running("x = B; fp_assert(A);")), R"(0 [{"coherent-icache":true}])");
  EXPECT_EQ(cases_of(running("fp_assert(A && B);")),
            R"(0 [{"coherent-icache":true,"fence-i-orders-data":true}])");
}

TEST_P(Surveys, AlternativesAreSeparateCases) {
  EXPECT_EQ(cases_of(running("fp_assert(A || B);")),
            R"(0 [{"coherent-icache":true},{"fence-i-orders-data":true}])");
  EXPECT_THAT(said_about(running("fp_assert(A || B);")), testing::HasSubstr("; or if "));
}

TEST_P(Surveys, AnAssumptionMayHaveToBeFalse) {
  EXPECT_EQ(cases_of(running("fp_assert(!A);")), R"(0 [{"coherent-icache":false}])");
  EXPECT_THAT(said_about(running("fp_assert(!A);")), testing::HasSubstr("it is not so that"));
}

TEST_P(Surveys, OneThatIsOnByDefaultIsNamedToo) {
  const std::string file = folder.write("test.c", R"(#include <flushproof.h>
    int done;
    void note(void *unused) { done = 1; }
    void fp_main(unsigned cpu) { if (!cpu) { fp_firmware_call(2, note, NULL); fp_assert(done); } })");
  EXPECT_EQ(cases_of({file}), R"(0 [{"firmware-fence-waits":true}])");
}

TEST_P(Surveys, WhatTheUserPinsIsInNoCase) {
  const Words both = running("fp_assert(A && B);");
  EXPECT_EQ(cases_of(both + words_of("--assume coherent-icache")),
            R"(0 [{"fence-i-orders-data":true}])");
  EXPECT_EQ(cases_of(both + words_of("--deny coherent-icache")), "1 []");
}

TEST_P(Surveys, AVacuousOrStoppedOneIsUndecided) {
  EXPECT_EQ(cases_of(running("if (x) fp_cover(\"never\");")), "3 []");
  EXPECT_EQ(cases_of(running("for (long i = 0; i < 4000; i++) for (long j = 0; j < 4000; j++)"
                             "for (long k = 0; k < 4000; k++) {}") +
                     words_of("--timeout 0.7")),
            "3 []");
}

TEST_P(Surveys, PruningNeedsASharedTlb) {
  EXPECT_EQ(cases_of(pruned("2,2")), R"(0 [{"smt-shared-tlb":true}])");
  const std::string text = said_about(pruned("2"));
  EXPECT_THAT(text, testing::HasSubstr("only if SMT siblings share a TLB"));
  EXPECT_THAT(text, testing::HasSubstr("which x86 does not promise"));
  EXPECT_THAT(text, testing::HasSubstr("What happens without smt-shared-tlb"));
}

TEST_P(Surveys, NothingHelpsPruningOnUnevenCores) { EXPECT_EQ(cases_of(pruned("2,1")), "1 []"); }

TEST_P(Surveys, TheCounterexampleForANeededAssumptionReplays) {
  for (const auto& [target, needed] : {std::pair{pruned("2"), "smt-shared-tlb"},
                                       std::pair{running("fp_assert(!A);"), "coherent-icache"}}) {
    const auto json = nlohmann::json::parse(survey(target + Words{"--json"}).out);
    const auto& trial = json.at("trials").at(json.at("needed_for").at(needed).get<std::size_t>());
    const Finished replayed = flushproof({"replay", folder.write("trial.json", trial.dump())});
    EXPECT_EQ(replayed.exit, 1) << replayed.err;
  }
}

TEST(Survey, RandomRunsAreRefused) {
  EXPECT_TRUE(
      is_refused(flushproof(words_of("assumptions riscv-icache --memory sc --engine random")),
                 {"--engine random"}));
}

}  // namespace
}  // namespace flushproof::test
