// What is wrong with states as such, rather than with a step: hazards and deadlocks.
#pragma once

#include <functional>
#include <map>

#include "run/livelock.hpp"
#include "search/diagram/forest.hpp"
#include "search/diagram/relations.hpp"

namespace flushproof::props::diagram {

class Inspector {
 public:
  Inspector(Layout& layout, Relations& relations, Forest& forest);

  bool has_hazard(Id shared, Node root);

  /// Tries some states, among which are all that are deadlocked, and all in which fp_final can
  /// begin. `reached` must be complete.
  std::optional<State> find_standstill(const std::vector<Node>& reached, const Cycles& cycles,
                                       const std::function<bool(const State&)>& is_wanted);

 private:
  /// What the frames of a vector have among them.
  enum Trait : std::uint8_t {
    unfinished = 1,
    awaits = 2,
    is_awaited = 4,
    goes_round = 8,  ///< it is not stuck, so this is at worst a livelock
    may_be_trapped = 16,
  };

  bool has_hazard(Id tables, Node node, std::size_t level, Cpu cpu, Id hart);
  std::optional<Id> traits_if_stuck(Id shared, Id frame);
  bool leaves_loop_alone(Id shared, Id frame);
  bool may_be_stuck(Id shared, Id frame);
  bool may_spin(Id shared, Id frame);
  [[nodiscard]] bool is_quiet(const State& before, Cpu cpu, const State& after) const;
  bool has_standstill(Id shared, Node node, std::size_t level, Id traits);
  std::optional<State> enumerate(Id shared, Node node, std::size_t level, Id traits,
                                 const State& state,
                                 const std::function<bool(const State&)>& is_wanted);

  Layout* layout_;
  Relations* relations_;
  Forest* forest_;
  const Cycles* cycles_ = nullptr;
  Caches<3, bool> hazards_;
  Caches<2, bool> standstills_;
  Caches<1, std::optional<Id>> traits_;
  std::map<std::pair<Id, Id>, bool> stuck_;
  std::map<std::pair<Id, Id>, bool> leaves_loop_;
  std::multimap<std::pair<Id, Id>, Successors> after_events_;
  unsigned depth_ = 0;
};

}  // namespace flushproof::props::diagram
