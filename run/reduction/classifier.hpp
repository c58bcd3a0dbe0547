// How each step of a search moves: the model's rules, and what has been learned of the accesses.
#pragma once

#include "ir/reduction.hpp"

#include "run/reduction/privacy.hpp"
#include "run/state/state.hpp"

namespace flushproof::props {

enum class Fusion : std::uint8_t {
  none,
  /// Only steps that move whatever memory is shared. Good for sampling, and no proof.
  certain,
  /// Private accesses too. The search must heed Explorer::claim_broken().
  optimistic,
};

class Classifier {
 public:
  Classifier(const System& system, Fusion fusion)
      : fusion_(fusion), movers_(system, system.platform.switches()) {}

  /// `cpu`'s thread has not gone past `statement`, though its hart may have.
  Mover of(const State& state, Cpu cpu, const Statement& statement);
  /// Of a flush that has changed nothing. It may still order what a handler would buffer.
  [[nodiscard]] Mover of_idle_flush(const State& state, Cpu cpu) const {
    return state.platform().memory == MemoryModel::sc ? moves::left
                                                      : movers_.of_ordering(state.hart(cpu));
  }
  /// Whether `write` may as well leave `cpu`'s buffer now.
  bool is_unobserved(Cpu cpu, const Buffered& write);

  [[nodiscard]] bool claim_broken() const { return privacy_.claim_broken(); }
  [[nodiscard]] bool knows_same_as(const Classifier& other) const {
    return privacy_ == other.privacy_;
  }
  void withdraw_claims() { privacy_.withdraw_claims(); }

 private:
  Mover of_access(const State& state, Cpu cpu, const Statement& statement, const Access& access);
  Mover of_other(const State& state, Cpu cpu, const Statement& statement);
  bool races_with_handler(const State& state, Cpu cpu, const Statement& statement);

  Fusion fusion_;
  Movers movers_;
  Privacy privacy_;
};

}  // namespace flushproof::props
