// The questions that the project exists for. Every answer comes from running the checks.
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "report/words.hpp"

namespace flushproof::cli {
namespace {

struct Case {
  std::string label;
  Given given;
};

struct Question {
  std::string text;
  std::string protocol;
  std::vector<Case> cases;
};

std::vector<Question> questions() {
  return {
      {"RISC-V: with the CPU number passed in, does the deferred icache flush ever leave stale "
       "instructions?",
       "riscv-icache",
       {{"its own number", {{"--cpus", {"3"}}}},
        {"a wrong number", {{"--cpus", {"3"}}, {"--variant", {"wrong-cpu"}}}}}},
      {"x86: does a shootdown that interrupts only one SMT sibling ever leave a stale translation?",
       "x86-shootdown",
       {{"shared TLB assumed", {{"--variant", {"pruned"}}, {"--assume", {"smt-shared-tlb"}}}},
        {"as x86 promises", {{"--variant", {"pruned"}}}}}}};
}

report::Result run(const Question& question, Given given, Engine engine) {
  given["--memory"] = {"sc"};
  given["--engine"] = {std::string(name(engine))};
  return Job(question.protocol, given, terminal_hooks()).check();
}

std::string evidence(const Outcome& outcome) {
  const bool is_random = outcome.engine == Engine::random;
  if (outcome.counterexample) {
    if (is_random) return fmt::format("found in run {}", outcome.stats.runs);
    return fmt::format("violated: {}", name(outcome.counterexample->kind));
  }
  if (outcome.verdict() == Verdict::not_found)
    return fmt::format("none in {}", fmt::group_digits(outcome.stats.runs));
  if (outcome.verdict() == Verdict::holds)
    return "holds: " + report::counted(outcome.stats.states, "state");
  return std::string(name(outcome.verdict()));
}

std::string row(std::string_view label, std::string_view answer, std::string_view random,
                std::string_view exhaustive) {
  return fmt::format("  {:20}{:8}{:18}{}\n", label, answer, random, exhaustive);
}

}  // namespace

Exit main_job() {
  Exit exit = Exit::fine;
  for (const Question& question : questions()) {
    std::string rows;
    std::string machine;
    for (const Case& each : question.cases) {
      const Outcome sampled = run(question, each.given, Engine::random).outcome;
      const report::Result searched = run(question, each.given, Engine::exhaustive);
      std::string_view answer = searched.outcome.verdict() == Verdict::holds ? "no" : "unknown";
      if (sampled.counterexample || searched.outcome.counterexample) answer = "YES";
      if (answer == "unknown") exit = Exit::undecided;
      rows += row(each.label, answer, evidence(sampled), evidence(searched.outcome));
      machine = report::machine_words(searched.platform);
    }
    print(report::paragraph(fmt::format("{} ({})", question.text, machine)) +
          row("", "answer", "random runs", "every interleaving") + rows + "\n");
  }

  print("All under sequential consistency, which real machines are weaker than.\n\nTry next:\n");
  for (const char* arguments : {"check riscv-icache --memory sc --variant wrong-cpu",
                                "check x86-shootdown --memory sc --variant pruned",
                                "check riscv-icache --memory sc --tree PATH/TO/LINUX", "list"}) {
    print(fmt::format("  {} {}\n", own_command(), arguments));
  }
  return exit;
}

}  // namespace flushproof::cli
