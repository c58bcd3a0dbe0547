#include "run/minimise.hpp"

#include <tuple>

#include "run/deadlock.hpp"

namespace flushproof::props {
namespace {

/// A step that was taken, with what the minimiser needs to edit around it.
struct Taken {
  Action action{};
  /// Its CPU's thread before it.
  Id thread = 0;
  bool was_choice = false;
  /// Where the store goes that it buffered, or drained.
  std::optional<Address> store{};

  [[nodiscard]] bool is_drain() const { return action.move == Move::drain; }
};

using Run = std::vector<Taken>;

/// Draining a store at once costs nothing, so a store stays buffered only if the violation needs
/// it.
auto cost(const Run& run) {
  std::size_t steps = 0;
  std::size_t held = 0;
  std::size_t switches = 0;
  std::uint64_t answers = 0;
  for (std::size_t i = 0; i < run.size(); ++i) {
    if (i > 0 && run[i].action.cpu != run[i - 1].action.cpu) ++switches;
    if (run[i].is_drain()) continue;
    ++steps;
    answers += run[i].action.choice;
    const bool lands = i + 1 < run.size() && run[i + 1].is_drain() &&
                       run[i + 1].action.cpu == run[i].action.cpu &&
                       run[i + 1].store == run[i].store;
    if (run[i].store && !lands) ++held;
  }
  return std::tuple{steps, held, switches, answers, run.size()};
}

/// By the number of the drain that takes each.
std::vector<Address> drainable_stores(const State& state, Cpu cpu) {
  std::vector<Address> stores;
  for_each_drainable(state, cpu, [&](std::size_t index) {
    stores.push_back(state.backlog(cpu).buffer[index].at.address);
  });
  return stores;
}

std::vector<Address> buffered_stores(const State& state, Cpu cpu) {
  std::vector<Address> stores;
  if (state.platform().memory == MemoryModel::sc) return stores;
  for (const Buffered& item : state.backlog(cpu).buffer) {
    if (item.is_write()) stores.push_back(item.at.address);
  }
  return stores;
}

class Minimiser {
 public:
  Minimiser(const State& start, Violation kind, Run run)
      : start_(&start), kind_(kind), best_(std::move(run)) {}

  void improve() {
    // The first run only fills in what the edits need to know.
    Run first = best_;
    if (auto labelled = follow(first, false)) best_ = std::move(*labelled);
    while (drop_steps() || drain_at_once() || lower_answers() || move_blocks()) {
    }
  }

  [[nodiscard]] const Run& best() const { return best_; }

 private:
  /// An edit changes what later steps find, so a step that is no longer possible is skipped, and a
  /// CPU that has taken another path falls in again at its next choice.
  std::optional<Run> follow(const Run& edited, bool resynchronise) {
    constexpr unsigned most_inserted = 64;
    State state = *start_;
    Run run;
    StepResult result;
    const auto at_choice = [&](Cpu cpu) {
      return state.statement(cpu).kind == Statement::Kind::choice;
    };
    const auto take = [&](Action action) {
      const std::uint64_t count = options(state, action.cpu, action.move);
      if (count == 0 || result.status != Status::done) return false;
      action.choice %= count;
      Taken taken{action, state.thread(action.cpu),
                  action.move == Move::run && at_choice(action.cpu)};
      if (taken.is_drain()) taken.store = drainable_stores(state, action.cpu)[action.choice];
      const std::size_t held = buffered_stores(state, action.cpu).size();
      ++work_;
      state.budget().poll();
      const StepResult step = take_step(state, action);
      if (step.status == Status::blocked) return false;
      if (const auto now = buffered_stores(state, action.cpu); now.size() > held) {
        taken.store = now.back();
      }
      result = step;
      run.push_back(taken);
      return true;
    };

    // A step that waits for its CPU's buffer gets that drained.
    const auto insist = [&](const Action& action) {
      bool taken = take(action);
      while (!taken && options(state, action.cpu, action.move) > 0 &&
             take({action.cpu, Move::drain, 0})) {
        taken = take(action);
      }
      return taken;
    };

    for (auto [action, thread, was_choice, store] : edited) {
      if (resynchronise && action.move == Move::drain) {
        const auto stores = drainable_stores(state, action.cpu);
        action.choice =
            static_cast<std::uint64_t>(std::ranges::find(stores, store) - stores.begin());
        if (action.choice == stores.size()) continue;
      }
      if (resynchronise && action.move == Move::run) {
        for (unsigned i = 0; was_choice && !at_choice(action.cpu) && i < most_inserted; ++i) {
          if (!insist({action.cpu, Move::run, 0})) break;
        }
        if (was_choice != at_choice(action.cpu)) continue;
      }
      insist(action);
    }
    return recurs(result, state) ? std::optional(run) : std::nullopt;
  }

  [[nodiscard]] bool recurs(const StepResult& last, const State& state) const {
    if (kind_ != Violation::deadlock) return last.violation == kind_;
    return last.status == Status::done && is_deadlocked(state);
  }

  bool attempt(const Run& edited) {
    auto run = follow(edited, true);
    if (!run || cost(*run) >= cost(best_)) return false;
    best_ = std::move(*run);
    return true;
  }

  /// Counted in steps, not seconds, so that the same input always gives the same trace.
  [[nodiscard]] bool has_time() const { return work_ < 10'000'000; }

  /// Drops one CPU's steps from some point on, or up to where it is back at that point.
  bool drop_steps() {
    const std::size_t size = best_.size();
    for (std::size_t from = 0; from < best_.size() && has_time(); ++from) {
      for (std::size_t to = best_.size(); to > from && from < best_.size() && has_time(); --to) {
        const Taken first = best_[from];
        if (first.is_drain() ? to != from + 1
                             : to < best_.size() && best_[to].thread != first.thread)
          continue;
        Run edited;
        for (std::size_t i = 0; i < best_.size(); ++i) {
          if (i < from || i >= to || best_[i].action.cpu != first.action.cpu)
            edited.push_back(best_[i]);
        }
        if (attempt(edited)) to = best_.size() + 1;
      }
    }
    return best_.size() < size;
  }

  /// Moves a store's drain, if it has one, to just after it.
  bool drain_at_once() {
    bool improved = false;
    for (std::size_t i = 0; i < best_.size() && has_time(); ++i) {
      if (!best_[i].store || best_[i].is_drain()) continue;
      const Taken drain{.action = {best_[i].action.cpu, Move::drain, 0}, .store = best_[i].store};
      Run edited = best_;
      const auto next =
          edited.insert(edited.begin() + static_cast<std::ptrdiff_t>(i) + 1, drain) + 1;
      const auto own = std::find_if(next, edited.end(), [&](const Taken& later) {
        return later.is_drain() && later.action.cpu == drain.action.cpu &&
               later.store == drain.store;
      });
      if (own == next) continue;
      if (own != edited.end()) edited.erase(own);
      improved = attempt(edited) || improved;
    }
    return improved;
  }

  bool lower_answers() {
    for (std::size_t i = 0; i < best_.size() && has_time(); ++i) {
      const std::uint64_t answer = best_[i].action.choice;
      for (const std::uint64_t lower : {0UL, answer / 2, answer - 1}) {
        if (lower >= answer || best_[i].is_drain()) continue;
        Run edited = best_;
        edited[i].action.choice = lower;
        if (attempt(edited)) return true;
      }
    }
    return false;
  }

  /// Exchanges a block of one CPU's steps with the other CPUs' steps that part it from its next.
  bool move_blocks() {
    const auto cpu_at = [&](std::size_t i) { return best_[i].action.cpu; };
    const auto end_of = [&](std::size_t i, Cpu cpu, bool own) {
      while (i < best_.size() && (cpu_at(i) == cpu) == own) ++i;
      return i;
    };
    const auto swapped = [&](std::size_t first, std::size_t middle, std::size_t last) {
      Run edited = best_;
      const auto at = [&](std::size_t i) {
        return edited.begin() + static_cast<std::ptrdiff_t>(i);
      };
      std::rotate(at(first), at(middle), at(last));
      return middle < last && attempt(edited);
    };
    for (std::size_t block = 0; block < best_.size() && has_time();) {
      const Cpu cpu = cpu_at(block);
      const std::size_t gap = end_of(block, cpu, true);
      const std::size_t next = end_of(gap, cpu, false);
      if (swapped(block, gap, next) || swapped(gap, next, end_of(next, cpu, true))) return true;
      block = gap;
    }
    return false;
  }

  const State* start_;
  Violation kind_;
  Run best_;
  std::uint64_t work_ = 0;
};

/// Runs each stuck CPU until it blocks or has been round its loop, so that the trace shows why.
void show_spinning(State state, Schedule& schedule) {
  for (const Action& action : schedule) take_step(state, action);
  for (Cpu cpu = 0; cpu < state.cpus(); ++cpu) drain_all(state, cpu, &schedule);
  for (Cpu cpu = 0; cpu < state.cpus(); ++cpu) {
    const Action next{cpu, Move::run, 0};
    State later = state;
    Schedule longer = schedule;
    std::unordered_set<State, Fingerprint> seen;
    while (can_run(later, cpu) && seen.insert(later).second &&
           take_step(later, next).status == Status::done) {
      longer.push_back(next);
      drain_all(later, cpu, &longer);
    }
    // One that has become an RCU reader gives another's grace period something to do.
    if (is_deadlocked(later)) std::tie(state, schedule) = std::tie(later, longer);
  }
}

}  // namespace

Schedule minimise(const State& start, const Schedule& schedule, Violation kind) {
  Run run;
  for (const Action& action : schedule) run.push_back({action});
  Minimiser minimiser(start, kind, std::move(run));
  const auto best = [&] {
    Schedule actions;
    for (const Taken& taken : minimiser.best()) actions.push_back(taken.action);
    return actions;
  };
  try {
    minimiser.improve();
    Schedule shortest = best();
    if (kind == Violation::deadlock) show_spinning(start, shortest);
    return shortest;
  } catch (const Stopped&) {
    return best();
  }
}

}  // namespace flushproof::props
