// The code that a patch puts behind a further condition.
#pragma once

#include <map>

#include "ir/program.hpp"
#include "run/profile.hpp"

namespace flushproof::analysis {

/// For each function that has gained branches, by instruction of `after`: whether a changed branch
/// that went both ways decides if it runs.
std::map<std::string, std::vector<bool>> behind_new_branches(const Program& before,
                                                             const Program& after,
                                                             const props::Executed& executed);

}  // namespace flushproof::analysis
