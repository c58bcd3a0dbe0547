#include "search/explicit/breadth_first.hpp"

#include <flushproof/core/refusal.hpp>

#include "run/livelock.hpp"
#include "run/workers.hpp"

namespace flushproof::props {
namespace {

constexpr Id states_per_batch = 2048;
constexpr Id states_per_share = 64;
/// One choice can have any number of answers.
constexpr std::size_t most_in_harvest = 1 << 14;

unsigned team_size(const Explorer& explorer) {
  // Storing the states is left to one thread, so more would only wait for it.
  constexpr unsigned most = 8;
  const Profile* profile = explorer.system().profile;
  if ((profile != nullptr && profile->measures()) || explorer.system().sharing != nullptr) return 1;
  return std::min({explorer.start().budget().jobs(), std::max(2U, available_cores()), most});
}

}  // namespace

void BreadthFirst::Harvest::add(const State& next, const Schedule& path) {
  ids.insert(ids.end(), next.pieces().all().begin(), next.pieces().all().end());
  const auto is_detour = [](const Action& each) {
    return each.move == Move::migrate || each.move == Move::guess || each.move == Move::early;
  };
  successors.push_back({next.fingerprint(), std::ranges::any_of(path, is_detour)});
}

void BreadthFirst::Harvest::clear() {
  ids.clear();
  successors.clear();
  sources.clear();
}

BreadthFirst::BreadthFirst(Explorer& explorer, Rules rules)
    : explorer_(&explorer),
      rules_(std::move(rules)),
      visited_(explorer.start().pieces().all().size(), explorer.start().budget()) {
  if (explorer.reduces() && explorer.system().platform.memory == MemoryModel::weak)
    widest_.emplace(explorer.start());
}

/// A root is its own parent.
void BreadthFirst::add_root(const State& state) {
  if (widest_ && widest_->find_or_add(state, visited_.size())) return;
  visited_.add(state.pieces().all(), state.fingerprint(), visited_.size());
  stats_.states = visited_.size();
}

State BreadthFirst::state_for(const Explorer& explorer, Id id) const {
  State state = explorer.start();
  visited_.read(id, state.pieces().all());
  return state;
}

bool BreadthFirst::advance() {
  const Id end = next_ + states_per_batch;
  const auto goes_on = [&] { return violation() == Violation::none && next_ < visited_.size(); };
  if (goes_on() && !advance_with_team(end)) {
    while (goes_on() && next_ < end) expand_next();
  }
  return goes_on();
}

/// Gives the id of a successor of the next state, or of a state that stands for it.
Id BreadthFirst::add(std::span<const Id> ids, std::uint64_t hash) {
  if (widest_) {
    State state = explorer_->start();
    std::ranges::copy(ids, state.pieces().all().begin());
    if (const auto wider = widest_->find_or_add(state, visited_.size())) return *wider;
  }
  return visited_.add(ids, hash, next_);
}

/// Stores successors of the next state. True if one is still to be expanded, and so a way out of a
/// deadlock, which a task's move, a guess or an old value is not.
bool BreadthFirst::store(const Harvest& harvest, std::size_t first, std::size_t end) {
  constexpr std::size_t lookahead = 8;
  const std::size_t width = explorer_->start().pieces().all().size();
  bool leads_on = false;
  for (std::size_t i = first; i < end; ++i) {
    if (i + lookahead < harvest.successors.size())
      visited_.expect(harvest.successors[i + lookahead].hash);
    const auto& [hash, is_detour] = harvest.successors[i];
    if (add(std::span(harvest.ids).subspan(i * width, width), hash) > next_)
      leads_on = leads_on || !is_detour;
  }
  stats_.states = visited_.size();
  return leads_on;
}

void BreadthFirst::expand_next() {
  if (is_outdone(next_)) return void(++next_);
  const State from = state(next_);
  if (rules_.is_edge && rules_.is_edge(from)) return edge_.push_back(next_++);
  Harvest& harvest = harvests_.front();
  harvest.clear();
  bool leads_on = false;
  const auto store_all = [&] {
    leads_on = store(harvest, 0, harvest.successors.size()) || leads_on;
    harvest.clear();
  };
  explorer_->for_each_successor(from, path_, [&](const State& next, const StepResult& result) {
    ++stats_.transitions;
    if (result.status == Status::done) {
      harvest.add(next, path_);
      visited_.expect(harvest.successors.back().hash);
      if (harvest.successors.size() == most_in_harvest) store_all();
    }
    if (result.violation != Violation::none) hits_.push_back({next_, result.violation, path_});
    return violation() != Violation::none;
  });
  store_all();
  // A deadlock is a set of states that only lead to each other, so the last of them to be expanded
  // leads to no later one.
  if (!leads_on && violation() == Violation::none && is_deadlocked(from))
    hits_.push_back({next_, Violation::deadlock});
  ++next_;
}

/// False if it has done nothing.
bool BreadthFirst::advance_with_team(Id end) {
  constexpr Id fewest_states = 8 * states_per_batch;
  constexpr unsigned longest_rest = 8;
  if (next_ < fewest_states || end > visited_.size() || rules_.is_edge) return false;
  if (rest_ > 0) {
    --rest_;
    return false;
  }
  if (!team_) {
    if (team_size(*explorer_) == 1) return false;
    team_.emplace(*explorer_, team_size(*explorer_));
    harvests_.resize(states_per_batch / states_per_share);
  }
  const bool counts = team_->run(harvests_.size(), [&](Explorer& explorer, std::size_t share) {
    const auto first = static_cast<Id>(next_ + (share * states_per_share));
    return gather(explorer, first, first + states_per_share, harvests_[share]);
  });
  rest_ = last_rest_ = counts ? 0 : std::min(longest_rest, last_rest_ + 1);
  if (!counts) return false;

  std::vector<DeadEnd> dead_ends;
  for (const Harvest& harvest : harvests_) {
    std::size_t first = 0;
    for (const auto& [last, transitions] : harvest.sources) {
      if (!is_outdone(next_)) {
        stats_.transitions += transitions;
        if (!store(harvest, first, last)) dead_ends.push_back({next_, stats_});
      }
      first = last;
      ++next_;
    }
  }
  look_for_deadlock(dead_ends);
  explorer_->start().budget().check();
  return true;
}

/// False if it meets what only expand_next() deals with.
bool BreadthFirst::gather(Explorer& explorer, Id first, Id end, Harvest& harvest) const {
  harvest.clear();
  Schedule path;
  for (Id id = first; id < end; ++id) {
    std::uint64_t transitions = 0;
    const auto visit = [&](const State& next, const StepResult& result) {
      ++transitions;
      if (result.status == Status::done) harvest.add(next, path);
      return result.violation != Violation::none || harvest.successors.size() == most_in_harvest;
    };
    if (!is_outdone(id) && explorer.for_each_successor(state_for(explorer, id), path, visit))
      return false;
    harvest.sources.push_back({harvest.successors.size(), transitions});
  }
  return true;
}

void BreadthFirst::look_for_deadlock(const std::vector<DeadEnd>& dead_ends) {
  const auto are_live = [&](Explorer& explorer, std::size_t share) {
    return std::ranges::none_of(
        dead_ends | std::views::drop(share * states_per_share) | std::views::take(states_per_share),
        [&](const DeadEnd& each) { return is_deadlocked(state_for(explorer, each.state)); });
  };
  const std::size_t shares = (dead_ends.size() + states_per_share - 1) / states_per_share;
  if (shares > 1 && team_ && team_->run(shares, are_live)) return;
  for (const auto& [id, stats] : dead_ends) {
    if (!is_deadlocked(state(id))) continue;
    hits_.push_back({id, Violation::deadlock});
    if (rules_.goes_on) continue;
    stats_ = stats;
    return;
  }
}

std::uint64_t BreadthFirst::scout(std::uint64_t most_states) {
  constexpr unsigned longest_run = 200;
  std::uint64_t draws = 0;
  const auto draw = [&](std::uint64_t bound) {
    return hash_mix(hash_mix(1, ++draws), next_) % bound;
  };
  std::uint64_t states = 0;
  while (states < most_states && next_ < visited_.size()) {
    std::optional<State> at = state(static_cast<Id>(next_ + draw(visited_.size() - next_)));
    for (unsigned length = 0; at && length < longest_run; ++length, ++states) {
      const State from = *std::exchange(at, std::nullopt);
      std::uint64_t seen = 0;
      const auto pick = [&](const State& next, const StepResult& result) {
        if (result.status == Status::done && next != from && draw(++seen) == 0) at = next;
        return false;
      };
      try {
        explorer_->for_each_successor(from, path_, pick);
      } catch (const Refusal&) {
        return states;  // a violation may lie before it, and else the search will come here too
      }
    }
  }
  return states;
}

void BreadthFirst::look_for_livelock() {
  const Cycles cycles(explorer_->graph());
  const Id end = cycles.has_busy() ? visited_.size() : 0;
  for (Id id = 0; id < end && violation() == Violation::none; ++id) {
    if (cycles.is_livelock(state(id))) hits_.push_back({id, Violation::deadlock});
  }
}

/// Finding each transition again is cheaper than storing them all.
const Schedule& BreadthFirst::steps_to(Id state) {
  const State wanted = this->state(state);
  const auto is_wanted = [&](const State& next, const StepResult& result) {
    return result.status == Status::done && next == wanted;
  };
  if (!explorer_->for_each_successor(this->state(parent(state)), path_, is_wanted))
    throw std::logic_error("a transition is lost");
  return path_;
}

BreadthFirst::Route BreadthFirst::route_to(Id state) {
  std::vector<Id> chain;
  for (; parent(state) != state; state = parent(state)) chain.push_back(state);
  Route route{this->state(state), {}};
  for (const Id next : chain | std::views::reverse)
    std::ranges::copy(steps_to(next), std::back_inserter(route.steps));
  return route;
}

BreadthFirst::Route BreadthFirst::route_to(const Hit& hit) {
  Route route = route_to(hit.from);
  route.steps.insert(route.steps.end(), hit.steps.begin(), hit.steps.end());
  return route;
}

}  // namespace flushproof::props
