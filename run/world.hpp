// A machine and the code on its CPUs, with no cleverness: this is what every counterexample is
// replayed on.
#pragma once

#include <vector>

#include "run/moves.hpp"

namespace flushproof::props {

inline Statement with_timing(Statement statement, Timing timing, std::uint64_t number) {
  statement.issue.timing = timing;
  (timing == Timing::guessed ? statement.issue.guess : statement.issue.age) = number;
  return statement;
}

inline Statement drain_of(const Drainable& drained) {
  Statement statement = operation(op::Drain{drained.index});
  if (drained.in_part) statement.issue.timing = Timing::late;
  return statement;
}

class World {
 public:
  World(const System& system, Budget& budget);

  // What step.hpp needs of a world.
  [[nodiscard]] Cpu cpus() const { return machine_.cpus(); }
  [[nodiscard]] const Statement& statement(Cpu cpu) const { return threads_[cpu].statement(); }
  [[nodiscard]] const Hart<Concrete>& hart(Cpu cpu) const { return machine_.harts[cpu]; }
  /// These two hold at least what is addressed to that CPU.
  [[nodiscard]] const Requests<Concrete>& requests(Cpu /*cpu*/) const { return machine_.requests; }
  [[nodiscard]] const Set<Concrete, Broadcast>& broadcasts(Cpu /*cpu*/) const {
    return machine_.paging.broadcasts;
  }
  /// Not under sc.
  [[nodiscard]] const Backlog<Concrete>& backlog(Cpu cpu) const { return machine_.backlogs[cpu]; }
  [[nodiscard]] std::vector<Drainable> drainables(Cpu cpu) const {
    return drainables_in(backlog(cpu).buffer, platform());
  }
  /// What is in memory, whatever is buffered.
  [[nodiscard]] std::uint64_t peek(const Extent& at) const;
  [[nodiscard]] bool has_paging_and_requests_of(const World& other) const;
  [[nodiscard]] const Platform<>& platform() const { return machine_.platform(); }
  [[nodiscard]] Tasks tasks(Cpu cpu) const { return threads_[cpu].tasks(); }
  [[nodiscard]] Budget& budget() const { return *budget_; }
  Effect<> perform(Cpu cpu, const Statement& statement);
  /// The CPU's statement with another timing. `number` is Issue::guess, or else Issue::age. This
  /// and the next are good until either is called again.
  [[nodiscard]] const Statement& reordered(Cpu cpu, Timing timing, std::uint64_t number) const {
    return variant_ = with_timing(statement(cpu), timing, number);
  }
  [[nodiscard]] const Statement& draining(Cpu /*cpu*/, const Drainable& drained) const {
    return variant_ = drain_of(drained);
  }
  void resume(Cpu cpu, std::uint64_t value, bool is_unsettled) {
    threads_[cpu].resume(value, is_unsettled);
  }
  void settle(Cpu cpu, Address name) { threads_[cpu].settle(name); }
  /// From now on, loads find only what is overwritten later.
  void forget_pasts() {
    for (auto& backlog : machine_.backlogs) backlog.past.clear();
  }
  void interrupt(const Call& call) { threads_[call.target].interrupt(call); }
  /// Calls `edit(thread of a, thread of b)`. The two may be one.
  template <class Edit>
  void edit_threads(Cpu a, Cpu b, const Edit& edit) {
    edit(threads_[a], threads_[b]);
  }
  [[nodiscard]] std::uint64_t fingerprint() const;
  friend bool operator==(const World& a, const World& b);

  [[nodiscard]] const Machine<>& machine() const { return machine_; }
  [[nodiscard]] const Thread& thread(Cpu cpu) const { return threads_[cpu]; }

 private:
  const System* system_;
  Budget* budget_;
  Machine<> machine_;
  std::vector<Thread> threads_;
  mutable Statement variant_;
};

/// What a run of `system` begins with.
Machine<> first_machine(const System& system);

/// The model's perform(). Its rules are slow to compile, so the engines all call this copy.
Effect<> perform_plainly(Machine<>& machine, Cpu cpu, const Statement& statement);

/// The same, with the source line added to a refusal.
Effect<> perform_statement(const Program& program, Machine<>& machine, Cpu cpu,
                           const Statement& statement);

}  // namespace flushproof::props
