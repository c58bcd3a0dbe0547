#pragma once

#include <functional>
#include <new>

#include "ir/outcome.hpp"
#include "run/budget.hpp"
#include "run/system.hpp"

namespace flushproof::props {

/// Runs an engine, and turns a limit or a lack of memory into the outcome's `stopped_by`.
inline Outcome run_engine(const System& system, Budget& budget, Engine engine,
                          const std::function<void(Outcome&)>& body) {
  Outcome outcome{.engine = engine};
  outcome.cover_hits.resize(system.program->covers.size());
  budget.begin_search();
  try {
    body(outcome);
  } catch (const Stopped& stopped) {
    outcome.stopped_by = stopped.what();
  } catch (const std::bad_alloc&) {
    outcome.stopped_by = lack_of_memory;
  }
  return outcome;
}

}  // namespace flushproof::props
