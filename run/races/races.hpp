// The races of a program, each searched alone, side by side.
#pragma once

#include <functional>
#include <mutex>

#include "ir/outcome.hpp"
#include "run/profile.hpp"
#include "run/races/set_up.hpp"
#include "run/races/sharing.hpp"
#include "run/races/twin.hpp"

namespace flushproof::props {

/// An engine's run on one race.
using RaceSearch = std::function<Outcome(const System&, Budget&)>;

/// It remembers what it has settled, and what each race shares, so a short round of searches costs
/// a later, full one nothing.
class Races {
 public:
  struct Round {
    /// By name. All, if unset.
    std::function<bool(const std::string&)> wants{};
    /// In states. A race that meets it is left for a later round.
    std::optional<std::uint64_t> cap{};
    /// Whether no later race is wanted after this one.
    std::function<bool(const Race&)> is_enough{};
    /// Otherwise every access is a step.
    bool learns_sharing = true;
    /// How far the search goes on past a violation. A race that has gone less far is searched
    /// again.
    unsigned depth = 0;
  };

  /// Runs set-up. If `system` has a profile, that says what to note, and is not written to.
  Races(const System& system, Budget& budget);

  /// Each once, in order.
  [[nodiscard]] std::vector<std::string> names() const;
  /// Of those whose set-up goes wrong, perhaps before their names are whole.
  [[nodiscard]] std::set<std::string> failed() const;
  /// Gives the sum of the wanted races, as far as the one that is enough.
  Outcome run(const Round& round, Budget& budget, const RaceSearch& search);

  /// What comes of the steps of another program's run, in the same race. That is no search.
  [[nodiscard]] std::optional<Counterexample> follow(const Counterexample& run,
                                                     Budget& budget) const;

  /// Whether another program's set-up leaves that race the very same machines.
  [[nodiscard]] bool starts_as(const Races& other, const std::string& name) const;
  /// As Race::reached, for all ways through it.
  [[nodiscard]] const std::vector<bool>& reached_in_set_up() const { return reached_in_set_up_; }

  /// From now on `program`, whose races `other` has, runs as a Twin where that can be.
  void set_twin(std::shared_ptr<const Program> program, const Races& other,
                std::vector<bool> changed);
  /// What that has run.
  [[nodiscard]] const std::optional<Profile>& twin_profile() const { return twin_profile_; }

  /// Of set-up and all searches so far.
  [[nodiscard]] const std::optional<Profile>& profile() const { return profile_; }
  [[nodiscard]] const Consulted& consulted() const { return consulted_; }

 private:
  struct Way {
    std::shared_ptr<const Start> start;
    std::unique_ptr<Sharing> sharing{};
    Race race{};
    /// In set-up.
    bool has_failed = false;
    bool is_settled = false;
    /// The last search's, so that it is not made again.
    std::uint64_t cap = 0;
    unsigned depth = 0;
  };

  void search_way(Way& way, const Round& round, Budget budget, const RaceSearch& search);

  System system_;
  std::optional<Profile> profile_;
  std::vector<bool> reached_in_set_up_;
  std::shared_ptr<const Program> twin_;
  std::vector<bool> changed_;
  std::optional<Profile> twin_profile_;
  Consulted consulted_;
  std::vector<Way> ways_;
  std::mutex mutex_;
};

/// replay(), for a system with a start. `shared` is Counterexample::shared.
std::optional<Counterexample> follow_race(System system,
                                          const std::optional<std::vector<Address>>& shared,
                                          const Schedule& schedule, Budget& budget);

/// Searches one race anew, on a changed machine. `answers` are those of its Start.
Outcome search_race(const System& system, const std::vector<std::uint64_t>& answers, Budget& budget,
                    const RaceSearch& search);

/// Adds a run that goes wrong to a sum of races, and to its own race there.
void add_run(Outcome& sum, const Counterexample& run);

/// `wanted` is a race's name, or some of its parts.
bool is_race_among(const std::string& name, const std::string& wanted);

}  // namespace flushproof::props
