// The conclusions of a review, and the words for them.
#include "report/review.hpp"

#include <fmt/format.h>

#include <set>

#include "report/words.hpp"

namespace flushproof::report {
namespace {

bool is_open(const Side& side) {
  const Verdict verdict = side.result.outcome.verdict();
  return verdict == Verdict::vacuous || verdict == Verdict::inconclusive;
}

/// The memory models under which the patch has that effect on some protocol: "sc and tso".
std::string models_where(const PatchReview& patch, std::initializer_list<Shift> shifts) {
  std::set<MemoryModel> models;
  for (const ProtocolReview& protocol : patch.protocols) {
    for (const Comparison& comparison : protocol.comparisons) {
      if (std::ranges::count(shifts, shift_of(comparison)) > 0) models.insert(comparison.memory);
    }
  }
  std::string text;
  for (std::size_t left = models.size(); const MemoryModel model : models) {
    text += name(model);
    if (--left > 0) text += left == 1 ? " and " : ", ";
  }
  return text;
}

bool is_proved(const PatchReview& patch) {
  return std::ranges::none_of(patch.protocols, [](const ProtocolReview& protocol) {
    return protocol.comparisons.front().after.result.outcome.engine == Engine::random;
  });
}

}  // namespace

Shift shift_of(const Comparison& comparison) {
  const auto& before = comparison.before.result.outcome.counterexample;
  const auto& after = comparison.after.result.outcome.counterexample;
  if (after) return before && before->kind == after->kind ? Shift::unjudged : Shift::broken;
  if (is_open(comparison.before) || is_open(comparison.after)) return Shift::undecided;
  return before ? Shift::fixed : Shift::unchanged;
}

Judgement judgement_of(const PatchReview& patch) {
  if (!models_where(patch, {Shift::broken}).empty()) return Judgement::broken;
  if (!models_where(patch, {Shift::undecided}).empty()) return Judgement::undecided;
  if (std::ranges::any_of(patch.left_out, &Omission::is_gap)) return Judgement::undecided;
  if (std::ranges::none_of(patch.hunks, &HunkReview::ran)) return Judgement::unchecked;
  return models_where(patch, {Shift::unchanged, Shift::fixed}).empty() ? Judgement::unjudged
                                                                       : Judgement::passed;
}

Judgement judgement_of(const Review& review) {
  std::set<Judgement> all;
  for (const PatchReview& patch : review.patches) all.insert(judgement_of(patch));
  if (all.size() > 1) all.erase(Judgement::unchecked);
  return all.empty() ? Judgement::undecided : *all.rbegin();
}

std::string_view name(Shift shift) {
  constexpr std::array names{"unchanged", "fixed", "new", "not-judged", "undecided"};
  return names.at(static_cast<std::size_t>(shift));
}

std::string_view name(Coverage coverage) {
  constexpr std::array names{"not checked", "no code", "partly checked", "checked"};
  return names.at(static_cast<std::size_t>(coverage));
}

std::string_view name(Judgement judgement) {
  constexpr std::array names{"nothing-new", "not-judged", "not-checked", "undecided",
                             "new-violation"};
  return names.at(static_cast<std::size_t>(judgement));
}

std::string verdict_words(const Result& result) {
  const Outcome& outcome = result.outcome;
  if (!outcome.counterexample) return std::string(name(outcome.verdict()));
  return fmt::format("violated: {}", name(outcome.counterexample->kind));
}

std::string needs_words(const Side& side) {
  if (!side.needs) return "";
  const Survey& survey = *side.needs;
  if (survey.holds_when.empty()) return survey.is_undecided() ? "" : "no assumption helps";
  if (survey.holds_when.front().empty()) return "needs no assumption";
  std::vector<std::string> cases;
  for (const Condition& condition : survey.holds_when) {
    std::vector<std::string> settings;
    for (const auto& [assumption, value] : condition)
      settings.push_back(fmt::format("{} {}", value ? "with" : "without", name(assumption)));
    cases.push_back(fmt::format("{}", fmt::join(settings, " and ")));
  }
  return fmt::format("holds {}{}", survey.is_undecided() ? "" : "only ", fmt::join(cases, ", or "));
}

std::string range_words(const CostRange& range) {
  if (range.repeats) return fmt::format("{}+", range.least);
  if (range.least == range.most) return std::to_string(range.least);
  return fmt::format("{}-{}", range.least, range.most);
}

std::string series_words(const Review& review) {
  const auto missed = std::ranges::count(review.patches, Judgement::unchecked,
                                         [](const PatchReview& it) { return judgement_of(it); });
  std::string words = fmt::format("a series of {} patches", review.patches.size());
  if (missed == 0) return words;
  return fmt::format("{}, of which {} {} not checked", words, missed, missed == 1 ? "was" : "were");
}

std::string summary(const PatchReview& patch) {
  const Judgement judgement = judgement_of(patch);
  if (judgement == Judgement::unchecked) {
    return fmt::format("Not checked: {}, so this says nothing about the patch.",
                       patch.protocols.empty() && patch.left_out.empty()
                           ? "no protocol reads a file that it touches"
                           : "no hunk touches code that ran");
  }
  std::vector<std::string> sentences;
  const auto say = [&](Shift shift, std::string_view before, std::string_view after) {
    if (const std::string models = models_where(patch, {shift}); !models.empty())
      sentences.push_back(fmt::format("{} under {}{}.", before, models, after));
  };
  say(Shift::broken, "The patch brings a new violation", "");
  say(Shift::undecided, "Undecided", ", where a check was vacuous or inconclusive");
  if (judgement == Judgement::undecided && std::ranges::any_of(patch.left_out, &Omission::is_gap))
    sentences.emplace_back("Undecided, as a protocol that should check the patch could not run.");
  say(Shift::fixed, is_proved(patch) ? "The patch fixes a violation" : "A violation did not recur",
      "");
  if (judgement != Judgement::broken) {
    say(Shift::unchanged, is_proved(patch) ? "Nothing goes wrong" : "Random runs found nothing",
        ", before or after");
  }
  say(Shift::unjudged, "The review could not judge the patch",
      ", where before and after are violated alike");
  const auto missed = std::ranges::count_if(patch.hunks, [](const HunkReview& hunk) {
    return hunk.coverage == Coverage::unchecked || hunk.coverage == Coverage::partial;
  });
  if (missed > 0 && judgement != Judgement::broken) {
    sentences.push_back(fmt::format("But {} of {} {} not checked in full.", missed,
                                    counted(patch.hunks.size(), "hunk"),
                                    missed == 1 ? "was" : "were"));
  }
  return fmt::format("{}", fmt::join(sentences, " "));
}

}  // namespace flushproof::report
