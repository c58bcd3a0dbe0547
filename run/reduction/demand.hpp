// Which old values a CPU may still load, learned from the steps seen so far. Under `weak` most are
// wiped out by a barrier before anything reads them, and keeping those would multiply the states.
#pragma once

#include <vector>

#include "run/state/state.hpp"

namespace flushproof::props {

/// Dropping a value is a claim about all runs, as in Privacy. A search that ends with no claim
/// broken has lost nothing: the first load of a dropped value would follow steps that were all
/// seen.
class Demand {
 public:
  /// A CPU at `position` is about to carry out `statement`.
  void note_statement(Id position, const Statement& statement);
  /// A CPU has gone from one position to another, with no read barrier.
  void note_step(Id from, Id to);
  /// Drops from each CPU's past what it was never seen to load from where it is.
  void prune(State& state);

  [[nodiscard]] bool claim_broken() const { return claim_broken_; }
  void withdraw_claims();
  [[nodiscard]] bool knows_same_as(const Demand& other) const { return nodes_ == other.nodes_; }
  void learn_from(const Demand& other);

 private:
  struct Node {
    std::vector<Id> predecessors;
    Set<Concrete, Address> wanted;
    Set<Concrete, Address> dropped;

    friend bool operator==(const Node&, const Node&) = default;
  };

  Node& node(Id position);
  void want(Id position, Address word);
  static void prune(Backlog<Concrete>& backlog, Node& at);

  std::vector<Node> nodes_;
  /// Changes whenever pruning might give something else.
  std::uint64_t version_ = 0;
  bool claim_broken_ = false;
};

}  // namespace flushproof::props
