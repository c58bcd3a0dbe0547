// The violations after the first.
#pragma once

#include "analysis/results/check.hpp"
#include "request/request.hpp"
#include "run/budget.hpp"
#include "run/system.hpp"

namespace flushproof::analysis {

/// How far a search goes on once it has a violation.
enum class Depth : std::uint8_t {
  first,
  within_reason,
  /// Through every run but those that need the reordering of a finding. Causes may be missing.
  runs,
  all,
};

/// Adds to a violated outcome. In the end, every violating run has the kind and the ends of some
/// finding. And no other is left once the first reordering of each finding is ruled out, but for
/// those of a finding that needs none. It begins with the runs that are `known`, and adds to them.
void find_further(const props::System& system, props::Budget budget, const Options& options,
                  Depth depth, Outcome& outcome, std::vector<Counterexample>* known = nullptr);

/// `checked` has the program and its sources.
std::vector<Finding> findings_in(const Outcome& outcome, const Result& checked);

}  // namespace flushproof::analysis
