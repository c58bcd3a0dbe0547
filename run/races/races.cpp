#include "run/races/races.hpp"

#include <ranges>

#include "run/replay.hpp"
#include "run/workers.hpp"

namespace flushproof::props {
namespace {

void note_reached(std::vector<bool>& reached, const Profile& profile) {
  std::size_t index = 0;
  for (const std::vector<Seen>& function : profile.executed()) {
    reached.resize(std::max(reached.size(), index + function.size()));
    for (std::size_t pc = 0; pc < function.size(); ++pc) {
      if (function[pc] != 0) reached[index + pc] = true;
    }
    index += function.size();
  }
}

void add_findings(Outcome& sum, const Outcome& part) {
  if (!part.counterexample) return;
  sum.has_all_findings = part.has_all_findings && (sum.has_all_findings || !sum.counterexample);
  if (!sum.findings_cut_by) sum.findings_cut_by = part.findings_cut_by;
  if (sum.counterexample) sum.further.push_back(*part.counterexample);
  if (!sum.counterexample) sum.counterexample = part.counterexample;
  sum.further.insert(sum.further.end(), part.further.begin(), part.further.end());
}

void add_outcome(Outcome& sum, const Outcome& part) {
  sum.engine = part.engine;
  add_findings(sum, part);
  sum.add_reach(part);
  Stats& stats = sum.stats;
  stats.diagram_effort = stats.effort() + part.stats.effort();
  if (part.stats.strategy == Strategy::diagram) stats.strategy = Strategy::diagram;
  stats.states += std::min(part.stats.states, UINT64_MAX - stats.states);
  stats.transitions += part.stats.transitions;
  stats.runs += part.stats.runs;
  stats.rounds = std::max(stats.rounds, part.stats.rounds);
}

/// Searches until the guess at what is shared stands. With a wrong one, anything may happen.
Outcome until_right(const System& system, const std::function<Outcome()>& search) {
  for (Sharing* sharing = system.sharing; sharing != nullptr; sharing->renew()) {
    if (system.profile != nullptr) system.profile->clear();
    if (system.twin != nullptr) system.twin->profile().clear();
    try {
      Outcome outcome = search();
      if (!sharing->is_wrong()) return outcome;
    } catch (const Sharing::Changed&) {  // NOLINT(bugprone-empty-catch): the next try knows more
    } catch (const std::exception&) {
      if (!sharing->is_wrong()) throw;
    }
  }
  return search();
}

}  // namespace

std::optional<Counterexample> follow_race(System system,
                                          const std::optional<std::vector<Address>>& shared,
                                          const Schedule& schedule, Budget& budget) {
  if (!shared) return replay(system, schedule, budget);
  // A machine that translates keeps more, which the schedule does not tell beforehand.
  for (const bool translates : {false, true}) {
    Sharing sharing(system, *shared);
    if (translates) sharing.note(Primitive::translate);
    system.sharing = &sharing;
    try {
      auto found = replay(system, schedule, budget);
      return sharing.misleads() ? std::nullopt : std::move(found);
    } catch (const Sharing::Changed&) {  // NOLINT(bugprone-empty-catch): it is another program
    } catch (const Refusal&) {
      if (!sharing.misleads() && (translates || !sharing.uses(Primitive::translate))) throw;
    }
    if (!sharing.uses(Primitive::translate)) break;
  }
  return std::nullopt;
}

Outcome search_race(const System& system, const std::vector<std::uint64_t>& answers, Budget& budget,
                    const RaceSearch& search) {
  const std::vector<Prepared> ways = set_up(system, budget, &answers);
  if (ways.empty()) return {.stopped_by = "a set-up that goes another way"};
  if (ways.front().failure) return {.counterexample = ways.front().failure};
  System own = system;
  own.start = ways.front().start;
  Sharing sharing(own);
  own.sharing = &sharing;
  Outcome outcome = until_right(own, [&] { return search(own, budget); });
  outcome.is_part = true;
  return outcome;
}

void add_run(Outcome& sum, const Counterexample& run) {
  const auto race = std::ranges::find(sum.races, run.start->race, &Race::name);
  if (race != sum.races.end()) add_run(race->outcome, run);
  if (sum.counterexample) return sum.further.push_back(run);
  sum.counterexample = run;
}

bool is_race_among(const std::string& name, const std::string& wanted) {
  return std::ranges::all_of(wanted | std::views::split('/'), [&](const auto& part) {
    return ("/" + name + "/").find("/" + std::string(part.begin(), part.end()) + "/") !=
           std::string::npos;
  });
}

Races::Races(const System& system, Budget& budget) : system_(system) {
  system_.platform.consulted = &consulted_;
  if (system.profile != nullptr) {
    system_.profile = &profile_.emplace(*system.profile);
    profile_->clear();
  }
  for (Prepared& prepared : set_up(system_, budget)) {
    Way& way = ways_.emplace_back();
    way.start = prepared.start;
    way.race.name = way.start->race;
    way.has_failed = prepared.failure.has_value();
    way.is_settled = way.has_failed;
    way.race.outcome.has_all_findings = way.is_settled;
    if (way.is_settled) way.depth = UINT_MAX;
    way.race.outcome.counterexample = std::move(prepared.failure);
  }
  if (profile_) note_reached(reached_in_set_up_, *profile_);
}

std::vector<std::string> Races::names() const {
  std::vector<std::string> names;
  for (const Way& way : ways_) {
    if (std::ranges::count(names, way.race.name) == 0) names.push_back(way.race.name);
  }
  return names;
}

std::set<std::string> Races::failed() const {
  std::set<std::string> names;
  for (const Way& way : ways_) {
    if (way.race.outcome.counterexample) names.insert(way.race.name);
  }
  return names;
}

bool Races::starts_as(const Races& other, const std::string& name) const {
  const auto is_it = std::views::filter([&](const Way& way) { return way.race.name == name; });
  return std::ranges::equal(ways_ | is_it, other.ways_ | is_it, [](const Way& a, const Way& b) {
    return !a.has_failed && !b.has_failed && a.start->answers == b.start->answers &&
           a.start->machine == b.start->machine;
  });
}

void Races::set_twin(std::shared_ptr<const Program> program, const Races& other,
                     std::vector<bool> changed) {
  twin_ = std::move(program);
  changed_ = std::move(changed);
  twin_profile_.emplace(*twin_);
  for (Way& way : ways_) way.race.keeps_step = way.cap == 0 && starts_as(other, way.race.name);
}

std::optional<Counterexample> Races::follow(const Counterexample& run, Budget& budget) const {
  const auto way = std::ranges::find_if(ways_, [&](const Way& it) {
    return it.start->race == run.start->race && it.start->answers == run.start->answers;
  });
  if (way == ways_.end()) return std::nullopt;
  Consulted consulted;
  System system = system_;
  system.start = way->start;
  system.profile = nullptr;
  system.platform.consulted = &consulted;
  return follow_race(system, run.shared, schedule_of(run.steps), budget);
}

void Races::search_way(Way& way, const Round& round, Budget budget, const RaceSearch& search) {
  const Outcome& known = way.race.outcome;
  const bool has_more_room = round.cap.value_or(UINT64_MAX) > way.cap;
  const bool has_more = known.counterexample && round.depth > 0 &&
                        (round.depth > way.depth || (!known.has_all_findings && has_more_room));
  if (!has_more && (way.is_settled || !has_more_room)) return;
  way.cap = round.cap.value_or(UINT64_MAX);
  way.depth = round.depth;
  Consulted consulted;
  std::optional<Profile> profile;
  System system = system_;
  system.start = way.start;
  system.platform.consulted = &consulted;
  if (profile_) system.profile = &profile.emplace(*system.program, profile_->measured());
  if (round.learns_sharing && !way.sharing) way.sharing = std::make_unique<Sharing>(system);
  if (round.learns_sharing) system.sharing = way.sharing.get();
  if (round.cap) budget.cap(*round.cap);
  std::optional<Twin> twin;
  if (std::exchange(way.race.keeps_step, false) && round.learns_sharing)
    system.twin = &twin.emplace(*twin_, changed_);

  Outcome outcome =
      with_room([&] { return until_right(system, [&] { return search(system, budget); }); });
  if (has_more && !outcome.counterexample) {
    way.race.outcome.has_all_findings = false;
    way.race.outcome.findings_cut_by = outcome.stopped_by;
  } else {
    way.race.outcome = std::move(outcome);
  }
  way.race.consulted |= consulted;
  way.race.keeps_step = twin && !twin->has_parted();
  way.is_settled = !known.stopped_by;
  if (way.is_settled && !known.counterexample) way.sharing.reset();
  if (profile) note_reached(way.race.reached, *profile);
  const std::scoped_lock lock(mutex_);
  consulted_ |= consulted;
  if (profile && profile_) profile_->add(*profile);
  if (twin && twin_profile_ && way.race.keeps_step) twin_profile_->add(twin->profile());
}

Outcome Races::run(const Round& round, Budget& budget, const RaceSearch& search) {
  std::vector<Way*> wanted;
  for (Way& way : ways_) {
    if (!round.wants || round.wants(way.race.name)) wanted.push_back(&way);
  }
  std::size_t finished = 0;
  spread(
      wanted.size(), budget.jobs(),
      [&](std::size_t i) { search_way(*wanted[i], round, budget, search); },
      [&](std::size_t i) {
        ++finished;
        return !round.is_enough || !round.is_enough(wanted[i]->race);
      });

  Outcome sum;
  sum.cover_hits.resize(system_.program->covers.size());
  // What ran beside the last one is left out, so that the result is the same on any machine.
  wanted.resize(finished);
  sum.is_part = wanted.size() < ways_.size();
  for (const Way* way : wanted) {
    auto race = std::ranges::find(sum.races, way->race.name, &Race::name);
    if (race == sum.races.end()) {
      sum.races.emplace_back().name = way->race.name;
      race = sum.races.end() - 1;
    }
    race->outcome.is_part = true;
    add_outcome(race->outcome, way->race.outcome);
    race->consulted |= way->race.consulted;
    add_outcome(sum, way->race.outcome);
  }
  return sum;
}

}  // namespace flushproof::props
