// The accesses that a counterexample has out of order, and the barriers that put them back.
#pragma once

#include <string_view>
#include <vector>

#include "ir/outcome.hpp"

namespace flushproof {

/// On `cpu`, `later` has taken effect before `earlier`.
struct Reordered {
  Cpu cpu = 0;
  EventIndex earlier = 0;
  EventIndex later = 0;
  /// `later` has read an old value. Otherwise `earlier` was left in the window.
  bool is_early = false;
};

/// Those of all steps, by EventIndex.
std::vector<const Event*> events_of(const Counterexample& run);

/// A pair for each access that is late, guessed or early, in the order of the run.
std::vector<Reordered> reorderings_in(const Counterexample& run);

struct AddedBarrier {
  /// In the kernel's words.
  std::string_view name;
  Barrier barrier = Barrier::full;
  /// It stands next to this.
  Statement beside{};
  bool is_after = true;
};

struct Repair {
  std::vector<AddedBarrier> barriers;
  /// Of a search with them all. If that is violated, it has another violation, of this kind.
  Verdict verdict = Verdict::inconclusive;
  Violation remaining = Violation::none;
};

}  // namespace flushproof
