// The result of a check, from any engine.
#pragma once

#include <array>
#include <cstdint>
#include <map>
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
  /// Of one way through set-up, if it was noted: whether its searches have reached each
  /// instruction, counted through all functions.
  std::vector<bool> reached{};
  /// Another version of the program has been run beside every search of it, and done the same.
  bool keeps_step = false;
  Consulted consulted{};
};

/// Why a retire or a promise checks nothing. A later one has come further.
enum class Flaw : std::uint8_t {
  unpromised,  ///< what it retires is neither promised nor freed
  nothing_retired,
  other_space,  ///< what was retired belongs to another address space
  not_executable,
  no_user,  ///< no CPU runs that address space in user mode from then on
  no_root,  ///< one does, but has loaded no root
  none,
};

/// How far the furthest run has got.
enum class Ending : std::uint8_t { unknown, none, before_final, whole };

struct Outcome {
  Engine engine = Engine::exhaustive;
  std::optional<Counterexample> counterexample{};
  /// The other findings, if the search went on past the first.
  std::vector<Counterexample> further{};
  /// It did, and came to its end.
  bool has_all_findings = false;
  /// Or else what ended it early.
  std::optional<std::string> findings_cut_by{};
  /// The limit or signal that stopped the search, if one did.
  std::optional<std::string> stopped_by{};
  /// In words, each bound that cut some run short.
  std::vector<std::string> bounds{};
  /// A limit of ours that has cut some run short. An exhaustive search goes on, as it may yet find
  /// a violation, and else ends as stopped by it.
  std::optional<std::string> limit{};
  /// For each of the program's covers: the random runs that hit it, or 1 if a search did.
  std::vector<std::uint64_t> cover_hits{};
  /// A promise that checks nothing does not count as hit. By cover, this says why.
  std::map<std::uint32_t, Flaw> promises{};
  /// Of each line that retires something, or writes code.
  std::map<Location, Flaw> retires{};
  Ending ending = Ending::unknown;
  Stats stats{};
  /// If the program has races, the fields above sum these up, and have the first violation.
  std::vector<RaceWith<Outcome>> races{};
  /// Only some of the races were searched, so a cover may be for the others.
  bool is_part = false;

  [[nodiscard]] bool misses_cover() const {
    const auto missed = static_cast<std::size_t>(std::ranges::count(cover_hits, 0));
    return missed > 0 && (!is_part || missed == cover_hits.size());
  }

  [[nodiscard]] bool checks_nothing() const {
    const auto is_unpromised = [](const auto& row) { return row.second != Flaw::none; };
    const auto is_idle = [](const auto& race) {
      return !race.outcome.counterexample && race.outcome.checks_nothing();
    };
    return misses_cover() || ending == Ending::none || ending == Ending::before_final ||
           (!is_part && std::ranges::any_of(retires, is_unpromised)) ||
           std::ranges::any_of(races, is_idle);
  }

  /// The one place where a verdict is decided.
  [[nodiscard]] Verdict verdict() const {
    if (counterexample) return Verdict::violated;
    if (stopped_by) return Verdict::inconclusive;
    const bool complete = engine != Engine::random && bounds.empty();
    if (checks_nothing()) return complete ? Verdict::vacuous : Verdict::inconclusive;
    if (engine == Engine::random) return Verdict::not_found;
    return complete ? Verdict::holds : Verdict::holds_bounded;
  }

  void add_bound(const std::string& bound) {
    if (std::ranges::count(bounds, bound) == 0) bounds.push_back(bound);
  }

  /// Takes in what another search of the same runs, or of others, has got to.
  void add_reach(const Outcome& other) {
    const auto add = [](auto& flaws, const auto& more) {
      for (const auto& [key, flaw] : more) flaws[key] = std::max(flaws[key], flaw);
    };
    add(promises, other.promises);
    add(retires, other.retires);
    ending = std::max(ending, other.ending);
    if (!stopped_by) stopped_by = other.stopped_by;
    if (!limit) limit = other.limit;
    for (const std::string& bound : other.bounds) add_bound(bound);
    cover_hits.resize(std::max(cover_hits.size(), other.cover_hits.size()));
    for (std::size_t i = 0; i < other.cover_hits.size(); ++i) {
      cover_hits[i] = other.engine == Engine::random ? cover_hits[i] + other.cover_hits[i]
                                                     : std::max(cover_hits[i], other.cover_hits[i]);
    }
  }
};

using Race = RaceWith<Outcome>;

}  // namespace flushproof
