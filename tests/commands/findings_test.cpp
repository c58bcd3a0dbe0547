// A search goes on past a violation, and a baseline accepts those that are known.
#include "tests/commands/review/reviewed.hpp"

namespace flushproof::test {
namespace {

class Findings : public testing::Test {
 public:
  Reviewed check_text(const std::string& text, const std::string& options = "") {
    folder.write("test.c", text);
    return Reviewed(flushproof(words_of("check test.c --json " + options), {folder.path()}));
  }

  Folder folder;
  /// Each of the two missing barriers is enough to break it.
  std::string unfenced = R"(#include <flushproof.h>
int data, flag;
void fp_main(unsigned cpu)
{
  if (cpu == 0) {
    WRITE_ONCE(data, 1);
    /* wmb */
    WRITE_ONCE(flag, 1);
  } else if (READ_ONCE(flag)) {
    /* rmb */
    fp_assert(READ_ONCE(data) == 1);
  }
}
)";
  std::string half_fenced = edited(unfenced, "/* rmb */", "smp_rmb();");
};

TEST_F(Findings, AreToldApartByKindAndByCode) {
  const Reviewed run = check_text(R"(#include <flushproof.h>
    void fp_main(unsigned cpu) {
      int way = fp_choose(4);
      fp_assert(way != 1);
      fp_assert(way != 2);
      if (way == 3) WRITE_ONCE(*(int *)0, 1);
    })");
  EXPECT_EQ(run.column("findings", "kind"), "assertion; assertion; bad-access");
  EXPECT_EQ(run.json["findings_complete"], true);
}

TEST_F(Findings, AreToldApartByWhatWasReordered) {
  EXPECT_EQ(check_text(unfenced).json["findings"].size(), 2U);
  EXPECT_EQ(check_text(half_fenced).json["findings"].size(), 1U);
  EXPECT_EQ(check_text(unfenced, "--memory sc").json["findings"].size(), 0U);
}

TEST_F(Findings, KeepTheirNamesWhenLinesMove) {
  const std::string moved = edited(edited(unfenced, "int data", "\n\nint data"), "/* wmb */", "\n");
  EXPECT_EQ(check_text(moved).column("findings", "id"),
            check_text(unfenced).column("findings", "id"));
}

TEST_F(Findings, EachHasATraceThatReplays) {
  const Reviewed first = check_text(unfenced);
  const std::string id = first.json["findings"].at(1)["id"];
  EXPECT_NE(flushproof({"check", "test.c"}, {folder.path()}).out.find("--finding " + id),
            std::string::npos);
  const Reviewed second = check_text(unfenced, "--finding " + id);
  EXPECT_EQ(second.json["findings"][0]["id"], id);
  EXPECT_NE(second.json["trace"], first.json["trace"]);
  EXPECT_EQ(flushproof({"replay", folder.write("second.json", second.out)}).exit, 1);
  EXPECT_TRUE(is_refused(check_text(unfenced, "--finding 0"), {"--finding 0"}));
}

TEST_F(Findings, ABaselineAcceptsThoseThatItHasAndNoOther) {
  folder.write("known.json", check_text(half_fenced).out);
  const auto exit_of = [&](const std::string& text) {
    return check_text(text, "--baseline known.json").exit;
  };
  EXPECT_EQ(exit_of("\n" + half_fenced), 0);
  EXPECT_EQ(exit_of(edited(half_fenced, "/* wmb */", "smp_wmb();")), 0);
  EXPECT_EQ(exit_of(unfenced), 1);
  EXPECT_EQ(exit_of(edited(half_fenced, "(data, 1)", "(data, 2)")), 1);
  folder.write("known.json", "{}");
  EXPECT_TRUE(is_refused(check_text(unfenced, "--baseline known.json"), {"known.json"}));
}

TEST_F(Findings, ABaselineAcceptsNothingOfASearchThatWasCut) {
  const std::string early =
      "#include <flushproof.h>\nunsigned long n;\nvoid fp_main(unsigned cpu)\n{\n  "
      "fp_assert(!fp_choose(2));\n  /* more */\n}\n";
  folder.write("known.json", check_text(early).out);
  const std::string endless = edited(early, "/* more */", "while (++n) cpu_relax();");
  EXPECT_NE(check_text(endless, "--baseline known.json --timeout 2").exit, 0);
  EXPECT_NE(check_text(early, "--baseline known.json --engine random").exit, 0);
}

}  // namespace
}  // namespace flushproof::test
