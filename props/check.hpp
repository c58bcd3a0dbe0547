// Checks a program by running it on the model.
#pragma once

#include <cstdint>
#include <flushproof/outcome.hpp>
#include <flushproof/platform.hpp>
#include <flushproof/program.hpp>
#include <optional>

#include "props/budget.hpp"

namespace flushproof::props {

class Profile;

/// A program on a machine. Both must outlive whatever is made from it.
struct System {
  const Program* program = nullptr;
  Platform<> platform{};
  /// How often in a row one fp_repeat() may say yes.
  std::optional<std::uint64_t> unwind{};
  /// If set, it is told what the runs do.
  Profile* profile = nullptr;
};

// Each throws Refusal if a run reaches something that is not modelled. A counterexample has been
// minimised, and replayed on the plain model.

/// Covers every interleaving. Without `reduce`, each one is really taken.
Outcome search(const System& system, Budget& budget, bool reduce = true);
/// A strategy changes no verdict, though of several violations it may find another. Throws Refusal
/// if diagrams are asked for where they can't be used.
Outcome search(const System& system, Budget& budget, bool reduce, Strategy strategy);

/// The same search, for the sake of `system.profile`: a violation only ends its own run. So the
/// outcome is no verdict, and says only what cut the search short.
Outcome tour(const System& system, Budget& budget, std::uint64_t most_states);

inline constexpr std::uint64_t default_seed = 1;
inline constexpr std::uint32_t default_runs = 50'000;

/// RapidCheck generates the interleavings, and shrinks the first that fails. It uses the budget's
/// jobs, which change no result. `system.profile` learns what was executed, but no costs.
Outcome sample(const System& system, Budget& budget, std::uint64_t seed = default_seed,
               std::uint32_t runs = default_runs);

/// Follows `schedule` to the letter, with nothing cached and nothing fused. Gives nothing if a step
/// of it is impossible, or it leads to no violation.
std::optional<Counterexample> replay(const System& system, const Schedule& schedule,
                                     Budget& budget);

/// The run that `schedule` makes under `stronger` memory, as a run of `system`.
std::optional<Counterexample> replay_weaker(const System& system, const Schedule& schedule,
                                            MemoryModel stronger, Budget& budget);

/// Follows another engine's plan as far as it can be followed, and gives the violation that it
/// leads to, minimised. With `run_on`, the CPUs then take turns for a while.
std::optional<Counterexample> confirm(const System& system, const Plan& plan, bool run_on,
                                      Budget& budget);

/// Runs an engine, and turns a limit or a lack of memory into the outcome's `stopped_by`.
Outcome run_engine(const System& system, Budget& budget, Engine engine,
                   const std::function<void(Outcome&)>& body);

}  // namespace flushproof::props
