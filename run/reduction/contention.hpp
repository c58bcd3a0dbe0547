// What others write while a task or a handler stands at each place in its code, learned from whole
// states. Privacy can't tell that a word is written only before or after a load, as under a
// reader's lock, or once its page has been freed and handed out again. This can: if nobody writes
// the word while the context stands at the start of the load's block, the load moves right.
//
// Each answer of "yes" is a claim about all runs, as in Privacy. A search that ends with no claim
// broken has seen every such write: up to the first, the loads that it would come after can be put
// off, and so it is made from a state in which their block has not begun.
#pragma once

#include "run/reduction/claims.hpp"
#include "run/state/state.hpp"

namespace flushproof::props {

class Contention {
 public:
  /// It stands for the valid entries, which a walker may write to.
  static constexpr Extent entries{0, 1};

  /// What `statement` writes.
  static std::optional<Extent> written_by(const State& state, Cpu cpu, const Statement& statement);
  /// `state` is that of any time in the step.
  void note_write(const State& state, Cpu cpu, const Extent& at);
  /// Of the other CPUs alone.
  void note_write_for_others(const State& state, Cpu cpu, const Extent& at);
  /// Whether nobody writes `at` while a context stands at `position`.
  bool is_calm(Id position, const Extent& at);

  Claims& claims() { return claims_; }
  void withdraw_claims();

  friend bool operator==(const Contention&, const Contention&) = default;

 private:
  struct Place {
    std::vector<Extent> written;
    std::vector<Extent> claimed;

    friend bool operator==(const Place&, const Place&) = default;
  };

  Place& place(Id position);
  void note_write(std::span<const Id> positions, const Extent& at);

  std::vector<Place> places_;
  Claims claims_;
};

}  // namespace flushproof::props
