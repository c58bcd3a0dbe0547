#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace flushproof {

/// Which C to check.
struct Target {
  /// A built-in protocol's name, a protocol's folder, or one .c file.
  std::string name{};
  std::optional<std::string> scenario{};
  std::optional<std::string> variant{};
  std::optional<std::string> patch{};
  std::optional<std::string> tree{};
  /// The patch itself, in base64, if `patch` can't be read again: it is "-" or a pipe.
  std::optional<std::string> patch_base64{};
  /// Stop after this many patches of the series.
  std::optional<std::size_t> upto{};
  /// The sources have the series already: take out what comes after `upto`, or else all of it.
  bool undo = false;
  /// The tree's .config, in place of ours.
  std::optional<std::string> config{};
  /// Commits, in place of `patch`.
  std::optional<std::string> git{};

  [[nodiscard]] bool has_series() const { return patch || git; }
};

/// What --git takes for the changes that are not committed yet.
inline constexpr std::string_view uncommitted = ".";

/// What the compiler is told besides.
struct Flags {
  std::vector<std::string> sources{};
  std::vector<std::string> include_dirs{};
  std::optional<std::string> compile_commands{};
  /// NAME=VALUE. A later one replaces an earlier one.
  std::vector<std::string> defines{};
  /// Defines FP_SOLVER. Z3 pays for all code that can be reached, so a scenario may offer it less.
  bool for_solver = false;
  /// With a tree: names that a run has found undefined, whose files are to be linked too.
  std::vector<std::string> wanted{};
  /// And the files that a review's patches change, which both of its sides link.
  std::vector<std::string> changed{};
  /// A review judges for itself whether a patch was read, as it may be in its other checks.
  bool is_for_review = false;
  /// How many files may be compiled at once.
  unsigned jobs = 1;
};

/// Called while the front end waits. It throws to stop the work.
using Poll = std::function<void()>;
/// Is told what the front end is busy with, from any thread.
using Say = std::function<void(const std::string&)>;

}  // namespace flushproof
