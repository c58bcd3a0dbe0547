// Where a run of one version of a program may stop being a run of the other.
#pragma once

#include <optional>

#include "ir/program.hpp"

namespace flushproof::analysis {

struct Divergence {
  /// The first instructions at which the other would do something else, counted through all
  /// functions. A run that reaches none of them is a run of both.
  std::vector<std::size_t> instructions;
  /// Each function and variable has one address in both.
  bool has_same_addresses = false;
  /// If each local has too: by function, whether its code differs.
  std::optional<std::vector<bool>> functions;
};

Divergence divergence_of(const Program& program, const Program& other);

}  // namespace flushproof::analysis
