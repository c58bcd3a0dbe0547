// One protocol, before and after one patch.
#pragma once

#include <deque>

#include "analysis/review/edits.hpp"
#include "analysis/review/races.hpp"
#include "analysis/review/version.hpp"

namespace flushproof::analysis {

/// A protocol, and the machine to check it on if that is not its own.
struct Pick {
  std::string protocol;
  std::optional<Arch> arch{};
  /// More than its own, for which only the first memory model is tried.
  std::optional<Cpu> cpus{};

  [[nodiscard]] std::string name() const;
};

class Sides {
 public:
  /// All must outlive this.
  Sides(Pick pick, Version& before, Version& after, const front::Change& change, unsigned jobs);

  [[nodiscard]] const Pick& pick() const { return pick_; }
  [[nodiscard]] Version& before() const { return *versions_[0]; }
  [[nodiscard]] Version& after() const { return *versions_[1]; }
  [[nodiscard]] const LineMap& lines() const { return lines_; }
  [[nodiscard]] bool have_same_steps() const { return same_steps_; }
  [[nodiscard]] PatchCoverage coverage(std::optional<bool> supposing = {}) const;

  /// Short searches of the races, under the strongest memory model or else the weakest. True if
  /// they have found a new violation.
  bool hunt();
  bool hunt_under_weaker_memory();
  /// Under the strongest memory again, where even a deep bug costs less than a proof under `weak`.
  bool hunt_longer();
  /// Leaves out the races that run no changed code on that smaller machine, unless they soon do
  /// here.
  void narrow_to(const Sides& smaller);

  /// Under each memory model, as far as the first with a new violation. If it `is_brief`, races get
  /// only the weakest, which has all that the others find.
  ProtocolReview compare(bool is_brief);
  /// After that: finishes the searches of the unpatched side.
  void complete_before(ProtocolReview& review);
  /// After that: they take several searches more.
  void add_costs_and_assumptions(ProtocolReview& review);
  /// After compare(): passes the races in which the patch makes any CPU do something else.
  [[nodiscard]] Racing::Filter differing() const;
  /// After compare(): if there are none, the old lines that have run beside the new ones.
  [[nodiscard]] std::set<Location> lines_in_step() const;
  [[nodiscard]] std::size_t models() const { return pick_.cpus ? 1 : after().memory_models(); }

 private:
  [[nodiscard]] bool has_races() const { return before().has_races() && after().has_races(); }
  RaceComparison& races_under(std::size_t model);
  void on_both(const std::function<void(Version&)>& work) const;
  Comparison compare_under(std::size_t model, bool is_brief);
  std::optional<NewNeed> need_of(Assumption assumption, std::size_t model, Comparison& comparison);
  void measure(ProtocolReview& review) const;

  Pick pick_;
  std::array<Version*, 2> versions_;
  LineMap lines_;
  unsigned jobs_;
  bool same_steps_ = false;
  /// If it has races: by memory model, as far as they have been begun.
  std::deque<RaceComparison> races_;
};

}  // namespace flushproof::analysis
