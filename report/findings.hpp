// What `assumptions` has found.
#pragma once

#include <flushproof/survey.hpp>

#include "report/result.hpp"

namespace flushproof::report {

struct Findings {
  /// What was checked. Its outcome is not used.
  Result checked;
  Survey survey;
};

/// One trial as `check` would give it, with the arguments that reproduce it.
Result result_of(const Findings& findings, const Trial& trial);

/// "holds only if SMT siblings share a TLB (smt-shared-tlb), which x86 does not promise".
std::string summary(const Findings& findings);

std::string as_text(const Findings& findings, const TextStyle& style = {});

}  // namespace flushproof::report
