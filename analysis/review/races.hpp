// Before and after, race by race.
//
// Only a full search shows that a race never enters changed code, so the patched side searches all
// of them. The other side then needs only those that did.
#pragma once

#include "analysis/job.hpp"
#include "analysis/results/review.hpp"

namespace flushproof::analysis {

class RaceComparison {
 public:
  /// Both have programs, under one memory model, and must outlive this.
  RaceComparison(Job& before, Job& after, SamePlace is_same);

  /// From now on, only these count, and those that short searches see enter changed code.
  void narrow_to(const std::set<std::string>& races);

  /// Short searches of the patched side. True if they have found a new violation.
  bool hunt();
  /// The same in those races, for somewhat longer.
  bool hunt_among(const std::set<std::string>& races, unsigned times_longer = 1);
  /// It stops at the first race with a new violation, or has stopped there already. If it
  /// `is_brief`, the unpatched side is searched little further than it takes to account for the
  /// other.
  Comparison finish(bool is_brief);
  [[nodiscard]] bool is_broken() const { return broken_.has_value(); }
  [[nodiscard]] const std::optional<std::string>& broken_race() const { return broken_; }

  /// After finish(): the races that run changed code.
  [[nodiscard]] const std::set<std::string>& entering() const { return entering_; }

 private:
  [[nodiscard]] Delta delta_in(const Outcome& old, const Outcome& now) const;
  bool is_new(const Race& race);
  void note_entering(const Race& race);
  void search_after();
  [[nodiscard]] bool is_compared(const std::string& name) const;

  Job* before_;
  Job* after_;
  SamePlace is_same_;
  /// By function of the patched program.
  std::vector<bool> is_changed_;
  std::set<std::string> entering_;
  bool is_narrow_ = false;
  Outcome found_;
  std::optional<std::string> broken_;
};

}  // namespace flushproof::analysis
