#include "run/minimise.hpp"

#include <tuple>

#include "run/livelock.hpp"
#include "run/witness.hpp"

namespace flushproof::props {
namespace {

/// Tells an item from the others in its window, well enough.
using ItemKey = std::tuple<Buffered::Kind, Address, Cpu, bool>;

ItemKey key_of(const Buffered& item, bool in_part = false) {
  return {item.kind, item.at.address, item.call.target, in_part};
}

/// A step that was taken, with what the minimiser needs to edit around it.
struct Taken {
  Action action{};
  /// Its CPU's thread before it.
  Id thread = 0;
  bool was_choice = false;
  /// The first item that it left in the window, or the one that it drained.
  std::optional<ItemKey> item{};
  /// How many items were there, that it may have passed.
  std::size_t passed = 0;

  [[nodiscard]] bool is_drain() const { return action.move == Move::drain; }
};

using Run = std::vector<Taken>;

/// So nothing is reordered unless the violation needs it, nor further than it needs.
auto cost(const Run& run) {
  std::size_t steps = 0;
  std::size_t reordered = 0;
  std::size_t passed = 0;
  std::size_t switches = 0;
  std::uint64_t answers = 0;
  for (std::size_t i = 0; i < run.size(); ++i) {
    if (i > 0 && run[i].action.cpu != run[i - 1].action.cpu) ++switches;
    if (run[i].is_drain()) continue;
    ++steps;
    passed += run[i].passed;
    if (run[i].action.move >= Move::late) ++reordered;
    if (run[i].action.move < Move::late) answers += run[i].action.choice;
  }
  return std::tuple{steps, reordered, passed, switches, answers, run.size()};
}

/// By the number of the drain that takes each.
std::vector<ItemKey> drainable_items(const State& state, Cpu cpu) {
  std::vector<ItemKey> items;
  for_each_drainable(state, cpu, [&](const Drainable& each) {
    items.push_back(key_of(window_of(state, cpu)[each.index], each.in_part));
  });
  return items;
}

std::vector<ItemKey> buffered_items(const State& state, Cpu cpu) {
  std::vector<ItemKey> items;
  for (const Buffered& item : window_of(state, cpu)) {
    if (item.kind != Buffered::Kind::barrier) items.push_back(key_of(item));
  }
  return items;
}

Run::iterator place_in(Run& run, std::size_t index) {
  return run.begin() + static_cast<std::ptrdiff_t>(index);
}

/// Moves the CPU's steps behind the others', and gives the first of them.
Run::iterator put_last(Run::iterator first, Run::iterator last, Cpu cpu) {
  const auto is_own = [&](const Taken& each) { return each.action.cpu == cpu; };
  Run own;
  std::copy_if(first, last, std::back_inserter(own), is_own);
  const auto rest = std::remove_if(first, last, is_own);
  std::ranges::copy(own, rest);
  return rest;
}

class Minimiser {
 public:
  Minimiser(const State& start, Violation kind, Run run, bool keeps_ends)
      : start_(&start), kind_(kind), best_(std::move(run)) {
    State state = start;
    if (!keeps_ends && kind != Violation::deadlock) return;
    for (const Taken& taken : best_) witness_.take(state, taken.action);
    is_livelock_ = kind == Violation::deadlock && !is_deadlocked(state);
    if (keeps_ends) symptom_ = witness_.symptom(state, kind);
  }

  [[nodiscard]] bool is_livelock() const { return is_livelock_; }

  void improve() {
    // The first run only fills in what the edits need to know.
    Run first = best_;
    if (auto labelled = follow(first, false)) best_ = std::move(*labelled);
    make_prompt();
    while (drop_steps() || make_prompt() || drain_earlier() || lower_answers() || move_blocks()) {
    }
  }

  [[nodiscard]] const Run& best() const { return best_; }

 private:
  /// Takes `action`, or the nearest that is possible, and adds it to `run`.
  bool take_nearest(State& state, Action action, Run& run, StepResult& result) {
    if (action.move >= Move::late && !is_possible(state, action))
      action = {action.cpu, Move::run, 0};
    const std::uint64_t count = options(state, action.cpu, action.move);
    if (action.move < Move::late && count == 0) return false;
    if (count > 0) action.choice %= count;
    Taken taken{
        action, state.thread(action.cpu),
        action.move == Move::run && state.statement(action.cpu).kind == Statement::Kind::choice};
    if (taken.is_drain()) taken.item = drainable_items(state, action.cpu)[action.choice];
    taken.passed = buffered_items(state, action.cpu).size();
    ++work_;
    state.budget().poll();
    const StepResult step = symptom_ ? witness_.take(state, action) : take_step(state, action);
    if (step.status == Status::blocked) return false;
    if (const auto now = buffered_items(state, action.cpu); now.size() > taken.passed)
      taken.item = now[taken.passed];
    result = step;
    run.push_back(taken);
    return true;
  }

  /// An edit changes what later steps find, so a step that is no longer possible is skipped, and a
  /// CPU that has taken another path falls in again at its next choice.
  std::optional<Run> follow(const Run& edited, bool resynchronise) {
    constexpr unsigned most_inserted = 64;
    State state = *start_;
    witness_ = {};
    Run run;
    StepResult result;
    const auto at_choice = [&](Cpu cpu) {
      return state.statement(cpu).kind == Statement::Kind::choice;
    };
    const auto take = [&](const Action& action) {
      return result.status == Status::done && take_nearest(state, action, run, result);
    };

    // A step that waits for its CPU's window gets that drained.
    const auto insist = [&](const Action& action) {
      bool taken = take(action);
      while (!taken && (runs(action.move) || options(state, action.cpu, action.move) > 0) &&
             take({action.cpu, Move::drain, 0})) {
        taken = take(action);
      }
      return taken;
    };

    for (auto [action, thread, was_choice, item, passed] : edited) {
      if (resynchronise && action.move == Move::drain) {
        const auto items = drainable_items(state, action.cpu);
        action.choice = static_cast<std::uint64_t>(std::ranges::find(items, item) - items.begin());
        if (action.choice == items.size()) continue;
      }
      if (resynchronise && runs(action.move)) {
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
    bool has_kind = last.violation == kind_;
    if (kind_ == Violation::deadlock) {
      has_kind = last.status == Status::done &&
                 (is_livelock_ ? is_stuck_for_good(state) : is_deadlocked(state));
    }
    return has_kind && (!symptom_ || witness_.symptom(state, kind_) == *symptom_);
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

  /// Of the item that step `issue` has left in the window. Past the end if it stays there.
  [[nodiscard]] std::size_t drain_of(std::size_t issue) const {
    const auto is_alike = [&](std::size_t i) {
      return best_[i].action.cpu == best_[issue].action.cpu && best_[i].item == best_[issue].item;
    };
    std::ptrdiff_t waiting = 0;
    for (std::size_t i = 0; best_[issue].item && i < best_.size(); ++i) {
      if (is_alike(i) && best_[i].is_drain() && --waiting <= 0 && i > issue) return i;
      if (is_alike(i) && !best_[i].is_drain() && i <= issue) ++waiting;
    }
    return best_.size();
  }

  /// Lets a reordered access take effect where it was issued, or else issues it where it took
  /// effect.
  bool make_prompt() {
    bool improved = false;
    for (std::size_t i = 0; i < best_.size() && has_time(); ++i) {
      if (best_[i].action.move < Move::late) continue;
      const Cpu cpu = best_[i].action.cpu;
      const std::size_t drain = drain_of(i);
      Run queued = best_;
      queued[i].action = {cpu, Move::run, 0};
      Run at_issue = queued;
      if (drain < best_.size()) at_issue.erase(place_in(at_issue, drain));
      Run at_drain = at_issue;
      put_last(place_in(at_drain, i), place_in(at_drain, drain), cpu);
      improved = attempt(at_issue) || attempt(at_drain) || attempt(queued) || improved;
    }
    return improved;
  }

  /// Moves a drain to before as many of its CPU's steps as it can, so the last that passes it
  /// matters.
  bool drain_earlier() {
    for (std::size_t i = 0; i < best_.size() && has_time(); ++i) {
      if (!best_[i].item || best_[i].is_drain()) continue;
      const Cpu cpu = best_[i].action.cpu;
      const std::size_t drain = drain_of(i);
      const auto is_own = [&](std::size_t at) { return best_[at].action.cpu == cpu; };
      for (std::size_t to = i + 1; to < drain && has_time(); ++to) {
        if (!is_own(to) && !is_own(to - 1)) continue;
        Run edited = best_;
        if (drain < best_.size()) edited.erase(place_in(edited, drain));
        edited.insert(place_in(edited, to),
                      {.action = {cpu, Move::drain, 0}, .item = best_[i].item});
        if (attempt(edited)) return true;
        if (!is_own(to) || drain == best_.size()) continue;
        // Or the steps from there on wait for the drain.
        edited = best_;
        std::rotate(put_last(place_in(edited, to), place_in(edited, drain), cpu),
                    place_in(edited, drain), place_in(edited, drain + 1));
        if (attempt(edited)) return true;
      }
    }
    return false;
  }

  bool lower_answers() {
    for (std::size_t i = 0; i < best_.size() && has_time(); ++i) {
      const std::uint64_t answer = best_[i].action.choice;
      for (const std::uint64_t lower : {0UL, answer / 2, answer - 1}) {
        if (lower >= answer || best_[i].is_drain() || best_[i].action.move >= Move::late) continue;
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
      std::rotate(place_in(edited, first), place_in(edited, middle), place_in(edited, last));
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
  /// If it is to be kept.
  std::optional<Symptom> symptom_;
  bool is_livelock_ = false;
  Witness witness_;
  std::uint64_t work_ = 0;
};

/// Runs each stuck CPU until it blocks or has been round its loop, so that the trace shows why.
void show_spinning(State state, Schedule& schedule) {
  for (const Action& action : schedule) take_step(state, action);
  drain_all(state, &schedule);
  for (Cpu cpu = 0; cpu < state.cpus(); ++cpu) {
    const Action next{cpu, Move::run, 0};
    State later = state;
    Schedule longer = schedule;
    std::unordered_set<State, Fingerprint> seen;
    while (can_run(later, cpu) && seen.insert(later).second &&
           take_step(later, next).status == Status::done) {
      longer.push_back(next);
      later.forget_pasts();
    }
    // One that has become an RCU reader gives another's grace period something to do.
    if (is_deadlocked(later)) std::tie(state, schedule) = std::tie(later, longer);
  }
}

/// The shortest run ends where there is no way out any more, which may be long before the loops.
void show_livelock(State state, Schedule& schedule) {
  for (const Action& action : schedule) take_step(state, action);
  go_round(state, [&](const Action& action) { schedule.push_back(action); });
}

}  // namespace

Schedule minimise(const State& start, const Schedule& schedule, Violation kind, bool keeps_ends) {
  Run run;
  for (const Action& action : schedule) run.push_back({action});
  Minimiser minimiser(start, kind, std::move(run), keeps_ends);
  const auto best = [&] {
    Schedule actions;
    for (const Taken& taken : minimiser.best()) actions.push_back(taken.action);
    return actions;
  };
  try {
    minimiser.improve();
    Schedule shortest = best();
    if (kind == Violation::deadlock)
      (minimiser.is_livelock() ? show_livelock : show_spinning)(start, shortest);
    return shortest;
  } catch (const Stopped&) {
    return best();
  }
}

}  // namespace flushproof::props
