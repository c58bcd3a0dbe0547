// From a scenario and a configured tree to a Program.
#pragma once

#include "front/clang/compiler.hpp"
#include "front/kbuild/configuration.hpp"
#include "front/kbuild/tree.hpp"

namespace flushproof::front {

struct LinkedTree {
  Linked linked;
  /// The .c files that were linked, relative to the tree, and the functions that each defines.
  std::map<std::string, std::set<std::string>> functions{};
  /// The .config that Kconfig has settled on.
  fs::path config{};
  std::vector<std::string> warnings{};
};

/// It links the files that the scenario names, those that are patched, and those that define
/// `input.flags.wanted`. So the program depends on nothing but its input, whatever is cached.
LinkedTree link_with_tree(Workspace& workspace, const Input& input, const Tree& tree,
                          const BuildRequest& request);

}  // namespace flushproof::front
