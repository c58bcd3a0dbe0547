// What a report says of reordering, and of what a violation depends on.
#include <gmock/gmock.h>

#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* crossed_flags = R"(
  int x, y;
  FP_GHOST int seen;
  void fp_main(unsigned cpu) {
    if (cpu) { y = 1; seen += x; } else { x = 1; seen += y; }
  }
  void fp_final(void) { fp_assert(seen); })";

constexpr const char* unfenced_reader = R"(
  int data, flag, other;
  void fp_main(unsigned cpu) {
    if (cpu) { if (flag) fp_assert(data); } else { other = 1; data = 1; smp_wmb(); flag = 1; }
  })";

/// The text report, with each run of spaces and line ends as one space.
std::string prose_of(const Words& arguments) {
  std::string prose;
  for (const char c : flushproof(Words{"check"} + arguments).out) {
    const bool is_space = c == ' ' || c == '\n';
    if (!is_space || !prose.ends_with(' ')) prose += is_space ? ' ' : c;
  }
  return prose;
}

std::string prose_about(const std::string& body, const std::string& options = "") {
  Folder folder;
  return prose_of(Words{folder.write("test.c", "#include <flushproof.h>\n" + body)} +
                  words_of(options));
}

nlohmann::json violation_of(const std::string& arguments) {
  return nlohmann::json::parse(flushproof(words_of("check --json " + arguments)).out)
      .at("violation");
}

TEST(Explain, AStoreThatWasOvertakenIsShownAndNeedsTso) {
  for (const char* memory : {"--memory tso", "--memory weak"}) {
    const std::string prose = prose_about(crossed_flags, memory);
    EXPECT_THAT(prose, HasSubstr(" = 1 (BUFFERED)"));
    EXPECT_THAT(prose, HasSubstr("was still buffered when CPU"));
    EXPECT_THAT(prose, HasSubstr("The bug needs tso memory. It holds under sc."));
  }
}

TEST(Explain, AnOldValueIsShownAndNoStoreIsHeldForNothing) {
  for (const char* engine : {"--engine exhaustive", "--engine random"}) {
    const std::string prose = prose_about(unfenced_reader, engine);
    EXPECT_THAT(prose, HasSubstr("data is 0 (OLD value)"));
    EXPECT_THAT(prose, HasSubstr("CPU 1's load of data"));
    EXPECT_THAT(prose, HasSubstr("The bug needs weak memory. It holds under sc and tso."));
    EXPECT_THAT(prose, HasSubstr("No single change of assumption would hide it."));
    EXPECT_THAT(prose, Not(HasSubstr("BUFFERED")));
  }
}

TEST(Explain, ABugThatNeedsNoReorderingIsShownWithout) {
  const std::string prose = prose_of(words_of("riscv-icache --variant wrong-cpu"));
  EXPECT_THAT(prose, HasSubstr("It is violated under sc too."));
  for (const char* text : {"BUFFERED", "OLD value", "The bug needs", "no report"}) {
    EXPECT_THAT(prose, Not(HasSubstr(text)));
  }
}

TEST(Explain, AProtocolSaysWhatIsKnownOfItsWeakGaps) {
  EXPECT_THAT(prose_of({"riscv-icache"}), HasSubstr("We know of no report of them from hardware."));
  EXPECT_EQ(violation_of("riscv-icache").at("needs_memory"), "weak");
}

TEST(Explain, OnlyAnAssumptionThatHidesEveryTraceIsNamed) {
  using Json = nlohmann::json;
  EXPECT_EQ(violation_of("x86-shootdown --variant pruned").at("hidden_by"),
            Json({{"smt-shared-tlb", true}}));
  EXPECT_EQ(violation_of("x86-shootdown --variant pruned -D SWITCH=1").at("hidden_by"),
            Json::object());
  EXPECT_EQ(violation_of("riscv-gup --memory sc --deny firmware-fence-waits").at("hidden_by"),
            Json({{"firmware-fence-waits", true}}));
}

TEST(Explain, ASearchThatIsCutShortClaimsNothing) {
  const std::string prose = prose_about(R"(
    unsigned long count;
    void fp_main(unsigned cpu) {
      fp_assert(fp_assumed("coherent-icache"));
      while (fp_repeat()) count++;
    })",
                                        "--cpus 1 --memory sc --max-memory 40");
  EXPECT_THAT(prose, HasSubstr("With --assume coherent-icache this trace is ruled out, but"));
  EXPECT_THAT(prose, Not(HasSubstr("would hide it")));
}

}  // namespace
}  // namespace flushproof::test
