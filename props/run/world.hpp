// A machine and the code on its CPUs, with no cleverness: this is what every counterexample is
// replayed on.
#pragma once

#include <vector>

#include "props/run/thread.hpp"

namespace flushproof::props {

class World {
 public:
  World(const System& system, Budget& budget);

  // What step.hpp needs of a world.
  [[nodiscard]] Cpu cpus() const { return machine_.cpus(); }
  [[nodiscard]] const Offer& offer(Cpu cpu) const { return threads_[cpu].offer(); }
  [[nodiscard]] const Hart<Concrete>& hart(Cpu cpu) const { return machine_.harts[cpu]; }
  [[nodiscard]] const Memory<Concrete>& memory() const { return machine_.memory; }
  [[nodiscard]] const Paging<Concrete>& paging() const { return machine_.paging; }
  [[nodiscard]] const Requests<Concrete>& requests() const { return machine_.requests; }
  /// Empty under sc.
  [[nodiscard]] const std::vector<Backlog<Concrete>>& backlogs() const { return machine_.backlogs; }
  [[nodiscard]] const Platform<>& platform() const { return machine_.platform(); }
  [[nodiscard]] Tasks tasks(Cpu cpu) const { return threads_[cpu].tasks(); }
  [[nodiscard]] Budget& budget() const { return *budget_; }
  Effect<> perform(Cpu cpu, const Offer& offer);
  void resume(Cpu cpu, std::uint64_t value) { threads_[cpu].resume(value); }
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
};

/// The model's perform(), with the source line added to a refusal.
Effect<> perform_offer(const Program& program, Machine<>& machine, Cpu cpu, const Offer& offer);

}  // namespace flushproof::props
