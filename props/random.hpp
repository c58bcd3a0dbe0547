// Random interleavings, for RapidCheck properties of your own.
#pragma once

#include <rapidcheck/Gen.h>

#include <cstdint>
#include <memory>
#include <ostream>
#include <vector>

#include "props/check.hpp"

namespace flushproof::props {

/// A run, as numbers that make sense in any state: each is taken modulo what is possible there. So
/// RapidCheck can drop any of them and still have a run.
struct Interleaving {
  /// Eighths: how likely a CPU is to keep its turn, and a yes-or-no choice to be yes. They vary
  /// between runs, as each bug favours other odds.
  unsigned stay = 0;
  unsigned yes = 0;
  std::vector<std::uint32_t> choices;
};

std::ostream& operator<<(std::ostream& out, const Interleaving& interleaving);

rc::Gen<Interleaving> interleavings();

class Runner {
 public:
  /// Covers, bounds and counts are noted in `outcome`, which needs a place for each cover.
  /// Runners side by side may count their runs together in `begun`, to report their progress.
  Runner(const System& system, Budget& budget, Outcome& outcome,
         std::atomic<std::uint64_t>* begun = nullptr);
  ~Runner();
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  Runner(Runner&&) = delete;
  Runner& operator=(Runner&&) = delete;

  /// Follows the choices, and then lets the CPUs take turns until they have finished.
  Violation run(const Interleaving& interleaving);

  /// Makes the last run that failed the outcome's counterexample, minimised.
  void conclude();
  /// Tells the outcome whether the runs so far have checked anything.
  void judge_vacuity();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace flushproof::props
