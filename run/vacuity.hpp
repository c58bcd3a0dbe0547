// Whether a scenario checks anything: is what it retires promised, could any CPU use what it
// promises, and does any run get to the end?
#pragma once

#include "ir/outcome.hpp"
#include "run/state/graph.hpp"
#include "run/state/uses.hpp"

namespace flushproof::props {

/// Sets the outcome's `promises`, `retires` and `ending`, and takes back the hits of promises that
/// check nothing. In doubt, something is checked.
void judge_vacuity(const Program& program, const ThreadGraph& graph, const Uses& uses,
                   Outcome& outcome);

}  // namespace flushproof::props
