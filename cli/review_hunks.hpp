// Whether the code that each hunk changes has run. When unsure, it has not.
#pragma once

#include "cli/review_code.hpp"
#include "front/project.hpp"
#include "report/review.hpp"

namespace flushproof::cli {

/// What one protocol's checks saw of before, or of after.
struct Footage {
  /// The text of each file that was read, by name.
  std::map<std::string, std::string> sources{};
  CodeLines code{};
};

struct Witness {
  Footage before{};
  Footage after{};
};

/// Removed lines are judged before, and added ones after. One witness to a line is enough.
std::vector<report::HunkReview> judge_hunks(const front::Change& change,
                                            const std::vector<Witness>& witnesses);

}  // namespace flushproof::cli
