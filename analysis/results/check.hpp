// Everything that is known of one check.
#pragma once

#include <flushproof/core/platform.hpp>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "analysis/results/findings.hpp"
#include "analysis/results/reordered.hpp"
#include "ir/outcome.hpp"

namespace flushproof {

/// The verdict after one change: to a stronger memory model, or of one assumption.
struct Alternative {
  std::variant<MemoryModel, Assumption> change;
  Verdict verdict = Verdict::inconclusive;
  /// Of its search, if it needed one.
  Stats stats{};
  /// Of an assumption: the trace that is shown has been tried with the change, and fails.
  bool rules_out_trace = false;

  [[nodiscard]] bool hides() const {
    return verdict == Verdict::holds || verdict == Verdict::holds_bounded;
  }
};

/// The findings of an earlier result, which are accepted.
struct Baseline {
  std::vector<Finding> findings{};
  /// They are all that it has.
  bool is_whole = true;
};

struct Result {
  /// The target as the user named it, then its variant, patch and defines.
  std::vector<std::string> subject{};
  /// What follows `check` to run it again: as the user gave it, and in a form for any folder.
  std::vector<std::string> arguments{};
  std::vector<std::string> portable_arguments{};

  /// Null if a limit stopped the compiler.
  std::shared_ptr<const Program> program{};
  /// The text of its files, as patched.
  std::shared_ptr<const std::map<std::string, std::string>> sources{};
  Platform<> platform{};
  MemoryModel memory = MemoryModel::sc;
  std::uint64_t seed = 0;

  /// Empty without --tree.
  std::string kernel_version{};
  std::vector<std::string> tree_files{};
  /// The file of --config, or empty for ours; and the .config that Kconfig has made of it.
  struct {
    std::string given;
    std::string settled;
  } config{};
  /// The names whose files were linked because a run reached them.
  std::vector<std::string> linked{};
  /// By name, "FILE:LINE" of each model that takes the place of a function of the kernel, and of
  /// the real function if a linked file defines it.
  std::map<std::string, std::string> models{};
  std::map<std::string, std::string> erased{};
  /// The name and file of each of the tree's functions that a run entered, if that is known.
  std::optional<std::set<std::pair<std::string, std::string>>> ran{};
  /// Likewise, every function of the tree's .c files.
  std::set<std::pair<std::string, std::string>> tree_functions{};
  /// What the protocol says that its scenario does not try on a tree.
  std::string left_out{};
  std::vector<std::string> warnings{};

  Outcome outcome{};
  /// The assumptions that its searches have asked about.
  Consulted consulted{};

  /// The outcome's violations, each once. The first is its counterexample.
  std::vector<Finding> findings{};
  /// The first is not the one that a plain check of its race shows.
  bool is_chosen = false;
  /// With --baseline.
  std::optional<Baseline> baseline{};
  /// What a violation depends on, if that was asked: each stronger model and each assumption.
  std::vector<Alternative> alternatives{};
  /// Likewise, if its trace has accesses out of order.
  std::optional<Repair> repair{};
  /// What the protocol has to say about its violations that need `weak`.
  std::string weak_memory_note{};
};

/// Format 1 had no moves for accesses that are late, early or guessed. Up to format 2, a choice in
/// arm64-asid could stand for another mm than it does now.
inline constexpr int trace_format = 3;

/// What a replay needs of a stored result.
struct StoredTrace {
  std::vector<std::string> arguments;
  Violation kind = Violation::none;
  Schedule schedule;
  int format = trace_format;
  /// For a race: what Start, Counterexample and Result say under the same names.
  std::string race{};
  std::optional<std::vector<std::uint64_t>> answers{};
  std::optional<std::vector<Address>> shared{};
  std::vector<std::string> linked{};
};

/// Makes that one the first, and the outcome's counterexample.
void put_first(Result& result, const Finding& finding);

/// Whether the search has found all that goes wrong, be that nothing.
bool is_whole(const Outcome& outcome);

/// Of a result with a baseline.
struct Acceptance {
  std::vector<Finding> fresh{};
  std::vector<Finding> gone{};
  /// Why the two can't be compared in full. Empty if they can.
  std::string doubt{};
};
Acceptance acceptance_of(const Result& result);

/// Empty if the violation is in no named race, or there is none.
std::string violated_race(const Result& result);

/// The strongest memory model under which it is violated, if it holds under the one before.
std::optional<MemoryModel> needed_memory(const Result& result);

/// By file, the functions of the tree's .c files that no run entered. Empty if that is not known.
std::map<std::string, std::vector<std::string>> not_run(const Result& result);

}  // namespace flushproof
