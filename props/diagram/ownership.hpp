// Which bits of memory go with which CPU: its per-CPU variables, and its bit of each cpumask. That
// only decides where a diagram keeps them, so any answer is sound.
#pragma once

#include <flushproof/program.hpp>
#include <set>

namespace flushproof::props::diagram {

/// Thrown when ownership has changed, so that the search must start again.
struct OwnershipChanged {};

class Ownership {
 public:
  Ownership(const Program& program, Cpu cpus) : program_(&program), cpus_(cpus) {}

  /// The bits of an aligned word that are `cpu`'s, and those that are anybody's.
  [[nodiscard]] std::uint64_t bits_of(Address word, Cpu cpu) const;
  [[nodiscard]] std::uint64_t owned_bits(Address word) const;

  /// A word that never changes is better left shared. So each is dealt out only once it differs
  /// between two states, if its type allows that.
  void learn_from(const Cells<Concrete>& a, const Cells<Concrete>& b);
  /// Shares each mask that has a bit set past the last CPU's in `cells`.
  void require_no_spare_bits(const Cells<Concrete>& cells);
  /// Makes a word shared for good, as it is used in a way that mixes the owners' bits.
  [[noreturn]] void share(Address word);

 private:
  [[nodiscard]] bool can_deal(Address word) const;
  [[nodiscard]] bool begins_mask(std::uint32_t type, std::uint64_t offset) const;

  const Program* program_;
  Cpu cpus_;
  /// Of a per-CPU variable, these hold the bare address, which stands for all its copies.
  std::set<Address> dealt_;
  std::set<Address> shared_;
};

}  // namespace flushproof::props::diagram
