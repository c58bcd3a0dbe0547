#include "analysis/racing.hpp"

#include <fmt/format.h>

#include "analysis/job.hpp"
#include "support/text.hpp"

namespace flushproof::analysis {
namespace {

/// "a, b / c, d": the parts that stand at each place of a name.
std::string parts_of(const std::vector<std::string>& names) {
  std::vector<std::vector<std::string_view>> places;
  for (const std::string& name : names) {
    for (std::size_t place = 0; const std::string_view part : split(name, '/')) {
      if (place == places.size()) places.emplace_back();
      auto& known = places[place++];
      if (std::ranges::count(known, part) == 0) known.push_back(part);
    }
  }
  std::string text;
  for (const auto& parts : places) text += fmt::format("\n    {}", fmt::join(parts, ", "));
  return text;
}

}  // namespace

Racing::Racing(props::System system, props::Budget budget, Options options,
               const std::set<std::string>& measured)
    : budget_(std::move(budget)), options_(std::move(options)) {
  props::Profile wanted(*system.program, measured);
  system.profile = &wanted;
  budget_.begin_search();
  const std::vector<std::string> names = races_.emplace(system, budget_).names();
  if (names.empty()) throw Refusal("no run gets to the end of fp_setup");
  const std::string& race = options_.race.value_or("");
  const bool is_whole = std::ranges::count(names, race) > 0;
  for (const std::string& name : names) {
    if (!options_.race || (is_whole ? name == race : props::is_race_among(name, race)))
      named_.insert(name);
  }
  if (named_.empty()) named_ = races_->failed();
  if (named_.empty()) {
    throw Refusal("--race " + race + ": no such race" +
                  (names.front().empty()
                       ? ""
                       : "\n  a name has parts from these lines, with slashes between them:" +
                             parts_of(names)));
  }
  if (options_.smt2 && named_.size() > 1)
    throw Refusal("--smt2 needs one race\n  help: give --race");
}

Racing::Filter Racing::among_named(const Filter& wants) const {
  return [this, wants](const std::string& name) {
    return named_.contains(name) && (!wants || wants(name));
  };
}

Outcome Racing::search_one(const props::System& system, props::Budget& budget) const {
  Options own = options_;
  const std::uint64_t runs = own.runs.value_or(props::default_runs);
  own.runs = (runs + named_.size() - 1) / named_.size();
  std::unique_ptr<solver::Prover> prover;
  return run_chosen_engine(system, budget, own, prover);
}

Racing::Progress& Racing::progress_of(const props::System& system) {
  const std::scoped_lock lock(mutex_);
  return progress_[system.start.get()];
}

Outcome Racing::go_on(props::System system, props::Budget& budget, Depth depth) {
  Progress& progress = progress_of(system);
  system.lessons = &progress.lessons;
  Outcome outcome = progress.outcome ? *progress.outcome : search_one(system, budget);
  if (!outcome.counterexample || system.has_wrong_guess()) {
    progress = {.lessons = {.is_large = progress.lessons.is_large}};
    return outcome;
  }
  progress.outcome = outcome;
  find_further(system, budget, options_, depth, outcome, &progress.further);
  if (outcome.has_all_findings && !system.has_wrong_guess()) {
    progress.outcome = outcome;
    if (depth != Depth::runs) progress.lessons = {};
  }
  return outcome;
}

Outcome Racing::hunt(const Filter& wants, const Enough& is_enough) {
  constexpr std::uint64_t short_search = 1;
  if (options_.engine.value_or(Engine::exhaustive) != Engine::exhaustive ||
      options_.strategy == Strategy::diagram) {
    return {};
  }
  // The cap is looked at after each batch of states.
  return races_->run({among_named(wants), short_search, is_enough, options_.reduce}, budget_,
                     [&](const props::System& system, props::Budget& budget) {
                       return props::search(system, budget, options_.reduce,
                                            Strategy::explicit_states);
                     });
}

Outcome Racing::settle(const Filter& wants, const Enough& is_enough,
                       std::optional<std::uint64_t> cap, Depth depth) {
  constexpr std::uint64_t fair_share = 200'000;
  const bool learns_sharing = options_.reduce && options_.engine != Engine::z3;
  const auto run = [&](std::optional<std::uint64_t> most, Depth until) {
    return races_->run(
        {among_named(wants), most, is_enough, learns_sharing, static_cast<unsigned>(until)},
        budget_, [&](const props::System& system, props::Budget& budget) {
          return go_on(system, budget, until);
        });
  };
  // Or one large race would use up the time of all that come after it.
  if (options_.timeout && !cap && named_.size() > 1 && learns_sharing &&
      options_.engine != Engine::random)
    run(fair_share, Depth::first);
  return run(cap, depth);
}

}  // namespace flushproof::analysis
