#include "analysis/results/review.hpp"

namespace flushproof {

Shift Delta::shift() const {
  if (!fresh.empty()) return Shift::broken;
  if (is_undecided) return Shift::undecided;
  return fixed.empty() ? Shift::unchanged : Shift::fixed;
}

/// What a search did not get to is neither new nor fixed.
Delta delta_of(const Searched& before, const Searched& after, const SamePlace& is_same) {
  const auto is_settled = [](const Searched& side) {
    return is_whole(*side.outcome) && side.outcome->verdict() != Verdict::vacuous;
  };
  Delta delta{beyond(before.findings, after.findings, is_same)};
  // Once before accounts for all that after has, it does not matter what else it may have.
  delta.is_undecided = !is_settled(after) || before.outcome->verdict() == Verdict::vacuous;
  if (!is_whole(*before.outcome) && !delta.fresh.empty()) return {.is_undecided = true};
  if (is_settled(after)) {
    delta.fixed = beyond(after.findings, before.findings,
                         [&](const Place& now, const Place& old) { return is_same(old, now); });
  }
  return delta;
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

bool is_stopped(const PatchReview& patch) {
  return std::ranges::any_of(patch.protocols, [](const ProtocolReview& protocol) {
    return std::ranges::any_of(protocol.comparisons, [](const Comparison& it) {
      return (!is_whole(it.before.result.outcome) && !it.before.is_partial) ||
             !is_whole(it.after.result.outcome);
    });
  });
}

Judgement judgement_of(const PatchReview& patch) {
  const auto has = [&](Shift shift) { return !models_with(patch, shift).empty(); };
  const auto has_need = [](const ProtocolReview& it) { return !it.needs.empty(); };
  const auto is_unproved = [](const Loss& loss) { return !loss.successor; };
  if (has(Shift::broken) || std::ranges::any_of(patch.protocols, has_need))
    return Judgement::broken;
  if (has(Shift::undecided) || std::ranges::any_of(patch.left_out, &Omission::is_gap))
    return Judgement::undecided;
  if (patch.gaps.empty() && std::ranges::none_of(patch.hunks, &HunkReview::ran))
    return Judgement::unchecked;
  const bool has_gap = !patch.gaps.empty() || std::ranges::any_of(patch.losses, is_unproved) ||
                       std::ranges::any_of(patch.hunks, &HunkReview::is_gap);
  return has_gap ? Judgement::undecided : Judgement::passed;
}

Judgement judgement_of(const Review& review) {
  std::set<Judgement> all;
  for (const PatchReview& patch : review.patches) all.insert(judgement_of(patch));
  return all.empty() ? Judgement::undecided : *all.rbegin();
}

std::string_view name(Shift shift) {
  constexpr std::array names{"unchanged", "fixed", "undecided", "new"};
  return names.at(static_cast<std::size_t>(shift));
}

std::string_view name(Coverage coverage) {
  constexpr std::array names{"not checked", "no code", "partly checked", "checked"};
  return names.at(static_cast<std::size_t>(coverage));
}

std::string_view name(Judgement judgement) {
  constexpr std::array names{"nothing-new", "not-checked", "undecided", "new-violation"};
  return names.at(static_cast<std::size_t>(judgement));
}

}  // namespace flushproof
