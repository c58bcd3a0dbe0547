#pragma once

#include "run/state/state.hpp"

namespace flushproof::props {

/// A schedule from `start` to a violation of the same kind, with fewer steps and then fewer
/// switches between CPUs. For a deadlock it ends with each stuck CPU in its loop. If the budget
/// runs out, it is the best so far. If it `keeps_ends`, the whole Symptom stays the same.
Schedule minimise(const State& start, const Schedule& schedule, Violation kind,
                  bool keeps_ends = false);

}  // namespace flushproof::props
