// Under which hardware assumptions a program holds.
#pragma once

#include <map>
#include <vector>

#include <flushproof/core/assumptions.hpp>

#include "analysis/results/check.hpp"
#include "request/request.hpp"

namespace flushproof {

struct Trial {
  Assumptions<Concrete> assumed{};
  /// The outcome is the same wherever these have the values that they have here.
  Consulted consulted{};
  Outcome outcome{};

  [[nodiscard]] bool stands_for(const Assumptions<Concrete>& other) const {
    return std::ranges::all_of(known_assumptions, [&](const AssumptionInfo& known) {
      const Assumption which = known.assumption;
      return !consulted.test(static_cast<std::size_t>(which)) || assumed[which] == other[which];
    });
  }

  [[nodiscard]] bool is_safe() const {
    return outcome.verdict() == Verdict::holds || outcome.verdict() == Verdict::holds_bounded;
  }
};

struct Survey {
  /// What the user has pinned. It is part of every trial, and of no condition.
  Condition fixed{};
  /// Together they stand for all values of the other assumptions. The first is at the defaults.
  std::vector<Trial> trials{};
  /// The minimal safe cases: one empty condition is always, and none is never.
  std::vector<Condition> holds_when{};
  /// For each assumption in those, the trial that shows what goes wrong without it.
  std::map<Assumption, std::size_t> needed_for{};

  /// `assumed` must agree with `fixed`.
  [[nodiscard]] const Trial& trial_for(const Assumptions<Concrete>& assumed) const {
    return *std::ranges::find_if(trials,
                                 [&](const Trial& trial) { return trial.stands_for(assumed); });
  }

  /// Some trial was cut short, or there is no safe case and some trial was vacuous.
  [[nodiscard]] bool is_undecided() const {
    return std::ranges::any_of(trials, [&](const Trial& trial) {
      const Verdict verdict = trial.outcome.verdict();
      return verdict == Verdict::inconclusive ||
             (verdict == Verdict::vacuous && holds_when.empty());
    });
  }
};

/// What `assumptions` has found.
struct Surveyed {
  /// What was checked. Its outcome is not used.
  Result checked;
  Survey survey;
};

/// One trial as `check` would give it, with the arguments that reproduce it.
Result result_of(const Surveyed& surveyed, const Trial& trial);

}  // namespace flushproof
