// The exhaustive engine. Each call throws Refusal if a run reaches something that is not modelled.
// A counterexample has been minimised, and replayed on the plain model.
#pragma once

#include "ir/outcome.hpp"
#include "run/budget.hpp"
#include "run/system.hpp"

namespace flushproof::props {

/// Covers every interleaving. Without `reduce`, each one is really taken. A strategy changes no
/// verdict, though of several violations it may find another. Throws Refusal if diagrams are asked
/// for where they can't be used.
Outcome search(const System& system, Budget& budget, bool reduce = true,
               Strategy strategy = Strategy::automatic);

/// The same search, in which a violation only ends its own run, which diagrams can't do. The
/// outcome is no verdict. If `known` is given, it has a `further` finding for each other symptom,
/// and those are added to it. If one comes within `hasty` states, it ends there, and is `is_part`.
Outcome tour(const System& system, Budget& budget, bool reduce = true,
             std::set<Symptom>* known = nullptr, std::uint64_t hasty = 0);

}  // namespace flushproof::props
