#include "search/explicit/breadth_first.hpp"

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

BreadthFirst::BreadthFirst(Explorer& explorer, Rules rules)
    : explorer_(&explorer),
      rules_(std::move(rules)),
      visited_(explorer.start().pieces().all().size(), explorer.start().budget()),
      paths_(explorer.start().budget()) {
  if (explorer.reduces() && explorer.system().platform.memory == MemoryModel::weak)
    widest_.emplace(explorer.start());
  forget_turns();
}

/// A remembered turn may rest on a claim that is broken, and the members of a team would each have
/// their own.
void BreadthFirst::forget_turns() {
  if (explorer_->system().sharing != nullptr && Turns::can_serve(explorer_->start()))
    turns_.emplace(*explorer_, paths_);
}

/// A root is its own parent.
void BreadthFirst::add_root(const State& state) {
  if (widest_ && widest_->find_or_add(state, visited_.size())) return;
  visited_.add(state.pieces().all(), state.fingerprint(), visited_.size());
  path_to_.resize(visited_.size(), paths_.intern({}));
  stats_.states = visited_.size();
}

State BreadthFirst::state_for(const Explorer& explorer, Id id) const {
  State state = explorer.start();
  visited_.read(id, state.pieces().all());
  return state;
}

bool BreadthFirst::advance() {
  const Id end = next_ + states_per_batch;
  const auto goes_on = [&] {
    return violation() == Violation::none && (next_ < visited_.size() || !again_.empty());
  };
  if (!again_.empty()) {
    for (Id count = 0; goes_on() && !again_.empty() && count < states_per_batch; ++count) {
      expand(again_.back());
      again_.pop_back();
      ++repeats_;
    }
  } else if (goes_on() && !advance_with_team(end)) {
    while (goes_on() && next_ < end) expand(next_++);
  }
  return goes_on();
}

void BreadthFirst::note_refuted() {
  for (const Topic topic : explorer_->take_refuted()) reliance_.refute(topic);
}

void BreadthFirst::mend() {
  forget_turns();
  std::ranges::copy(reliance_.take_affected(next_, [&](Id id) { return state(id); }),
                    std::back_inserter(again_));
  std::erase_if(again_, [&](Id id) { return is_outdone(id); });
  std::ranges::sort(again_, std::greater{});
  again_.erase(std::ranges::unique(again_).begin(), again_.end());
}

/// Gives the id of that successor, or of a state that stands for it.
Id BreadthFirst::add(Id from, const Harvest& harvest, std::size_t index) {
  const auto ids = harvest.ids_of(index);
  if (widest_) {
    State state = explorer_->start();
    std::ranges::copy(ids, state.pieces().all().begin());
    if (const auto wider = widest_->find_or_add(state, visited_.size())) return *wider;
  }
  const Id id = visited_.add(ids, harvest[index].hash, from);
  if (id == path_to_.size()) path_to_.push_back(harvest.path_of(index, paths_));
  return id;
}

/// Stores successors of a state. True if one comes after it, and so is a way out of a deadlock.
bool BreadthFirst::store(Id from, const Harvest& harvest, std::size_t first, std::size_t end) {
  constexpr std::size_t lookahead = 8;
  bool leads_on = false;
  for (std::size_t i = first; i < end; ++i) {
    if (i + lookahead < harvest.size()) visited_.expect(harvest[i + lookahead].hash);
    if (add(from, harvest, i) > from) leads_on = leads_on || !harvest[i].is_detour;
  }
  stats_.states = visited_.size();
  return leads_on;
}

void BreadthFirst::note_relied(Harvest& harvest) {
  for (const Relied& each : harvest.relied()) reliance_.note(each);
  harvest.relied().clear();
}

void BreadthFirst::expand(Id id) {
  if (is_outdone(id)) return;
  const State from = state(id);
  if (rules_.is_edge && rules_.is_edge(from)) return edge_.push_back(id);
  Harvest& harvest = harvests_.front();
  harvest.clear();
  bool leads_on = false;
  bool is_plain = true;
  const auto store_all = [&] {
    leads_on = store(id, harvest, 0, harvest.size()) || leads_on;
    harvest.clear();
    is_plain = false;
  };
  const auto visit = [&](const State& next, const StepResult& result) {
    ++stats_.transitions;
    if (result.status == Status::done) {
      harvest.add(next, path_);
      visited_.expect(harvest[harvest.size() - 1].hash);
      if (harvest.size() == most_in_harvest) store_all();
    }
    if (result.violation == Violation::none) return false;
    hits_.push_back({id, result.violation, path_});
    is_plain = false;
    return !rules_.goes_on;
  };
  for (Cpu cpu = 0; cpu < from.cpus() && violation() == Violation::none; ++cpu) {
    if (const auto transitions = turns_ ? turns_->recall(from, cpu, harvest) : std::nullopt) {
      stats_.transitions += *transitions;
      explorer_->start().budget().poll();
      continue;
    }
    const auto [first, before] = std::pair{harvest.size(), stats_.transitions};
    is_plain = true;
    if (turns_) explorer_->begin_turn();
    explorer_->for_each_successor(from, cpu, path_, harvest.relied(), visit);
    if (turns_ && is_plain)
      turns_->keep(from, cpu, harvest, first, static_cast<Id>(stats_.transitions - before));
  }
  store_all();
  note_relied(harvest);
  // A deadlock is a set of states that only lead to each other, so the last of them leads to no
  // later one.
  if (!leads_on && violation() == Violation::none && is_deadlocked(from))
    hits_.push_back({id, Violation::deadlock});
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
  if (!counts) {
    harvests_.front().relied().clear();
    return false;
  }

  std::vector<DeadEnd> dead_ends;
  for (Harvest& harvest : harvests_) {
    note_relied(harvest);
    std::size_t first = 0;
    for (const auto& [last, transitions] : harvest.sources()) {
      if (!is_outdone(next_)) {
        stats_.transitions += transitions;
        if (!store(next_, harvest, first, last)) dead_ends.push_back({next_, stats_});
      }
      first = last;
      ++next_;
    }
  }
  look_for_deadlock(dead_ends);
  explorer_->start().budget().check();
  return true;
}

/// False if it meets what only expand() deals with.
bool BreadthFirst::gather(Explorer& explorer, Id first, Id end, Harvest& harvest) const {
  harvest.clear();
  harvest.relied().clear();
  Schedule path;
  for (Id id = first; id < end; ++id) {
    std::uint64_t transitions = 0;
    const auto visit = [&](const State& next, const StepResult& result) {
      ++transitions;
      if (result.status == Status::done) harvest.add(next, path);
      return result.violation != Violation::none || harvest.size() == most_in_harvest;
    };
    const State from = state_for(explorer, id);
    for (Cpu cpu = 0; !is_outdone(id) && cpu < from.cpus(); ++cpu) {
      if (explorer.for_each_successor(from, cpu, path, harvest.relied(), visit)) return false;
    }
    harvest.end_source(transitions);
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

void BreadthFirst::look_for_livelock() {
  const Cycles cycles(explorer_->graph());
  const Id end = cycles.has_busy() ? visited_.size() : 0;
  for (Id id = 0; id < end && violation() == Violation::none; ++id) {
    if (cycles.is_livelock(state(id))) hits_.push_back({id, Violation::deadlock});
  }
}

BreadthFirst::Route BreadthFirst::route_to(Id state) const {
  std::vector<Id> chain;
  for (; parent(state) != state; state = parent(state)) chain.push_back(state);
  Route route{this->state(state), {}};
  for (const Id next : chain | std::views::reverse)
    std::ranges::copy(steps_to(next), std::back_inserter(route.steps));
  return route;
}

BreadthFirst::Route BreadthFirst::route_to(const Hit& hit) const {
  Route route = route_to(hit.from);
  route.steps.insert(route.steps.end(), hit.steps.begin(), hit.steps.end());
  return route;
}

}  // namespace flushproof::props
