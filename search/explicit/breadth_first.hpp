// The explicit search: breadth first, over states one by one. Its results are the same on any
// number of threads.
#pragma once

#include "search/explicit/reliance.hpp"
#include "search/explicit/team.hpp"
#include "search/explicit/turns.hpp"
#include "search/explicit/visited.hpp"
#include "search/explicit/widest.hpp"

namespace flushproof::props {

inline bool is_past_setup(const State& state) { return state.statement(0).stage != Stage::setup; }

class BreadthFirst {
 public:
  struct Rules {
    /// A violation only ends its own run, and is kept for take_hits().
    bool goes_on = false;
    /// If set, the states for which this is true are set aside, and not gone beyond.
    std::function<bool(const State&)> is_edge{};
  };

  /// A violation that some steps lead to, from a state.
  struct Hit {
    Id from = 0;
    Violation kind = Violation::none;
    Schedule steps{};
  };

  /// How it came to a state or a violation.
  struct Route {
    State root;
    Schedule steps;
  };

  BreadthFirst(Explorer& explorer, Rules rules);

  void add_root(const State& state);
  /// Goes on from some thousand states. False once none is left, or there is a violation.
  bool advance();

  /// Takes over the explorer's broken claims, which must not be void.
  void note_refuted();
  /// Whether some transitions rest on one of those, and mend() has not been called since.
  [[nodiscard]] bool needs_mending() const { return reliance_.is_broken(); }
  /// It will go on once more from their states, before any new one.
  void mend();

  /// Once none is left.
  void look_for_livelock();

  [[nodiscard]] Violation violation() const {
    return rules_.goes_on || hits_.empty() ? Violation::none : hits_.front().kind;
  }
  std::vector<Hit> take_hits() { return std::exchange(hits_, {}); }
  [[nodiscard]] Route route_to(Id state) const;
  [[nodiscard]] Route route_to(const Hit& hit) const;
  [[nodiscard]] Route route_to_violation() const { return route_to(hits_.front()); }
  /// From parent().
  [[nodiscard]] const Schedule& steps_to(Id state) const { return paths_[path_to_[state]]; }
  /// A root is its own.
  [[nodiscard]] Id parent(Id state) const { return visited_.parent(state); }

  [[nodiscard]] State state(Id id) const { return state_for(*explorer_, id); }
  /// Another state stands for it.
  [[nodiscard]] bool is_outdone(Id id) const { return widest_ && widest_->is_outdone(id); }
  [[nodiscard]] const std::vector<Id>& edge() const { return edge_; }
  [[nodiscard]] Id expanded() const { return next_; }
  /// How often it has gone on from a state.
  [[nodiscard]] std::uint64_t effort() const { return next_ + repeats_; }
  [[nodiscard]] const Stats& stats() const { return stats_; }

 private:
  /// A state that led to nothing new, and the figures up to there.
  struct DeadEnd {
    Id state = 0;
    Stats stats;
  };

  [[nodiscard]] State state_for(const Explorer& explorer, Id id) const;
  Id add(Id from, const Harvest& harvest, std::size_t index);
  bool store(Id from, const Harvest& harvest, std::size_t first, std::size_t end);
  void expand(Id id);
  void note_relied(Harvest& harvest);
  void forget_turns();
  bool advance_with_team(Id end);
  bool gather(Explorer& explorer, Id first, Id end, Harvest& harvest) const;
  void look_for_deadlock(const std::vector<DeadEnd>& dead_ends);

  Explorer* explorer_;
  Rules rules_;
  Visited visited_;
  std::optional<Widest> widest_;
  /// The steps from each state's parent.
  Paths paths_;
  std::vector<Id> path_to_;
  Id next_ = 0;
  Reliance reliance_;
  std::optional<Turns> turns_;
  /// To be gone on from once more, the last one first.
  std::vector<Id> again_;
  std::uint64_t repeats_ = 0;
  Stats stats_;
  std::vector<Id> edge_;

  std::vector<Hit> hits_;

  Schedule path_;
  std::vector<Harvest> harvests_{1};
  std::optional<Team> team_;
  /// After the team has failed, the batches to do without it, and how many it was last time.
  unsigned rest_ = 0;
  unsigned last_rest_ = 0;
};

}  // namespace flushproof::props
