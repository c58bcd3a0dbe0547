// What others write while a task or a handler stands at each place in its code, learned from whole
// states. Privacy can't tell that a word is written only before or after a load, as under a
// reader's lock, or once its page has been freed and handed out again. This can: if nobody writes
// the word while the context stands at the start of the load's block, the load moves right.
//
// Each answer of "yes" is a claim about all runs, as in Privacy. A search that ends with no claim
// broken has seen every such write: up to the first, the loads that it would come after can be put
// off, and so it is made from a state in which their block has not begun.
#pragma once

#include "run/state/state.hpp"

namespace flushproof::props {

class Contention {
 public:
  /// Records what `statement` writes. `state` is that of any time in its step.
  void note(const State& state, Cpu cpu, const Statement& statement);
  /// Records what the item writes as it drains.
  void note(const State& state, Cpu cpu, const Buffered& item);
  /// Whether nobody writes `at` while a context stands at `position`.
  bool is_calm(Id position, const Extent& at);

  /// A search has run to its end, so much is known of each place that it asked about. Before that,
  /// a claim would only cost a restart.
  void trust();
  [[nodiscard]] bool is_trusted() const { return is_trusted_; }
  [[nodiscard]] bool claim_broken() const { return claim_broken_; }
  void withdraw_claims();

  friend bool operator==(const Contention&, const Contention&) = default;

 private:
  struct Place {
    std::vector<Extent> written;
    std::vector<Extent> claimed;
    bool is_asked = false;
    bool is_trusted = false;

    friend bool operator==(const Place&, const Place&) = default;
  };

  Place& place(Id position);
  void note_write(const State& state, Cpu cpu, const Extent& at);

  std::vector<Place> places_;
  bool is_trusted_ = false;
  bool claim_broken_ = false;
};

}  // namespace flushproof::props
