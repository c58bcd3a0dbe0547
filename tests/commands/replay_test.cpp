#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

class Replay : public testing::Test {
 public:
  void SetUp() override {
    folder.write("race.c", R"(#include <flushproof.h>
      int n;
      void fp_main(unsigned cpu) { n += STEP; }
      void fp_final(void) { fp_assert(n == 2); })");
    const Finished run = check_target({"race.c", "-D", "STEP=1"}, {folder.path()});
    ASSERT_EQ(verdict_of(run), "violated:assertion");
    stored = run.out;
  }

  /// From another folder than the check's.
  Finished replay(const std::string& text) {
    return flushproof({"replay", folder.write("result.json", text), "--json"});
  }

  Finished replay_with(const std::string& pointer, const nlohmann::json& value) {
    auto json = nlohmann::json::parse(stored);
    json[nlohmann::json::json_pointer(pointer)] = value;
    return replay(json.dump());
  }

  Folder folder;
  std::string stored;
};

TEST_F(Replay, GivesTheSameTraceFromAnotherFolder) {
  const Finished again = replay(stored);
  ASSERT_EQ(verdict_of(again), "violated:assertion");
  EXPECT_EQ(nlohmann::json::parse(again.out).at("trace"),
            nlohmann::json::parse(stored).at("trace"));
  EXPECT_EQ(verdict_of(replay("\xEF\xBB\xBF" + stored + "\r\n")), "violated:assertion");
}

TEST_F(Replay, FollowsTheTraceAndDoesNotSearch) {
  auto trace = nlohmann::json::parse(stored).at("trace");
  trace.erase(trace.size() - 1);
  EXPECT_TRUE(is_refused(replay_with("/trace", trace), {"result.json", "does not reproduce"}));
  EXPECT_TRUE(is_refused(replay_with("/trace", nlohmann::json::array()), {"does not reproduce"}));
  EXPECT_TRUE(is_refused(replay_with("/trace/0/cpu", 9), {"does not reproduce"}));
  EXPECT_TRUE(is_refused(replay_with("/trace/0/choice", 9), {"does not reproduce"}));
  EXPECT_TRUE(is_refused(replay_with("/violation/kind", "deadlock"), {"does not reproduce"}));
}

TEST_F(Replay, RefusesOnceTheSourceIsFixed) {
  folder.write("race.c", "void fp_main(unsigned cpu) {}\n");
  EXPECT_TRUE(is_refused(replay(stored), {"does not reproduce"}));
}

TEST_F(Replay, MigratesATraceOfTheFirstFormat) {
  folder.write("flag.c", R"(#include <flushproof.h>
    int data, flag;
    void fp_main(unsigned cpu) { if (cpu) { data = 1; flag = 1; } else if (flag) fp_assert(data); })");
  auto old =
      nlohmann::json::parse(check_target({"flag.c", "--memory", "weak"}, {folder.path()}).out);
  old.erase("trace_format");
  // There every store is buffered, and a load's choice is the age of its value.
  const auto moves_after = [&](const std::vector<std::tuple<int, std::string, int>>& steps) {
    old["trace"].clear();
    for (const auto& [cpu, move, choice] : steps)
      old["trace"].push_back({{"cpu", cpu}, {"move", move}, {"choice", choice}});
    const Finished again = replay(old.dump());
    EXPECT_EQ(verdict_of(again), "violated:assertion");
    const auto json = nlohmann::json::parse(again.out);
    std::string moves = json.at("warnings").empty() ? "" : "searched";
    for (const auto& step : json.at("trace")) {
      if (step.at("move") != "run") moves += " " + step.at("move").get<std::string>();
    }
    return moves;
  };
  const std::tuple<int, std::string, int> writer{1, "run", 0};
  const std::tuple<int, std::string, int> reader{0, "run", 0};
  EXPECT_EQ(moves_after({writer, writer, writer, {1, "drain", 1}, reader, reader, reader, reader}),
            " late late drain");
  EXPECT_EQ(moves_after({writer,
                         writer,
                         writer,
                         {1, "drain", 0},
                         {1, "drain", 0},
                         reader,
                         reader,
                         {0, "run", 1},
                         reader}),
            " late late drain drain early");
  EXPECT_TRUE(moves_after({reader}).starts_with("searched"));
}

TEST_F(Replay, FindsTheViolationOfASecondFormatTraceWhoseChoicesNameOtherMms) {
  auto old = nlohmann::json::parse(check_target({"arm64-asid", "--variant", "no-reserved"}).out);
  // In format 2 a high choice stood for the first mm that was not yet used.
  const auto pick = std::ranges::find_if(
      old["trace"], [](const auto& step) { return step.value("function", "") == "pick_next"; });
  ASSERT_NE(pick, old["trace"].end());
  (*pick)["choice"] = 3;
  old["trace_format"] = 2;
  EXPECT_EQ(verdict_of(replay(old.dump())), "violated:foreign-tlb");
}

TEST_F(Replay, SearchesOnlyForATraceOfAnEarlierFormat) {
  auto old = nlohmann::json::parse(stored);
  old["trace"].erase(old["trace"].size() - 1);
  old["trace_format"] = 2;
  const Finished again = replay(old.dump());
  ASSERT_EQ(verdict_of(again), "violated:assertion");
  EXPECT_NE(again.out.find("no longer line up"), std::string::npos);
}

TEST_F(Replay, RefusesWhatIsMalformed) {
  EXPECT_TRUE(is_refused(replay_with("/trace_format", 4), {"later format"}));
  for (const std::string& text : Words{"", "[]", "{}", "holds", stored.substr(0, stored.size() / 2),
                                       std::string(100'000, '[')})
    EXPECT_TRUE(is_refused(replay(text), {"result.json"})) << text.substr(0, 20);
  EXPECT_TRUE(is_refused(replay_with("/schema", 2), {"schema"}));
  EXPECT_TRUE(is_refused(replay_with("/trace/0/cpu", -1), {"cpu"}));
  EXPECT_TRUE(is_refused(replay_with("/trace/0/cpu", "0"), {"cpu"}));
  EXPECT_TRUE(is_refused(replay_with("/violation", nullptr), {"result.json"}));
  EXPECT_TRUE(is_refused(replay_with("/arguments", {"--help"}), {"result.json"}));
  EXPECT_TRUE(is_refused(flushproof({"replay", folder.path()}), {folder.path()}));
}

}  // namespace
}  // namespace flushproof::test
