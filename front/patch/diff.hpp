// The hunks of a unified diff. git applies and makes diffs; this only reads them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "front/workspace.hpp"

namespace flushproof::front {

struct Hunk {
  /// As in the diff, less its first folder.
  std::string file;
  std::string header;
  unsigned old_start = 0;
  unsigned new_start = 0;
  /// Each begins with ' ', '-' or '+'.
  std::vector<std::string> lines{};

  friend bool operator==(const Hunk&, const Hunk&) = default;
};

/// Skips whatever is no hunk.
std::vector<Hunk> hunks_in(std::string_view diff);

/// A mailed hunk may apply at an offset, so only these have the files' true line numbers.
std::vector<Hunk> hunks_between(Workspace& workspace, std::string_view before,
                                std::string_view after);

}  // namespace flushproof::front
