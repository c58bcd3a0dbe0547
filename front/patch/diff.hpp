// The hunks of a unified diff. git applies and makes diffs; this only reads them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "front/workspace.hpp"

namespace flushproof::front {

struct Hunk {
  /// As in the diff, with its "b/" if it has one.
  std::string file;
  std::string header;
  unsigned old_start = 0;
  unsigned new_start = 0;
  /// Each begins with ' ', '-' or '+'.
  std::vector<std::string> lines{};

  friend bool operator==(const Hunk&, const Hunk&) = default;
};

/// "@@ -1,2 +1,3 @@".
std::string range_of(const Hunk& hunk);

/// Skips whatever is no hunk.
std::vector<Hunk> hunks_in(std::string_view diff);

/// Throws Refusal if `text` has a change that git would pass over in silence.
void require_readable(std::string_view text);

/// A mailed hunk may apply at an offset, so only these have the files' true line numbers.
std::vector<Hunk> hunks_between(Workspace& workspace, std::string_view before,
                                std::string_view after);

}  // namespace flushproof::front
