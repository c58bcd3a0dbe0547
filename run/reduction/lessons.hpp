// What one search hands on to the next of the same program and Sharing, which keeps more in order.
//
// It is all about what runs can do, and none of it is a claim. So knowing it from the start only
// spares mending and the rehearsal.
#pragma once

#include "run/reduction/contention.hpp"
#include "run/reduction/reordering.hpp"

namespace flushproof::props {

struct Lessons {
  /// Unset until a search has ended.
  std::optional<Classifier> classifier{};
  Reordering::Knowledge reordering{};
  std::optional<Contention> contention{};
  std::vector<std::uint64_t> positions{};
  bool has_rehearsed = false;
  /// Sharing::version().
  unsigned sharing = 0;
  /// A search has grown enough to rehearse. That alone holds for any Sharing.
  bool is_large = false;
};

}  // namespace flushproof::props
