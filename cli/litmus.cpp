// The litmus command: how often each test's condition holds on the model.
#include "front/litmus/litmus.hpp"

#include <fmt/format.h>

#include <flushproof/refusal.hpp>

#include "cli/commands.hpp"

namespace flushproof::cli {
namespace {

[[noreturn]] void refuse_access(const Program& program, const Counterexample& run) {
  const Offer& last = run.steps.back().events.back().offer;
  throw Refusal(fmt::format(
      "{}: {}", program.describe(last.where),
      run.kind == Violation::bad_access ? "this access is outside every location" : last.reason));
}

/// False if the search was cut short, so that there is no observation.
bool report_observation(const front::litmus::Test& test, const Outcome& outcome) {
  if (outcome.counterexample) refuse_access(test.program, *outcome.counterexample);
  const std::string& path = test.program.files.front();
  const bool seen_true = outcome.cover_hits[front::litmus::condition_true] > 0;
  const bool seen_false = outcome.cover_hits[front::litmus::condition_false] > 0;
  if (outcome.stopped_by || !outcome.bounds.empty()) {
    complain(
        "inconclusive",
        fmt::format("{}: no observation for {}, as the search was cut short by {}", path, test.name,
                    outcome.stopped_by ? *outcome.stopped_by : outcome.bounds.front()));
    return false;
  }
  if (!seen_true && !seen_false) complain("warning", path + ": no run ends and passes the filter");
  const char* if_seen = seen_false ? "Sometimes" : "Always";
  print(fmt::format("Observation {} {}\n", test.name, seen_true ? if_seen : "Never"));
  return true;
}

}  // namespace

Exit litmus(const Invocation& invocation) {
  const Options options = override_with({}, invocation.given);
  props::Budget budget = budget_for(options, terminal_hooks());

  std::vector<front::litmus::Test> tests;
  tests.reserve(invocation.files.size());
  for (const std::string& path : invocation.files) tests.push_back(front::litmus::load(path));

  Exit exit = Exit::fine;
  for (const front::litmus::Test& test : tests) {
    const props::System system{&test.program,
                               {.arch = Arch::riscv,
                                .cores = std::vector<Cpu>(test.cpus, 1),
                                .memory = options.memory.value_or(MemoryModel::weak)}};
    if (!report_observation(test, props::search(system, budget, options.reduce)))
      exit = Exit::undecided;
  }
  return exit;
}

}  // namespace flushproof::cli
