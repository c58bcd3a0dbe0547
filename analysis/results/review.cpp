#include "analysis/results/review.hpp"

namespace flushproof {
namespace {

bool is_open(const Side& side) {
  const Verdict verdict = side.result.outcome.verdict();
  return verdict == Verdict::vacuous || verdict == Verdict::inconclusive;
}

}  // namespace

Shift shift_of(const Comparison& comparison) {
  const auto& before = comparison.before.result.outcome.counterexample;
  const auto& after = comparison.after.result.outcome.counterexample;
  if (after) return before && before->kind == after->kind ? Shift::unjudged : Shift::broken;
  if (is_open(comparison.before) || is_open(comparison.after)) return Shift::undecided;
  return before ? Shift::fixed : Shift::unchanged;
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
