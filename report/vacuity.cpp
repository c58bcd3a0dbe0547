// Why a scenario checks nothing, and what to add.
#include <fmt/format.h>

#include "report/result.hpp"

namespace flushproof::report {
namespace {

std::string_view advice_on(Flaw flaw) {
  switch (flaw) {
    case Flaw::other_space:
      return "covers nothing: what its task has retired is in another address space. Give both "
             "the same root.";
    case Flaw::not_executable:
      return "is for code that no CPU could run. Map that page with FP_EXEC.";
    case Flaw::no_user:
      return "binds no CPU: none runs that address space in user mode from then on. Add "
             "fp_enter_user() with that root.";
    case Flaw::no_root:
      return "binds no CPU: one enters user mode, but has loaded no root. Add fp_load_root() "
             "before that.";
    default:
      return "covers nothing: its task has retired no mapped address. Add fp_retire() with that "
             "address before the change.";
  }
}

void add_ending(std::vector<std::string>& causes, const Outcome& outcome, const std::string& race) {
  const std::string run = race.empty() ? "No run" : "No run of the race " + race;
  if (outcome.ending == Ending::none) {
    causes.push_back(
        run + " gets to the end of fp_main() on every CPU. Loosen the fp_assume() that ends them.");
  } else if (outcome.ending == Ending::before_final) {
    causes.push_back(run +
                     " gets through fp_final(), which waits for every CPU to return. End their "
                     "loops with fp_repeat(), or loosen the fp_assume() that ends them.");
  }
}

}  // namespace

std::vector<std::string> vacuity(const Result& result) {
  const Outcome& outcome = result.outcome;
  std::vector<std::string> causes;
  if (outcome.stopped_by || !outcome.checks_nothing()) return causes;
  const Program& program = *result.program;
  if (outcome.races.empty()) add_ending(causes, outcome, "");
  for (const Race& race : outcome.races) {
    const std::size_t before = causes.size();
    add_ending(causes, race.outcome, race.name);
    if (causes.size() == before && race.outcome.misses_cover() && !outcome.misses_cover())
      causes.push_back("The race " + race.name +
                       " reaches no cover, and no promise that binds a CPU.");
  }
  for (std::uint32_t i = 0; i < outcome.cover_hits.size() && outcome.misses_cover(); ++i) {
    const Cover& cover = program.covers[i];
    const std::string where = program.describe(cover.where);
    if (outcome.cover_hits[i] > 0) continue;
    causes.push_back(
        outcome.promises.contains(i)
            ? fmt::format("The promise at {} {}", where, advice_on(outcome.promises.at(i)))
            : fmt::format("Never reached: {} ({})", cover.name, where));
  }
  for (const auto& [where, flaw] : outcome.retires) {
    if (flaw == Flaw::none) continue;
    causes.push_back(
        fmt::format("What {} retires is never promised or freed. Add fp_promise() for "
                    "that address space after the flush.",
                    program.describe(where)));
  }
  return causes;
}

}  // namespace flushproof::report
