// The threads that a search has met, and which has led to which. It is far smaller than the graph
// of states, and has a path for every run, as well as some that no run takes.
#pragma once

#include <vector>

#include "run/interpreter/thread.hpp"
#include "run/state/tables.hpp"

namespace flushproof::props {

enum class Link : std::uint8_t {
  quiet,   ///< its own step, which nobody else could notice
  change,  ///< any other of its own
  detour,  ///< an interrupt, or a task's move
};

struct ThreadNode {
  Cpu cpu = 0;
  const Statement* statement = nullptr;
  Tasks tasks{};
  std::vector<std::pair<Id, Link>> next{};
};

/// By id.
using ThreadGraph = std::vector<ThreadNode>;

}  // namespace flushproof::props
