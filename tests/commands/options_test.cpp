// The command line, and a scenario's line of defaults.
#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

constexpr const char* empty_main = "void fp_main(unsigned int cpu) {}\n";

TEST(Options, ABadValueIsNamedWithItsOption) {
  for (const std::string setting : {"--arch mips",
                                    "--memory pso",
                                    "--engine spin",
                                    "--assume luck",
                                    "--deny luck",
                                    "--variant none",
                                    "--scenario none",
                                    "--expect fine",
                                    "--expect violated:none",
                                    "--expect holds:deadlock",
                                    "--cpus 0",
                                    "--cpus 65",
                                    "--cpus -1",
                                    "--cpus 2x",
                                    "--cpus 1.5",
                                    "--cpus 18446744073709551618",
                                    "--cores 2,,1",
                                    "--cores 2,",
                                    "--cores 0",
                                    "--cores 40,40",
                                    "--seed -1",
                                    "--seed 18446744073709551616",
                                    "--runs 0",
                                    "--runs 1e3",
                                    "--unwind -1",
                                    "--jobs 0",
                                    "--timeout 0",
                                    "--timeout -1",
                                    "--timeout nan",
                                    "--timeout inf",
                                    "--max-memory 0",
                                    "--max-memory 1G",
                                    "-D 1=2",
                                    "-D FP_LEVELS=9",
                                    "-I /no/such",
                                    "--source /no/such.c",
                                    "--patch /no/such.diff",
                                    "--tree /no/such"}) {
    EXPECT_TRUE(is_refused(check_target(words_of("riscv-icache " + setting)), {setting}))
        << setting;
  }
}

TEST(Options, UnknownAndMissingWordsAreNamed) {
  EXPECT_TRUE(is_refused(flushproof({"verify"}), {"verify"}));
  EXPECT_TRUE(is_refused(flushproof({"check"}), {"TARGET"}));
  EXPECT_TRUE(is_refused(flushproof({"replay"}), {"FILE.json"}));
  EXPECT_TRUE(is_refused(check_target({"no-such"}), {"no-such", "riscv-icache"}));
  EXPECT_TRUE(is_refused(check_target({"riscv-icache", "--fast"}), {"--fast"}));
  EXPECT_TRUE(is_refused(check_target({"riscv-icache", "--cpus"}), {"--cpus"}));
  EXPECT_TRUE(is_refused(check_target({"riscv-icache", "x86-shootdown"}), {"x86-shootdown"}));
}

TEST(Options, ContradictionsNameBothSides) {
  EXPECT_TRUE(is_refused(check(empty_main, "--cpus 3 --cores 2,2"), {"--cpus 3", "--cores 2,2"}));
  EXPECT_TRUE(is_refused(check(empty_main, "--assume cnp --deny smt-shared-tlb"),
                         {"--assume cnp", "--deny smt-shared-tlb"}));
}

TEST(Options, MemoryIsTheArchitecturesOwnUnlessItIsGiven) {
  Folder folder;
  const std::string file = folder.write("test.c", empty_main);
  const auto memory = [&](const std::string& options) {
    const Finished run = flushproof(Words{"check", "--json", file} + words_of(options));
    return nlohmann::json::parse(run.out).at("memory").get<std::string>() +
           (run.err.find("warning") == std::string::npos ? "" : ", with a warning");
  };
  EXPECT_EQ(memory("--arch riscv"), "weak");
  EXPECT_EQ(memory("--arch x86"), "tso");
  EXPECT_EQ(memory("--arch arm64"), "weak");
  EXPECT_EQ(memory("--arch arm64 --memory tso"), "tso");
  EXPECT_EQ(memory("--arch x86 --memory weak"), "weak, with a warning");
}

TEST(Options, OneThatHasNoEffectIsRefused) {
  const std::string main = empty_main;
  EXPECT_TRUE(is_refused(check(main, "--seed 3"), {"--seed", "random"}));
  EXPECT_TRUE(is_refused(check(main, "-D UNUSED=1"), {"-D UNUSED", "no effect"}));
  EXPECT_TRUE(is_refused(check("#define N 1\nint n = N;\n" + main, "-D N=2"), {"N", "test.c:1"}));
  EXPECT_TRUE(is_refused(check("#undef N\n#define N 1\nint n = N;\n" + main, "-D N=2"), {"N"}));
  EXPECT_EQ(verdict("#ifndef N\n#define N 1\n#endif\nint n = N;\n" + main, "-D N=2"), "holds");
  for (const std::string line :
       {"/* flushproof: --cpus 3 */", "// flushproof --cpus 3", "// Flushproof: --cpus 3"}) {
    Folder folder;
    EXPECT_TRUE(is_refused(check_target({folder.write("test.c", (line + "\n").append(main))}),
                           {"// flushproof:"}))
        << line;
  }
  EXPECT_TRUE(is_refused(check(main, "--assume smt-shared-tlb"), {"no CPU has a sibling"}));
  EXPECT_EQ(check(empty_main, "--assume smt-shared-tlb --cores 2").err, "");
}

TEST(Options, ExpectDecidesTheExitCode) {
  const std::string failing = "void fp_main(unsigned int cpu) { fp_assert(cpu); }";
  EXPECT_EQ(check(failing, "--expect violated").exit, 0);
  EXPECT_EQ(check(failing, "--expect violated:assertion").exit, 0);
  EXPECT_EQ(check(failing, "--expect violated:deadlock").exit, 1);
  EXPECT_EQ(check(empty_main, "--expect vacuous").exit, 1);
  EXPECT_EQ(check("not C", "--expect holds").exit, 2);
}

TEST(Options, HelpHasExamplesAndVersionANumber) {
  const Finished help = flushproof({"--help"});
  EXPECT_EQ(help.exit, 0);
  EXPECT_NE(help.out.find("flushproof check riscv-icache"), std::string::npos);
  EXPECT_NE(flushproof({"check", "--help"}).out.find("--max-memory"), std::string::npos);
  const Finished version = flushproof({"--version"});
  EXPECT_EQ(version.exit, 0);
  EXPECT_NE(version.out.find_first_of("0123456789"), std::string::npos);
}

std::string machine_of(const std::string& defaults, const std::string& options) {
  const auto json = nlohmann::json::parse(check(defaults + empty_main, options).out);
  return json.at("arch").get<std::string>() + " " + json.at("cores").dump();
}

TEST(Defaults, TheCommandLineOverridesThem) {
  const std::string line = "// flushproof: --arch x86 --cores 2,1\n";
  EXPECT_EQ(machine_of("", ""), "riscv [1,1]");
  EXPECT_EQ(machine_of(line, ""), "x86 [2,1]");
  EXPECT_EQ(machine_of(line, "--cpus 1 --arch arm64"), "arm64 [1]");
  EXPECT_EQ(machine_of("// flushproof: --cpus 3\n", "--cores 2"), "riscv [2]");
  EXPECT_EQ(
      verdict("// flushproof: -D N=1 --assume coherent-icache\n"
              "void fp_main(unsigned c) { fp_assert(N == 2 && !fp_assumed(\"coherent-icache\")); }",
              "-D N=2 --deny coherent-icache"),
      "holds");
}

TEST(Defaults, ABadOneIsASourceError) {
  EXPECT_TRUE(is_refused(check(std::string("// flushproof: --cpus many\n") + empty_main),
                         {"test.c:3", "--cpus many"}));
}

}  // namespace
}  // namespace flushproof::test
