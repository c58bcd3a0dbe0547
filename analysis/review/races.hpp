// Before and after, race by race.
//
// Only a full search shows that a race never enters changed code, so the patched side searches all
// of them. The other side then needs only those that did, and those that go wrong.
#pragma once

#include "analysis/job.hpp"

namespace flushproof::analysis {

class RaceComparison {
 public:
  /// Both have programs, under one memory model, and must outlive this.
  RaceComparison(Job& before, Job& after);

  /// Short searches of the patched side. True if they have found a new violation.
  bool hunt();
  /// The same in those races, for somewhat longer.
  bool hunt_among(const std::set<std::string>& races);
  /// It stops at the first new violation, or has stopped there already.
  Comparison finish();

  /// After finish(): the races whose costs are worth measuring.
  [[nodiscard]] const std::set<std::string>& entering() const { return entering_; }

 private:
  bool is_new(const Race& race);
  void note_entering(const Outcome& outcome);
  void search_after();

  Job* before_;
  Job* after_;
  /// By function of the patched program.
  std::vector<bool> is_changed_;
  std::set<std::string> entering_;
  Outcome found_;
  std::optional<std::string> broken_;
};

}  // namespace flushproof::analysis
