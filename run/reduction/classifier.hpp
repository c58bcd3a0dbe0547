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

/// What other CPUs, and walkers, can tell of when an access takes effect.
enum class Sight : std::uint8_t {
  unobserved,
  lock,      ///< it takes or releases one that is used for nothing else
  lifetime,  ///< only whether its page has been freed by then
  racy,
};

/// Whether the whole word is 0, and the CPU has no access to it under way. It is then no entry.
bool is_blank(const State& state, Cpu cpu, const Extent& at);

class Classifier {
 public:
  Classifier(const System& system, Fusion fusion)
      : fusion_(fusion), movers_(system, system.platform.switches()) {}

  [[nodiscard]] const Movers& movers() const { return movers_; }

  /// As under `sc`: Reordering says what the other models take away from that.
  /// `cpu`'s thread has not gone past `statement`, though its hart may have.
  Mover of(const State& state, Cpu cpu, const Statement& statement);
  /// For an operation that writes code, frees a page or names bytes. Like of(), it records that.
  Sight sight_of(const State& state, Cpu cpu, const Statement& statement);

  Privacy& privacy() { return privacy_; }
  [[nodiscard]] const Privacy& privacy() const { return privacy_; }

 private:
  Mover of_access(const State& state, Cpu cpu, const Statement& statement, const Access& access);
  Mover of_other(const State& state, Cpu cpu, const Statement& statement);
  Sight sight_in_page(const State& state, Cpu cpu, const Statement& statement,
                      const Access& access);
  bool races_with_handler(const State& state, Cpu cpu, const Statement& statement);

  Fusion fusion_;
  Movers movers_;
  Privacy privacy_;
};

}  // namespace flushproof::props
