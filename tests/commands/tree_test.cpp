// --tree, on a made-up kernel of one file.
#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

class Tree : public testing::Test {
 public:
  Tree() {
    folder.write("linux/Makefile", "VERSION = 6\nPATCHLEVEL = 99\nSUBLEVEL = 1\n");
    folder.write("linux/mm/count.c", source);
    folder.write("mine/kernel.c", "#error the tree takes the place of this file\n");
    folder.write("mine/tree.c", "#include <linux/kernel.h>\n#include \"mm/count.c\"\n");
    folder.write("mine/scenario.c", R"(
      #include "kernel.c"
      void fp_main(unsigned int cpu) { ENTRY(); }
      void fp_final(void) { fp_assert(atomic_read(&users) == 2); })");
  }

  [[nodiscard]] Finished enter(const std::string& function, const Words& more = {}) const {
    return check_target(Words{"mine", "--tree", "linux", "-D", "ENTRY=" + function} + more,
                        {folder.path()});
  }

  Folder folder;
  std::string source = R"(#include <linux/no_such_header.h>
static atomic_t users;
int unreached(struct unknown *thing)
{
#ifdef CONFIG_SMP
  return thing->field + UNKNOWN_CONSTANT;
#endif
}
static const struct unknown_ops ops __read_mostly = { .open = unreached, .name = ";" };
void get(void)
{
  atomic_inc(&users);
}
EXPORT_SYMBOL(get);
void idle(void)
{
  asm volatile("wfi");
}
)";
};

TEST_F(Tree, WhatTheScenarioDoesNotReachNeedNotCompile) {
  const Finished run = enter("get");
  ASSERT_EQ(verdict_of(run), "holds");
  const auto tree = nlohmann::json::parse(run.out).at("tree");
  EXPECT_EQ(tree.at("version"), "6.99.1");
  EXPECT_EQ(tree.at("files").dump(), R"(["mm/count.c"])");
  EXPECT_EQ(read_file(folder.path() / "linux/mm/count.c"), source);
}

TEST_F(Tree, WhatItReachesMustAndErrorsHaveTheTreesLines) {
  EXPECT_TRUE(is_refused(enter("unreached"), {"mm/count.c:6"}));
  EXPECT_TRUE(is_refused(enter("idle"), {"mm/count.c:17", "wfi", "idle"}));
}

TEST_F(Tree, APatchIsRelativeToItAndTracesHaveItsLines) {
  const std::string patch =
      folder.write("race.diff",
                   "--- a/mm/count.c\n+++ b/mm/count.c\n@@ -11,3 +11,3 @@\n {\n"
                   "-  atomic_inc(&users);\n+  users.counter++;\n }\n");
  const Finished run = enter("get", {"--patch", patch});
  ASSERT_EQ(verdict_of(run), "violated:assertion");
  const auto trace = nlohmann::json::parse(run.out).at("trace");
  EXPECT_EQ(std::ranges::count_if(trace,
                                  [](const nlohmann::json& step) {
                                    return step.value("file", "") == "mm/count.c" &&
                                           step.value("line", 0) == 12;
                                  }),
            4);
  EXPECT_EQ(read_file(folder.path() / "linux/mm/count.c"), source);
}

TEST_F(Tree, AVerdictOfNoViolationSaysWhatWasNotChecked) {
  folder.write("mine/left-out.txt", "a third\nuser.\n");
  const Words words{"mine", "--tree", "linux", "-D", "ENTRY=get"};
  for (const std::string command : {"check", "assumptions"}) {
    const std::string text = flushproof(Words{command} + words, {folder.path()}).out;
    for (const char* part : {"Not run in mm/count.c: idle, unreached.", "Left out: a third user."})
      EXPECT_NE(text.find(part), std::string::npos) << part << " in\n" << text;
  }
  const auto tree = nlohmann::json::parse(enter("get").out).at("tree");
  EXPECT_EQ(tree.at("left_out"), "a third user.");
  ASSERT_EQ(tree.at("not_run").size(), 2U);
  EXPECT_EQ(tree.at("not_run")[0].dump(), R"({"file":"mm/count.c","name":"idle"})");
}

TEST_F(Tree, AFolderThatIsNoKernelIsRefused) {
  folder.write("linux/Makefile", "all:\n");
  EXPECT_TRUE(is_refused(enter("get"), {"--tree linux", "not a Linux tree"}));
}

TEST_F(Tree, OneThatLacksTheFilesOrIsNotReadIsRefused) {
  const std::string tree = folder.path() / "linux";
  EXPECT_TRUE(is_refused(check_target({"riscv-icache", "--tree", tree}), {"arch/riscv"}));
  EXPECT_TRUE(is_refused(check("void fp_main(unsigned cpu) {}", "--tree " + tree), {"--tree"}));
}

}  // namespace
}  // namespace flushproof::test
