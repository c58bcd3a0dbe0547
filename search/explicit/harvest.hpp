// The successors of some states in a row, not yet looked up.
#pragma once

#include "run/reduction/explorer.hpp"

namespace flushproof::props {

using Paths = Interner<Schedule>;

class Harvest {
 public:
  struct Successor {
    std::uint64_t hash = 0;
    /// It has a task's move, a guess or an old value, none of which is a way out of a deadlock.
    bool is_detour = false;
    std::optional<Id> path{};
    /// Where its steps end, unless it has a `path`.
    std::size_t end = 0;
  };
  /// Of one state.
  struct Source {
    std::size_t end = 0;
    std::uint64_t transitions = 0;
  };

  void add(const State& next, const Schedule& path) {
    const auto is_detour = [](const Action& each) {
      return each.move == Move::migrate || each.move == Move::guess || each.move == Move::early;
    };
    steps_.insert(steps_.end(), path.begin(), path.end());
    add(next.pieces(), std::nullopt, std::ranges::any_of(path, is_detour));
  }

  void add(const PieceIds& next, std::optional<Id> path, bool is_detour) {
    width_ = next.all().size();
    ids_.insert(ids_.end(), next.all().begin(), next.all().end());
    successors_.push_back({next.hash(), is_detour, path, steps_.size()});
  }

  void end_source(std::uint64_t transitions) { sources_.push_back({size(), transitions}); }

  void clear() {
    ids_.clear();
    successors_.clear();
    sources_.clear();
    steps_.clear();
  }

  [[nodiscard]] std::size_t size() const { return successors_.size(); }
  const Successor& operator[](std::size_t index) const { return successors_[index]; }
  [[nodiscard]] const std::vector<Source>& sources() const { return sources_; }
  [[nodiscard]] std::span<const Id> ids_of(std::size_t index) const {
    return std::span(ids_).subspan(index * width_, width_);
  }
  Id path_of(std::size_t index, Paths& paths) const {
    const Successor& own = successors_[index];
    if (own.path) return *own.path;
    const auto steps =
        std::span(steps_).first(own.end).subspan(index == 0 ? 0 : successors_[index - 1].end);
    return paths.intern({steps.begin(), steps.end()});
  }

  /// What their transitions rest on. clear() leaves that.
  std::vector<Relied>& relied() { return relied_; }

 private:
  std::size_t width_ = 0;
  std::vector<Id> ids_;
  std::vector<Successor> successors_;
  std::vector<Source> sources_;
  Schedule steps_;
  std::vector<Relied> relied_;
};

}  // namespace flushproof::props
