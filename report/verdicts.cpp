#include "report/verdicts.hpp"

#include <fmt/format.h>

#include "report/words.hpp"

namespace flushproof::report {
namespace {

bool is_open(const Result& result) {
  const Verdict verdict = result.outcome.verdict();
  return verdict == Verdict::vacuous || verdict == Verdict::inconclusive;
}

std::string state_words(const Result& result) {
  const auto& found = result.outcome.counterexample;
  if (found) return std::string(harm_words(found->kind));
  return is_open(result) ? "there is no verdict" : "nothing goes wrong";
}

std::string verdict_sentences(const PatchEvidence& evidence) {
  const Result& with = evidence.exhaustive;
  const std::string state = state_words(with);
  if (is_open(with))
    return "Not decided: " +
           (with.outcome.stopped_by ? "stopped by " + *with.outcome.stopped_by
                                    : "its scenario checks nothing") +
           ".";
  if (!with.outcome.counterexample) return fmt::format("Safe: {}, in any interleaving.", state);
  if (!evidence.unpatched) return fmt::format("Linux has the patch, and {}.", state);
  const Result& without = *evidence.unpatched;
  if (without.outcome.verdict() == Verdict::holds)
    return fmt::format("The patch brings a bug: {}.", state);
  if (without.outcome.counterexample && is_whole(with.outcome) &&
      beyond(without.findings, with.findings).empty())
    return fmt::format("The patch adds no bug, but with or without it {}.", state);
  if (state == state_words(without)) return fmt::format("With or without the patch, {}.", state);
  return fmt::format("With the patch {}. Without it {}.", state, state_words(without));
}

std::string_view in_brief(const Result& result) {
  constexpr std::array<std::string_view, 6> words{"no bug", "none in bounds", "no bug",
                                                  "bug",    "no verdict",     "no verdict"};
  return words.at(static_cast<std::size_t>(result.outcome.verdict()));
}

}  // namespace

bool PatchEvidence::is_whole() const {
  return !is_open(exhaustive) && !is_open(random) && !(z3 && is_open(*z3)) &&
         !(unpatched && is_open(*unpatched)) &&
         std::ranges::none_of(changed, [](const auto& it) { return is_open(it.second); });
}

std::string as_text(const PatchEvidence& evidence) {
  std::string sentences = verdict_sentences(evidence);
  for (const auto& [change, result] : evidence.changed) {
    const bool remains =
        result.outcome.counterexample && evidence.exhaustive.outcome.counterexample;
    sentences +=
        fmt::format(" {}, {}.", change, remains ? "there is still a bug" : state_words(result));
  }
  constexpr std::size_t screen_width = 80;
  std::string text;
  for (const std::string& line : wrap(sentences, screen_width - 3)) text += "  " + line + "\n";
  const auto& z3 = evidence.z3;
  const bool is_smaller = z3 && z3->platform.cpus() != evidence.exhaustive.platform.cpus();
  const std::string cpus = is_smaller ? ", " + counted(z3->platform.cpus(), "CPU") : "";
  return text +
         fmt::format("  Full search: {}. Random: {}. {}.\n", in_brief(evidence.exhaustive),
                     in_brief(evidence.random),
                     z3 ? fmt::format("Z3 (in order{}): {}", cpus, in_brief(*z3)) : "Z3: not run");
}

}  // namespace flushproof::report
