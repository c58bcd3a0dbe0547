// The words for the conclusions of a review.
#include "report/review.hpp"

#include <fmt/format.h>

#include <ranges>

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

/// A weaker model has a stronger one's findings too, so they are not added up across models.
template <class Count>
std::size_t most_under_one_model(const PatchReview& patch, const Count& count) {
  std::map<MemoryModel, std::size_t> sums{{MemoryModel::sc, 0}};
  for (const ProtocolReview& protocol : patch.protocols) {
    for (const Comparison& comparison : protocol.comparisons)
      sums[comparison.memory] += count(comparison);
  }
  return std::ranges::max(sums | std::views::values);
}

}  // namespace

std::string need_words(const NewNeed& need) {
  return fmt::format("{} {}, it breaks what held before",
                     need.after.platform.assumed[need.assumption] ? "with" : "without",
                     name(need.assumption));
}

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

std::string verdict_words(const Side& side) {
  return side.is_partial && !side.result.outcome.counterexample ? "not needed"
                                                                : verdict_words(side.result);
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
  const auto open = std::ranges::count_if(review.patches, [](const PatchReview& it) {
    return judgement_of(it) == Judgement::unchecked || judgement_of(it) == Judgement::undecided;
  });
  std::string words = fmt::format("a series of {} patches", review.patches.size());
  if (open == 0) return words;
  return fmt::format("{}, of which {} {} not checked in full", words, open,
                     open == 1 ? "was" : "were");
}

std::string_view hunk_words(const HunkReview& hunk) {
  constexpr std::array words{"did not run", "no code", "ran in part", "ran"};
  if (hunk.is_unknown) return hunk.ran ? "ran, at least in part" : "not known";
  return words.at(static_cast<std::size_t>(hunk.coverage));
}

std::string loss_words(const Loss& loss) {
  const auto noun = [](Safeguard what) {
    constexpr std::array nouns{"barrier",      "ordering", "TLB flush",
                               "icache flush", "request",  "wait"};
    return nouns.at(static_cast<std::size_t>(what));
  };
  const std::string lost =
      fmt::format("the {} at old {} is {}", noun(loss.what), loss.where,
                  loss.is_conditional ? "behind a changed condition" : "gone or weaker");
  if (loss.successor && loss.is_conditional) {
    return fmt::format("{}. The scenario needs the {} at {}: without it, something goes wrong",
                       lost, noun(loss.successor->first), loss.successor->second);
  }
  if (loss.successor) {
    return fmt::format("{}. The {} at {} does its work: without that too, something goes wrong",
                       lost, noun(loss.successor->first), loss.successor->second);
  }
  return lost + (loss.is_blind
                     ? ", and the scenario is blind there: nothing near it does its work, "
                       "or is missed if it goes too"
                     : ", and short searches did not show what does its work");
}

std::vector<std::string> doubts(const PatchReview& patch) {
  std::vector<std::string> all;
  if (const std::string models = models_where(patch, Shift::undecided); !models.empty())
    all.push_back(fmt::format("under {} a check {}", models,
                              is_stopped(patch) ? "did not finish" : "was vacuous"));
  if (std::ranges::any_of(patch.left_out, &Omission::is_gap))
    all.emplace_back("a protocol that should check the patch could not run");
  all.insert(all.end(), patch.gaps.begin(), patch.gaps.end());
  for (const Loss& loss : patch.losses) {
    if (!loss.successor) all.push_back(loss_words(loss));
  }
  const auto is_missed = [](const HunkReview& it) { return it.is_gap() && !it.is_unknown; };
  if (all.empty() && std::ranges::none_of(patch.hunks, is_missed))
    all.emplace_back("the searches ended before every changed line had run");
  if (const auto first = std::ranges::find_if(patch.hunks, is_missed); first != patch.hunks.end()) {
    const auto count = static_cast<std::size_t>(std::ranges::count_if(patch.hunks, is_missed));
    all.push_back(fmt::format("{} of {} did not run in full ({}: {})", count,
                              counted(patch.hunks.size(), "hunk"), first->file, first->reason));
  }
  return all;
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
  for (const ProtocolReview& protocol : patch.protocols) {
    for (const NewNeed& need : protocol.needs)
      sentences.push_back(
          fmt::format("The patch needs more of the hardware: {}.", need_words(need)));
  }
  if (judgement == Judgement::undecided)
    sentences.push_back(fmt::format("Undecided, as {}.", fmt::join(doubts(patch), "; and ")));
  const std::size_t fixed =
      most_under_one_model(patch, [](const Comparison& it) { return it.delta.fixed.size(); });
  say(Shift::fixed,
      is_proved(patch) ? "The patch fixes " + counted(fixed, "finding")
                       : "A violation did not recur",
      "");
  const std::size_t old = most_under_one_model(patch, [](const Comparison& it) {
    return shift_of(it) == Shift::unchanged ? it.after.result.findings.size() : 0;
  });
  if (judgement != Judgement::broken && old > 0) {
    say(Shift::unchanged, "Nothing new goes wrong",
        fmt::format(": the {} with the patch {} there without it too", counted(old, "finding"),
                    old == 1 ? "is" : "are"));
  } else if (judgement != Judgement::broken) {
    const bool knows_before =
        most_under_one_model(patch, [](const Comparison& it) {
          return shift_of(it) == Shift::unchanged && !is_whole(it.before.result.outcome) ? 1U : 0U;
        }) == 0;
    say(Shift::unchanged, is_proved(patch) ? "Nothing goes wrong" : "Random runs found nothing",
        knows_before ? ", before or after" : " with the patch");
  }
  return fmt::format("{}", fmt::join(sentences, " "));
}

}  // namespace flushproof::report
