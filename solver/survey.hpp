#pragma once

#include <flushproof/survey.hpp>
#include <functional>

namespace flushproof::solver {

/// Finds the minimal safe cases, with any engine. `check` fills in a trial's outcome and what it
/// consulted, and is asked only about values that no earlier trial stands for.
Survey survey(const Condition& fixed, const std::function<void(Trial&)>& check);

}  // namespace flushproof::solver
