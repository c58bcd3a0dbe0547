// Configuring a tree: the cache, and what of a patch the build system may see.
#include <gmock/gmock.h>

#include <future>

#include "tests/commands/trees/made_up.hpp"

namespace flushproof::test {
namespace {

namespace fs = std::filesystem;

class Building : public MadeUpTree {
 public:
  [[nodiscard]] std::size_t times_configured() const {
    return words_of(read_file(folder.path() / "configured"), '\n').size();
  }

  /// Neither its size nor its time tells that it has changed.
  void edit_quietly(const std::string& file, const std::string& from, const std::string& to) {
    const fs::path path = folder.path() / file;
    const auto time = fs::last_write_time(path);
    folder.write(file, edited(read_file(path), from, to));
    fs::last_write_time(path, time);
  }

  [[nodiscard]] std::size_t cache_entries() const {
    return static_cast<std::size_t>(
        std::ranges::count(fs::recursive_directory_iterator(folder.path() / "cache"), "inputs",
                           [](const fs::path& file) { return file.filename(); }));
  }
};

TEST_F(Building, TheFirstRunSaysWhatItIsDoingAndTheSecondNeedNot) {
  EXPECT_THAT(enter("get").err, testing::HasSubstr("configuring Linux for riscv"));
  const std::size_t entries = cache_entries();
  EXPECT_EQ(enter("get").err, "");
  EXPECT_EQ(times_configured(), 1U);
  EXPECT_EQ(cache_entries(), entries);
}

TEST_F(Building, AnEditToASourceAHeaderKconfigOrAMakefileIsNeverMissed) {
  ASSERT_EQ(verdict_of(enter("get")), "holds");
  for (const auto& [file, from, to] : std::vector<std::array<std::string, 3>>{
           {"linux/mm/count.c", "_add", "_sub"},
           {"linux/include/linux/step.h", "STEP 1", "STEP 3"},
           {"linux/Kconfig", "ATOMIC", "CIMOTA"},
           {"linux/Makefile", "#define \\1 1", "#undef  \\1  "}}) {
    edit_quietly(file, from, to);
    EXPECT_EQ(verdict_of(enter("get")), "violated:assertion") << file;
    edit_quietly(file, to, from);
    EXPECT_EQ(verdict_of(enter("get")), "holds") << file;
  }
}

TEST_F(Building, NorIsANewHeaderThatHidesAnother) {
  folder.write("linux/mm/count.c", edited(source, "<linux/step.h>", "\"step.h\""));
  folder.write("linux/include/step.h", "#define STEP 1\n");
  ASSERT_EQ(verdict_of(enter("get")), "holds");
  folder.write("linux/mm/step.h", "#define STEP 3\n");
  EXPECT_EQ(verdict_of(enter("get")), "violated:assertion");
}

TEST_F(Building, TheUsersConfigurationIsUsedNamedAndNeverStale) {
  folder.write("linux/Kconfig", "");
  folder.write("my.config", "\xef\xbb\xbf# Mine\r\nCONFIG_ATOMIC=y\r\n");
  const Finished first = enter("get", "--config my.config");
  ASSERT_EQ(verdict_of(first), "holds");
  EXPECT_EQ(nlohmann::json::parse(first.out).at("tree").at("config"), "my.config");
  edit_quietly("my.config", "ATOMIC", "CIMOTA");
  EXPECT_EQ(verdict_of(enter("get", "--config my.config")), "violated:assertion");
  EXPECT_TRUE(is_refused(enter("get", "--config linux/Makefile"), {"sets no CONFIG_ option"}));
  EXPECT_TRUE(is_refused(enter("get", "--config none"), {"--config none"}));
}

TEST_F(Building, WhatABuildInPlaceHasLeftIsNotRead) {
  folder.write("linux/.config", "CONFIG_ATOMIC=n\n");
  folder.write("linux/include/generated/autoconf.h", "#error stale\n");
  EXPECT_EQ(verdict_of(enter("get")), "holds");
}

TEST_F(Building, RunsSideBySideConfigureOnce) {
  std::vector<std::future<Finished>> runs;
  runs.reserve(4);
  while (runs.size() < 4)
    runs.push_back(std::async(std::launch::async, [&] { return enter("get"); }));
  for (auto& run : runs) EXPECT_EQ(verdict_of(run.get()), "holds");
  EXPECT_EQ(times_configured(), 1U);
}

TEST_F(Building, TheCacheDropsWhatWasUsedLeastRecentlyOnceItIsFull) {
  folder.write("mine/tree.c",
               "#include <flushproof/core.h>\n#if A || B || C\n#endif\nextern int users;\n");
  const auto entries_after = [&](const std::string& define, const std::string& limit) {
    EXPECT_EQ(verdict_of(enter("get", "-D " + define, {"FLUSHPROOF_CACHE_MIB=" + limit})), "holds");
    return cache_entries();
  };
  const std::size_t first = entries_after("A", "1");
  EXPECT_EQ(entries_after("B", "1"), first + 1);
  EXPECT_LT(entries_after("C", "0"), first);
  EXPECT_TRUE(
      is_refused(enter("get", "", {"FLUSHPROOF_CACHE_MIB=much"}), {"FLUSHPROOF_CACHE_MIB=much"}));
}

TEST_F(Building, CommitsAndUncommittedChangesAreReviewedAndTheTreeStaysAsItIs) {
  const auto git = [&](const std::string& words) {
    const Finished run =
        run_program(words_of("git -C linux -c user.name=A -c user.email=a@example.org " + words),
                    {folder.path()});
    EXPECT_EQ(run.exit, 0) << run.err;
    return run.out;
  };
  git("init -q");
  git("add .");
  git("commit -qm base");
  EXPECT_TRUE(is_refused(review(""), {"uncommitted", "none"}));
  folder.write("linux/mm/count.c", edited(source, "RELAXED", "SEQ_CST"));
  EXPECT_EQ(review("").exit, 0);
  git("commit -qam harmless");
  folder.write("linux/include/linux/step.h", "#define STEP 2\n");
  EXPECT_EQ(review("").exit, 1);
  EXPECT_EQ(git("status --short"), " M include/linux/step.h\n");
  git("commit -qam broken");
  const Reviewed both = review("--git HEAD~2..HEAD");
  EXPECT_EQ(both.column("patches", "title"), "harmless; broken");
  EXPECT_EQ(both.column("comparisons", "change"), "unchanged; new");
  EXPECT_EQ(review("--git HEAD~1").exit, 0);
  EXPECT_TRUE(is_refused(review("--git nowhere"), {"--git nowhere"}));

  // Building this would run what it adds.
  folder.write("linux/Makefile",
               read_file(folder.path() / "linux/Makefile") + "$(shell touch ../ran)\n");
  git("commit -qam runs");
  EXPECT_TRUE(is_refused(review("--git HEAD"), {"Makefile"}));
  EXPECT_FALSE(exists(folder.path() / "ran"));
}

TEST_F(Building, APlainChangeToKconfigIsTriedButNeverPasses) {
  EXPECT_EQ(review(patch("Kconfig", "\tselect ATOMIC\n", "")).exit, 1);
  EXPECT_EQ(review(patch("Kconfig", "ATOMIC\n", "ATOMIC\n\tselect MORE\n")).exit, 3);
}

TEST_F(Building, NoPatchToTheBuildSystemRuns) {
  const fs::path mark = folder.path() / "ran";
  const std::string payload = "$(shell touch " + mark.string() + ")\n";
  for (const auto& [file, line] :
       {std::pair{"Makefile", "SUBLEVEL = 1\n"}, {"Kconfig", "config ARCH\n"}}) {
    const Reviewed reviewed = review(patch(file, line, line + payload));
    EXPECT_EQ(reviewed.exit, 3) << file;
    EXPECT_EQ(reviewed.column("hunks", "coverage"), "not checked");
    EXPECT_FALSE(fs::exists(mark)) << file;

    // It would have, as the user's own text.
    edit_quietly(std::string("linux/") + file, line, line + payload);
    EXPECT_EQ(verdict_of(enter("get")), "holds");
    EXPECT_TRUE(fs::remove(mark)) << file;
    edit_quietly(std::string("linux/") + file, payload, "");
  }
}

}  // namespace
}  // namespace flushproof::test
