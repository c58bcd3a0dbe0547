#include "analysis/litmus.hpp"

#include <fmt/format.h>

#include <flushproof/core/refusal.hpp>

#include "front/litmus/litmus.hpp"

namespace flushproof::analysis {
namespace {

[[noreturn]] void refuse_access(const Program& program, const Counterexample& run) {
  const Statement& last = run.steps.back().events.back().statement;
  throw Refusal(fmt::format(
      "{}: {}", program.describe(last.where),
      run.kind == Violation::bad_access ? "this access is outside every location" : last.reason));
}

}  // namespace

void observe_litmus(const std::vector<std::string>& paths, const std::vector<std::string>& variants,
                    const Options& options, const Hooks& hooks,
                    const std::function<void(const Observation&)>& visit) {
  props::Budget budget = budget_for(options, hooks);
  std::vector<front::litmus::Test> tests;
  tests.reserve(paths.size());
  for (const std::string& path : paths) tests.push_back(front::litmus::load(path, variants));

  for (const front::litmus::Test& test : tests) {
    // An observation is a cover, which no replay confirms, so old values are kept well apart.
    props::System system{.program = &test.program,
                         .platform = test.platform,
                         .repeats_kept = props::most_repeats_kept};
    system.platform.memory = options.memory.value_or(test.platform.switches().memory);
    const Outcome outcome = search(system, budget, options);
    if (outcome.counterexample) refuse_access(test.program, *outcome.counterexample);
    Observation seen{test.name, test.program.files.front(), outcome.stopped_by,
                     outcome.cover_hits[front::litmus::condition_true] > 0,
                     outcome.cover_hits[front::litmus::condition_false] > 0};
    visit(seen);
  }
}

}  // namespace flushproof::analysis
