// The result of a check, from any engine.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/trace.hpp"

namespace flushproof {

enum class Verdict : std::uint8_t {
  holds,
  holds_bounded,
  not_found,
  violated,
  vacuous,
  inconclusive,
};

inline constexpr std::array<std::string_view, 6> verdict_names{
    "holds", "holds-bounded", "not-found", "violated", "vacuous", "inconclusive"};

constexpr std::string_view name(Verdict verdict) {
  return verdict_names.at(static_cast<std::size_t>(verdict));
}

enum class Engine : std::uint8_t { exhaustive, random, z3 };

inline constexpr std::array<std::string_view, 3> engine_names{"exhaustive", "random", "z3"};

constexpr std::string_view name(Engine engine) {
  return engine_names.at(static_cast<std::size_t>(engine));
}

/// How the exhaustive engine keeps its states: one by one, or in decision diagrams.
enum class Strategy : std::uint8_t { automatic, explicit_states, diagram };

inline constexpr std::array<std::string_view, 3> strategy_names{"auto", "explicit", "diagram"};

constexpr std::string_view name(Strategy strategy) {
  return strategy_names.at(static_cast<std::size_t>(strategy));
}

struct Stats {
  /// Distinct states stored. Random runs store none.
  std::uint64_t states = 0;
  std::uint64_t transitions = 0;
  std::uint64_t runs = 0;
  /// For Z3, whose `transitions` are the steps in its formula.
  std::uint64_t rounds = 0;
  /// The one that these figures are from. Diagrams run each transition once for many states.
  Strategy strategy = Strategy::explicit_states;
  /// For diagrams: their work, as the states that the explicit search gets through in that time.
  std::uint64_t diagram_effort = 0;

  /// A measure of a search's time that is the same on every machine.
  [[nodiscard]] std::uint64_t effort() const {
    return strategy == Strategy::diagram ? diagram_effort : states;
  }
};

/// A template, so that an Outcome can hold it.
template <class Searched>
struct RaceWith {
  std::string name;
  Searched outcome{};
  /// By function, whether a run has entered it, if that was noted.
  std::vector<bool> entered{};
};

struct Outcome {
  Engine engine = Engine::exhaustive;
  std::optional<Counterexample> counterexample{};
  /// The limit or signal that stopped the search, if one did.
  std::optional<std::string> stopped_by{};
  /// In words, each bound that cut some run short.
  std::vector<std::string> bounds{};
  /// A limit of ours that has cut some run short. An exhaustive search goes on, as it may yet find
  /// a violation, and else ends as stopped by it.
  std::optional<std::string> limit{};
  /// For each of the program's covers: the random runs that hit it, or 1 if a search did.
  std::vector<std::uint64_t> cover_hits{};
  Stats stats{};
  /// If the program has races, the fields above sum these up, and have the first violation.
  std::vector<RaceWith<Outcome>> races{};
  /// Only some of the races were searched, so a cover may be for the others.
  bool is_part = false;

  [[nodiscard]] bool misses_cover() const {
    const auto missed = static_cast<std::size_t>(std::ranges::count(cover_hits, 0));
    return missed > 0 && (!is_part || missed == cover_hits.size());
  }

  /// The one place where a verdict is decided.
  [[nodiscard]] Verdict verdict() const {
    if (counterexample) return Verdict::violated;
    if (stopped_by) return Verdict::inconclusive;
    const bool complete = engine != Engine::random && bounds.empty();
    if (misses_cover()) {
      return complete ? Verdict::vacuous : Verdict::inconclusive;
    }
    if (engine == Engine::random) return Verdict::not_found;
    return complete ? Verdict::holds : Verdict::holds_bounded;
  }
};

using Race = RaceWith<Outcome>;

}  // namespace flushproof
