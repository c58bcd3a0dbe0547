// The random engine.
#pragma once

#include <cstdint>

#include "ir/outcome.hpp"
#include "run/budget.hpp"
#include "run/system.hpp"

namespace flushproof::props {

inline constexpr std::uint64_t default_seed = 1;
inline constexpr std::uint32_t default_runs = 50'000;

/// RapidCheck generates the interleavings, and shrinks the first that fails. It uses the budget's
/// jobs, which change no result. `system.profile` learns what was executed, but no costs. Throws
/// Refusal if a run reaches something that is not modelled.
Outcome sample(const System& system, Budget& budget, std::uint64_t seed = default_seed,
               std::uint32_t runs = default_runs);

}  // namespace flushproof::props
