#include "analysis/results/check.hpp"

namespace flushproof {
namespace {

const Alternative* alternative_under(const Result& result, MemoryModel memory) {
  const auto found = std::ranges::find(result.alternatives, decltype(Alternative::change){memory},
                                       &Alternative::change);
  return found == result.alternatives.end() ? nullptr : &*found;
}

}  // namespace

void put_first(Result& result, const Finding& finding) {
  result.outcome.counterexample = *finding.run;
  const auto found = std::ranges::find(result.findings, finding.run, &Finding::run);
  result.is_chosen =
      result.is_chosen || found != std::ranges::find(result.findings, finding.race, &Finding::race);
  std::rotate(result.findings.begin(), found, found + 1);
}

bool is_whole(const Outcome& outcome) {
  if (outcome.counterexample) return outcome.has_all_findings && !outcome.stopped_by;
  return outcome.verdict() != Verdict::inconclusive;
}

Acceptance acceptance_of(const Result& result) {
  const Baseline& baseline = result.baseline.value();
  const Outcome& outcome = result.outcome;
  Acceptance acceptance{beyond(baseline.findings, result.findings)};
  if (!baseline.is_whole && !acceptance.fresh.empty())
    return {.doubt = "the baseline does not list all of its own findings"};
  if (!is_whole(outcome)) {
    acceptance.doubt = "the search was stopped by " +
                       outcome.stopped_by.value_or(outcome.findings_cut_by.value_or("its bounds"));
  } else if (outcome.counterexample ? outcome.misses_cover() : outcome.checks_nothing()) {
    acceptance.doubt = "no run reaches some of what the scenario is there to check";
  } else if (!outcome.is_part && outcome.engine == Engine::exhaustive) {
    acceptance.gone = beyond(result.findings, baseline.findings);
  }
  return acceptance;
}

std::string violated_race(const Result& result) {
  const auto& found = result.outcome.counterexample;
  return found && found->start ? found->start->race : "";
}

std::optional<MemoryModel> needed_memory(const Result& result) {
  for (const auto& [weaker, stronger] :
       {std::pair{MemoryModel::tso, MemoryModel::sc}, {MemoryModel::weak, MemoryModel::tso}}) {
    const Alternative* safe = alternative_under(result, stronger);
    const Alternative* unsafe = alternative_under(result, weaker);
    const bool fails =
        weaker == result.memory || (unsafe != nullptr && unsafe->verdict == Verdict::violated);
    if (fails && safe != nullptr && safe->hides()) return weaker;
  }
  return std::nullopt;
}

std::map<std::string, std::vector<std::string>> not_run(const Result& result) {
  std::map<std::string, std::vector<std::string>> by_file;
  for (const auto& function : result.tree_functions) {
    if (result.ran && is_whole(result.outcome) && !result.ran->contains(function))
      by_file[function.second].push_back(function.first);
  }
  return by_file;
}

}  // namespace flushproof
