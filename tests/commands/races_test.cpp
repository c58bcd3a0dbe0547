// Scenarios whose set-up names races, each of which is searched alone.
#include <gmock/gmock.h>

#include "tests/commands/review/reviewed.hpp"

namespace flushproof::test {
namespace {

using testing::HasSubstr;

class Races : public ReviewTest {
 public:
  static std::string races_of(const Finished& run) {
    std::string text;
    const auto json = nlohmann::json::parse(run.out);
    for (const auto& race : json.at("races"))
      text +=
          race.at("name").get<std::string>() + " " + race.at("verdict").get<std::string>() + "; ";
    return text;
  }

  std::string source = R"(#include <flushproof.h>
static int total, step, is_atomic;
static void add_plainly(void)
{
  total += step;
}
static void add_atomically(void)
{
  __atomic_fetch_add(&total, step, __ATOMIC_RELAXED);
}
void fp_setup(void)
{
  is_atomic = !fp_race("plain") && (fp_assume(fp_race("atomic")), 1);
  step = fp_race("one") ? 1 : (fp_assume(fp_race("none")), 0);
}
void fp_main(unsigned cpu) { is_atomic ? add_atomically() : add_plainly(); }
void fp_final(void) { fp_assert(total == 2 * step); }
)";
};

TEST_F(Races, AViolationInOneHidesNoOther) {
  const Finished run = check(source);
  EXPECT_EQ(verdict_of(run), "violated:assertion");
  EXPECT_EQ(races_of(run),
            "plain/one violated; plain/none holds; atomic/one holds; atomic/none holds; ");
  EXPECT_EQ(nlohmann::json::parse(run.out).at("violation").at("race"), "plain/one");
}

TEST_F(Races, EveryEngineAndMemoryModelAgrees) {
  for (const char* options :
       {"--no-reduce", "--strategy diagram", "--jobs 1", "--engine z3", "--memory weak"})
    EXPECT_EQ(races_of(check(source, options)), races_of(check(source))) << options;
  EXPECT_THAT(races_of(check(source, "--engine random --runs 200")),
              HasSubstr("plain/one violated; plain/none not-found"));
}

TEST_F(Races, OneIsPickedByItsNameAndSeveralByAPart) {
  EXPECT_EQ(races_of(check(source, "--race atomic/one")), "atomic/one holds; ");
  EXPECT_EQ(races_of(check(source, "--race none")), "plain/none holds; atomic/none holds; ");
  EXPECT_TRUE(
      is_refused(check(source, "--race atom"), {"no such race", "plain, atomic", "one, none"}));
  EXPECT_TRUE(is_refused(check("void fp_main(unsigned cpu) {}", "--race one"), {"has no races"}));
  EXPECT_TRUE(is_refused(check("void fp_main(unsigned cpu) { fp_race(\"x\"); }"), {"fp_setup"}));
}

TEST_F(Races, ASetUpThatGoesWrongIsNotTakenForAMissingRace) {
  EXPECT_EQ(verdict(edited(source, "  step = ", "  BUG();\n  step = "), "--race one"),
            "violated:assertion");
}

TEST_F(Races, AStoredTraceReplaysUntilTheBugIsMended) {
  const std::string file = folder.write("test.c", source);
  const std::string stored = folder.write("stored.json", check_target({file}).out);
  EXPECT_EQ(flushproof({"replay", stored}).exit, 1);
  folder.write("test.c", edited(source, "total += step", "__atomic_fetch_add(&total, step, 0)"));
  EXPECT_NE(flushproof({"replay", stored}).exit, 1);
}

TEST_F(Races, AReviewFindsWhatIsNewBesideWhatIsOld) {
  EXPECT_EQ(review_edit(source, "__atomic_fetch_add(&total, step, __ATOMIC_RELAXED)",
                        "total += step", "--memory sc")
                .exit,
            1);
  EXPECT_EQ(review_edit(source, "__ATOMIC_RELAXED", "__ATOMIC_SEQ_CST", "--memory sc").exit, 0);
}

std::uint64_t states_of(const std::string& body, const std::string& options = "") {
  const Finished run = check("void fp_setup(void);\n" + body, options);
  EXPECT_EQ(verdict_of(run), "holds");
  return nlohmann::json::parse(run.out).at("races").at(0).at("states");
}

TEST_F(Races, ACounterThatNothingReadsIsNoPartOfTheState) {
  const std::string body = R"(static long events; static int more;
    void fp_setup(void) { fp_assume(fp_race("only")); }
    void fp_main(unsigned cpu) { while (fp_repeat()) { events++; __atomic_fetch_add(&more, 1, 0); fp_assert(LOOKS); } })";
  EXPECT_LT(states_of(body, "-D LOOKS=1"), 50U);
  EXPECT_EQ(verdict(body, "-D LOOKS=events<40"), "violated:assertion");
}

TEST_F(Races, ALongFlushOfLittleCostsFewStatesAndMissesNoPage) {
  const std::string body = R"(static void *root; static fp_pte_t *pte; static FP_GHOST int ready;
    void fp_setup(void) {
      fp_assume(fp_race("only"));
      pte = fp_map(root = fp_alloc_table("root"), 0x40000, fp_alloc_page("page"), FP_READ);
    }
    void fp_main(unsigned cpu) {
      fp_load_root(root, 1, 0);
      if (cpu) return fp_enter_user(root);
      fp_retire(root, 0x40000);
      WRITE_ONCE(*pte, 0);
      for (unsigned long page = 0; page < PAGES; page++) fp_flush_tlb(1, page << 12, FP_BROADCAST);
      if (WAITS) fp_flush_wait();
      fp_promise(root);
    })";
  EXPECT_LT(states_of(body, "--arch arm64 -D PAGES=100 -D WAITS=1"), 1000U);
  EXPECT_EQ(verdict(body, "--arch arm64 -D PAGES=64 -D WAITS=1"), "violated:stale-tlb");
  EXPECT_EQ(verdict(body, "--arch arm64 -D PAGES=100 -D WAITS=0"), "violated:stale-tlb");
}

}  // namespace
}  // namespace flushproof::test
