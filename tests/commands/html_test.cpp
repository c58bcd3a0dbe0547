// The file that --html writes. tests/browser/ has how the page looks and behaves.
#include <gmock/gmock.h>

#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

constexpr const char* fails_at_once =
    "#include <flushproof.h>\nvoid fp_main(unsigned int cpu) { fp_assert(cpu); } // "
    "<b>caf\xe9</b>\n";

class HtmlFile : public testing::Test {
 public:
  HtmlFile() { folder.write("test.c", fails_at_once); }

  [[nodiscard]] Finished write_to(const std::string& name, const Words& more = {}) const {
    return check_target(Words{"test.c", "--html", name} + more, {folder.path()});
  }

  Folder folder;
};

TEST_F(HtmlFile, ChangesNeitherOutputNorExitCode) {
  const Finished run = write_to("page.html");
  EXPECT_EQ(verdict_of(run), "violated:assertion");
  EXPECT_EQ(run.out, check_target({"test.c"}, {folder.path()}).out);
}

TEST_F(HtmlFile, HoldsSourceAsTextInValidUtf8) {
  ASSERT_EQ(write_to("page.html").exit, 1);
  const std::string page = read_file(folder.path() / "page.html");
  EXPECT_THAT(page, testing::HasSubstr("// &lt;b&gt;caf\xef\xbf\xbd&lt;/b&gt;"));
  EXPECT_NO_THROW(std::ignore = nlohmann::json(page).dump());
}

TEST_F(HtmlFile, ShowsWhatTheVariantAndThePatchChange) {
  folder.write("p/scenario.c", std::string(fails_at_once) + "int a;\n");
  const std::string start = "--- a/scenario.c\n+++ b/scenario.c\n@@ -3 +3 @@\n";
  folder.write("p/variant.patch", start + "-int a;\n+int b;\n");
  const Launch launch{.folder = folder.path(),
                      .input = folder.write("patch", start + "-int b;\n+int c;\n")};
  ASSERT_EQ(check_target(words_of("p --variant variant --patch - --html page.html"), launch).exit,
            1);
  EXPECT_THAT(read_file(folder.path() / "page.html"),
              testing::HasSubstr(">-int a;</span>\n<span class=\"added\">+int c;<"));
}

TEST_F(HtmlFile, IsWrittenForACheckThatWasStopped) {
  EXPECT_EQ(write_to("page.html", {"--timeout", "0.000001"}).exit, 3);
  EXPECT_THAT(read_file(folder.path() / "page.html"), testing::HasSubstr("inconclusive"));
}

TEST_F(HtmlFile, ReplacesAPageOrAnEmptyFile) {
  folder.write("empty", "");
  folder.write("old.html", "<p>An older page");
  for (const char* name : {"empty", "empty", "old.html"}) {
    EXPECT_EQ(write_to(name).exit, 1) << name;
    EXPECT_THAT(read_file(folder.path() / name), testing::StartsWith("<!DOCTYPE html>"));
  }
}

TEST_F(HtmlFile, NeverReplacesASourceFile) {
  namespace fs = std::filesystem;
  folder.write("Makefile", "all:\n");
  folder.write("empty.h", "");
  folder.write("source.html", "int x;\n");
  fs::create_symlink("test.c", folder.path() / "soft.html");
  fs::create_hard_link(folder.path() / "test.c", folder.path() / "hard.html");
  for (const char* name :
       {"test.c", "Makefile", "empty.h", "soft.html", "hard.html", "source.html"}) {
    const std::string before = read_file(folder.path() / name);
    EXPECT_TRUE(is_refused(write_to(name, {"--source", "source.html"}), {"--html", name}));
    EXPECT_EQ(read_file(folder.path() / name), before);
  }
}

TEST_F(HtmlFile, ThatCannotBeWrittenIsRefused) {
  for (const char* name : {".", "absent/page.html", "/dev/full"})
    EXPECT_TRUE(is_refused(write_to(name), {"--html", name}));
}

TEST_F(HtmlFile, IsNotForAScenarioToName) {
  folder.write("test.c", "// flushproof: --html page.html\n" + std::string(fails_at_once));
  EXPECT_TRUE(is_refused(check_target({"test.c"}, {folder.path()}), {"test.c:1", "--html"}));
}

}  // namespace
}  // namespace flushproof::test
