// When one past can stand for another. A CPU need not use the old values that it has, so a state
// with more of them has every run of one with fewer.
#pragma once

#include <flushproof/core/state.hpp>
#include <span>

namespace flushproof::props {

/// Whether, with the same memory and window, each load can find in `wider` all that it can in
/// `narrower`, and no later. It may say no where that is so.
bool subsumes(std::span<const Past> wider, std::span<const Past> narrower);

}  // namespace flushproof::props
