// What a patch's text tells: which line is which, and what kind of code it changes.
#pragma once

#include "analysis/results/findings.hpp"
#include "front/project.hpp"

namespace flushproof::analysis {

/// From the lines before a patch to those after it, or back.
class LineMap {
 public:
  /// It must outlive this.
  explicit LineMap(const front::Change& change) : change_(&change) {}

  /// Nothing if the patch has changed the line.
  [[nodiscard]] std::optional<unsigned> across(const std::string& file, unsigned line,
                                               bool is_old) const;
  /// A line that was edited is still itself, within its function or with its text.
  [[nodiscard]] bool operator()(const Place& before, const Place& after) const;

 private:
  const front::Change* change_;
};

/// The line of defaults is a comment that changes the machine.
bool changes_defaults(const front::Change& change);

/// With only one other CPU, there is no wrong choice to make.
bool chooses_among_cpus(const front::Change& change);

/// A file under arch/ is that architecture's alone.
bool affects(const front::Change& change, Arch arch);

}  // namespace flushproof::analysis
