// Runs a stored trace again.
#include "analysis/job.hpp"

namespace flushproof::analysis {

std::optional<Counterexample> Job::replay_race(const StoredTrace& stored) {
  if (!stored.answers) return std::nullopt;
  const auto ways = props::set_up(system_, budget_, &*stored.answers);
  if (ways.empty()) return std::nullopt;
  if (ways.front().failure) return ways.front().failure;
  props::System system = system_;
  system.start = ways.front().start;
  return props::follow_race(system, stored.shared, stored.schedule, budget_);
}

Outcome Job::search_again(const StoredTrace& stored) {
  if (!result_.program->has_races) return search(system_, budget_, options_);
  const auto is_it = [&](const Race& race) {
    return race.outcome.counterexample && race.outcome.counterexample->kind == stored.kind;
  };
  const auto is_wanted = [&](const std::string& name) {
    return stored.race.empty() || name == stored.race;
  };
  Outcome searched = racing().hunt(is_wanted, is_it);
  if (std::ranges::none_of(searched.races, is_it)) searched = racing().settle(is_wanted, is_it);
  const auto race = std::ranges::find_if(searched.races, is_it);
  return race != searched.races.end() ? race->outcome : Outcome{.stopped_by = searched.stopped_by};
}

Result Job::replay(const StoredTrace& stored) {
  Result result = result_;
  if (!result.program) return result;
  auto& found = result.outcome.counterexample;
  try {
    budget_.begin_search();
    if (result.program->has_races) {
      found = replay_race(stored);
    } else {
      found = props::replay(
          system_,
          stored.format == 1 ? props::migrate(system_, stored.schedule, budget_) : stored.schedule,
          budget_);
    }
    // A tree's steps are those of its compiler, and of our models of its functions, which change
    // from release to release. Other steps change only with the trace format.
    const bool may_differ = !result.kernel_version.empty() || stored.format < trace_format;
    if (!may_differ || (found && found->kind == stored.kind)) return result;

    const Outcome searched = search_again(stored);
    found = searched.counterexample;
    if (!found) result.outcome.stopped_by = searched.stopped_by;
    result.warnings.emplace_back(
        "the stored steps no longer line up, so a search has found the same violation again");
  } catch (const props::Stopped& stopped) {
    result.outcome.stopped_by = stopped.what();
  }
  return result;
}

}  // namespace flushproof::analysis
