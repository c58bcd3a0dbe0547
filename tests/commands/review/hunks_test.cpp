// A hunk is checked only if the code that it changes ran.
#include "tests/commands/review/reviewed.hpp"

namespace flushproof::test {
namespace {

class Hunks : public ReviewTest {
 public:
  /// The exit code, and each hunk's coverage.
  std::string coverage(const std::string& from, const std::string& to) {
    return describe(review_edit(source, from, to));
  }
  static std::string describe(const Reviewed& run) {
    return std::to_string(run.exit) + " " + run.column("hunks", "coverage");
  }

  std::string source = R"(#include <flushproof.h>
#define USED 1
#define RARE 2
#define SPARE 3
#ifdef OTHER_MACHINE
#define TWIN 4
#else
#define TWIN 5
#endif
struct thing {
  char narrow;
  long last;
};
struct thing thing;
int never, limit = 6, x;

void uncalled(void)
{
  /* far away */
  x = 10;
}

static void set(int *where,
                int value)
{
  *where = value;
}

void fp_main(unsigned cpu)
{
  /* close by */
  x = USED + TWIN;
  smp_mb();
  thing.narrow = 1;
  set(&x,
      11);
  x = limit;
  if (never)
    x = RARE + 12;
  if (0)
    x = 13;
#ifdef OTHER_MACHINE
  x = 14;
#endif
  x = never && x == 15;
}
)";
};

TEST_F(Hunks, AStatementCountsIfItRan) {
  EXPECT_EQ(coverage("smp_mb", "mb"), "0 checked");
  EXPECT_EQ(coverage("11)", "21)"), "0 checked");
  EXPECT_EQ(coverage("12", "22"), "3 not checked");
  EXPECT_EQ(coverage("15", "25"), "3 partly checked");
  EXPECT_EQ(coverage("  smp_mb();\n", "  if (never)\n    smp_mb();\n"), "3 partly checked");
}

TEST_F(Hunks, AConditionCountsOnlyIfItIsSeenBothWays) {
  source = edited(source, "  x = limit;", "  if (fp_choose(3) == 1)\n    x = limit;");
  EXPECT_EQ(coverage("== 1)", "== 2)"), "0 checked");
  EXPECT_EQ(coverage("== 1)", "< 3)"), "3 partly checked");
  EXPECT_EQ(coverage("== 1)", "== 1 || never)"), "3 partly checked");
}

TEST_F(Hunks, AFunctionThatFollowsAnEndifCountsToo) {
  source = edited(source, "void uncalled", "#if 1\nvoid uncalled");
  source = edited(source, "x = 10;\n}\n", "x = 10;\n}\n#endif\n");
  EXPECT_EQ(coverage("= value", "= value + 1"), "0 checked");
}

TEST_F(Hunks, CodeThatIsNotBuiltIsNotChecked) {
  EXPECT_EQ(coverage("10", "20"), "3 not checked");
  EXPECT_EQ(coverage("13", "23"), "3 not checked");
  EXPECT_EQ(coverage("14", "24"), "3 not checked");
}

TEST_F(Hunks, ALineThatIsOnlyIndentedVouchesForNoTestAroundIt) {
  const auto guarded = [&](const std::string& condition) {
    return coverage("  smp_mb();\n", "  if (" + condition + ")\n    smp_mb();\n");
  };
  source = edited(source, "#define SPARE 3", "#define SPARE 3\n#define OPTION 0");
  EXPECT_EQ(guarded("!OPTION"), "3 not checked");
  EXPECT_EQ(guarded("OPTION"), "3 partly checked");
  EXPECT_EQ(guarded("!never"), "3 partly checked");
}

TEST_F(Hunks, ADeletionCountsIfWhatItDeletesRan) {
  EXPECT_EQ(coverage("  x = limit;\n", ""), "0 checked");
  EXPECT_EQ(coverage("  x = 10;\n", ""), "3 not checked");
  EXPECT_EQ(coverage("  smp_mb();\n", "#ifdef OTHER_MACHINE\n  smp_mb();\n#endif\n"),
            "3 partly checked");
}

TEST_F(Hunks, AMacroCountsWhereItIsUsed) {
  EXPECT_EQ(coverage("USED 1", "USED 7"), "0 checked");
  EXPECT_EQ(coverage("RARE 2", "RARE 7"), "3 not checked");
  EXPECT_EQ(coverage("SPARE 3", "SPARE 7"), "3 not checked");
  EXPECT_EQ(coverage("TWIN 4", "TWIN 7"), "3 not checked");
}

TEST_F(Hunks, SoDoAFieldAndAnInitialiser) {
  EXPECT_EQ(coverage("char narrow", "int narrow"), "0 checked");
  EXPECT_EQ(coverage("long last", "unsigned long last"), "3 not checked");
  EXPECT_EQ(coverage("limit = 6", "limit = 7"), "0 checked");
}

TEST_F(Hunks, ACommentVouchesForNoCode) {
  EXPECT_EQ(coverage("close by", "near"), "0 no code");
  EXPECT_EQ(coverage("far away", "afar"), "3 no code");
  const std::string both = edited(edited(source, "close by", "near"), "10", "20");
  EXPECT_EQ(describe(review(source, diff_of(source, both))), "3 not checked; no code");
  // This one swallows code.
  const std::string swallowed =
      edited(edited(source, "  if (never)", "/*\n  if (never)"), "  if (0)", "*/\n  if (0)");
  EXPECT_EQ(describe(review(source, diff_of(source, swallowed))), "3 partly checked");
}

TEST_F(Hunks, AHeaderCountsOnlyIfItIsRead) {
  const std::string header = "#define VALUE 1\n";
  const std::string main =
      "#include \"read.h\"\nint x;\nvoid fp_main(unsigned cpu)\n{\n  x = VALUE;\n}\n";
  std::string patch;
  for (const char* file : {"read.h", "unread.h"}) {
    folder.write(file, header);
    patch += diff_of(header, "#define VALUE 2\n", file);
  }
  EXPECT_EQ(describe(review(main, patch)), "3 checked; not checked");
}

TEST_F(Hunks, OneThatAppliesAtAnOffsetIsJudgedWhereItLands) {
  const std::string patch = diff_of(source, edited(source, "12", "22"));
  const Reviewed run = review("\n\n" + source, patch);
  EXPECT_EQ(run.exit, 3);
  EXPECT_EQ(run.column("hunks", "reason"), "line 41 did not run");
}

}  // namespace
}  // namespace flushproof::test
