// Reads clang's command lines out of what Kbuild prints and records.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/text.hpp"

namespace flushproof::front {

struct Command {
  /// Relative to the tree.
  std::string source;
  /// They say what the source means, and not what is to become of it. Paths begin with @tree or
  /// @objtree.
  std::vector<std::string> flags;
};

/// Unset if the line compiles no .c file of `view` for the kernel proper.
std::optional<Command> command_in(std::string_view line, const fs::path& view);

}  // namespace flushproof::front
