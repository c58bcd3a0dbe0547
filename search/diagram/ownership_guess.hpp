// Finds the per-CPU variables and cpumasks that are worth keeping in their CPUs' own parts. That
// only decides which level of a diagram holds them, so any answer is sound.
#pragma once

#include <set>

#include "ir/program.hpp"
#include "run/state/ownership.hpp"

namespace flushproof::props::diagram {

/// Thrown when the guess has changed, so that the search must start again.
struct OwnershipChanged {};

class OwnershipGuess {
 public:
  OwnershipGuess(const Program& program, Cpu cpus) : program_(&program), current_(cpus) {}

  [[nodiscard]] const Ownership& current() const { return current_; }

  /// A word that never changes is better left shared. So each gets owners only once it differs
  /// between two states, if its type allows that.
  void learn_from(const Cells<Concrete>& a, const Cells<Concrete>& b);
  /// Shares each mask that has a bit set past the last CPU's in `cells`.
  void require_no_spare_bits(const Cells<Concrete>& cells);
  /// Makes a word shared for good, as it is used in a way that mixes the owners' bits.
  [[noreturn]] void share(Address word);

 private:
  [[nodiscard]] bool can_be_owned(Address word) const;
  [[nodiscard]] bool begins_mask(std::uint32_t type, std::uint64_t offset) const;

  const Program* program_;
  Ownership current_;
  /// By Ownership::base_of().
  std::set<Address> shared_;
};

}  // namespace flushproof::props::diagram
