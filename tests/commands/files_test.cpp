// Targets, and files as other systems name and save them.
#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

constexpr const char* fails_on_cpu_2 =
    "// flushproof: --cpus 3\n"
    "#include <flushproof.h>\n"
    "void fp_main(unsigned int cpu) { fp_assert(cpu != 2); }";

TEST(Files, AUsersFolderWorksAsABuiltInOne) {
  Folder folder;
  folder.write("mine/kernel.c", "#include <flushproof.h>\nstatic int hidden = 1;\n");
  folder.write("mine/scenario.c", "void fp_main(unsigned cpu) { fp_assert(hidden == 1); }\n");
  folder.write("mine/other.c", "void fp_main(unsigned cpu) { fp_assert(hidden == 2); }\n");
  folder.write("mine/two.patch",
               "Makes it two.\n\n--- a/kernel.c\n+++ b/kernel.c\n@@ -1,2 +1,2 @@\n"
               " #include <flushproof.h>\n-static int hidden = 1;\n+static int hidden = 2;\n");
  const auto with = [&](const std::string& arguments) {
    return verdict_of(check_target(words_of(arguments), {folder.path()}));
  };
  EXPECT_EQ(with("mine/"), "holds");
  EXPECT_EQ(with("mine --variant two"), "violated:assertion");
  EXPECT_EQ(with("mine --variant two --scenario other"), "holds");
}

TEST(Files, WhatIsNoScenarioIsRefusedByName) {
  Folder folder;
  EXPECT_TRUE(is_refused(check_target({folder.path()}), {"scenario.c"}));
  EXPECT_TRUE(is_refused(check_target({folder.path() / "absent.c"}), {"absent.c"}));
  EXPECT_TRUE(is_refused(check_target({folder.write("notes.txt", "")}), {"notes.txt"}));
  EXPECT_TRUE(is_refused(check_target({folder.write("empty.c", "")}), {"empty.c", "fp_main"}));
  EXPECT_TRUE(
      is_refused(check_target({folder.write("binary.c", {"\177ELF\0\xff\1", 7})}), {"binary.c"}));
}

TEST(Files, OddNamesStayText) {
  Folder folder;
  for (const std::string name : {"with space/a b.c", R"(it's "quoted"/a\b.c)", "-dash.c", "@list.c",
                                 "$(x);`y`*.c", "caf\xe9.c"}) {
    folder.write(name, fails_on_cpu_2);
    // The parser refuses JSON that is not valid UTF-8.
    EXPECT_EQ(verdict_of(check_target({"--", name}, {folder.path()})), "violated:assertion")
        << name;
  }
}

TEST(Files, DefinesAndCoverNamesStayText) {
  Folder folder;
  const std::string file = folder.write("test.c",
                                        "#include <flushproof.h>\nvoid fp_main(unsigned cpu) {\n"
                                        "fp_cover(NAME);\nfp_cover(\"\\xff\\n\"); }");
  const Finished run = check_target({file, "-D", R"(NAME="$HOME; `a` \"b\" <c>,d")"});
  ASSERT_EQ(verdict_of(run), "holds");
  EXPECT_EQ(nlohmann::json::parse(run.out).at("covers").at(0).at("name"),
            R"($HOME; `a` "b" <c>,d)");
}

TEST(Files, LineEndsMarksAndEncodingsChangeNothing) {
  const std::string plain = fails_on_cpu_2;
  std::string crlf;
  for (const std::string& line : words_of(plain, '\n')) crlf += line + "\r\n";
  Folder folder;
  const Finished expected = check_target({folder.write("test.c", plain + "\n")});
  ASSERT_EQ(verdict_of(expected), "violated:assertion");
  for (const std::string& text : {plain, crlf, "\xEF\xBB\xBF" + crlf, plain + " /* Andr\xe9 */"})
    EXPECT_EQ(check_target({folder.write("test.c", text)}).out, expected.out) << text;
}

TEST(Files, JsonHasThePromisedFields) {
  const auto json =
      nlohmann::json::parse(check_target({"riscv-icache", "--variant", "late-mask"}).out);
  EXPECT_EQ(json.at("schema"), 1);
  EXPECT_EQ(json.at("violation").at("kind"), "stale-icache");
  EXPECT_GT(json.at("stats").at("states"), 0);
  EXPECT_GT(json.at("stats").at("transitions"), 0);
  ASSERT_FALSE(json.at("trace").empty());
  for (const auto& step : json.at("trace")) EXPECT_TRUE(step.at("cpu").is_number_integer());
}

TEST(Files, AClosedPipeLeavesTheExitCodeAlone) {
  const Launch closed{.closed_pipe = true};
  EXPECT_EQ(flushproof({"list"}, closed).exit, 0);
  EXPECT_EQ(check_target({"riscv-icache", "--variant", "wrong-cpu"}, closed).exit, 1);
}

}  // namespace
}  // namespace flushproof::test
