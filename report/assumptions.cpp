#include "report/assumptions.hpp"

#include <fmt/format.h>

#include <set>

#include "report/words.hpp"

namespace flushproof::report {
namespace {

std::string clause(Assumption assumption, bool value, Arch arch) {
  const std::string claim = fmt::format("{} ({})", about(assumption).claim, name(assumption));
  if (!value) return "it is not so that " + claim;
  const std::string_view other = about(assumption).left_open_by;
  return fmt::format("{}, which {} does not promise", claim, other.empty() ? name(arch) : other);
}

std::string setting(Assumption assumption, bool value) {
  return fmt::format("{} {}", value ? "with" : "without", name(assumption));
}

/// A line per trial, which names only the assumptions that it consulted.
std::string trial_lines(const Survey& survey) {
  std::string text = "Checked:\n";
  std::set<std::string> bounds;
  for (const Trial& trial : survey.trials) {
    std::vector<std::string> settings;
    for (const auto& known : known_assumptions) {
      if (!trial.consulted.test(static_cast<std::size_t>(known.assumption))) continue;
      settings.push_back(setting(known.assumption, trial.assumed[known.assumption]));
    }
    const Outcome& outcome = trial.outcome;
    if (settings.empty())
      settings.emplace_back(outcome.stopped_by ? "the rest"
                                               : "once, as no run consults an assumption");
    std::string verdict(outcome.counterexample ? name(outcome.counterexample->kind)
                                               : name(outcome.verdict()));
    if (outcome.stopped_by) verdict += ", stopped by " + *outcome.stopped_by;
    text += paragraph(fmt::format("- {}: {}", fmt::join(settings, ", "), verdict), 2);
    if (trial.is_safe()) bounds.insert(outcome.bounds.begin(), outcome.bounds.end());
  }
  for (const std::string& bound : bounds) text += paragraph("Bound: " + bound + ".", 2);
  return text;
}

}  // namespace

std::string summary(const Surveyed& surveyed) {
  const Survey& survey = surveyed.survey;
  if (survey.holds_when.empty()) {
    return survey.is_undecided() ? "was not shown to hold under any assumptions"
                                 : "never holds: no hardware assumption helps";
  }
  const bool is_bounded = std::ranges::any_of(survey.trials, [](const Trial& trial) {
    return trial.outcome.verdict() == Verdict::holds_bounded;
  });
  const std::string holds = is_bounded ? "holds, within bounds," : "holds";
  if (survey.holds_when.front().empty()) return holds + " with no hardware assumption";

  std::vector<std::string> alternatives;
  for (const Condition& condition : survey.holds_when) {
    std::vector<std::string> clauses;
    for (const auto& [assumption, value] : condition)
      clauses.push_back(clause(assumption, value, surveyed.checked.platform.arch));
    alternatives.push_back(fmt::format("{}", fmt::join(clauses, ", and ")));
  }
  // "Only" is a claim about the other cases too.
  const bool rest_is_violated = std::ranges::all_of(survey.trials, [](const Trial& trial) {
    return trial.is_safe() || trial.outcome.counterexample;
  });
  return fmt::format("{} {}if {}", holds, rest_is_violated ? "only " : "",
                     fmt::join(alternatives, "; or if "));
}

std::string as_text(const Surveyed& surveyed, const TextStyle& style) {
  const Survey& survey = surveyed.survey;
  std::string text =
      paragraph(fmt::format("{}: {}.", configuration(surveyed.checked), summary(surveyed)));
  for (const auto& [assumption, value] : survey.fixed)
    text += paragraph(fmt::format("All of that is {}, as you asked.", setting(assumption, value)));
  text += "\n" + trial_lines(survey);
  if (!surveyed.checked.tree_files.empty())
    text += "\n" + paragraph(tree_scope(surveyed.checked, style.verbose), 2) +
            tree_gaps(surveyed.checked, style.verbose);

  const auto show = [&](const std::string& heading, const Trial& trial) {
    text += fmt::format("\n{}:\n\n{}", heading, as_text(result_of(surveyed, trial), style));
  };
  for (const auto& [assumption, index] : survey.needed_for) {
    const Trial& trial = survey.trials[index];
    show("What happens " + setting(assumption, trial.assumed[assumption]), trial);
  }
  if (survey.holds_when.empty()) show("What happens by default", survey.trials.front());
  return text;
}

}  // namespace flushproof::report
