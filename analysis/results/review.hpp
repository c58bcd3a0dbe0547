// What `review` has found, and the conclusions that follow from it.
#pragma once

#include <optional>
#include <set>

#include "analysis/results/survey.hpp"
#include "ir/cost.hpp"

namespace flushproof {

/// Before or after, under one memory model.
struct Side {
  Result result{};
  /// The assumptions under which it holds. Random runs can't tell.
  std::optional<Survey> needs{};
};

/// What the patch does under one memory model.
enum class Shift : std::uint8_t {
  unchanged,  ///< nothing goes wrong, before or after
  fixed,
  broken,     ///< after is violated, and before is not or has another kind
  unjudged,   ///< both are violated alike, which could hide a new bug
  undecided,  ///< a check was vacuous or inconclusive
};

struct Comparison {
  MemoryModel memory = MemoryModel::sc;
  Side before{};
  Side after{};
  /// Each race that has entered changed code, or goes wrong after the patch.
  std::vector<std::pair<std::string, Shift>> races{};
};

struct FunctionCosts {
  std::string function;
  /// Unset if it is not there, or no call of it returned.
  std::optional<CallCosts> before{};
  std::optional<CallCosts> after{};
};

/// One patch on one protocol.
struct ProtocolReview {
  std::string name;
  /// The target, then what else picks the code: its scenario, variant and defines.
  std::vector<std::string> subject{};
  /// From the strongest memory model to the weakest.
  std::vector<Comparison> comparisons{};
  /// Before and after compile to the same steps.
  bool same_steps = false;
  /// Costs and assumptions were not looked for.
  bool verdicts_only = false;
  /// Of each changed function that ran, under the first comparison's memory model.
  std::vector<FunctionCosts> costs{};
  /// Why the costs are not over every path. Empty if they are.
  std::string costs_cut_by{};
};

enum class Coverage : std::uint8_t {
  unchecked,
  /// It changes comments or layout, and no code.
  cosmetic,
  partial,
  checked,
};

struct HunkReview {
  std::string file;
  /// "@@ -56,9 +56,9 @@ static void f(void)". It always leads from before to after.
  std::string header{};
  /// Each begins with ' ', '-' or '+'. They are the user's bytes, in any encoding.
  std::vector<std::string> lines{};
  /// The first line that it changes.
  unsigned line = 0;
  Coverage coverage = Coverage::unchecked;
  /// Why it is not simply checked.
  std::string reason{};
  /// It counts as touching code that ran.
  bool ran = false;
  /// It changes how the kernel is built, in a way that was not tried.
  bool is_gap = false;
};

/// A built-in protocol that reads a file of the patch, but was not run.
struct Omission {
  std::string protocol;
  std::string reason;
  /// It should have been, so the patch can't pass.
  bool is_gap = false;
};

struct PatchReview {
  /// The mail's subject, or else the name of the file or variant.
  std::string title;
  std::vector<HunkReview> hunks{};
  std::vector<ProtocolReview> protocols{};
  std::vector<Omission> left_out{};
};

struct Review {
  /// What follows `review` to run it again.
  std::vector<std::string> arguments{};
  /// In the order in which they apply.
  std::vector<PatchReview> patches{};
  /// Mail that was passed over, and options that had no effect.
  std::vector<std::string> notes{};
};

/// The gravest comes last.
enum class Judgement : std::uint8_t {
  passed,
  /// Under every memory model, both sides are violated alike.
  unjudged,
  /// No hunk touches code that ran.
  unchecked,
  undecided,
  broken,
};

Shift shift_of(const Outcome& before, const Outcome& after);
Shift shift_of(const Comparison& comparison);
/// The memory models under which the patch has that effect on some protocol.
std::set<MemoryModel> models_with(const PatchReview& patch, Shift shift);
Judgement judgement_of(const PatchReview& patch);
/// A series is unchecked only if all of its patches are.
Judgement judgement_of(const Review& review);

std::string_view name(Shift shift);
std::string_view name(Coverage coverage);
std::string_view name(Judgement judgement);

}  // namespace flushproof
