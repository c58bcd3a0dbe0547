#include "analysis/review/races.hpp"

#include "run/workers.hpp"

namespace flushproof::analysis {
namespace {

constexpr std::uint64_t short_search = 20'000;

const Race* race_named(const Outcome& outcome, const std::string& name) {
  const auto found = std::ranges::find(outcome.races, name, &Race::name);
  return found == outcome.races.end() ? nullptr : &*found;
}

}  // namespace

RaceComparison::RaceComparison(Job& before, Job& after, SamePlace is_same)
    : before_(&before),
      after_(&after),
      is_same_(std::move(is_same)),
      divergence_(divergence_of(*after.program(), *before.program())) {}

/// That of the patched side. The first call runs the set-up of both.
Racing& RaceComparison::racing() {
  if (!has_twin_ && divergence_.functions) {
    props::spread(2, jobs_of(after_->options()),
                  [&](std::size_t side) { (side == 0 ? after_ : before_)->racing(); });
    after_->racing().races().set_twin(before_->program(), before_->racing().races(),
                                      *divergence_.functions);
    has_twin_ = true;
  }
  return after_->racing();
}

void RaceComparison::narrow_to(const std::set<std::string>& races) {
  entering_.insert(races.begin(), races.end());
  is_narrow_ = true;
}

Delta RaceComparison::delta_in(const Outcome& old, const Outcome& now) const {
  return delta_of({&old, before_->findings_in(old)}, {&now, after_->findings_in(now)}, is_same_);
}

/// Mostly the very same steps go wrong without the patch, which takes no search to see.
bool RaceComparison::recurs_before(const Race& race, std::span<const Finding> found) {
  std::vector<Finding>& known = recurring_[race.name];
  for (const Finding& finding : beyond(known, found, is_same_)) {
    props::Budget budget = before_->racing().budget();
    const Outcome old{.counterexample = before_->racing().races().follow(*finding.run, budget)};
    std::ranges::copy(before_->findings_in(old), std::back_inserter(known));
  }
  return beyond(known, found, is_same_).empty();
}

bool RaceComparison::is_new(const Race& race) {
  note_entering(race);
  if (!race.outcome.counterexample || !differing_.contains(race.name)) return false;
  const auto is_it = [&](const std::string& name) { return name == race.name; };
  const std::vector<Finding> found = after_->findings_in(race.outcome);
  if (recurs_before(race, found)) return false;
  using Effort = std::pair<std::optional<std::uint64_t>, Depth>;
  Outcome old;
  for (const auto& [cap, depth] :
       {Effort{std::nullopt, Depth::first}, Effort{short_search, Depth::all},
        Effort{std::nullopt, Depth::all}}) {
    old = before_->racing().settle(is_it, {}, cap, depth);
    if (beyond(before_->findings_in(old), found, is_same_).empty()) return false;
  }
  if (delta_in(old, race.outcome).shift() == Shift::broken) broken_ = race.name;
  return broken_.has_value();
}

void RaceComparison::note_entering(const Race& race) {
  const auto diverges = [&](const std::vector<bool>& reached) {
    return std::ranges::any_of(divergence_.instructions,
                               [&](std::size_t at) { return at < reached.size() && reached[at]; });
  };
  const props::Races& races = racing().races();
  if (diverges(race.reached) || (diverges(races.reached_in_set_up()) &&
                                 !(divergence_.has_same_addresses &&
                                   races.starts_as(before_->racing().races(), race.name)))) {
    entering_.insert(race.name);
    if (!race.keeps_step) differing_.insert(race.name);
  }
}

bool RaceComparison::hunt() {
  try {
    if (!broken_) found_ = racing().hunt({}, [&](const Race& race) { return is_new(race); });
  } catch (const props::Stopped&) {  // NOLINT(bugprone-empty-catch): finish() will say so
  }
  return broken_.has_value();
}

bool RaceComparison::hunt_among(const std::set<std::string>& races, unsigned times_longer) {
  try {
    const Outcome found = racing().settle(
        [&](const std::string& name) { return races.contains(name); },
        [&](const Race& race) { return is_new(race); }, short_search * times_longer);
    if (broken_) found_ = found;
  } catch (const props::Stopped&) {  // NOLINT(bugprone-empty-catch): finish() will say so
  }
  return broken_.has_value();
}

void RaceComparison::search_after() {
  const auto is_enough = [&](const Race& race) { return is_new(race); };
  const auto is_entering = [&](const std::string& name) { return entering_.contains(name); };
  const auto differs = [&](const std::string& name) { return differing_.contains(name); };
  if (hunt()) return;
  found_ = racing().settle(differs, is_enough, {}, Depth::all);
  if (broken_) return;
  found_ = racing().settle(is_narrow_ ? Racing::Filter(is_entering) : nullptr, is_enough, {},
                           Depth::runs);
  if (broken_) return;
  const Outcome entered = racing().settle(differs, is_enough, {}, Depth::all);
  if (broken_) found_ = entered;
}

/// If none differs, one stands for all.
bool RaceComparison::is_compared(const std::string& name) const {
  if (broken_) return name == *broken_;
  const Race* race = race_named(found_, name);
  if (race == nullptr) return !is_narrow_;
  return differing_.contains(name) || (differing_.empty() && race == &found_.races.front());
}

Comparison RaceComparison::finish(bool is_brief) {
  Comparison comparison{after_->system().platform.memory};
  Outcome old;
  Outcome now;
  try {
    search_after();
    const auto wants = [&](const std::string& name) { return is_compared(name); };
    now = racing().settle(wants, {}, {}, broken_ ? Depth::first : Depth::all);
    old = before_->racing().settle(wants, {}, is_brief ? std::optional(short_search) : std::nullopt,
                                   Depth::all);
    comparison.before.is_partial = is_brief && is_whole(now) && !is_whole(old);
    for (const Race& race : now.races) {
      const Race* before = race_named(old, race.name);
      if (before == nullptr || is_whole(before->outcome)) continue;
      for (const Finding& known : recurring_[race.name]) props::add_run(old, *known.run);
    }
    // One that was cut short may yet enter changed code.
    if (!broken_ && !is_whole(found_))
      now.stopped_by = found_.stopped_by ? found_.stopped_by : found_.findings_cut_by;
    for (const Race& race : now.races) {
      const Race* before = race_named(old, race.name);
      comparison.races.emplace_back(
          race.name,
          delta_in(before != nullptr ? before->outcome : Outcome{}, race.outcome).shift());
    }
    // A race that is gone was not checked.
    for (const Race& race : old.races) {
      if (race_named(now, race.name) == nullptr)
        comparison.races.emplace_back(race.name, Shift::undecided);
    }
  } catch (const props::Stopped& stopped) {
    old = now = {.stopped_by = stopped.what()};
  }
  comparison.before.result = before_->result_of(old);
  comparison.after.result = after_->result_of(now);
  comparison.delta = delta_of({&old, comparison.before.result.findings},
                              {&now, comparison.after.result.findings}, is_same_);
  for (const auto& race : comparison.races)
    comparison.delta.is_undecided =
        comparison.delta.is_undecided || race.second == Shift::undecided;
  if (!broken_ && found_.verdict() == Verdict::vacuous) {
    comparison.after.result = after_->result_of(found_);
    comparison.delta.is_undecided = true;
  } else if (comparison.delta.shift() == Shift::unchanged) {
    add_uncompared(comparison);
  }
  return comparison;
}

/// What goes wrong in the other races does so without the patch too.
void RaceComparison::add_uncompared(Comparison& comparison) {
  comparison.races.clear();
  for (const Race& race : found_.races) {
    if (entering_.contains(race.name)) comparison.races.emplace_back(race.name, Shift::unchanged);
  }
  if (comparison.after.result.outcome.counterexample || !found_.counterexample) return;
  comparison.after.result = after_->result_of(found_);
  comparison.before.is_partial = true;
}

}  // namespace flushproof::analysis
