// The main job's verdict on one patch, in sentences.
#pragma once

#include <string>
#include <vector>

#include "analysis/results/check.hpp"

namespace flushproof::report {

/// What is known of one patch. All but Z3's are under the architecture's own memory model.
struct PatchEvidence {
  Result exhaustive{};
  Result random{};
  std::optional<Result> z3{};
  /// Of the code without the patch, if there is any.
  std::optional<Result> unpatched{};
  /// Each with the words for what it changes: "With 3 more barriers".
  std::vector<std::pair<std::string, Result>> changed{};

  /// Every search has run to its end, and checked something.
  [[nodiscard]] bool is_whole() const;
};

/// A few indented lines.
std::string as_text(const PatchEvidence& evidence);

}  // namespace flushproof::report
