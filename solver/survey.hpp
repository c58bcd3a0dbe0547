#pragma once

#include <flushproof/survey.hpp>
#include <functional>

namespace flushproof::solver {

/// Finds the minimal safe cases, with any engine. `check` fills in a trial's outcome and what it
/// consulted, and is asked only about values that no earlier trial stands for.
///
/// Before each, `foresee` is told its values and then those of the trials that are likely to
/// follow.
Survey survey(const Condition& fixed, const std::function<void(Trial&)>& check,
              const std::function<void(const std::vector<Assumptions<Concrete>>&)>& foresee = {});

}  // namespace flushproof::solver
