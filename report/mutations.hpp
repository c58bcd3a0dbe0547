// What `mutate` has found, as text.
#pragma once

#include "analysis/results/mutations.hpp"
#include "report/result.hpp"

namespace flushproof::report {

/// "stale-tlb", "stopped by --timeout 5", or nothing.
std::string reason_for(const Mutant& mutant);

std::string as_text(const Mutations& mutations, const TextStyle& style = {});

}  // namespace flushproof::report
