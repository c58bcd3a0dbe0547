#pragma once

#include <functional>

#include "analysis/results/survey.hpp"

namespace flushproof::analysis {

/// Finds the minimal safe cases, with any engine. `check` fills in a trial's outcome and what it
/// consulted, and is asked only about values that no earlier trial stands for.
///
/// Before each, `speculate` is told its values and then those of the trials that are likely to
/// follow.
Survey survey(const Condition& fixed, const std::function<void(Trial&)>& check,
              const std::function<void(const std::vector<Assumptions<Concrete>>&)>& speculate = {});

}  // namespace flushproof::analysis
