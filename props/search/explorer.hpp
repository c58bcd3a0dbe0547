// What both engines stand on: the start state, and transitions of several fused steps.
// The model's mover.hpp says why fusing them loses nothing.
#pragma once

#include <flushproof/mover.hpp>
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
  [[nodiscard]] const Schedule& boot_steps() const { return boot_steps_; }
  [[nodiscard]] Privacy& privacy() { return privacy_; }

  /// Takes `action`, and the steps of its CPU that fuse with it. Appends them to `path`, and the
  /// covers that they reach to `covers`.
  Transition advance(State& state, Action action, Schedule& path,
                     std::vector<std::uint32_t>& covers);

  /// Each cover counts once per run.
  void begin_run();
  void count(const std::vector<std::uint32_t>& covers);

  /// Minimises a path from start(), replays it, and makes it the outcome's counterexample.
  void conclude(const Schedule& path, Violation kind);

 private:
  State boot();
  void note_bound(const std::string& bound);
  bool races_with_handler(const State& state, Cpu cpu, const Offer& offer);
  Mover mover(const State& state, Cpu cpu, const Offer& offer);

  const System* system_;
  Budget* budget_;
  Fusion fusion_;
  Outcome* outcome_;
  Movers movers_;
  Privacy privacy_;
  std::vector<bool> hit_in_run_;
  std::vector<bool> hit_at_boot_;
  Schedule boot_steps_;
  StateSpace space_;
  State start_;
};

}  // namespace flushproof::props
