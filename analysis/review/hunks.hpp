// Whether the code that each hunk changes has run. When unsure, it has not.
#pragma once

#include "analysis/results/review.hpp"
#include "analysis/review/code.hpp"
#include "front/project.hpp"

namespace flushproof::analysis {

/// What one protocol's checks saw of before, or of after.
struct SideCoverage {
  /// The text of each file that was read, by name.
  std::map<std::string, std::string> sources{};
  CodeLines code{};
};

struct PatchCoverage {
  SideCoverage before{};
  SideCoverage after{};
};

/// Removed lines are judged before, and added ones after. It is enough that one protocol ran a
/// line.
std::vector<HunkReview> judge_hunks(const front::Change& change,
                                    const std::vector<PatchCoverage>& coverages);

}  // namespace flushproof::analysis
