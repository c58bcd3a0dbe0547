#pragma once

#include <vector>

#include "front/source/workspace.hpp"

namespace flushproof::front {

/// Applies a -p1 diff to the workspace's view of `root`, and gives the files that it changed.
/// `role` is the option that named the patch.
std::vector<fs::path> apply_patch(Workspace& workspace, const fs::path& patch, const fs::path& root,
                                  const std::string& role);

}  // namespace flushproof::front
