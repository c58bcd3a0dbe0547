// The code that a patch puts behind a condition that is new or changed.
#pragma once

#include <map>

#include "ir/program.hpp"
#include "run/profile.hpp"

namespace flushproof::analysis {

/// For each function that has one, by instruction of `after`: whether a branch that the patch has a
/// say in, and that went both ways, decides if it runs.
std::map<std::string, std::vector<bool>> behind_changed_branches(const Program& before,
                                                                 const Program& after,
                                                                 const props::Executed& executed);

}  // namespace flushproof::analysis
