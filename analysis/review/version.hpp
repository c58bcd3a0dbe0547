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

  /// Under each memory model, from the strongest.
  void check();
  /// Finds the assumptions that it needs, after check().
  void survey();
  /// Takes over the searches of a version with the same steps.
  void adopt(const Version& same);
  /// Under the strongest memory model, after check().
  Measured measure(const std::set<std::string>& functions);

  [[nodiscard]] const std::vector<Side>& sides() const { return sides_; }
  [[nodiscard]] std::size_t memory_models() const { return jobs_.size(); }
  [[nodiscard]] unsigned levels() const { return costed_.system().platform.levels; }
  /// Both are null if a limit stopped the compiler.
  [[nodiscard]] const Program* program() const { return jobs_.front().system().program; }
  [[nodiscard]] const Program* costed_program() const { return costed_.system().program; }
  /// What has run so far; or, with `supposing`, as if all of its code had, or none.
  [[nodiscard]] SideCoverage coverage(const Version& other, std::optional<bool> supposing) const;

 private:
  Outcome tour(const Job& job, props::Profile& profile) const;

  Hooks hooks_;
  /// With the loads that per-CPU data costs in Linux.
  Job costed_;
  std::deque<Job> jobs_;
  std::vector<Side> sides_;
  std::optional<props::Profile> profile_;
};

}  // namespace flushproof::analysis
