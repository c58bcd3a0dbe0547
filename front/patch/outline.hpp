// What each line of a C file is, from its tokens alone. The compiler says nothing about a line that
// gives no code, and it is such lines that this is for.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace flushproof::front {

/// Line numbers, both included.
struct LineSpan {
  unsigned first = 0;
  unsigned last = 0;
};

struct SourceLine {
  enum class Kind : std::uint8_t {
    blank,        ///< or only a comment
    statement,    ///< in a function
    frame,        ///< in a function, but no code: braces, else, a label, a bare declaration
    head,         ///< of a function
    declaration,  ///< outside functions
    macro,        ///< part of a #define or #undef
    conditional,  ///< #if and its kin
    directive,    ///< any other
  };

  Kind kind = Kind::blank;
  std::vector<std::string> tokens{};
  /// What a declaration or macro names, if that is plain to see.
  std::string name{};
  /// The first line of the statement, declaration or directive that it is part of.
  unsigned begins = 0;
  /// The function or declaration around it, or for a blank line between two the next one. For a
  /// conditional, from #if to #endif.
  LineSpan within{};
};

/// By line number, so the first is unused.
using Outline = std::vector<SourceLine>;

Outline outline_of(std::string_view text);

}  // namespace flushproof::front
