#pragma once

#include <cstdint>
#include <flushproof/core/platform.hpp>
#include <optional>
#include <set>

#include "ir/trace.hpp"

namespace flushproof::props {

class Profile;
class Sharing;
class Twin;
struct Lessons;

inline constexpr unsigned most_repeats_kept = 8;

/// A program on a machine. Both must outlive whatever is made from it.
struct System {
  const Program* program = nullptr;
  Platform<> platform{};
  /// How often in a row one fp_repeat() may say yes.
  std::optional<std::uint64_t> unwind{};
  /// If set, it is told what the runs do.
  Profile* profile = nullptr;
  /// For one race: where its runs begin, and which of its accesses are steps. The second may be
  /// null, and then all are.
  std::shared_ptr<const Start> start{};
  Sharing* sharing = nullptr;
  /// If set, another version of the program is run beside this one. That needs `sharing`.
  Twin* twin = nullptr;
  /// If set, an explicit search under `weak` begins with these, and leaves its own there.
  Lessons* lessons = nullptr;

  /// Whether a false fp_wlog() ends a run. Such a run is real, so only a full search leaves it out.
  bool breaks_symmetry = false;
  /// How many times over a search keeps one old value in a CPU's past, before it merges them. That
  /// can only add runs, so it is raised if a counterexample turns out to be one of those.
  unsigned repeats_kept = 0;
  /// Under `weak`, an explicit search that grows past so many states rehearses: it first learns
  /// what it can from the runs that reorder nothing. With 0, any search is treated as a large one.
  std::uint64_t rehearses_after = 20'000;

  /// The lines whose accesses are never late, and those whose loads are never early. That rules out
  /// what has been found, to see what is behind it.
  std::set<Location> never_late{};
  std::set<Location> never_early{};

  /// Whether a run may come to it.
  [[nodiscard]] bool uses(Primitive primitive) const;
  /// Of what is shared. Then nothing that its runs have come to counts.
  [[nodiscard]] bool has_wrong_guess() const;
};

}  // namespace flushproof::props
