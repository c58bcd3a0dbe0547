// Finds the barriers that remove a violation which needs accesses out of order.
#pragma once

#include <functional>

#include "analysis/results/reordered.hpp"

namespace flushproof::analysis {

/// `search` checks a changed program as `found` was checked. Nothing if no barrier would order what
/// that has out of order.
std::optional<Repair> find_repair(const Program& program, const Platform<>& platform,
                                  const Counterexample& found,
                                  const std::function<Outcome(const Program&)>& search);

}  // namespace flushproof::analysis
