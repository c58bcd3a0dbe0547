#include "analysis/survey.hpp"

#include <bit>

namespace flushproof::analysis {
namespace {

/// A bit per assumption.
using Mask = unsigned;
constexpr Mask all_assumptions = (1U << known_assumptions.size()) - 1;

/// The assumptions in `named` have their bit of `values`.
struct Cube {
  Mask named = 0;
  Mask values = 0;

  [[nodiscard]] bool contains(Mask point) const { return ((point ^ values) & named) == 0; }
};

Mask bit_of(Assumption assumption) { return 1U << static_cast<unsigned>(assumption); }

std::vector<Mask> subsets(Mask of) {
  std::vector<Mask> all;
  for (Mask subset = 0; subset <= of; ++subset) {
    if ((subset & ~of) == 0) all.push_back(subset);
  }
  std::ranges::sort(all, {}, [](Mask subset) { return std::pair{std::popcount(subset), subset}; });
  return all;
}

Assumptions<Concrete> values_at(Mask point) {
  Assumptions<Concrete> assumed;
  for (const auto& each : known_assumptions)
    assumed[each.assumption] = (point & bit_of(each.assumption)) != 0;
  return assumed;
}

/// The trials that are left, if each consults all that any has so far.
std::vector<Assumptions<Concrete>> likely_trials(Mask start, Mask open, std::vector<Cube> tried) {
  Mask consulted = 0;
  for (const Cube& cube : tried) consulted |= cube.named;
  std::vector<Assumptions<Concrete>> likely;
  for (const Mask flipped : subsets(open)) {
    const Mask point = start ^ flipped;
    if (std::ranges::any_of(tried, [&](const Cube& cube) { return cube.contains(point); }))
      continue;
    likely.push_back(values_at(point));
    tried.push_back({consulted, point});
  }
  return likely;
}

}  // namespace

Survey survey(const Condition& fixed, const std::function<void(Trial&)>& check,
              const std::function<void(const std::vector<Assumptions<Concrete>>&)>& speculate) {
  Mask start = 0;
  Mask open = all_assumptions;
  for (const auto& known : known_assumptions) {
    const auto pinned = fixed.find(known.assumption);
    if (pinned != fixed.end()) open &= ~bit_of(known.assumption);
    if (pinned != fixed.end() ? pinned->second : known.by_default)
      start |= bit_of(known.assumption);
  }

  // Nearest the defaults first, so that a counterexample assumes as little as it can.
  Survey result{.fixed = fixed};
  std::vector<std::pair<Mask, std::size_t>> points;
  std::vector<Cube> tried;
  for (const Mask flipped : subsets(open)) {
    const Mask point = start ^ flipped;
    const auto known =
        std::ranges::find_if(tried, [&](const Cube& cube) { return cube.contains(point); });
    points.emplace_back(point, known - tried.begin());
    if (known != tried.end()) continue;
    if (speculate) speculate(likely_trials(start, open, tried));
    Trial& trial = result.trials.emplace_back();
    trial.assumed = values_at(point);
    check(trial);
    tried.push_back({static_cast<Mask>(trial.consulted.to_ulong()), point});
  }

  Mask consulted = 0;
  for (const Cube& cube : tried) consulted |= cube.named;
  open &= consulted;
  std::erase_if(points, [&](const auto& point) { return ((point.first ^ start) & ~open) != 0; });
  const auto first_unsafe = [&](const Cube& cube) {
    return std::ranges::find_if(points, [&](const auto& point) {
      return cube.contains(point.first) && !result.trials[point.second].is_safe();
    });
  };
  const auto add_if_minimal = [&](const Cube& cube) {
    Condition condition;
    std::map<Assumption, std::size_t> needed_for;
    for (const auto& known : known_assumptions) {
      const Mask bit = bit_of(known.assumption);
      if ((cube.named & bit) == 0) continue;
      const auto without = first_unsafe({cube.named & ~bit, cube.values});
      if (without == points.end()) return;
      condition[known.assumption] = (cube.values & bit) != 0;
      needed_for[known.assumption] = without->second;
    }
    result.holds_when.push_back(std::move(condition));
    result.needed_for.merge(needed_for);
  };
  for (const Mask named : subsets(open)) {
    for (const Mask values : subsets(named)) {
      if (first_unsafe({named, values}) == points.end()) add_if_minimal({named, values});
    }
  }
  return result;
}

}  // namespace flushproof::analysis
