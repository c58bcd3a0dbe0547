// What a patch takes away. A scenario that holds without it may only be blind to it.
#pragma once

#include "analysis/review/sides.hpp"

namespace flushproof::analysis {

// Both are for sides that have been compared, with nothing new.

/// The barriers and flushes that ran before, and are gone or weaker, each with what does its work.
/// Those in `settled` have a successor already.
std::vector<Loss> losses_of(const Sides& sides, const ProtocolReview& review,
                            const std::vector<Loss>& settled);

/// As clauses: the promises, covers and the like that the scenario has no longer.
std::vector<std::string> dropped_checks(const Sides& sides);

}  // namespace flushproof::analysis
