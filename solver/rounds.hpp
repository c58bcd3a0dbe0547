// The scheduler, as a formula: in each round every thread gets one turn, in a fixed order, and
// takes any number of steps in it.
#pragma once

#include "solver/thread.hpp"

namespace flushproof::solver {

class Rounds {
 public:
  /// Runs set-up, and the whole program too if it has only one thread.
  explicit Rounds(Run& run);

  [[nodiscard]] unsigned count() const { return count_; }
  void add();
  /// A last turn for fp_final, which CPU 0 can only begin after the others' turns.
  void finish();

  /// Every CPU that has not returned is waiting, and nothing can arrive. Spinning is not seen.
  Truth deadlock();

 private:
  void receive_broadcasts(Cpu cpu, const std::string& turn);
  [[nodiscard]] Truth something_can_arrive() const;
  [[nodiscard]] Truth all_but_cpu0_is_over() const;

  Run* run_;
  bool has_broadcasts_;
  std::vector<Thread> threads_;
  unsigned count_ = 0;
};

}  // namespace flushproof::solver
