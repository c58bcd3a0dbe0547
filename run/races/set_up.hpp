// Runs set-up once for all races: each choice in it forks the run.
#pragma once

#include "run/budget.hpp"
#include "run/system.hpp"

namespace flushproof::props {

/// One way through set-up.
struct Prepared {
  std::shared_ptr<const Start> start;
  /// If set-up itself goes wrong, `start` is the machine before it.
  std::optional<Counterexample> failure{};
};

/// In the order of their choices, a race's yes first. With `answers`, only the way that they take.
/// Requests that set-up sends are served at once, and memory is sequentially consistent.
std::vector<Prepared> set_up(const System& system, Budget& budget,
                             const std::vector<std::uint64_t>* answers = nullptr);

}  // namespace flushproof::props
