// `review`: each patch of a series, before and after, on each protocol that it bears on.
#pragma once

#include "analysis/job.hpp"
#include "analysis/results/review.hpp"

namespace flushproof::analysis {

/// With a tree and no target's name, the patch picks the protocols. `reversed` swaps before and
/// after. Throws Refusal.
Review review(const Request& request, bool reversed, const Hooks& hooks = {});

}  // namespace flushproof::analysis
