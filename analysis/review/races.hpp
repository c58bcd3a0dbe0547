// Before and after, race by race.
//
// Only a full search shows that a race never enters changed code, so the patched side searches all
// of them. The other side then needs only those that did, and in which it has not kept step as a
// Twin.
#pragma once

#include "analysis/job.hpp"
#include "analysis/results/review.hpp"
#include "analysis/review/divergence.hpp"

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
  /// Those of them in which that makes any CPU do something else.
  [[nodiscard]] const std::set<std::string>& differing() const { return differing_; }

 private:
  [[nodiscard]] Delta delta_in(const Outcome& old, const Outcome& now) const;
  bool is_new(const Race& race);
  bool recurs_before(const Race& race, std::span<const Finding> found);
  Racing& racing();
  void note_entering(const Race& race);
  void search_after();
  void add_uncompared(Comparison& comparison);
  [[nodiscard]] bool is_compared(const std::string& name) const;

  Job* before_;
  Job* after_;
  SamePlace is_same_;
  Divergence divergence_;
  std::set<std::string> entering_;
  std::set<std::string> differing_;
  bool has_twin_ = false;
  bool is_narrow_ = false;
  Outcome found_;
  /// By race: the findings of the unpatched side that the other side's schedules have led to.
  std::map<std::string, std::vector<Finding>> recurring_;
  std::optional<std::string> broken_;
};

}  // namespace flushproof::analysis
