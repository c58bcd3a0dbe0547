#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

std::string with_crlf(const std::string& text) {
  std::string converted;
  for (const std::string& line : words_of(text, '\n')) converted += line + "\r\n";
  return converted;
}

class Patch : public testing::Test {
 public:
  Finished apply(const std::string& source_text, const std::string& patch_text) {
    folder.write("sub/test.c", source_text);
    folder.write("my fix.diff", patch_text);
    return check_target({"sub/test.c", "--patch", "my fix.diff"}, {folder.path()});
  }

  Folder folder;
  std::string source =
      "#include <flushproof.h>\n"
      "/* Andr\xe9 */\n"
      "void fp_main(unsigned cpu) { fp_assert(1); }\n";
  /// Makes the assertion fail.
  std::string diff =
      "--- a/test.c\n+++ b/test.c\n@@ -1,3 +1,3 @@\n"
      " #include <flushproof.h>\n"
      " /* Andr\xe9 */\n"
      "-void fp_main(unsigned cpu) { fp_assert(1); }\n"
      "+void fp_main(unsigned cpu) { fp_assert(0); }\n";
};

TEST_F(Patch, AppliesToACopy) {
  EXPECT_EQ(verdict_of(apply(source, diff)), "violated:assertion");
  EXPECT_EQ(read_file(folder.path() / "sub/test.c"), source);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path() / "sub"), {}), 1);
}

TEST_F(Patch, AppliesInsideAGitRepository) {
  ASSERT_EQ(run_program({"git", "init", "-q"}, {folder.path()}).exit, 0);
  EXPECT_EQ(verdict_of(apply(source, "diff --git a/test.c b/test.c\n" + diff)),
            "violated:assertion");
  EXPECT_EQ(read_file(folder.path() / "sub/test.c"), source);
}

TEST_F(Patch, MayBeAMail) {
  EXPECT_EQ(verdict_of(apply(source,
                             "From: A <a@example.org>\nSubject: [PATCH] break it\n\nWhy.\n---\n"
                             " test.c | 2 +-\n\n" +
                                 diff + "-- \n2.39.0\n")),
            "violated:assertion");
}

TEST_F(Patch, LineEndsAndMarksOnEitherSideChangeNothing) {
  const std::string mark = "\xEF\xBB\xBF";
  const auto unfinished = [](const std::string& text) { return text.substr(0, text.size() - 1); };
  for (const std::string& text : {with_crlf(source), mark + source, unfinished(source)})
    EXPECT_EQ(verdict_of(apply(text, diff)), "violated:assertion") << text;
  for (const std::string& text :
       {with_crlf(diff), mark + diff, unfinished(diff), diff + "\\ No newline at end of file\n"})
    EXPECT_EQ(verdict_of(apply(source, text)), "violated:assertion") << text;
}

TEST_F(Patch, OneWithoutADiffIsRefused) {
  EXPECT_TRUE(is_refused(apply(source, ""), {"--patch my fix.diff", "no diff"}));
  EXPECT_TRUE(is_refused(apply(source, "Looks good to me.\n"), {"--patch my fix.diff", "no diff"}));
}

TEST_F(Patch, OneThatDoesNotApplyIsRefused) {
  EXPECT_TRUE(is_refused(apply("int other;\n", diff), {"my fix.diff", "does not apply", "test.c"}));
  EXPECT_TRUE(is_refused(apply(source, diff + "--- a/gone.c\n+++ b/gone.c\n@@ -1 +1 @@\n-a\n+b\n"),
                         {"does not apply", "gone.c"}));
}

TEST_F(Patch, CannotReachOutsideItsFolder) {
  EXPECT_TRUE(is_refused(apply(source, "--- /dev/null\n+++ b/../new.c\n@@ -0,0 +1 @@\n+int x;\n"),
                         {"my fix.diff"}));
  EXPECT_FALSE(exists(folder.path() / "new.c"));
}

TEST_F(Patch, OneThatChangesNothingThatIsReadIsInconclusive) {
  const Finished run = apply(source, "--- /dev/null\n+++ b/new.c\n@@ -0,0 +1 @@\n+int x;\n");
  EXPECT_EQ(verdict_of(run), "inconclusive");
  EXPECT_NE(run.err.find("new.c"), std::string::npos) << run.err;
}

}  // namespace
}  // namespace flushproof::test
