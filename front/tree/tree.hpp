// Tells a kernel tree's files from the scenario's and the stand-ins.
#pragma once

#include <algorithm>
#include <vector>

#include "support/text.hpp"

namespace flushproof::front {

struct Tree {
  fs::path root;
  /// Files and folders that are not the kernel's, even if they lie in the tree.
  std::vector<fs::path> guests;

  [[nodiscard]] bool holds(const fs::path& file) const {
    return is_within(file, root) && std::ranges::none_of(guests, [&](const fs::path& guest) {
             return is_within(file, guest) && !is_within(root, guest);
           });
  }
};

struct Place {
  fs::path file;
  unsigned line = 0;
};

}  // namespace flushproof::front
