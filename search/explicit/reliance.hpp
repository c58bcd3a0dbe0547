// Which states were gone on from under a claim that has proved wrong since.
#pragma once

#include <unordered_set>

#include "run/reduction/explorer.hpp"

namespace flushproof::props {

class Reliance {
 public:
  void note(const Relied& relied);
  void refute(Topic topic) { refuted_.insert(topic); }
  [[nodiscard]] bool is_broken() const { return !refuted_.empty(); }

  /// Of the states before `end`, and in order. Their claims are then forgiven.
  std::vector<Id> take_affected(Id end, const std::function<State(Id)>& state_of);

 private:
  /// By thread, and sorted: what any of its transitions has rested on.
  std::vector<std::vector<Topic>> topics_;
  std::unordered_set<Topic> refuted_;
};

}  // namespace flushproof::props
