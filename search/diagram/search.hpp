// The exhaustive search by decision diagrams.
#pragma once

#include <string>

#include "run/reduction/explorer.hpp"
#include "search/diagram/give_up.hpp"

namespace flushproof::props::diagram {

struct Report {
  Stats stats;
  /// Some run goes wrong, and it is looking for the way there.
  bool has_violation = false;
};

/// Why diagrams are of no use for this system, as a clause.
std::optional<std::string> obstacle(const System& system);

/// Covers every state, unless one goes wrong. Covers, bounds and the counterexample go to the
/// explorer's outcome. `on_report` is called now and then, and at the end. Throws GiveUp.
void search(Explorer& explorer, const std::function<void(const Report&)>& on_report);

}  // namespace flushproof::props::diagram
