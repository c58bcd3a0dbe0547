#include "analysis/review/races.hpp"

#include "analysis/review/code.hpp"
#include "run/workers.hpp"

namespace flushproof::analysis {
namespace {

const Race* race_named(const Outcome& outcome, const std::string& name) {
  const auto found = std::ranges::find(outcome.races, name, &Race::name);
  return found == outcome.races.end() ? nullptr : &*found;
}

}  // namespace

RaceComparison::RaceComparison(Job& before, Job& after) : before_(&before), after_(&after) {
  const Program& program = *after.system().program;
  const std::set<std::string> changed = changed_functions(*before.system().program, program);
  for (const Function& function : program.functions)
    is_changed_.push_back(changed.contains(function.name));
}

bool RaceComparison::is_new(const Race& race) {
  if (!race.outcome.counterexample) return false;
  const Outcome old =
      before_->racing().settle([&](const std::string& name) { return name == race.name; }, {});
  if (shift_of(old, race.outcome) == Shift::broken) broken_ = race.name;
  return broken_.has_value();
}

void RaceComparison::note_entering(const Outcome& outcome) {
  for (const Race& race : outcome.races) {
    for (std::size_t i = 0; i < race.entered.size(); ++i) {
      if (race.entered[i] && is_changed_[i]) entering_.insert(race.name);
    }
  }
}

bool RaceComparison::hunt() {
  try {
    if (!broken_)
      found_ = after_->racing().hunt({}, [&](const Race& race) { return is_new(race); });
    note_entering(found_);
  } catch (const props::Stopped&) {  // NOLINT(bugprone-empty-catch): finish() will say so
  }
  return broken_.has_value();
}

bool RaceComparison::hunt_among(const std::set<std::string>& races) {
  constexpr std::uint64_t most_states = 20'000;
  try {
    const Outcome found =
        after_->racing().settle([&](const std::string& name) { return races.contains(name); },
                                [&](const Race& race) { return is_new(race); }, most_states);
    if (broken_) found_ = found;
  } catch (const props::Stopped&) {  // NOLINT(bugprone-empty-catch): finish() will say so
  }
  return broken_.has_value();
}

void RaceComparison::search_after() {
  const auto is_enough = [&](const Race& race) { return is_new(race); };
  if (hunt()) return;
  found_ = after_->racing().settle(
      [&](const std::string& name) { return entering_.contains(name); }, is_enough);
  if (!broken_) found_ = after_->racing().settle({}, is_enough);
  note_entering(found_);
}

Comparison RaceComparison::finish() {
  Comparison comparison{after_->system().platform.memory};
  Outcome old;
  try {
    search_after();
    const auto is_compared = [&](const std::string& name) {
      if (broken_) return name == *broken_;
      const Race* race = race_named(found_, name);
      return race == nullptr || entering_.contains(name) ||
             race->outcome.counterexample.has_value();
    };
    if (broken_) found_ = after_->racing().settle(is_compared, {});
    old = before_->racing().settle(is_compared, {});
    for (const Race& race : found_.races) {
      if (!is_compared(race.name)) continue;
      const Race* before = race_named(old, race.name);
      comparison.races.emplace_back(
          race.name, shift_of(before != nullptr ? before->outcome : Outcome{}, race.outcome));
    }
    // A race that is gone was not checked.
    for (const Race& race : old.races) {
      if (race_named(found_, race.name) == nullptr)
        comparison.races.emplace_back(race.name, Shift::undecided);
    }
    if (old.races.empty()) old = found_;
  } catch (const props::Stopped& stopped) {
    old = found_ = {.stopped_by = stopped.what()};
  }
  comparison.before.result = before_->result_of(std::move(old));
  comparison.after.result = after_->result_of(found_);
  return comparison;
}

}  // namespace flushproof::analysis
