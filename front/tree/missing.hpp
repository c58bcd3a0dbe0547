// Says which stand-ins a tree lacks.
#pragma once

#include <flushproof/core/architecture.hpp>
#include <functional>

#include "front/tree/slice.hpp"

namespace flushproof::front {

/// For each name that keeps the slice from compiling: where it is used, how that is reached, where
/// the tree defines it, and what to write. Empty if the compiler's own words would say more.
std::string explain_missing(const Slice& slice, Arch arch,
                            const std::function<std::string(const fs::path&)>& name_file);

}  // namespace flushproof::front
