// Breadth-first search over every reachable state.
#include "props/check.hpp"
#include "props/run/deadlock.hpp"
#include "props/search/explorer.hpp"

namespace flushproof::props {
namespace {

/// The states found, in order, each with the one it was first reached from.
class Visited {
 public:
  Visited(std::size_t width, Budget& budget) : width_(width), table_(budget) {}

  [[nodiscard]] Id size() const { return table_.size(); }
  [[nodiscard]] std::span<const Id> ids(Id state) const { return record(state).first(width_); }
  [[nodiscard]] Id parent(Id state) const { return record(state).back(); }

  bool add(const State& state, Id parent) {
    const auto is_it = [&](Id old) { return std::ranges::equal(ids(old), state.ids()); };
    const auto [id, added] = table_.find_or_add(state.fingerprint(), is_it);
    if (!added) return false;
    if (id % per_chunk == 0) chunks_.emplace_back().reserve(per_chunk * (width_ + 1));
    chunks_.back().insert(chunks_.back().end(), state.ids().begin(), state.ids().end());
    chunks_.back().push_back(parent);
    return true;
  }

 private:
  static constexpr std::size_t per_chunk = 1 << 13;

  [[nodiscard]] std::span<const Id> record(Id state) const {
    return std::span(chunks_[state / per_chunk])
        .subspan(state % per_chunk * (width_ + 1), width_ + 1);
  }

  std::size_t width_;
  IdTable table_;
  std::vector<std::vector<Id>> chunks_;
};

class Search {
 public:
  Search(Explorer& explorer, Budget& budget, Stats& stats, std::optional<std::uint64_t> tour = {})
      : explorer_(&explorer),
        budget_(&budget),
        stats_(&stats),
        tour_(tour),
        visited_(explorer.start().ids().size(), budget) {}

  /// False if it must be done again, as one of its guesses has proved wrong.
  bool run() {
    *stats_ = {};
    visited_.add(explorer_->start(), 0);
    State state = explorer_->start();
    for (Id current = 0; current < std::min(visited_.size(), give_up_at_); ++current) {
      state.assign(visited_.ids(current));
      if (expand(state, current)) return true;
      budget_->note(stats_->states, "states");
      // Going on for a while finds further shared cells, and so saves further restarts.
      if (explorer_->claim_broken()) give_up_at_ = std::min(give_up_at_, (2 * current) + 1000);
    }
    return !explorer_->claim_broken();
  }

 private:
  /// True if it finds a violation.
  bool expand(const State& state, Id current) {
    bool found_new = false;
    Violation found = Violation::none;
    for_each_successor(state, [&](const State& next, const StepResult& result) {
      ++stats_->transitions;
      if (result.status == Status::done && visited_.add(next, current)) {
        found_new = found_new || path_.front().move != Move::migrate;
      }
      if (!tour_) found = result.violation;
      return found != Violation::none;
    });
    stats_->states = visited_.size();
    if (tour_ && visited_.size() > *tour_)
      throw Stopped("a limit of " + std::to_string(*tour_) + " states");
    if (tour_) return false;

    // A deadlock is a set of states that only lead to each other, so the last of them to be
    // expanded leads to nothing new. A task's move is no way out of one.
    if (found == Violation::none && !found_new && is_deadlocked(state)) found = Violation::deadlock;
    if (found == Violation::none) return false;
    // The transitions so far were fused by claims that no longer stand, and can't be found again.
    if (explorer_->claim_broken()) {
      give_up_at_ = 0;
      return false;
    }
    const Schedule last = path_;
    Schedule schedule = path_to(current);
    schedule.insert(schedule.end(), last.begin(), last.end());
    explorer_->conclude(schedule, found);
    return true;
  }

  /// Stops when `visit(next, result)` is true, with the steps of that transition in `path_`.
  template <class Visit>
  bool for_each_successor(const State& state, const Visit& visit) {
    path_.clear();
    for (Cpu cpu = 0; cpu < state.cpus(); ++cpu) {
      for (const Move move : all_moves) {
        if (branch(state, cpu, move, 0, visit)) return true;
      }
    }
    return false;
  }

  template <class Visit>
  bool branch(const State& state, Cpu cpu, Move move, unsigned choices, const Visit& visit) {
    // Choices that come together again are better merged by the table of states.
    constexpr unsigned most_choices = 3;
    const std::size_t length = path_.size();
    const std::uint64_t count = options(state, cpu, move);
    for (std::uint64_t choice = 0; choice < count; ++choice) {
      budget_->poll();
      State next = state;
      const Transition transition = explorer_->advance(next, {cpu, move, choice}, path_, covers_);
      explorer_->count(covers_);
      covers_.clear();
      if (transition.open && choices < most_choices) {
        if (branch(next, cpu, Move::run, choices + 1, visit)) return true;
      } else if (transition.result.status != Status::blocked && visit(next, transition.result)) {
        return true;
      }
      path_.resize(length);
    }
    return false;
  }

  /// Finds each transition again, which is cheaper than storing them all.
  Schedule path_to(Id last) {
    std::vector<Id> chain;
    for (Id state = last; state != 0; state = visited_.parent(state)) chain.push_back(state);
    Schedule schedule;
    State state = explorer_->start();
    for (const Id wanted : chain | std::views::reverse) {
      const auto is_wanted = [&](const State& next, const StepResult& result) {
        return result.status == Status::done &&
               std::ranges::equal(next.ids(), visited_.ids(wanted));
      };
      if (!for_each_successor(state, is_wanted)) throw std::logic_error("a transition is lost");
      schedule.insert(schedule.end(), path_.begin(), path_.end());
      state.assign(visited_.ids(wanted));
    }
    return schedule;
  }

  Explorer* explorer_;
  Budget* budget_;
  Stats* stats_;
  /// The most states of a search that looks for no violation.
  std::optional<std::uint64_t> tour_;
  Visited visited_;
  Schedule path_;
  std::vector<std::uint32_t> covers_;
  Id give_up_at_ = ~0U;
};

Outcome explore(const System& system, Budget& budget, bool reduce,
                std::optional<std::uint64_t> tour) {
  return run_engine(system, budget, Engine::exhaustive, [&](Outcome& outcome) {
    Explorer explorer(system, budget, reduce ? Fusion::optimistic : Fusion::none, outcome);
    explorer.begin_run();
    while (!Search(explorer, budget, outcome.stats, tour).run()) explorer.withdraw_claims();
  });
}

}  // namespace

Outcome search(const System& system, Budget& budget, bool reduce) {
  return explore(system, budget, reduce, std::nullopt);
}

Outcome tour(const System& system, Budget& budget, std::uint64_t most_states) {
  return explore(system, budget, true, most_states);
}

}  // namespace flushproof::props
