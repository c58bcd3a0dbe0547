// Patches as they arrive.
#include "tests/commands/review/reviewed.hpp"

namespace flushproof::test {
namespace {

class Mail : public ReviewTest {
 public:
  static std::string mail(const std::string& subject, const std::string& body,
                          const std::string& headers = "") {
    return "From 0123abcd Mon Sep 17 00:00:00 2001\nFrom: A <a@example.org>\nSubject: " + subject +
           "\n" + headers + "\n" + body + "\n";
  }
  static std::string body_with(const std::string& diff) {
    return "Why.\n---\n test.c | 2 +-\n\n" + diff + "-- \n2.39.0\n";
  }

  Finished check_patch(const std::string& patch, const Words& more = {}) {
    folder.write("test.c", source);
    const Launch launch{.folder = folder.path(), .input = folder.write("patch", patch)};
    return check_target(Words{"test.c", "--cpus", "1", "--patch", "-"} + more, launch);
  }

  std::string source =
      "#include <flushproof.h>\nint n;\n/* Andr\xe9 */\nvoid fp_main(unsigned cpu)\n"
      "{\n\tn = 1;\n\tfp_assert(n > 0);\n}\n";
  std::string harmless = edited(source, "n = 1", "n = 2");
  std::string broken = edited(source, "n = 1", "n = 0");
  std::string breaks = diff_of(source, broken);
  /// Harmless, then breaking, then mending.
  std::array<std::string, 3> series{
      mail("[PATCH v2 1/3] first", body_with(diff_of(source, harmless))),
      mail("[PATCH v2 2/3] second", body_with(diff_of(harmless, broken))),
      mail("[PATCH v2 3/3] third", body_with(diff_of(broken, harmless)))};
};

TEST_F(Mail, EveryEncodingGivesTheSamePatch) {
  const std::string body = body_with(breaks);
  const std::string plain = mail("[PATCH] break it", body);
  std::string printable = boost::replace_all_copy(body, "=", "=3D");
  printable = edited(edited(printable, "\xe9", "=E9"), "\tfp_assert", "=09fp_as=\nsert");
  const auto base64 = [&](const std::string& text) {
    return run_program({"base64", folder.write("body", text)}).out;
  };
  const auto crlf = [](const std::string& text) {
    return boost::replace_all_copy(text, "\n", "\r\n");
  };
  const std::string quoted_printable =
      mail("[PATCH] break it", printable, "Content-Transfer-Encoding: quoted-printable\n");
  const std::string encoding = "Content-Transfer-Encoding: base64\n";
  const std::string attached = mail("fix",
                                    "--X\n\nSee the file.\n--X\nContent-Type: text/x-patch\n" +
                                        encoding + "\n" + base64(breaks) + "--X--",
                                    "Content-Type: multipart/mixed; boundary=X\n");
  const std::string odd_charset = mail("\xe9", body, "Content-Type: text/plain; charset=none\n");
  const std::string resent = mail("[PATCH RESEND] break it", body + "____\nA list\n");
  for (const std::string& form :
       {breaks, breaks + breaks, plain, crlf(plain), plain.substr(plain.find('\n') + 1),
        quoted_printable, crlf(quoted_printable), mail("x", base64(body), encoding),
        mail("x", base64(crlf(body)), encoding), attached, odd_charset, plain + plain,
        plain + quoted_printable, plain + resent}) {
    EXPECT_EQ(verdict_of(check_patch(form)), "violated:assertion") << form;
  }
}

TEST_F(Mail, ASeriesGetsAVerdictPerPatchInItsOwnOrder) {
  const std::string cover = mail("[PATCH v2 0/3] all", "Interdiff against v1:\n" + breaks);
  const std::string suggestion = mail("Re: [PATCH v2 1/3] first", "Or so:\n\n" + breaks);
  const Reviewed run =
      review(source, cover + series[2] + series[0] + suggestion + series[1] + series[0],
             "--patch - --memory sc --cpus 1");
  ASSERT_EQ(run.exit, 1) << run.err;
  EXPECT_EQ(run.column("patches", "title"),
            "[PATCH v2 1/3] first; [PATCH v2 2/3] second; [PATCH v2 3/3] third");
  EXPECT_EQ(run.column("comparisons", "change"), "unchanged; new; fixed");
  EXPECT_EQ(run.json["notes"].size(), 3U);
  std::filesystem::remove(folder.path() / "patch");
  EXPECT_EQ(replay(run.json["comparisons"][1]["after"]), 1);
}

TEST_F(Mail, AMergedSeriesIsReviewedWithReverse) {
  const std::string all = series[0] + series[1] + series[2];
  EXPECT_TRUE(is_refused(review(harmless, all), {"already applied", "--reverse"}));
  const Reviewed run = review(harmless, all, "--reverse --memory sc --cpus 1");
  EXPECT_EQ(run.column("comparisons", "change"), "unchanged; new; fixed");
  EXPECT_EQ(replay(run.json["comparisons"][1]["after"]), 1);
}

TEST_F(Mail, CheckAppliesTheWholeSeriesOrAPart) {
  const std::string all = series[0] + series[1] + series[2];
  EXPECT_EQ(verdict_of(check_patch(all)), "holds");
  EXPECT_EQ(verdict_of(check_patch(all, {"--upto", "2"})), "violated:assertion");
  EXPECT_TRUE(is_refused(check_patch(all, {"--upto", "4"}), {"--upto 4"}));
}

TEST_F(Mail, AChangeThatIsRevertedAndMadeAgainIsNoCopy) {
  const std::string again = mail("[PATCH 1/3] do", breaks) +
                            mail("[PATCH 2/3] revert", diff_of(broken, source)) +
                            mail("[PATCH 3/3] do", breaks);
  EXPECT_EQ(verdict_of(check_patch(again)), "violated:assertion");
}

TEST_F(Mail, APipeIsReadOnce) {
  folder.write("test.c", source);
  folder.write("patch", breaks);
  const Reviewed run(
      run_program({"bash", "-c", R"("$0" review test.c --memory sc --json --patch <(cat patch))",
                   FLUSHPROOF_BINARY},
                  {folder.path()}));
  ASSERT_EQ(run.exit, 1) << run.err;
  EXPECT_EQ(replay(run.json["comparisons"][0]["after"]), 1);
}

TEST_F(Mail, ARefusalSaysWhichItIs) {
  const std::string quoted = "> " + boost::replace_all_copy(breaks, "\n", "\n> ") + "\nNo.\n";
  EXPECT_TRUE(is_refused(review(source, ""), {"no patch"}));
  EXPECT_TRUE(is_refused(review(source, mail("[PATCH 0/2] all", "Hello.")), {"no patch"}));
  EXPECT_TRUE(is_refused(review(source, mail("Re: [PATCH] x", quoted)), {"only quoted"}));
  EXPECT_TRUE(is_refused(review(source, "\x1f\x8b\x08"), {"cut short"}));
  EXPECT_TRUE(is_refused(review(source, quoted), {"only quoted"}));
  EXPECT_TRUE(is_refused(review(broken, breaks), {"already applied"}));
  EXPECT_TRUE(
      is_refused(review(harmless, breaks), {"hunk 1 of test.c (@@ -3,6 +3,6 @@) does not apply"}));
  EXPECT_TRUE(is_refused(review(source, series[1] + series[2]), {"2/3] second", "hunk 1"}));
  EXPECT_TRUE(is_refused(review(source, breaks.substr(0, breaks.size() - 8)), {"corrupt"}));
  EXPECT_TRUE(
      is_refused(review(source, series[0] + mail("[PATCH v3 1/3] first", breaks)), {"v2 and v3"}));
}

TEST_F(Mail, GzipFoldersAndDiffsWithoutPrefixesGiveTheSamePatch) {
  const std::string two = series[0] + series[1];
  EXPECT_EQ(verdict_of(check_patch(run_program({"gzip", "-c", folder.write("mbox", two)}).out)),
            "violated:assertion");
  EXPECT_EQ(verdict_of(check_patch(edited(edited(breaks, "a/test", "test"), "b/test", "test"))),
            "violated:assertion");
  folder.write("out/0002-second.patch", series[1]);
  folder.write("out/0001-first.patch", series[0]);
  folder.write("maildir/cur/1:2,S", series[1]);
  folder.write("maildir/new/2", series[0]);
  for (const std::string name : {"out", "maildir"}) {
    EXPECT_EQ(
        review(source, "", "--memory sc --cpus 1 --patch " + name).column("comparisons", "change"),
        "unchanged; new");
  }
}

TEST_F(Mail, NoPartIsDroppedInSilence) {
  const std::string fine = diff_of(source, harmless);
  const std::string context =
      "*** a/test.c\n--- b/test.c\n***************\n*** 6 ****\n! \tn = 2;\n--- 6 ----\n! \tn = "
      "0;\n";
  const std::string coloured = "\x1b[1m" + boost::replace_all_copy(breaks, "\n", "\x1b[m\n\x1b[1m");
  EXPECT_TRUE(is_refused(check_patch(fine + "+int more;\n"), {"hunk"}));
  EXPECT_TRUE(is_refused(check_patch(fine + context), {"context diff"}));
  EXPECT_TRUE(is_refused(check_patch(fine + coloured), {"colour"}));
  const std::string attached =
      mail("[PATCH] x",
           "--X\n\n" + fine +
               "--X\nContent-Type: application/zip; name=more.zip\nContent-Transfer-Encoding: "
               "base64\n\nUEsDBAAAAAA=\n--X--",
           "Content-Type: multipart/mixed; boundary=X\n");
  EXPECT_TRUE(is_refused(check_patch(attached), {"attachment"}));
}

TEST_F(Mail, InputPastALimitIsRefused) {
  std::string many;
  for (int i = 0; i < 1001; ++i) many += mail(std::to_string(i), "Hello.");
  EXPECT_TRUE(is_refused(check_patch(many), {"1000 mails"}));
  EXPECT_TRUE(is_refused(check_target({"riscv-icache", "--patch", "-"}, {.input = "/dev/zero"}),
                         {"16 MiB"}));
}

}  // namespace
}  // namespace flushproof::test
