#pragma once

#include <optional>

#include "run/state/state.hpp"

namespace flushproof::props {

/// A search's path, as a run that takes no short cut: each store that went ahead waits its turn in
/// the window, and drains as soon as it may. Nothing if that does not end in a violation of this
/// kind, as the search has let through more than the model does.
std::optional<Schedule> without_short_cuts(const State& start, const Schedule& path,
                                           Violation kind);

}  // namespace flushproof::props
