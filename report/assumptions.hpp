// What `assumptions` has found, as text.
#pragma once

#include "analysis/results/survey.hpp"

#include "report/result.hpp"

namespace flushproof::report {

/// "holds only if SMT siblings share a TLB (smt-shared-tlb), which x86 does not promise".
std::string summary(const Surveyed& surveyed);

std::string as_text(const Surveyed& surveyed, const TextStyle& style = {});

}  // namespace flushproof::report
