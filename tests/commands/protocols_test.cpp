// The built-in protocols: every row of each expected.tsv, the main job, and the list.
#include <algorithm>
#include <set>

#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

struct Row {
  std::string protocol;
  std::string options;
  std::string verdict;
};

std::ostream& operator<<(std::ostream& out, const Row& row) { return out << row.verdict; }

std::set<std::filesystem::path> protocol_folders() {
  std::set<std::filesystem::path> folders;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(FLUSHPROOF_PROTOCOLS)) {
    if (exists(entry.path() / "scenario.c")) folders.insert(entry.path());
  }
  return folders;
}

std::vector<Row> expected_rows() {
  std::vector<Row> rows;
  for (const auto& folder : protocol_folders()) {
    const Words lines = words_of(read_file(folder / "expected.tsv"), '\n');
    for (std::size_t i = 1; i < lines.size(); ++i) {
      const Words cells = words_of(lines[i], '\t');
      rows.push_back({folder.filename(), cells.at(0), cells.at(1)});
    }
  }
  return rows;
}

std::string name_of_row(const testing::TestParamInfo<Row>& info) {
  std::string name;
  for (const char c : info.param.protocol + " " + info.param.options) {
    if (std::isalnum(c) != 0) {
      name += c;
    } else if (!name.ends_with('_')) {
      name += '_';
    }
  }
  return name;
}

class Protocol : public testing::TestWithParam<Row> {};

TEST_P(Protocol, HasTheExpectedVerdict) {
  const Row& row = GetParam();
  const std::string found =
      verdict_of(flushproof(Words{"check", row.protocol, "--json"} + words_of(row.options)));
  // A row names no kind where there is more than one way to fail.
  EXPECT_EQ(row.verdict == "violated" ? found.substr(0, found.find(':')) : found, row.verdict);
}

INSTANTIATE_TEST_SUITE_P(BuiltIn, Protocol, testing::ValuesIn(expected_rows()), name_of_row);

TEST(Protocols, EveryVariantIsListedAndHasAnExpectedVerdict) {
  const Finished list = flushproof({"list"});
  EXPECT_EQ(list.exit, 0);
  ASSERT_FALSE(protocol_folders().empty());
  for (const auto& folder : protocol_folders()) {
    EXPECT_NE(list.out.find(folder.filename()), std::string::npos) << folder;
    const std::string expected = read_file(folder / "expected.tsv");
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
      if (file.extension() != ".patch") continue;
      EXPECT_NE(list.out.find(file.stem()), std::string::npos) << file;
      EXPECT_NE(expected.find("--variant " + file.stem().string()), std::string::npos) << file;
    }
  }
}

TEST(Protocols, TheMainJobGivesAVerdictOnEachOfFourPatchesOnOneScreen) {
  const Finished run = flushproof({});
  EXPECT_EQ(run.exit, 0) << run.err;
  for (const char* text :
       {"our own C, not Linux's", "adds no bug, but with or without it a CPU can run stale code",
        "The patch brings a bug: a CPU can use a stale translation",
        "With or without the patch, a CPU can walk a freed page table", "Safe: nothing goes wrong",
        "Full search: bug. Random: bug. Z3 (in order): bug.", "flushproof check"})
    EXPECT_NE(run.out.find(text), std::string::npos) << text << " in\n" << run.out;
  const Words lines = words_of(run.out, '\n');
  EXPECT_LE(std::ranges::count(run.out, '\n'), 24);
  EXPECT_LE(std::ranges::max(lines, {}, &std::string::size).size(), 80U);
}

TEST(Protocols, TheMainJobClaimsNothingOnceItsTimeIsUp) {
  const Finished run = flushproof({"--timeout", "0.01", "--max-memory", "1000"});
  EXPECT_EQ(run.exit, 3) << run.err;
  EXPECT_NE(run.out.find("Not decided: stopped by --timeout"), std::string::npos) << run.out;
  EXPECT_EQ(run.out.find("nothing goes wrong"), std::string::npos) << run.out;
}

}  // namespace
}  // namespace flushproof::test
