// Runs that are given, and not searched for. Each throws Refusal if the run reaches something that
// is not modelled.
#pragma once

#include <optional>

#include "ir/trace.hpp"
#include "run/budget.hpp"
#include "run/system.hpp"

namespace flushproof::props {

/// Follows `schedule` to the letter, with nothing cached and nothing fused. Gives nothing if a step
/// of it is impossible, or it leads to no violation.
std::optional<Counterexample> replay(const System& system, const Schedule& schedule,
                                     Budget& budget);

/// Whether replay() would give a counterexample. It spares the second pass that fills in the
/// events.
bool reproduces(const System& system, const Schedule& schedule, Budget& budget);

/// A schedule of trace format 1 in today's moves, as far as it can be followed.
Schedule migrate(const System& system, const Schedule& old, Budget& budget);

/// Follows another engine's plan as far as it can be followed, and gives the violation that it
/// leads to, minimised. With `run_on`, the CPUs then take turns for a while.
std::optional<Counterexample> confirm(const System& system, const Plan& plan, bool run_on,
                                      Budget& budget);

}  // namespace flushproof::props
