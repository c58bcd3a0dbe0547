// The words for the conclusions of a review.
#include "report/review.hpp"

#include <fmt/format.h>

#include <set>

#include "report/words.hpp"

namespace flushproof::report {
namespace {

/// "sc and tso".
std::string models_where(const PatchReview& patch, Shift shift) {
  std::set<MemoryModel> models = models_with(patch, shift);
  // One protocol does not speak for another.
  if (shift == Shift::unchanged) {
    for (const MemoryModel open : models_with(patch, Shift::undecided)) models.erase(open);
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

std::string configuration(const ProtocolReview& protocol) {
  const Result& result = protocol.comparisons.front().after.result;
  std::vector<std::string> facts = protocol.subject;
  if (!result.kernel_version.empty()) facts.push_back(kernel_words(result));
  facts.push_back(machine_words(result.platform));
  for (const auto& known : known_assumptions) {
    const bool value = result.platform.assumed[known.assumption];
    if (value != known.by_default)
      facts.push_back(fmt::format("{} {}", value ? "with" : "without", known.name));
  }
  return fmt::format("{}", fmt::join(facts, ", "));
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
                           ? "it affects no architecture that is modelled"
                           : "no hunk touches code that ran");
  }
  std::vector<std::string> sentences;
  const auto say = [&](Shift shift, std::string_view before, std::string_view after) {
    if (const std::string models = models_where(patch, shift); !models.empty())
      sentences.push_back(fmt::format("{} under {}{}.", before, models, after));
  };
  say(Shift::broken, "The patch brings a new violation", "");
  say(Shift::undecided, "Undecided", ", where a check was vacuous or inconclusive");
  if (judgement == Judgement::undecided && std::ranges::any_of(patch.left_out, &Omission::is_gap))
    sentences.emplace_back("Undecided, as a protocol that should check the patch could not run.");
  if (judgement == Judgement::undecided && std::ranges::any_of(patch.hunks, &HunkReview::is_gap))
    sentences.emplace_back("Undecided, as the patch also changes how the kernel is built.");
  say(Shift::fixed, is_proved(patch) ? "The patch fixes a violation" : "A violation did not recur",
      "");
  const bool has_old = std::ranges::any_of(patch.protocols, [](const ProtocolReview& protocol) {
    return std::ranges::any_of(protocol.comparisons, [](const Comparison& comparison) {
      return shift_of(comparison) == Shift::unchanged &&
             comparison.after.result.outcome.counterexample;
    });
  });
  if (judgement != Judgement::broken && has_old) {
    say(Shift::unchanged, "Nothing new goes wrong",
        ", but some races are violated before and after, and could hide it");
  } else if (judgement != Judgement::broken) {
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
