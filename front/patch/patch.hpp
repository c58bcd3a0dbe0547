#pragma once

#include <optional>
#include <vector>

#include "front/patch/mail.hpp"
#include "front/workspace.hpp"

namespace flushproof::front {

/// What the workspace has in place of a file that a patch removes.
inline constexpr std::string_view removed_file = "#error the patch removes this file\n";

/// What a patch does to one file. One that is not there is empty.
struct Edit {
  fs::path path;
  std::string before;
  std::string after;
};

struct Applied {
  std::string title;
  /// From before the patch to after it, even if it was undone.
  std::vector<Edit> edits;
};

/// Brings the workspace's view of `root` to where it is after the first `upto` patches, which are
/// -p1 or -p0 diffs. With `undo` it has all of them to begin with. Gives the patches that this
/// took, in the order of the series. A Refusal begins with `source`.
std::vector<Applied> apply_series(Workspace& workspace, const std::vector<Patch>& patches,
                                  const fs::path& root, const std::string& source, std::size_t upto,
                                  bool undo);

}  // namespace flushproof::front
