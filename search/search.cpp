// The exhaustive engine: the explicit search, decision diagrams, and the choice between them.
#include "search/search.hpp"

#include <flushproof/core/refusal.hpp>

#include "run/engine.hpp"
#include "search/diagram/search.hpp"
#include "search/explicit/breadth_first.hpp"

namespace flushproof::props {
namespace {

/// The explicit search, begun again whenever one of its guesses proves wrong.
class ExplicitSearch {
 public:
  ExplicitSearch(Explorer& explorer, Stats& stats, bool is_tour = false)
      : explorer_(&explorer), stats_(&stats), is_tour_(is_tour) {
    begin();
  }

  /// False once it is over, and has put any counterexample in the explorer's outcome.
  bool advance() {
    const Id before = search_->expanded();
    const bool goes_on = search_->advance();
    effort_ += search_->expanded() - before;
    *stats_ = search_->stats();
    if (explorer_->claim_broken()) {
      // Going on for a while finds further shared cells, and so saves further restarts.
      restart_at_ = std::min(restart_at_, 2 * std::uint64_t{before});
      if (goes_on && search_->expanded() < restart_at_) return true;
      explorer_->withdraw_claims();
      begin();
      return true;
    }
    if (search_->violation() != Violation::none)
      explorer_->conclude(search_->route_to_violation().steps, search_->violation());
    return goes_on;
  }

  /// True if it is over before it has gone on from that many states in all.
  bool ends_within(std::uint64_t effort) {
    while (effort_ < effort) {
      if (!advance()) return true;
    }
    return false;
  }

 private:
  void begin() {
    search_ = std::make_unique<BreadthFirst>(*explorer_, BreadthFirst::Rules{is_tour_});
    search_->add_root(explorer_->start());
    restart_at_ = UINT64_MAX;
  }

  Explorer* explorer_;
  Stats* stats_;
  bool is_tour_;
  std::unique_ptr<BreadthFirst> search_;
  std::uint64_t effort_ = 0;
  std::uint64_t restart_at_ = 0;
};

/// Both strategies by turns. The turns are measured in work and not in time, so that the same one
/// wins on every machine.
class Portfolio {
 public:
  Portfolio(const System& system, Budget& budget, Fusion fusion, Outcome& outcome)
      : budget_(&budget),
        outcome_(&outcome),
        explorer_(system, budget, fusion, outcome),
        explicit_(explorer_, explicit_stats_) {
    explorer_.begin_run();
  }

  void run_explicit() {
    while (note_explicit(explicit_.advance())) budget_->note(explicit_stats_.states, "states");
  }

  /// Diagrams that can't do the job leave it to the explicit search, or else stop.
  void run_diagram(bool is_alone) {
    // Small machines and shallow bugs are over before diagrams pay.
    const std::uint64_t head_start = explorer_.system().sharing != nullptr ? 100'000 : 4'000;
    if (!is_alone && note_explicit(explicit_.ends_within(head_start))) return;
    try {
      Explorer own(explorer_, explorer_.system(), *budget_, *outcome_);
      diagram::search(own, [&](const diagram::Report& report) {
        outcome_->stats = report.stats;
        budget_->note(report.stats.states, "states", report.stats.effort());
        if (!is_alone) give_turn(report);
      });
    } catch (const ExplicitWon&) {
      outcome_->stats = explicit_stats_;
    } catch (const diagram::GiveUp& why) {
      if (is_alone) throw Stopped(std::string("--strategy diagram, as ") + why.what());
      run_explicit();
    }
  }

 private:
  struct ExplicitWon {};

  bool note_explicit(bool result) {
    outcome_->stats = explicit_stats_;
    return result;
  }

  void give_turn(const diagram::Report& report) {
    // It finds the shallowest bug, also among endless states, where diagrams can lose their way.
    // A state of its costs more under tso and weak, and the first try of diagrams finds most bugs.
    const std::uint64_t small_share =
        explorer_.system().platform.memory == MemoryModel::sc ? 16 : 64;
    constexpr std::uint64_t for_a_trace = 200'000;
    constexpr std::uint64_t trial = 300'000;
    most_covered_ = std::max(most_covered_, report.stats.states);
    const std::uint64_t lag =
        report.stats.effort() - std::min(report.stats.effort(), most_covered_);
    std::uint64_t turn = std::max(report.stats.effort() / small_share, lag / 2);
    if (report.has_violation) turn = std::max(report.stats.effort(), for_a_trace);
    if (explicit_.ends_within(turn)) throw ExplicitWon{};
    if (!report.has_violation && lag > trial)
      throw diagram::GiveUp("its states have too little in common");
  }

  Budget* budget_;
  Outcome* outcome_;
  Explorer explorer_;
  Stats explicit_stats_;
  ExplicitSearch explicit_;
  /// By diagrams, in any of their tries.
  std::uint64_t most_covered_ = 0;
};

}  // namespace

Outcome search(const System& system, Budget& budget, bool reduce, Strategy strategy) {
  const auto obstacle = diagram::obstacle(system);
  if (obstacle && strategy == Strategy::diagram)
    throw Refusal("--strategy diagram can't be used, as " + *obstacle);
  Outcome result = run_engine(system, budget, Engine::exhaustive, [&](Outcome& outcome) {
    for (System finer = system; finer.repeats_kept <= most_repeats_kept;) {
      try {
        Portfolio portfolio(finer, budget, reduce ? Fusion::optimistic : Fusion::none, outcome);
        if (obstacle || strategy == Strategy::explicit_states) return portfolio.run_explicit();
        return portfolio.run_diagram(strategy == Strategy::diagram);
      } catch (const TooCoarse&) {
        finer.repeats_kept = (3 * finer.repeats_kept) + 2;
      }
    }
    throw Stopped("a limit of " + std::to_string(most_repeats_kept) +
                  " times that one old value is told apart");
  });
  if (result.limit && !result.counterexample && !result.stopped_by)
    result.stopped_by = "a limit of " + *result.limit;
  // Each strategy has counted them.
  for (std::uint64_t& hits : result.cover_hits) hits = std::min<std::uint64_t>(hits, 1);
  return result;
}

Outcome tour(const System& system, Budget& budget, std::uint64_t most_states, bool reduce) {
  return run_engine(system, budget, Engine::exhaustive, [&](Outcome& outcome) {
    Explorer explorer(system, budget, reduce ? Fusion::optimistic : Fusion::none, outcome);
    explorer.begin_run();
    for (ExplicitSearch search(explorer, outcome.stats, true); search.advance();) {
      budget.note(outcome.stats.states, "states");
      if (outcome.stats.states > most_states)
        throw Stopped("a limit of " + std::to_string(most_states) + " states");
    }
  });
}

}  // namespace flushproof::props
