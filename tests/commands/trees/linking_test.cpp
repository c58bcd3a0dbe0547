// Which of a tree's code runs, and what the verdict says of it.
#include <gmock/gmock.h>

#include "tests/commands/trees/made_up.hpp"

namespace flushproof::test {
namespace {

using Linking = MadeUpTree;
using testing::HasSubstr;

TEST_F(Linking, AFileIsLinkedOnceARunNeedsItAndNoOtherIsCompiled) {
  folder.write("linux/mm/broken.c", "this is no C\n");
  const Finished run = enter("get");
  ASSERT_EQ(verdict_of(run), "holds");
  const auto tree = nlohmann::json::parse(run.out).at("tree");
  EXPECT_EQ(tree.at("version"), "6.99.1");
  EXPECT_EQ(tree.at("files").dump(), R"(["mm/count.c"])");
  EXPECT_THAT(read_file(tree.at("dot_config").get<std::string>()), HasSubstr("CONFIG_ATOMIC=y"));
}

TEST_F(Linking, WhatIsUndefinedIsRefusedWhenARunReachesIt) {
  EXPECT_TRUE(is_refused(enter("delegate"), {"mm/count.c:18", "elsewhere", "FP_REPLACES"}));
  EXPECT_TRUE(is_refused(enter("idle"), {"mm/count.c:14", "wfi", "idle"}));
  folder.write("linux/mm/other.c", "extern int step;\nvoid elsewhere(void)\n{\n  step++;\n}\n");
  EXPECT_TRUE(is_refused(enter("delegate"), {"mm/other.c:4", "undefined variable step"}));
}

TEST_F(Linking, AWeakDefaultNeverRunsInThePlaceOfWhatOverridesIt) {
  folder.write("linux/mm/count.c",
               source + "void __attribute__((weak)) elsewhere(void)\n{\n  get();\n}\n");
  EXPECT_EQ(verdict_of(enter("delegate")), "holds");
  folder.write("linux/mm/strong.c", "void elsewhere(void)\n{\n}\n");
  EXPECT_EQ(verdict_of(enter("delegate")), "violated:assertion");
}

TEST_F(Linking, AModelTakesTheRealFunctionsPlaceAndIsReported) {
  folder.write("mine/tree.c", R"(#include <flushproof/core.h>
    extern int users;
    FP_LINK("mm/count.c");
    FP_REPLACES(get) static void model(void) { users = 2; })");
  const Finished run = enter("get", patch("mm/count.c", "STEP, __", "7, __"));
  ASSERT_EQ(verdict_of(run), "holds");
  EXPECT_EQ(nlohmann::json::parse(run.out).at("tree").at("replaced").dump(),
            R"([{"by":"tree.c:4","name":"get","real":"mm/count.c:4"}])");
  EXPECT_EQ(review("--patch patch").exit, 3);
}

TEST_F(Linking, APatchIsRelativeToTheTreeAndTracesHaveItsLines) {
  const Finished run = enter("get", patch("mm/count.c", "#ifdef", "#ifndef"));
  ASSERT_EQ(verdict_of(run), "violated:assertion");
  const auto trace = nlohmann::json::parse(run.out).at("trace");
  EXPECT_EQ(std::ranges::count_if(trace,
                                  [](const nlohmann::json& step) {
                                    return step.value("file", "") == "mm/count.c" &&
                                           step.value("line", 0) == 9;
                                  }),
            4);
  EXPECT_EQ(read_file(folder.path() / "linux/mm/count.c"), source);
  EXPECT_EQ(this->run({"replay", folder.write("stored.json", run.out)}).exit, 1);
}

TEST_F(Linking, AResultWhoseStepsNoLongerLineUpIsFoundAgain) {
  auto stored = nlohmann::json::parse(enter("get", patch("mm/count.c", "#ifdef", "#ifndef")).out);
  // As the releases that had no races stored it.
  stored.erase("start");
  stored["violation"].erase("race");
  const Finished again = run({"replay", folder.write("stored.json", stored.dump())});
  EXPECT_EQ(again.exit, 1);
  EXPECT_THAT(again.err, HasSubstr("no longer line up"));
}

TEST_F(Linking, AVerdictOfNoViolationSaysWhatWasNotChecked) {
  folder.write("mine/left-out.txt", "a third\nuser.\n");
  for (const std::string command : {"check", "assumptions"}) {
    const std::string text =
        run(words_of(command + " mine --tree linux -D ENTRY=get --verbose")).out;
    for (const char* part : {"Not run in mm/count.c: delegate, idle.", "Left out: a third user."})
      EXPECT_THAT(text, HasSubstr(part));
  }
  const auto tree = nlohmann::json::parse(enter("get").out).at("tree");
  EXPECT_EQ(tree.at("left_out"), "a third user.");
  ASSERT_EQ(tree.at("not_run").size(), 2U);
  EXPECT_EQ(tree.at("not_run")[1].dump(), R"({"file":"mm/count.c","name":"idle"})");
}

TEST_F(Linking, AHeaderThatAPatchAddsIsReadAndAFileThatItRemovesIsMissed) {
  folder.write(
      "patch",
      "--- /dev/null\n+++ b/include/linux/new.h\n@@ -0,0 +1,2 @@\n"
      "+#undef STEP\n+#define STEP 2\n" +
          diff_of(source, edited(source, "int users;", "#include <linux/new.h>\nint users;"),
                  "mm/count.c"));
  EXPECT_EQ(review("--patch patch").exit, 1);
  folder.write("patch",
               "--- a/include/linux/step.h\n+++ /dev/null\n@@ -1 +0,0 @@\n-#define STEP 1\n");
  EXPECT_TRUE(is_refused(review("--patch patch"), {"step.h", "the patch removes this file"}));
}

TEST_F(Linking, AFolderThatIsNoKernelOrLacksTheArchitectureIsRefused) {
  EXPECT_TRUE(is_refused(enter("get", "--arch x86"), {"has no arch/x86"}));
  EXPECT_TRUE(is_refused(check_target({"linux"}), {"--tree"}));
  EXPECT_TRUE(
      is_refused(run(words_of("check x86-shootdown --tree linux")), {"reads nothing from a tree"}));
  folder.write("linux/Makefile", "all:\n");
  EXPECT_TRUE(is_refused(enter("get"), {"--tree linux", "not a Linux tree"}));
}

}  // namespace
}  // namespace flushproof::test
