// Programs that are too large or never end.
#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

constexpr const char* endless_states =
    "unsigned long n; void fp_main(unsigned cpu) { for (;;) n = 3 * n + cpu; }";

testing::AssertionResult is_stopped_by(const Finished& run, const std::string& cause) {
  if (verdict_of(run) != "inconclusive") return testing::AssertionFailure() << verdict_of(run);
  const std::string named = nlohmann::json::parse(run.out).at("stopped_by").dump();
  return testing::AssertionResult(named.find(cause) != std::string::npos) << named;
}

TEST(Limits, TimeoutStopsASearch) {
  EXPECT_TRUE(is_stopped_by(check(endless_states, "--timeout 0.5"), "--timeout"));
}

TEST(Limits, TimeoutStopsAPurelyLocalLoopInEitherEngineAndInSetUp) {
  const std::string loop = "{ for (unsigned long i = 1; i; i++) {} }\n";
  EXPECT_TRUE(
      is_stopped_by(check("void fp_main(unsigned cpu)" + loop, "--timeout 0.7"), "--timeout"));
  EXPECT_TRUE(is_stopped_by(check("void fp_main(unsigned cpu) {} void fp_setup(void)" + loop,
                                  "--timeout 0.7 --engine random"),
                            "--timeout"));
}

TEST(Limits, MaxMemoryStopsASearch) {
  EXPECT_TRUE(is_stopped_by(check(endless_states, "--max-memory 16"), "--max-memory 16"));
}

TEST(Limits, SigintGivesAVerdict) {
  Folder folder;
  // The warning comes between compiling and searching.
  EXPECT_TRUE(is_stopped_by(
      check_target({folder.write("test.c", endless_states), "--arch", "x86", "--memory", "weak"},
                   {.interrupt_after = "warning"}),
      "SIGINT"));
}

TEST(Limits, SigtermAndSighupLeaveNoTemporaryFolder) {
  Folder folder;
  Folder temporary;
  // The header never comes, so the signal finds the compiler at work.
  folder.write("test.c", "#include \"slow.h\"\n");
  ASSERT_EQ(run_program({"mkfifo", "slow.h"}, {.folder = folder.path()}).exit, 0);
  for (const auto& [name, number] : {std::pair{"TERM", 15}, {"HUP", 1}}) {
    const Finished run =
        run_program({"env", "TMPDIR=" + temporary.path().string(), "timeout", "--foreground",
                     "--preserve-status", "-s", name, "1", FLUSHPROOF_BINARY, "check", "test.c"},
                    {.folder = folder.path()});
    EXPECT_EQ(run.exit, 128 + number) << run.err;
    EXPECT_TRUE(std::filesystem::is_empty(temporary.path())) << name;
  }
}

TEST(Limits, FillingALargeArrayTakesLittleMemory) {
  EXPECT_EQ(without_and_with_bug(R"(
    char bytes[65536];
    void fp_main(unsigned cpu) {
      if (cpu) return;
      __builtin_memset(bytes, 1, sizeof bytes - BUG_IN);
      fp_assert(bytes[0] && bytes[40000] && bytes[65535]);
    })",
                                 "--max-memory 64"),
            "holds, violated:assertion");
}

TEST(Limits, Z3EndsALoopWhoseCountIsChosen) {
  const Finished run =
      check("int x; void fp_main(unsigned cpu) { int k = fp_choose(2) + 4; while (k--) x++; }",
            "--engine z3 --cpus 1");
  EXPECT_EQ(verdict_of(run), "holds");
  EXPECT_LT(nlohmann::json::parse(run.out).at("stats").at("transitions"), 50);
}

TEST(Limits, FourGibibytesOfAddressSpaceAreEnough) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer reserves terabytes";
#endif
  EXPECT_EQ(verdict_of(check_target({"riscv-icache"}, {.address_space = 4UL << 30})), "holds");
}

TEST(Limits, SixtyFourCpusRun) {
  EXPECT_EQ(verdict("void fp_main(unsigned cpu) { fp_assert(cpu != 63); }", "--cpus 64"),
            "violated:assertion");
}

TEST(Limits, AFileOrAnObjectThatIsTooLargeIsRefused) {
  EXPECT_TRUE(is_refused(check(std::string((16UL << 20) + 1, ' ')), {"test.c", "16 MiB"}));
  const std::string user = "void fp_main(unsigned cpu) { big[sizeof(big) - 1] = 1; }";
  EXPECT_EQ(verdict("char big[4 << 20];" + user), "holds");
  EXPECT_TRUE(is_refused(check("char big[1L << 40];" + user), {"big", "4 MiB"}));
  EXPECT_TRUE(is_refused(check("void fp_main(unsigned cpu) { char big[5 << 20]; big[0] = 1; }"),
                         {"big", "4 MiB"}));
}

TEST(Limits, DeepRecursionRunsAndUnboundedRecursionIsRefused) {
  const std::string code =
      "int down(int n) { return n ? down(n - 1) + 1 : 0; }\n"
      "void fp_main(unsigned cpu) { fp_assert(down(N) == N); }";
  EXPECT_EQ(verdict(code, "-D N=1000"), "holds");
  EXPECT_TRUE(is_refused(check(code, "-D N=-1"), {"test.c:1", "down", "1024"}));
}

}  // namespace
}  // namespace flushproof::test
