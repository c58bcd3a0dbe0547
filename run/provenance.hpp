// Records, as a run is replayed, which store each access read, and what passed what in a window.
#pragma once

#include <flushproof/core/state.hpp>
#include <vector>

#include "ir/trace.hpp"

namespace flushproof::props {

/// Sets those fields of each Event. `machine` is as it was before the first.
void record_provenance(Machine<> machine, std::vector<Step>& steps);

}  // namespace flushproof::props
