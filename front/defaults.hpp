// A scenario's "// flushproof: OPTIONS" line.
#pragma once

#include <optional>
#include <string>

namespace flushproof::front {

struct Defaults {
  std::string options;
  /// "FILE:LINE".
  std::string where;
};

/// Throws Refusal if there are two, or a comment looks as if it was meant to be one.
std::optional<Defaults> defaults_in(const std::string& text, const std::string& file);

}  // namespace flushproof::front
