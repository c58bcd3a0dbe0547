// The explicit search, mended or begun again whenever one of its claims proves wrong.
#pragma once

#include "run/witness.hpp"
#include "search/explicit/breadth_first.hpp"

namespace flushproof::props {

class ExplicitSearch {
 public:
  /// It covers the runs that begin with `lead_in`. Nothing else may use `explorer` meanwhile.
  ExplicitSearch(Explorer& explorer, Stats& stats, Schedule lead_in = {});
  /// It goes on past each violation. One whose symptom is not `known` becomes that, and a finding
  /// of the explorer's. With none given, violations are passed over.
  ExplicitSearch(Explorer& explorer, Stats& stats, std::set<Symptom>* known);

  /// False once it is over, and has put any counterexample in the explorer's outcome.
  bool advance();
  /// True if it is over before it has gone on from that many states in all.
  bool ends_within(std::uint64_t effort);
  [[nodiscard]] std::uint64_t effort() const { return effort_; }

  /// A rehearsal pays only for a search that is to run to its end.
  void allow_rehearsal(bool allows) { may_rehearse_ = allows; }
  /// Begins again, with all that `other` has learned.
  void learn_from(const Explorer& other);

 private:
  /// A rehearsal reorders nothing, and so soon sees most of what the search has to know.
  enum class Phase : std::uint8_t { unrehearsed, rehearsing, rehearsed };

  [[nodiscard]] Phase first_phase() const;
  [[nodiscard]] bool is_due_to_rehearse() const;
  void begin(Phase phase);
  void conclude();
  void note_findings();
  Witness witness_of(Id state);

  Explorer* explorer_;
  Stats* stats_;
  bool goes_on_ = false;
  std::set<Symptom>* known_ = nullptr;
  /// Of the states on the way to violations.
  std::unordered_map<Id, Witness> witnesses_;
  Schedule lead_in_;
  bool may_rehearse_ = true;
  Phase phase_ = Phase::unrehearsed;
  std::unique_ptr<BreadthFirst> search_;
  std::uint64_t effort_ = 0;
  /// In states gone on from.
  std::uint64_t mend_at_ = 0;
};

/// Gives a few of the ways through set-up a short search each. If there are many, that gets deeper
/// than one of them all. True if it has put a counterexample in the explorer's outcome.
bool sample_starts(Explorer& explorer, Stats& stats);

}  // namespace flushproof::props
