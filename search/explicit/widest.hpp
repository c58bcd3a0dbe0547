// Under `weak`, most states differ from another only in their pasts. Of those, a search needs only
// the ones that no other subsumes.
#pragma once

#include <optional>

#include "run/state/state.hpp"
#include "search/explicit/visited.hpp"

namespace flushproof::props {

class Widest {
 public:
  explicit Widest(const State& start);

  /// An earlier state that subsumes this one, as an equal one does. If there is none, it is noted
  /// as `id`, which is above those so far.
  std::optional<Id> find_or_add(const State& state, Id id);
  /// Whether one that was added later subsumes it.
  [[nodiscard]] bool is_outdone(Id id) const { return id < outdone_.size() && outdone_[id]; }

 private:
  static constexpr Id none = ~0U;

  /// The states without their pasts.
  Visited cores_;
  /// By core, and then by state: a list of its widest states.
  std::vector<Id> first_;
  std::vector<Id> next_;
  /// By state and CPU.
  std::vector<Id> backlogs_;
  std::vector<bool> outdone_;
};

}  // namespace flushproof::props
