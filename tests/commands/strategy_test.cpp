// Which strategy the exhaustive engine takes, and what diagrams do for a user.
#include <gmock/gmock.h>

#include "tests/support/command.hpp"

namespace flushproof::test {
namespace {

std::string verdict_and_strategy(const Finished& run) {
  const auto json = nlohmann::json::parse(run.out, nullptr, false);
  return verdict_of(run) + " by " + (json.is_object() ? json["stats"].value("strategy", "") : "");
}

std::string icache(const std::string& options) {
  return verdict_and_strategy(check_target(words_of("riscv-icache " + options)));
}

TEST(Strategy, IsChosenBySizeUnlessItIsGiven) {
  EXPECT_EQ(icache("--cpus 1"), "holds by explicit");
  EXPECT_EQ(icache("--cpus 4"), "holds by diagram");
  EXPECT_EQ(icache("--cpus 1 --strategy diagram"), "holds by diagram");
  EXPECT_EQ(icache("--cpus 2 --strategy explicit"), "holds by explicit");
  EXPECT_EQ(icache("--cpus 3 --variant fenced --memory weak"), "holds by diagram");
}

TEST(Strategy, DiagramsRefuseWhatTheyCannotDo) {
  EXPECT_TRUE(is_refused(
      check_target(words_of("riscv-icache --variant migrating-flusher --strategy diagram")),
      {"tasks move"}));
  EXPECT_TRUE(is_refused(check_target(words_of("riscv-icache --strategy bdd")), {"bdd"}));
}

/// Each CPU can be at any of 16 counts, so these are too many states to take one by one.
std::string with_counters(const std::string& rest) {
  return R"(
    DEFINE_PER_CPU(unsigned int, count);
    cpumask_t done;
    void count_up(unsigned int cpu) {
      while (this_cpu_read(count) < 15) this_cpu_inc(count), cpu_relax();
      cpumask_set_cpu(cpu, &done);
    })" + rest;
}

TEST(Strategy, DiagramsTraceWhatLiesTooDeepForTheExplicitSearch) {
  const auto found = [](const std::string& rest) {
    return verdict_and_strategy(check(with_counters(rest), "--cpus 6"));
  };
  EXPECT_EQ(found("void fp_main(unsigned cpu) { count_up(cpu); fp_assert(!cpumask_full(&done)); }"),
            "violated:assertion by diagram");
  EXPECT_EQ(found("void fp_main(unsigned cpu) { count_up(cpu); while (cpumask_full(&done)) {} }"),
            "violated:deadlock by diagram");
  EXPECT_EQ(found(R"(void fp_main(unsigned cpu) { count_up(cpu); }
                     void fp_final(void) { fp_assert(!cpumask_full(&done)); })"),
            "violated:assertion by diagram");
}

TEST(Strategy, ADiagramsTraceIsAsShortAsTheExplicitOne) {
  const auto steps = [](const std::string& strategy) {
    const Finished run =
        check_target(words_of("riscv-icache --variant late-mask --cpus 3 --strategy " + strategy));
    EXPECT_EQ(verdict_and_strategy(run), "violated:stale-icache by " + strategy);
    return nlohmann::json::parse(run.out)["trace"].size();
  };
  EXPECT_LE(steps("diagram"), steps("explicit"));
}

TEST(Strategy, ABugIsFoundAmongEndlessStates) {
  EXPECT_EQ(verdict(R"(
    DEFINE_PER_CPU(unsigned long, count);
    int x;
    void fp_main(unsigned int cpu) {
      if (cpu) for (;;) this_cpu_inc(count), cpu_relax();
      for (int i = 0; i < 60; i++) x = i, cpu_relax();
      fp_assert(false);
    })"),
            "violated:assertion");
}

TEST(Strategy, TheExplicitSearchTakesOverWhereDiagramsGiveUp) {
  const std::string body = with_counters(R"(
    void *root;
    void fp_setup(void) { fp_map(root = fp_alloc_table("root"), 0, fp_alloc_page("page"), FP_READ); }
    void fp_main(unsigned int cpu) {
      fp_load_root(root, 1, 0);
      count_up(cpu);
      if (cpu || !cpumask_full(&done)) return;
      *fp_slot(root, 1, 0) = 0;
      fp_retire(root, 0);
    })");
  EXPECT_EQ(verdict_and_strategy(check(body, "--cpus 3")), "vacuous by explicit");
  EXPECT_EQ(verdict(body, "--cpus 3 --strategy diagram"), "inconclusive");
}

TEST(Strategy, DiagramsObeyTheLimits) {
  for (const std::string limit : {"--timeout 1", "--max-memory 40"}) {
    const Finished run =
        check_target(words_of("riscv-icache --cpus 11 --strategy diagram " + limit));
    EXPECT_EQ(verdict_of(run), "inconclusive");
    EXPECT_EQ(nlohmann::json::parse(run.out)["stopped_by"], limit);
  }
}

}  // namespace
}  // namespace flushproof::test
