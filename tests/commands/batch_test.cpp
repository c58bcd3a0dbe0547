// Lists of checks, on one machine and over two ranks.
#include <gmock/gmock.h>

#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

class Batch : public testing::Test {
 protected:
  Batch() {
    folder_.write("quick.c",
                  "#include <flushproof.h>\n#ifndef BUG_IN\n#define BUG_IN 0\n#endif\n"
                  "#if defined A || defined B || defined C\n#endif\n"
                  "void fp_main(unsigned cpu) { fp_assert(!BUG_IN); }\n");
    folder_.write("spins.c",
                  "void fp_main(unsigned cpu) { for (unsigned long i = 1; i; i++) {} }\n");
  }

  /// `launcher` goes before the program.
  Finished run(const std::string& list, const std::string& options = "", const Words& launcher = {},
               Launch launch = {}) {
    folder_.write("list", list);
    launch.folder = folder_.path();
    return run_program(launcher + Words{FLUSHPROOF_BINARY, "batch", "list"} + words_of(options),
                       launch);
  }

  static std::string column(const Finished& run, const std::string& field) {
    const auto json = nlohmann::json::parse(run.out, nullptr, false);
    if (json.is_discarded()) return run.err + run.out;
    std::string text;
    for (const auto& row : json.at("checks")) {
      const auto& value = row.at(field);
      text += (text.empty() ? "" : " ") + (value.is_string() ? std::string(value) : value.dump());
    }
    return text;
  }

  Folder& folder() { return folder_; }

 private:
  Folder folder_;
};

TEST_F(Batch, JudgesEachLineByItsVerdictOrItsExpectation) {
  const Finished found =
      run("quick.c\nquick.c -D BUG_IN=1\nquick.c -D BUG_IN=1 --expect violated:assertion\n"
          "quick.c --expect violated\nspins.c --timeout 0.3\nabsent.c\nassumptions quick.c\n",
          "--json");
  EXPECT_EQ(column(found, "status"), "passed failed passed failed undecided refused passed");
  EXPECT_EQ(column(found, "verdict"), "holds violated violated holds inconclusive null null");
  EXPECT_EQ(column(found, "exit"), "0 1 0 1 3 2 0");
  EXPECT_EQ(found.exit, 1);
}

TEST_F(Batch, ExitsWithTheWorstThatHappened) {
  EXPECT_EQ(run("quick.c\n").exit, 0);
  EXPECT_EQ(run("quick.c\nspins.c\n", "--timeout 0.3").exit, 3);
  EXPECT_EQ(run("absent.c\nspins.c --timeout 0.3\n").exit, 2);
}

TEST_F(Batch, PrintsEachResultAsItEnds) {
  // The first line can end only by the interrupt, which waits for the second line's result.
  const Finished found =
      run("spins.c\nquick.c\n", "--json --jobs 2", {}, {.interrupt_after = "[1/2] passed list:2"});
  EXPECT_EQ(column(found, "status"), "skipped passed");
}

TEST_F(Batch, AFailureSaysWhereAndWhy) {
  const Finished found = run("\nquick.c -D BUG_IN=1 --expect holds\n");
  for (const char* text : {"[1/1] FAILED list:2: check quick.c -D BUG_IN=1 --expect holds",
                           "violated:assertion", "the verdict is not holds", "s: 1 failed\n"})
    EXPECT_THAT(found.out, testing::HasSubstr(text));
}

TEST_F(Batch, ReadsLinesAsAShellWouldButExpandsNothing) {
  const Finished found = run(
      "\xEF\xBB\xBF# it's a comment\r\n\r\n"
      "flushproof check quick.c -D 'A=$(x) #' \\\r\n\t-D \"B=\\\"\\n\"'*' -D C=a\\ b#c # why\r\n"
      "scripts/run check -- quick.c",
      "--json");
  EXPECT_EQ(column(found, "line"), "3 5");
  EXPECT_EQ(column(found, "arguments"),
            R"(["check","quick.c","-D","A=$(x) #","-D","B=\"\\n*","-D","C=a b#c"] )"
            R"(["check","--","quick.c"])");
  EXPECT_EQ(column(found, "status"), "passed passed");
}

TEST_F(Batch, NamesEveryBadLineAndRunsNothing) {
  EXPECT_TRUE(is_refused(
      run("quick.c\nquick.c --cpus 0\nquick.c 'open\nquick.c --frob\nbatch list\n"
          "quick.c > out\nquick.c --patch -\nmutate quick.c --expect holds\ncheck --help\n"),
      {"list:2: --cpus 0", "list:3: the quote ' is not closed", "list:4: ", "--frob",
       "list:5: batch", "list:6: no shell", "list:7: --patch -", "list:8: --expect", "list:9: "}));
  EXPECT_TRUE(is_refused(run("# nothing\n"), {"list: it lists no check"}));
  EXPECT_TRUE(is_refused(run(std::string("\nq\0u\0", 5)), {"list:2: a NUL"}));
  EXPECT_TRUE(is_refused(run("quick.c\n", "--jobs 0"), {"--jobs 0"}));
  EXPECT_TRUE(is_refused(flushproof({"batch", "absent"}), {"absent"}));
}

TEST_F(Batch, ACarriageReturnEndsALine) {
  for (const char* list : {"# a comment\rquick.c\rquick.c -D BUG_IN=1\r",
                           "# a comment\rquick.c\rquick.c -D BUG_IN=1\n"})
    EXPECT_EQ(column(run(list, "--json"), "status"), "passed failed");
}

TEST_F(Batch, ResumingRunsOnlyWhatIsMissingOrHasChanged) {
  const std::string options = "--json --jobs 1 --resume journal";
  const auto interrupt = [&] {
    const Finished cut = run("quick.c\nspins.c\n", options, {}, {.interrupt_after = "passed"});
    EXPECT_EQ(column(cut, "status"), "passed skipped");
  };
  const std::string list = "quick.c -D BUG_IN=1\nquick.c\n";
  interrupt();
  EXPECT_EQ(column(run(list, options), "resumed"), "false true");
  EXPECT_EQ(column(run(list, options), "resumed"), "false false");

  interrupt();
  folder().write("quick.c",
                 "#include <flushproof.h>\nvoid fp_main(unsigned cpu) { fp_assert(0); }\n");
  EXPECT_EQ(column(run("quick.c\n", options), "status"), "failed");
  EXPECT_TRUE(is_refused(run("quick.c\n", "--resume list"), {"--resume list"}));
  EXPECT_TRUE(is_refused(run("quick.c\n", "--resume /dev/null"), {"not a regular file"}));
}

TEST_F(Batch, ResumingNoticesEditsToFilesThatNoLineNames) {
  const std::string start = "#include <flushproof.h>\n";
  const std::string end = "void fp_main(unsigned cpu) { fp_assert(OK); }\n";
  folder().write("in/includes.c", start + "#include \"../ok.h\"\n" + end);
  folder().write("in/links.c",
                 "// flushproof: --source ../ok.c\n" + start + "extern int OK;\n" + end);
  folder().write("in/lacks.c", start + "#include \"../late.h\"\n" + end);
  folder().write("in/stays.c", start + "#include \"../same.h\"\n" + end);
  folder().write("ok.h", "#define OK 1\n");
  folder().write("ok.c", "int OK = 1;\n");
  folder().write("same.h", "#define OK 1\n");
  const std::string list = "in/includes.c\nin/links.c\nin/lacks.c\nin/stays.c\n";
  const std::string options = "--json --jobs 1 --resume journal";
  const Finished cut = run(list + "spins.c\n", options, {}, {.interrupt_after = "[4/5]"});
  EXPECT_EQ(column(cut, "status"), "passed passed refused passed skipped");

  folder().write("ok.h", "#define OK 0\n");
  folder().write("ok.c", "int OK = 0;\n");
  folder().write("late.h", "#define OK 1\n");
  const Finished resumed = run(list, options);
  EXPECT_EQ(column(resumed, "status"), "failed failed passed passed");
  EXPECT_EQ(column(resumed, "resumed"), "false false false true");
}

TEST_F(Batch, ReadsStandardInput) {
  const Launch launch{.folder = folder().path(), .input = folder().write("in", "quick.c")};
  EXPECT_EQ(column(flushproof({"batch", "-", "--json"}, launch), "status"), "passed");
}

TEST_F(Batch, ALinesOwnLimitWinsOverTheBatchs) {
  EXPECT_EQ(column(run("spins.c\nspins.c --timeout 0.3\n", "--json --timeout 0.2"), "message"),
            "stopped by --timeout 0.2 stopped by --timeout 0.3");
}

TEST_F(Batch, ACheckThatIsKilledLosesOnlyItselfAndLeavesNoFiles) {
  const std::filesystem::path temporary = folder().path() / "temporary";
  std::filesystem::create_directory(temporary);
  const Finished found = run("spins.c --expect inconclusive\nquick.c\n", "--json --jobs 1",
                             {"env", "TMPDIR=" + temporary.string(), "prlimit", "--cpu=3"});
  EXPECT_EQ(column(found, "status"), "killed passed");
  EXPECT_EQ(column(found, "signal"), "9 null");
  EXPECT_EQ(found.exit, 3);
  EXPECT_TRUE(std::filesystem::is_empty(temporary));
}

TEST_F(Batch, SigintSkipsTheRestAndStillReports) {
  const Finished found = run("quick.c\nspins.c --expect inconclusive\nquick.c\n",
                             "--json --jobs 1 --junit out.xml", {}, {.interrupt_after = "passed"});
  EXPECT_EQ(column(found, "status"), "passed skipped skipped");
  EXPECT_EQ(found.exit, 3);
  EXPECT_THAT(read_file(folder().path() / "out.xml"),
              testing::HasSubstr(R"(tests="3" failures="0" errors="0" skipped="2")"));
}

TEST_F(Batch, JunitIsXmlWhateverTheText) {
  run("quick.c\nquick.c -D BUG_IN=1\n'<a b=\"&]]>\x01\x1b\xE9\xEF\xBF\xBF\xED\xA0\x80.c'\n",
      "--junit out.xml");
  const auto query = [&](const std::string& path) {
    const Finished asked =
        run_program({"xmllint", "--xpath", path, "out.xml"}, {.folder = folder().path()});
    return asked.exit == 0 ? asked.out : "exit " + std::to_string(asked.exit) + asked.err;
  };
  EXPECT_EQ(query("concat(count(//testcase), //testsuite/@failures, //testsuite/@errors)"),
            "311\n");
  EXPECT_EQ(query("string(//testcase[@line=2]/failure/@message)"), "violated:assertion\n");
  EXPECT_THAT(query("string(//failure)"), testing::HasSubstr("VIOLATED"));
  EXPECT_THAT(query("string(//testcase[error]/@name)"),
              testing::StartsWith("check '<a b=\"&]]>??"));
}

TEST_F(Batch, JunitOverwritesOnlyAReport) {
  EXPECT_TRUE(is_refused(run("quick.c\n", "--junit list"), {"--junit list"}));
  EXPECT_TRUE(is_refused(run("quick.c\n", "--junit quick.c"), {"--junit quick.c"}));
  const std::string list = folder().write("list.xml", "riscv-icache\n");
  EXPECT_TRUE(is_refused(flushproof({"batch", list, "--junit", list}), {"it is the list"}));
  EXPECT_EQ(run("quick.c\n", "--junit report").exit, 0);
  EXPECT_EQ(run("quick.c\n", "--junit report").exit, 0);
}

TEST_F(Batch, RanksThatCannotTalkRefuse) {
  EXPECT_TRUE(is_refused(run("quick.c\n", "", {"env", "PMI_SIZE=2"}), {"the whole list"}));
  for (const char* launcher :
       {"env PMIX_RANK=0", "env PMIX_RANK=1 SLURM_NTASKS=2", "env SLURM_STEP_NUM_TASKS=2"})
    EXPECT_TRUE(is_refused(run("quick.c\n", "", words_of(launcher)), {"the whole list"}))
        << launcher;
  for (const char* alone :
       {"env SLURM_NTASKS=4", "env PMIX_RANK=0 SLURM_STEP_NUM_TASKS=1 SLURM_NTASKS=4"})
    EXPECT_EQ(run("quick.c\n", "", words_of(alone)).exit, 0) << alone;
#ifndef HAS_MPI
  EXPECT_TRUE(is_refused(run("quick.c\n", "", {"env", "OMPI_COMM_WORLD_SIZE=2"}), {"without MPI"}));
#endif
}

#ifdef MPIRUN

using Mpirun = Batch;

/// On this machine alone, by loopback and shared memory.
Words two_ranks() {
  return Words{MPIRUN} +
         words_of(
             "-n 2 --allow-run-as-root --host localhost:2 --bind-to none --mca plm isolated "
             "--mca oob_tcp_if_include lo --mca pml ob1 --mca btl self,vader "
             "--mca btl_vader_single_copy_mechanism none");
}

TEST_F(Mpirun, EachCheckRunsOnceAndBothRanksWork) {
  const Finished found =
      run("quick.c\nriscv-icache --memory sc --variant late-mask\nabsent.c\n",
          "--json --jobs 1 --junit out.xml", two_ranks(), {.address_space = 4UL << 30});
  EXPECT_EQ(column(found, "status"), "passed failed refused");
  EXPECT_THAT(column(found, "rank"), testing::StartsWith("0 1 "));
  EXPECT_EQ(found.exit, 1);
  EXPECT_THAT(read_file(folder().path() / "out.xml"), testing::HasSubstr("STALE"));
}

TEST_F(Mpirun, AFreeRankTakesWhatABusyOneCannotAndSigintStopsBoth) {
  const Finished found =
      run("spins.c\nquick.c\nquick.c\nquick.c\n", "--json --jobs 1 --junit o.xml", two_ranks(),
          {.interrupt_after = "[3/4] passed"});
  EXPECT_THAT(found.err, testing::ContainsRegex("list:3: [^\n]* rank 1"));
  EXPECT_THAT(read_file(folder().path() / "o.xml"),
              testing::HasSubstr(R"(tests="4" failures="0" errors="0" skipped="1")"));
  EXPECT_NE(found.exit, 0);
}

TEST_F(Mpirun, ResumingNoticesAnEditToWhatAnotherRankHasRead) {
  folder().write("in/a.c",
                 "#include <flushproof.h>\n#include \"../ok.h\"\n"
                 "void fp_main(unsigned cpu) { fp_assert(OK); }\n");
  folder().write("ok.h", "#define OK 1\n");
  const std::string options = "--json --jobs 1 --resume journal";
  const Finished cut =
      run("spins.c\nin/a.c\n", options, two_ranks(), {.interrupt_after = "[1/2] passed"});
  EXPECT_THAT(cut.err, testing::ContainsRegex("list:2: [^\n]* rank 1"));
  folder().write("ok.h", "#define OK 0\n");
  EXPECT_EQ(column(run("in/a.c\n", options), "status"), "failed");
}

TEST_F(Mpirun, ABadListEndsAllRanks) {
  EXPECT_TRUE(is_refused(run("quick.c --cpus 0\n", "", two_ranks()), {"list:1: --cpus 0"}));
}

#endif

}  // namespace
}  // namespace flushproof::test
