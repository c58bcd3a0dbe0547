// The deadlocks in which something still changes: a CPU that could finish never can, while it or
// another goes round a loop that takes locks or writes.
#pragma once

#include "run/deadlock.hpp"
#include "run/state/state.hpp"

namespace flushproof::props {

/// Whether some CPU that does not rest can, whatever any of them does, never come to where
/// `gets_on(world, cpu)`. Nothing is reordered, as in the end that makes no difference.
template <class W, class Progress>
bool is_trapped(const W& start, const Progress& gets_on) {
  std::vector<Cpu> waiting;
  for (Cpu cpu = 0; cpu < start.cpus(); ++cpu) {
    const Tasks tasks = start.tasks(cpu);
    if (tasks.departed > 0 || tasks.preempts) return false;
    if (can_run(start, cpu) && !tasks.rests()) waiting.push_back(cpu);
  }
  std::unordered_set<W, Fingerprint> seen;
  for (std::vector<W> pending{start}; !pending.empty() && !waiting.empty();) {
    const W from = std::move(pending.back());
    pending.pop_back();
    // The last to be added is gone on with first, so that is a step of a CPU that waits.
    std::vector<Action> actions;
    for (Cpu cpu = 0; cpu < from.cpus(); ++cpu) {
      for (const Move move : {Move::run, Move::interrupt, Move::receive, Move::drain}) {
        for (std::uint64_t choice = options(from, cpu, move); choice-- > 0;)
          actions.push_back({cpu, move, choice});
      }
    }
    std::ranges::stable_sort(actions, {}, [&](const Action& action) {
      if (action.move != Move::run || in_handler(from.hart(action.cpu))) return 2;
      return static_cast<int>(std::ranges::count(waiting, action.cpu));
    });
    for (const Action& action : actions) {
      start.budget().poll();
      W world = from;
      const Status status = take_step(world, action).status;
      if (status == Status::blocked) continue;
      // That includes a wrong guess: no real run comes here.
      if (status != Status::done) return false;
      std::erase_if(waiting, [&](Cpu cpu) { return gets_on(world, cpu); });
      world.forget_pasts();
      if (seen.insert(world).second) pending.push_back(std::move(world));
    }
  }
  return !waiting.empty();
}

/// Either kind of deadlock, in any world. It may take a whole run to tell.
template <class W>
bool is_stuck_for_good(const W& world) {
  if (is_deadlocked(world)) return true;
  for (Cpu cpu = 0; cpu < world.cpus(); ++cpu) {
    if (world.tasks(cpu).loop != InLoop::none)
      return is_trapped(world, [](const W& later, Cpu it) { return later.tasks(it).rests(); });
  }
  return false;
}

/// The cycles that threads have been seen to go round, which tell a search where to look.
class Cycles {
 public:
  explicit Cycles(const ThreadGraph& graph);

  /// It is in an endless loop, or in a cycle that changes something and that no choice can leave.
  [[nodiscard]] bool is_busy(Id thread) const { return thread < busy_.size() && busy_[thread]; }
  [[nodiscard]] bool has_busy() const { return std::ranges::count(busy_, true) > 0; }
  /// It has something to finish, and is in a cycle or may be blocked.
  [[nodiscard]] bool may_be_trapped(const State& state, Cpu cpu) const;
  /// Of each trap, this is true of some state. It is quick where it is false.
  [[nodiscard]] bool is_livelock(const State& state) const;

 private:
  [[nodiscard]] Id cycle_of(Id thread) const {
    return thread < cycles_.size() ? cycles_[thread] : no_index;
  }

  /// By thread: a number that it shares with the others of its cycle.
  std::vector<Id> cycles_;
  std::vector<bool> busy_;
};

}  // namespace flushproof::props
