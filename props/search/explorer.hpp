// What both engines stand on: the start state, and transitions of several fused steps.
//
// Fusion is Lipton's reduction. A step moves right if delaying it past any step of another context
// loses no violation, and left if hastening it loses none. Any run can then be rearranged into
// blocks of right-movers, at most one other step, and left-movers, so other contexts need only get
// a turn between blocks.
#pragma once

#include <flushproof/outcome.hpp>

#include "props/run/step.hpp"
#include "props/search/privacy.hpp"
#include "props/search/state.hpp"

namespace flushproof::props {

enum class Fusion : std::uint8_t {
  none,
  /// Only steps that move whatever memory is shared. Good for sampling, and no proof.
  certain,
  /// Private accesses too. The search must heed Privacy::claim_broken().
  optimistic,
};

struct Transition {
  StepResult result;
  /// It has stopped before a choice, with nothing visible done yet, and may go on with any answer.
  bool open = false;
};

class Explorer {
 public:
  /// Covers and bounds are noted in `outcome` as they are met.
  Explorer(const System& system, Budget& budget, Fusion fusion, Outcome& outcome);

  /// After the part of set-up that has no choice in it.
  [[nodiscard]] const State& start() const { return start_; }
  [[nodiscard]] Privacy& privacy() { return privacy_; }

  /// Takes `action`, and the steps of its CPU that fuse with it. Appends them to `path`.
  Transition advance(State& state, Action action, Schedule& path);

  /// Each cover counts once per run.
  void begin_run();

  /// Minimises a path from start(), replays it, and makes it the outcome's counterexample.
  void conclude(const Schedule& path, Violation kind);

 private:
  /// Bits: the directions in which a step moves.
  enum Mover : std::uint8_t { neither, left, right, both };

  State boot();
  void note(const Offer& offer);
  void note_bound(const std::string& bound);
  bool races_with_handler(const State& state, Cpu cpu, const Offer& offer);
  Mover mover(const State& state, Cpu cpu, const Offer& offer);
  [[nodiscard]] Mover mover_of(const Op<>& operation) const;

  const System* system_;
  Budget* budget_;
  Fusion fusion_;
  Outcome* outcome_;
  bool reads_preemption_;
  bool iret_matters_;
  Privacy privacy_;
  std::vector<bool> hit_in_run_;
  std::vector<bool> hit_at_boot_;
  Schedule boot_steps_;
  StateSpace space_;
  State start_;
};

/// Runs an engine, and turns a limit or a lack of memory into the outcome's `stopped_by`.
Outcome run_engine(const System& system, Budget& budget, Engine engine,
                   const std::function<void(Outcome&)>& body);

}  // namespace flushproof::props
