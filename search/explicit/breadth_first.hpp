// The explicit search: breadth first, over states one by one. Its results are the same on any
// number of threads.
#pragma once

#include "search/explicit/team.hpp"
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

  /// Goes on at random from states that are still to be expanded, as far as that many. It keeps
  /// none, but the explorer learns from runs far deeper than the search has come.
  std::uint64_t scout(std::uint64_t most_states);

  /// Once none is left.
  void look_for_livelock();

  [[nodiscard]] Violation violation() const {
    return rules_.goes_on || hits_.empty() ? Violation::none : hits_.front().kind;
  }
  std::vector<Hit> take_hits() { return std::exchange(hits_, {}); }
  /// These find each transition again, so no claim of the explorer may have been broken.
  Route route_to(Id state);
  Route route_to(const Hit& hit);
  Route route_to_violation() { return route_to(hits_.front()); }
  /// From parent().
  const Schedule& steps_to(Id state);
  /// A root is its own.
  [[nodiscard]] Id parent(Id state) const { return visited_.parent(state); }

  [[nodiscard]] State state(Id id) const { return state_for(*explorer_, id); }
  [[nodiscard]] const std::vector<Id>& edge() const { return edge_; }
  [[nodiscard]] Id expanded() const { return next_; }
  [[nodiscard]] const Stats& stats() const { return stats_; }

 private:
  /// The successors of some states in a row, not yet looked up.
  struct Harvest {
    struct Successor {
      std::uint64_t hash = 0;
      bool is_detour = false;
    };
    struct Source {
      std::size_t end = 0;
      std::uint64_t transitions = 0;
    };
    std::vector<Id> ids;
    std::vector<Successor> successors;
    std::vector<Source> sources;

    void add(const State& next, const Schedule& path);
    void clear();
  };
  /// A state that led to nothing new, and the figures up to there.
  struct DeadEnd {
    Id state = 0;
    Stats stats;
  };

  [[nodiscard]] State state_for(const Explorer& explorer, Id id) const;
  Id add(std::span<const Id> ids, std::uint64_t hash);
  [[nodiscard]] bool is_outdone(Id id) const { return widest_ && widest_->is_outdone(id); }
  bool store(const Harvest& harvest, std::size_t first, std::size_t end);
  void expand_next();
  bool advance_with_team(Id end);
  bool gather(Explorer& explorer, Id first, Id end, Harvest& harvest) const;
  void look_for_deadlock(const std::vector<DeadEnd>& dead_ends);

  Explorer* explorer_;
  Rules rules_;
  Visited visited_;
  std::optional<Widest> widest_;
  Id next_ = 0;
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
