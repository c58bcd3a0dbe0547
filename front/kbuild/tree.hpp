// A kernel tree: which files are its own, and a view of it that Kbuild will accept.
#pragma once

#include <map>
#include <vector>

#include "support/text.hpp"

namespace flushproof::front {

struct Tree {
  fs::path root;
  /// Files and folders that are not the kernel's, even if they lie in the tree.
  std::vector<fs::path> guests;

  [[nodiscard]] bool holds(const fs::path& file) const;
};

/// Relative to the tree, and sorted: the files below `folder`, less what a build in place has made.
std::vector<fs::path> source_files(const fs::path& tree, const fs::path& folder);

/// Makes a folder of links into the tree. Kbuild refuses a tree that was configured in place, so
/// what that leaves is not in the view. `edits` are texts that take the place of files, by relative
/// path.
void make_view(const fs::path& tree, const fs::path& view, const std::string& arch,
               const std::map<fs::path, std::string>& edits);

}  // namespace flushproof::front
