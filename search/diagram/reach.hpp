// Which levels a step reads or writes.
#pragma once

#include "run/reduction/reordering.hpp"
#include "search/diagram/layout.hpp"

namespace flushproof::props::diagram {

struct Reach {
  /// By level. The CPU's own frame does not count.
  std::vector<bool> levels;
  /// The bytes that it accesses, if other CPUs' bits of them may matter.
  std::optional<Extent> gathers{};
  /// The bytes that it writes, if other CPUs' backlogs may have to do with that.
  std::optional<Extent> announces{};
};

/// For a drain, a Receive or a move that runs(). The answer depends on the CPU's thread and window
/// alone, and is none for each operation that is attached to the one before it.
Reach reach_of(const Layout& layout, Reordering& reordering, const State& state,
               const Action& action, const Statement& statement);

}  // namespace flushproof::props::diagram
