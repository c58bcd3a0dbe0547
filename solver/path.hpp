// Many runs of one thread at once: all those that are at one place, in one round of each loop.
#pragma once

#include <map>
#include <vector>

#include "ir/reduction.hpp"
#include "ir/trace.hpp"
#include "ir/value.hpp"
#include "solver/term.hpp"

namespace flushproof::solver {

/// The instructions from `header` to `last`, with a jump back to `header` among them.
struct Loop {
  std::uint32_t header = 0;
  std::uint32_t last = 0;

  [[nodiscard]] bool contains(std::uint32_t pc) const { return pc >= header && pc <= last; }
};

/// Sorted by header. Any two are disjoint or nested.
std::vector<Loop> loops_of(const Function& function);

/// A loop that a frame is in.
struct Lap {
  Loop loop{};
  std::uint64_t round = 0;
  /// The rounds so far that no constant counted. --unwind bounds these.
  std::uint64_t uncounted = 0;
  /// In this round: a test that could have left the loop was constant; some test was not.
  bool exit_was_constant = false;
  bool forked = false;
  /// A hash of the constants in the frame when this round began.
  std::uint64_t constants = 0;
};

struct Frame {
  std::uint32_t function = 0;
  std::uint32_t pc = 0;
  std::vector<Value<Symbolic>> registers{};
  std::vector<Lap> laps{};

  /// Brings `laps` in line with `pc`.
  void find_laps(const std::vector<Loop>& loops);
};

struct Path {
  /// Which runs are here.
  Truth guard = true;
  Stage stage = Stage::main;
  /// Empty before an entry point.
  std::vector<Frame> frames{};
  PrivateCells<Symbolic> locals{};

  /// What it has done since the last chance to stop.
  Block block{};
  /// It is where it stopped in an earlier turn.
  Truth has_stopped = false;
  /// It is in the block with which it began this turn.
  Truth in_first_block = false;
  /// It is in that block, and all that it has done there could have been delayed.
  Truth only_moved_right = false;
  /// Where its last step may have been.
  std::vector<const Instruction*> last_steps{};
};

/// The paths of a thread, in an order in which each can only lead to later ones. So when the first
/// is taken, all the runs that will ever join it have done so.
class Frontier {
 public:
  /// Merges it with any path that is at the same place.
  void add(Path path);
  Path take_first();

  [[nodiscard]] bool empty() const { return paths_.empty(); }
  [[nodiscard]] auto paths() const { return std::views::values(paths_); }

 private:
  std::map<std::vector<std::uint64_t>, Path> paths_;
};

}  // namespace flushproof::solver
