// The life of the entry, or the old code, that a CPU can use.
#pragma once

#include <set>

#include "report/trace/narrator.hpp"

namespace flushproof::report {

struct Life {
  Entry entry{};
  /// When the CPU last came to hold it, it stopped being current, and it was promised dead or
  /// freed.
  Index filled{};
  Index outdated{};
  Index declared_dead{};
};

/// `declared_dead` is only ever a promise.
Life life_of(const Entry& entry, Cpu victim, const Result& result);

/// A flush that has removed the entry, and after which a walk can get it again at once.
struct Refill {
  std::size_t flush = 0;
  /// The tables in memory still give it. Otherwise a cached link leads to it.
  bool is_from_memory = false;
};

/// The last among those moments.
std::optional<Refill> last_refill(const Story& story, const std::set<std::size_t>& flushes,
                                  const Entry& entry, const Result& result);

}  // namespace flushproof::report
