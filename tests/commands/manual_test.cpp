// The man page and bash's completion.
#include <gmock/gmock.h>

#include "request/option_table.hpp"
#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

TEST(Manual, ThePageHasEveryOptionThatAUserMayGive) {
  std::string page = flushproof({"manual"}).out;
  std::erase(page, '\\');
  EXPECT_THAT(page, testing::StartsWith(".TH FLUSHPROOF 1"));
  for (const OptionInfo& option : option_table) {
    const bool is_listed = page.find("&" + std::string(option.name) + "fR") != std::string::npos;
    EXPECT_EQ(is_listed, option.role != Role::stored) << option.name;
  }
}

TEST(Manual, BashCompletesCommandsTargetsOptionsAndValues) {
  Folder folder;
  folder.write("completion", flushproof({"completion"}).out);
  const auto completed = [&](const std::string& line) {
    const std::string script =
        R"(. ./completion; COMP_WORDS=("$0" "$@"); COMP_CWORD=$#; _flushproof; echo "${COMPREPLY[*]}")";
    return run_program(Words{"bash", "-c", script, "flushproof"} + words_of(line),
                       {.folder = folder.path()})
        .out;
  };
  EXPECT_EQ(completed("rev"), "review\n");
  EXPECT_EQ(completed("check x86-sh"), "x86-shootdown\n");
  EXPECT_EQ(completed("check x86-shootdown --variant pruned-"), "pruned-repaired\n");
  EXPECT_EQ(completed("check linux --arch ar"), "arm64\n");
  EXPECT_EQ(completed("review --patch comp"), "completion\n");
  EXPECT_EQ(completed("batch --re"), "--resume\n");
}

}  // namespace
}  // namespace flushproof::test
