// The sources before a patch, or after it, and the checks that a review makes of them.
#pragma once

#include <deque>

#include "analysis/job.hpp"
#include "analysis/review/hunks.hpp"

namespace flushproof::analysis {

struct Measured {
  std::map<std::string, CallCosts> costs{};
  /// Empty if every path was explored.
  std::string cut_by{};
};

/// In a series, one patch's after is the next one's before, so nothing here is done twice.
class Version {
 public:
  /// Compiles it.
  Version(Request request, Hooks hooks);

  /// For all findings. The memory models come in order, from the strongest.
  void check(std::size_t model);
  /// After that: finds the lines that run, if the engine has not.
  void complete_coverage();
  /// Finds the assumptions that it needs, after check().
  void survey();
  /// Takes over the searches of a version with the same steps. Of races, only what code they ran.
  void adopt(const Version& same);
  /// Under the strongest memory model, after check().
  Measured measure(const std::set<std::string>& functions);

  /// In place of check(), for a program with races: under each memory model in turn, it is told
  /// what the searches of that job have found.
  Job& job(std::size_t model) { return jobs_.at(model); }
  void record(std::size_t model, Side side);
  /// What it has run beside the other side.
  void record(const props::Profile& ran) { profile_.value().add(ran); }
  /// Then, in place of measure(): in a short search of each of those races.
  Measured measure_races(const std::set<std::string>& functions,
                         const std::set<std::string>& races);

  [[nodiscard]] bool has_races() const { return program() != nullptr && program()->has_races; }
  [[nodiscard]] const std::vector<Side>& sides() const { return sides_; }
  [[nodiscard]] std::size_t memory_models() const { return jobs_.size(); }
  /// With the scenario's defaults.
  [[nodiscard]] const Options& asked() const { return costed_.options(); }
  [[nodiscard]] unsigned levels() const { return costed_.system().platform.levels; }
  /// Both are null if a limit stopped the compiler.
  [[nodiscard]] const Program* program() const { return jobs_.front().system().program; }
  [[nodiscard]] const Program* costed_program() const { return costed_.system().program; }
  [[nodiscard]] const props::Executed& executed() const { return profile_.value().executed(); }
  /// What has run so far; or, with `supposing`, as if all of its code had, or none.
  [[nodiscard]] SideCoverage coverage(const Version& other, std::optional<bool> supposing) const;

 private:
  Outcome tour(const Job& job, props::Profile& profile) const;

  Hooks hooks_;
  /// With the loads that per-CPU data costs in Linux, which a tree's own code has anyway.
  Job costed_;
  std::deque<Job> jobs_;
  std::vector<Side> sides_;
  std::optional<props::Profile> profile_;
};

}  // namespace flushproof::analysis
