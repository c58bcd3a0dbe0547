// A job's races, with the engine and the --race that its options name.
#pragma once

#include "analysis/findings.hpp"
#include "request/request.hpp"
#include "run/races/races.hpp"
#include "run/reduction/lessons.hpp"

namespace flushproof::analysis {

class Racing {
 public:
  using Filter = std::function<bool(const std::string&)>;
  using Enough = std::function<bool(const Race&)>;

  /// Runs set-up. Throws Refusal if --race names none.
  Racing(props::System system, props::Budget budget, Options options,
         const std::set<std::string>& measured = {});

  /// A short search of each, which settles the small ones, and finds most that goes wrong.
  Outcome hunt(const Filter& wants = {}, const Enough& is_enough = {});
  /// `cap` is in states, for each race.
  Outcome settle(const Filter& wants = {}, const Enough& is_enough = {},
                 std::optional<std::uint64_t> cap = {}, Depth depth = Depth::first);

  [[nodiscard]] props::Races& races() { return races_.value(); }
  [[nodiscard]] const props::Budget& budget() const { return budget_; }
  [[nodiscard]] const props::Profile& profile() const { return races_->profile().value(); }
  [[nodiscard]] const Consulted& consulted() const { return races_->consulted(); }

 private:
  /// What is known of one way through set-up. A search begins again whenever its guess at what is
  /// shared proves wrong, and need not find this again.
  struct Progress {
    /// Of the first search, or of the last that went on to its end.
    std::optional<Outcome> outcome{};
    std::vector<Counterexample> further{};
    props::Lessons lessons{};
  };

  Outcome go_on(props::System system, props::Budget& budget, Depth depth);
  Progress& progress_of(const props::System& system);
  [[nodiscard]] Filter among_named(const Filter& wants) const;
  [[nodiscard]] Outcome search_one(const props::System& system, props::Budget& budget) const;

  props::Budget budget_;
  Options options_;
  std::optional<props::Races> races_;
  std::set<std::string> named_;
  std::map<const Start*, Progress> progress_;
  std::mutex mutex_;
};

}  // namespace flushproof::analysis
