// Checks a program with Z3: the model's own rules, over terms, for every schedule at once.
#pragma once

#include <flushproof/core/platform.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "ir/outcome.hpp"

namespace flushproof::solver {

inline constexpr std::uint64_t default_unwind = 2;

struct Problem {
  const Program* program = nullptr;
  /// Its assumptions' values are not used: they are free variables of the formula.
  Platform<> platform{};
  /// How often a loop may go round if no constant counts its rounds.
  std::uint64_t unwind = default_unwind;
  /// Turns per thread. By default, until more reach nothing new or the formula is large.
  std::optional<unsigned> rounds{};
  /// Called now and then, from any thread, but from one at a time. It throws to stop the work.
  std::function<void()> poll = [] {};
  /// For a race: what set-up has left.
  const Start* start = nullptr;
  std::function<bool()> is_out_of_time{};
};

/// Runs a plan on the concrete machine, and gives the minimised violation that it leads to, if any.
/// With `run_on`, the CPUs then go on for a while.
using Confirm = std::function<std::optional<Counterexample>(const Plan& plan, bool run_on)>;

/// One formula, which can be asked about any values of the assumptions.
class Prover {
 public:
  explicit Prover(Problem problem);
  ~Prover();
  Prover(const Prover&) = delete;
  Prover& operator=(const Prover&) = delete;
  Prover(Prover&&) = delete;
  Prover& operator=(Prover&&) = delete;

  /// Fills in `outcome`, which has a place for each cover. Throws Refusal if a run reaches what
  /// can't be encoded, and std::logic_error if Z3's violation is none.
  void decide(const Assumptions<Concrete>& assumed, const Confirm& confirm, Outcome& outcome);

  /// SMT-LIB 2 that is satisfiable if, and only if, there is a violation within the bounds.
  std::string smt2(const Assumptions<Concrete>& assumed);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace flushproof::solver
