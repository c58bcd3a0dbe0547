// What `review` has found, and the conclusions that follow from it.
#pragma once

#include <optional>
#include <set>

#include "analysis/results/survey.hpp"
#include "ir/cost.hpp"
#include "ir/removal.hpp"

namespace flushproof {

/// Before or after, under one memory model.
struct Side {
  Result result{};
  /// The assumptions under which it holds. Random runs can't tell.
  std::optional<Survey> needs{};
  /// Its searches were left unfinished, as they had accounted for all that the other side finds.
  bool is_partial = false;
};

/// What the patch does under one memory model.
enum class Shift : std::uint8_t {
  unchanged,  ///< the same findings before and after, or none
  fixed,
  undecided,  ///< a check was vacuous or did not finish
  broken,     ///< after has a finding that before has not
};

/// From the findings before to those after.
struct Delta {
  std::vector<Finding> fresh{};
  std::vector<Finding> fixed{};
  bool is_undecided = false;

  [[nodiscard]] Shift shift() const;
};

struct Comparison {
  MemoryModel memory = MemoryModel::sc;
  Side before{};
  /// If it has fresh findings, they come first.
  Side after{};
  Delta delta{};
  /// Each race that has entered changed code.
  std::vector<std::pair<std::string, Shift>> races{};
};

/// On hardware that differs in one assumption, the patch breaks what held.
struct NewNeed {
  Assumption assumption = Assumption::smt_shared_tlb;
  /// It is violated.
  Result after{};
};

/// A barrier or flush that the patch removes or weakens.
struct Loss {
  Safeguard what = Safeguard::barrier;
  /// "FILE:LINE", before the patch.
  std::string where{};
  /// What does its work, and its place after the patch. With that gone too, something goes wrong.
  std::optional<std::pair<Safeguard, std::string>> successor{};
  /// Or else, whether all that was tried was searched to the end.
  bool is_blind = false;
  /// It is still there, but behind a condition that is new or changed.
  bool is_conditional = false;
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
  std::vector<NewNeed> needs{};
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
  /// The searches ended early, so it may well run.
  bool is_unknown = false;
  /// Only lines that it removes have fallen short.
  bool is_gap_old = false;

  [[nodiscard]] bool is_gap() const {
    return coverage == Coverage::unchecked || coverage == Coverage::partial;
  }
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
  std::vector<Loss> losses{};
  /// Any other reason why it can't pass, as a clause.
  std::vector<std::string> gaps{};
};

struct Review {
  /// What follows `review` to run it again, with no path that only this machine has.
  std::vector<std::string> arguments{};
  /// In the order in which they apply.
  std::vector<PatchReview> patches{};
  /// Mail that was passed over, and options that had no effect.
  std::vector<std::string> notes{};
};

/// The gravest comes last.
enum class Judgement : std::uint8_t {
  passed,
  /// No hunk touches code that ran.
  unchecked,
  undecided,
  broken,
};

/// What one side's search has come to.
struct Searched {
  const Outcome* outcome = nullptr;
  std::span<const Finding> findings{};
};
/// `is_same` is given a place from before, and one from after.
Delta delta_of(const Searched& before, const Searched& after, const SamePlace& is_same);
inline Shift shift_of(const Comparison& comparison) { return comparison.delta.shift(); }
/// The memory models under which the patch has that effect on some protocol.
std::set<MemoryModel> models_with(const PatchReview& patch, Shift shift);
/// Whether a search that was needed did not finish.
bool is_stopped(const PatchReview& patch);
Judgement judgement_of(const PatchReview& patch);
/// The gravest of its patches'.
Judgement judgement_of(const Review& review);

std::string_view name(Shift shift);
std::string_view name(Coverage coverage);
std::string_view name(Judgement judgement);

}  // namespace flushproof
