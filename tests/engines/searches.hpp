// The explicit search, with more and with less of the reduction.
#pragma once

#include "search/search.hpp"

namespace flushproof::test {

inline std::string kind_of(const Outcome& outcome) {
  return std::string(name(outcome.counterexample ? outcome.counterexample->kind : Violation::none));
}

inline Outcome searched(const props::System& system, bool reduce,
                        std::uint64_t most_states = UINT64_MAX) {
  props::Budget budget;
  budget.cap(most_states);
  return props::search(system, budget, reduce, Strategy::explicit_states);
}

/// What only a large search leaves out, left out from the start.
inline Outcome rehearsed(props::System system) {
  system.rehearses_after = 0;
  return searched(system, true);
}

}  // namespace flushproof::test
