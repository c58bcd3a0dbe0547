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

TEST(Explain, AProofSaysWhatItHasProvedAndOnWhatHardware) {
  const std::string by_ipi = prose_of(words_of("riscv-icache --memory sc"));
  EXPECT_THAT(by_ipi, HasSubstr("No CPU can run old code once it is promised gone"));
  EXPECT_THAT(by_ipi, HasSubstr("That assumes nothing that the manuals leave open"));
  EXPECT_THAT(by_ipi, Not(HasSubstr("Not assumed")));
  const std::string by_firmware = prose_of(words_of("riscv-icache --memory sc -D SBI=1 --verbose"));
  EXPECT_THAT(by_firmware, HasSubstr("waits for its targets (firmware-fence-waits)"));
  EXPECT_THAT(by_firmware, HasSubstr("Not assumed"));
}

TEST(Explain, AFlushThatComesTooEarlyShowsItsRefillAtTheWholeAddress) {
  const std::string prose = prose_about(R"(
    #define VA 0x2a00401000
    void *root; fp_pte_t *slot; int done;
    void fp_setup(void) { root = fp_alloc_table("root"); slot = fp_map(root, VA, fp_alloc_page("page"), FP_READ); }
    static void flush(void *unused) { fp_flush_tlb(0, VA, 0); done = 1; }
    void fp_main(unsigned cpu) {
      if (cpu) { fp_load_root(root, 0, 0); fp_enter_user(root); return; }
      fp_retire(root, VA); *slot = 0; fp_send_ipi(1, flush, NULL);
      while (!READ_ONCE(done)) {}
      fp_promise(root);
    })");
  EXPECT_THAT(prose, HasSubstr("REFILL: TLB maps 0x2a00401000"));
  EXPECT_THAT(prose, HasSubstr("the change has not reached memory"));
  EXPECT_THAT(prose, Not(HasSubstr("0x401000")));
}

TEST(Explain, AReadAndAWriteThatAHandOverOrdersAreNoRace) {
  const auto prose = [](const std::string& wait) {
    return prose_about(R"(
      int turn, x, y;
      void fp_main(unsigned cpu) {
        if (cpu) { )" + wait +
                           R"( x = 2; y = 1; return; }
        x = 1; int seen = x; smp_store_release(&turn, 1);
        while (!y) {}
        fp_assert(seen == x);
      })",
                       "--memory sc");
  };
  EXPECT_THAT(prose(""), HasSubstr("read x"));
  EXPECT_THAT(prose("while (!smp_load_acquire(&turn)) {}"), Not(HasSubstr("read x")));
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
