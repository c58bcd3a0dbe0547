// `mutate`: one compile, and a check for each barrier and flush with that one removed.
#pragma once

#include "analysis/job.hpp"
#include "analysis/results/mutations.hpp"

namespace flushproof::analysis {

/// Nothing is removed unless the check passes as it is.
Mutations mutate(Job& job);

}  // namespace flushproof::analysis
