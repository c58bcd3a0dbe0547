#include "analysis/results/review.hpp"

namespace flushproof {
namespace {

bool is_open(const Outcome& outcome) {
  return outcome.verdict() == Verdict::vacuous || outcome.verdict() == Verdict::inconclusive;
}

}  // namespace

Shift shift_of(const Outcome& before, const Outcome& after) {
  const auto& old = before.counterexample;
  if (const auto& now = after.counterexample)
    return old && old->kind == now->kind ? Shift::unjudged : Shift::broken;
  if (is_open(before) || is_open(after)) return Shift::undecided;
  return old ? Shift::fixed : Shift::unchanged;
}

Shift shift_of(const Comparison& comparison) {
  const Outcome& after = comparison.after.result.outcome;
  if (comparison.races.empty()) return shift_of(comparison.before.result.outcome, after);
  const auto has = [&](Shift shift) {
    return std::ranges::count(comparison.races, shift, &std::pair<std::string, Shift>::second) > 0;
  };
  if (has(Shift::broken)) return Shift::broken;
  if (has(Shift::undecided) || after.stopped_by || is_open(after)) return Shift::undecided;
  if (has(Shift::fixed)) return Shift::fixed;
  return has(Shift::unchanged) ? Shift::unchanged : Shift::unjudged;
}

std::set<MemoryModel> models_with(const PatchReview& patch, Shift shift) {
  std::set<MemoryModel> models;
  for (const ProtocolReview& protocol : patch.protocols) {
    for (const Comparison& comparison : protocol.comparisons) {
      if (shift_of(comparison) == shift) models.insert(comparison.memory);
    }
  }
  return models;
}

Judgement judgement_of(const PatchReview& patch) {
  const auto has = [&](Shift shift) { return !models_with(patch, shift).empty(); };
  if (has(Shift::broken)) return Judgement::broken;
  if (has(Shift::undecided)) return Judgement::undecided;
  if (std::ranges::any_of(patch.left_out, &Omission::is_gap)) return Judgement::undecided;
  if (std::ranges::none_of(patch.hunks, &HunkReview::ran)) return Judgement::unchecked;
  if (std::ranges::any_of(patch.hunks, &HunkReview::is_gap)) return Judgement::undecided;
  return !has(Shift::unchanged) && !has(Shift::fixed) ? Judgement::unjudged : Judgement::passed;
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

}  // namespace flushproof
