// `mutate`: what is removed, and what is said of it.
#include <gmock/gmock.h>

#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;

Finished mutate(const std::string& body, const std::string& options) {
  Folder folder;
  return flushproof(Words{"mutate", folder.write("test.c", "#include <flushproof.h>\n" + body)} +
                    words_of(options));
}

/// "SOURCE LINE: REMOVED STATUS" for each mutant; for a single caller, "from LINE: STATUS".
Words mutants_of(const Finished& run, int exit = 0) {
  EXPECT_EQ(run.exit, exit) << run.err;
  const auto json = nlohmann::json::parse(run.out);
  Words rows;
  for (const auto& mutant : json.at("mutants")) {
    const std::string status = mutant.at("status");
    rows.push_back(mutant.at("caller").is_null()
                       ? mutant.value("source", "") + " " + mutant.value("removed", "") + " " +
                             status
                       : "from " + mutant.at("caller").at("line").dump() + " " + status);
  }
  return rows;
}

Words mutants(const std::string& body, const std::string& options = "", int exit = 0) {
  return mutants_of(mutate(body, "--json " + options), exit);
}

constexpr const char* passes_a_message = R"(int data, flag, unset;
void fp_main(unsigned int cpu) {
  if (cpu == 0) {
    WRITE_ONCE(data, 1);
    smp_wmb();
    WRITE_ONCE(flag, 1);
    smp_mb();
  } else if (READ_ONCE(flag)) {
    smp_rmb();
    fp_assert(READ_ONCE(data));
  }
  if (READ_ONCE(unset))
    mb();
})";

/// Lines 2 to 8. What follows it calls unmap() with a function that flushes.
constexpr const char* unmaps_a_page = R"(void *root; fp_pte_t *slot;
void fp_setup(void) {
  root = fp_alloc_table("root"); slot = fp_map(root, 0, fp_alloc_page("page"), FP_READ); }
static void enter(void) { fp_load_root(root, 0, 0); fp_enter_user(root); }
static void unmap(void (*flush)(void)) {
  fp_leave_user(); fp_retire(root, 0); *slot = 0;
  flush(); fp_promise(root); fp_enter_user(root); }
)";

TEST(Mutate, TheThreeBarriersThatFencedAddsAreNeeded) {
  const Finished run =
      flushproof(words_of("mutate riscv-icache --variant fenced --memory weak --json"));
  ASSERT_EQ(run.exit, 0) << run.err;
  const auto json = nlohmann::json::parse(run.out);
  std::vector<int> needed;
  for (const auto& mutant : json.at("mutants")) {
    if (mutant.at("status") == "needed" && mutant.at("file") == "kernel.c" &&
        mutant.at("source") == "smp_mb();")
      needed.push_back(mutant.at("line"));
  }
  EXPECT_THAT(needed, IsSupersetOf({45, 51, 82}));
}

TEST(Mutate, TellsNeededFromUnnoticedFromNeverRun) {
  EXPECT_THAT(mutants(passes_a_message),
              ElementsAre("smp_wmb(); barrier needed", "smp_mb(); barrier unnoticed",
                          "smp_rmb(); barrier needed", "mb(); barrier never-ran"));
}

TEST(Mutate, SaysThatAStrongerMemoryModelHidesTheNeed) {
  const Finished run = mutate(passes_a_message, "--memory sc");
  EXPECT_THAT(run.out, HasSubstr("unnoticed  test.c:6 barrier in fp_main()\n"));
  EXPECT_THAT(run.out, HasSubstr("4 removals: 3 unnoticed, 1 never-ran."));
  EXPECT_THAT(run.out, HasSubstr("need barriers"));
  for (const std::string& line : words_of(run.out, '\n')) EXPECT_LE(line.size(), 72) << line;
}

TEST(Mutate, AnOrderedAccessBecomesRelaxedAtItsOwnLineOnly) {
  EXPECT_THAT(mutants(R"(int data; atomic_t flag, other; DEFINE_SPINLOCK(lock);
void fp_main(unsigned int cpu) {
  if (cpu == 0) {
    atomic_set_release(&other, 1);
    data = 1;
    atomic_set_release(&flag, 1);
    spin_lock(&lock); atomic_inc(&other); spin_unlock(&lock);
    spin_lock_bh(&lock); spin_unlock_bh(&lock);
  } else {
    int seen = smp_load_acquire(&flag.counter);
    fp_assert(!seen || data);
  }
})"),
              ElementsAre("atomic_set_release(&other, 1); ordering unnoticed",
                          "atomic_set_release(&flag, 1); ordering needed",
                          "int seen = smp_load_acquire(&flag.counter); ordering needed"));
}

TEST(Mutate, X86HasNoRelaxedFormOfALockedInstruction) {
  const std::string body = "int x;\nvoid fp_main(unsigned int cpu) {\nxchg(&x, 1);\n}";
  EXPECT_THAT(mutants(body, "--arch x86"), IsEmpty());
  EXPECT_THAT(mutants(body, "--arch arm64"), ElementsAre("xchg(&x, 1); ordering unnoticed"));
}

TEST(Mutate, RemovesARequestAndItsWaitSeparately) {
  const std::string body = unmaps_a_page + std::string(R"(static void handler(void *unused) {
  fp_flush_tlb(0, 0, 0);
}
static void nothing(void *unused) {}
static void flush(void) {
  smp_call_function(nothing, NULL, false);
  on_each_cpu(handler, NULL, true);
}
void fp_main(unsigned int cpu) { enter(); if (cpu == 0) unmap(flush); })");
  EXPECT_THAT(mutants(body, "--memory sc"),
              ElementsAre("fp_flush_tlb(0, 0, 0); tlb-flush needed",
                          "smp_call_function(nothing, NULL, false); request unnoticed",
                          "on_each_cpu(handler, NULL, true); request needed",
                          "on_each_cpu(handler, NULL, true); wait needed"));
}

TEST(Mutate, AnotherRequestsWaitDoesNotStandInForARemovedOne) {
  EXPECT_THAT(mutants(R"(int done;
static void work(void *unused) { done = 1; }
static void nothing(void *unused) {}
void fp_main(unsigned int cpu) {
  if (cpu) return;
  smp_call_function_single(1, work, NULL, true);
  smp_call_function_single(2, nothing, NULL, true);
  fp_assert(done);
})",
                      "--memory sc --cpus 3"),
              IsSupersetOf({"smp_call_function_single(1, work, NULL, true); wait needed",
                            "smp_call_function_single(2, nothing, NULL, true); wait unnoticed"}));
}

TEST(Mutate, ARootWriteLosesOnlyItsFlush) {
  const std::string body = unmaps_a_page + std::string(R"(unsigned int how = FP_FLUSH, none;
static void flush(void) {
  fp_load_root(root, 0, none);
  fp_load_root(root, 0, how);
}
void fp_main(unsigned int cpu) { enter(); unmap(flush); })");
  EXPECT_THAT(mutants(body, "--cpus 1 --memory sc"),
              ElementsAre("fp_load_root(root, 0, none); tlb-flush never-ran",
                          "fp_load_root(root, 0, how); tlb-flush needed"));
}

TEST(Mutate, ANeededLineIsAlsoRemovedForEachCallerOfItsWrappers) {
  const std::string body =
      unmaps_a_page + std::string(R"(FP_ASM("sfence.vma") static void meaning(void) {
  fp_flush_tlb(FP_ALL, FP_ALL, 0);
}
static void sfence(void) { int local[2] = {0}; asm volatile("sfence.vma"); local[1]++; }
static void flush(void) { sfence(); }
void fp_main(unsigned int cpu) {
  sfence();
  enter(); unmap(flush);
  if (cpu) sfence();
})");
  const Words expected{"fp_flush_tlb(FP_ALL, FP_ALL, 0); tlb-flush needed", "from 13 needed",
                       "from 15 unnoticed", "from 17 never-ran"};
  EXPECT_EQ(mutants(body, "--cpus 1 --memory sc"), expected);
  EXPECT_EQ(mutants(body, "--cpus 1 --engine z3"), expected);
}

TEST(Mutate, AHeadersLineIsOneLineInAllUnits) {
  Folder folder;
  folder.write("barrier.h",
               "#include <flushproof.h>\nstatic inline void order(void) {\nsmp_mb();\n}");
  folder.write("other.c", "#include \"barrier.h\"\nvoid order_too(void) { order(); }");
  folder.write("test.c", R"(#include "barrier.h"
void order_too(void);
int flag[2], seen[2];
void fp_main(unsigned int cpu) {
  flag[cpu] = 1;
  order();
  order_too();
  seen[cpu] = flag[!cpu];
}
void fp_final(void) { fp_assert(seen[0] || seen[1]); })");
  EXPECT_THAT(
      mutants_of(flushproof(words_of("mutate test.c --source other.c --json"), {folder.path()})),
      ElementsAre("smp_mb(); barrier needed", "from 6 unnoticed", "from 2 unnoticed"));
}

TEST(Mutate, NothingIsRemovedFromACheckThatDoesNotPass) {
  const std::string start = "void fp_main(unsigned int cpu) { smp_mb(); ";
  EXPECT_THAT(mutants(start + "fp_assert(cpu); }", "", 1), IsEmpty());
  EXPECT_THAT(mutants(start + "if (cpu == 9) fp_cover(\"nine\"); }", "", 3), IsEmpty());
  EXPECT_THAT(mutants(start + "}", "--timeout 0.000001", 3), IsEmpty());
  EXPECT_THAT(mutate(start + "fp_assert(cpu); }", "").out, HasSubstr("Nothing was removed"));
}

TEST(Mutate, WithoutAProofNothingIsUnnoticed) {
  const std::string body = "void fp_main(unsigned int cpu) { while (fp_repeat())\nsmp_mb();\n}";
  EXPECT_THAT(mutants(body), ElementsAre("smp_mb(); barrier unnoticed"));
  for (const char* options :
       {"--unwind 1", "--unwind 0", "--engine z3", "--engine random --runs 20"})
    EXPECT_THAT(mutants(body, options), ElementsAre("smp_mb(); barrier not-found")) << options;
}

TEST(Mutate, AMutantWithNoVerdictIsUndecided) {
  const auto without_the_call = [](const std::string& then, const std::string& options) {
    return mutants(R"(int done; unsigned long count;
static void work(void *unused) { done = 1; }
void fp_main(unsigned int cpu) {
  if (cpu) return;
  fp_firmware_call(2, work, NULL);
)" + then + "}",
                   options, 3);
  };
  const Words undecided{"fp_firmware_call(2, work, NULL); request undecided"};
  EXPECT_EQ(without_the_call("if (done) fp_cover(\"done\");", "--memory sc"), undecided);
  EXPECT_EQ(without_the_call("fp_choose(done);", "--memory sc"), undecided);
  EXPECT_EQ(without_the_call("while (!done) count++;", "--memory sc --max-memory 32"), undecided);
}

TEST(Mutate, FullTraceShowsWhatGoesWrongWithoutEach) {
  EXPECT_THAT(mutate(passes_a_message, "--full-trace").out, HasSubstr("VIOLATED: assertion"));
}

TEST(Mutate, RefusesWhatIsForOneVerdict) {
  EXPECT_TRUE(is_refused(mutate(passes_a_message, "--expect holds"), {"--expect"}));
  EXPECT_TRUE(is_refused(flushproof({"mutate"}), {"TARGET"}));
}

}  // namespace
}  // namespace flushproof::test
