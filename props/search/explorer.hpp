// What both engines stand on: the start state, and transitions of several fused steps.
// The model's mover.hpp says why fusing them loses nothing.
#pragma once

#include <flushproof/outcome.hpp>

#include "props/run/step.hpp"
#include "props/search/classifier.hpp"
#include "props/search/demand.hpp"
#include "props/search/state.hpp"

namespace flushproof::props {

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

  /// Whether transitions so far were made on a guess that has proved wrong.
  [[nodiscard]] bool claim_broken() const;
  void withdraw_claims();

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
  [[nodiscard]] MemoryModel memory() const { return system_->platform.memory; }
  StepResult step(State& state, const Action& action, std::vector<std::uint32_t>& covers,
                  Mover& moves);
  StepResult drain_unobserved(State& state, Cpu cpu, Schedule& path);
  Transition fuse(State& state, Action action, Schedule& path, std::vector<std::uint32_t>& covers);

  const System* system_;
  Budget* budget_;
  Fusion fusion_;
  Outcome* outcome_;
  bool moves_tasks_;
  Classifier classifier_;
  Demand demand_;
  std::vector<bool> hit_in_run_;
  std::vector<bool> hit_at_boot_;
  Schedule boot_steps_;
  StateSpace space_;
  State start_;
};

}  // namespace flushproof::props
