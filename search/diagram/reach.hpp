// Which levels an operation reads or writes.
#pragma once

#include "search/diagram/layout.hpp"

namespace flushproof::props::diagram {

/// By level, for the CPU's next operation or a Receive. Its own frame does not count. The answer
/// depends on the thread alone, and is none for each operation that is attached to the one before
/// it.
std::vector<bool> reach_of(const Layout& layout, const State& state, Cpu cpu,
                           const Statement& statement);

}  // namespace flushproof::props::diagram
