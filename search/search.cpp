// The exhaustive engine: the explicit search, decision diagrams, and the choice between them.
#include "search/search.hpp"

#include <flushproof/core/refusal.hpp>

#include "run/engine.hpp"
#include "search/diagram/search.hpp"
#include "search/explicit/search.hpp"

namespace flushproof::props {
namespace {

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
    explicit_.allow_rehearsal(true);
    while (note_explicit(explicit_.advance())) budget_->note(explicit_stats_.states, "states");
  }

  void finish() {
    explorer_.judge_vacuity();
    explorer_.leave_lessons();
  }

  /// Diagrams that can't do the job leave it to the explicit search, or else stop.
  void run_diagram(bool is_alone) {
    while (!is_alone && explicit_.effort() < head_start()) {
      if (!note_explicit(explicit_.advance())) return;
      budget_->note(explicit_stats_.states, "states");
    }
    explicit_.allow_rehearsal(false);
    if (!is_alone && finds_shallow_bug()) return;
    try {
      Explorer own(explorer_, explorer_.system(), *budget_, *outcome_);
      own.study_whole_states(false);
      diagram::search(own, [&](const diagram::Report& report) {
        outcome_->stats = report.stats;
        budget_->note(report.stats.states, "states", report.stats.effort());
        if (!is_alone) give_turn(report, own);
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

  /// Small machines and shallow bugs are over before diagrams pay. In a race most data is shared,
  /// and only the explicit search can leave out what real code does beside its races.
  [[nodiscard]] std::uint64_t head_start() const {
    const System& system = explorer_.system();
    if (system.sharing == nullptr) return 4'000;
    if (system.platform.memory != MemoryModel::weak) return 100'000;
    return 2'000'000;
  }

  /// Diagrams are slow to find what needs reordering, and slower to trace it.
  bool finds_shallow_bug() {
    if (explorer_.system().platform.memory != MemoryModel::weak) return false;
    Explorer own(explorer_, explorer_.system(), *budget_, *outcome_);
    return sample_starts(own, outcome_->stats);
  }

  void give_turn(const diagram::Report& report, const Explorer& of_diagrams) {
    // It finds the shallowest bug, also among endless states, where diagrams can lose their way.
    // A state of its costs more under tso and weak, and the first try of diagrams finds most bugs.
    const bool reorders = explorer_.system().platform.memory != MemoryModel::sc;
    const std::uint64_t small_share = reorders ? 64 : 16;
    constexpr std::uint64_t for_a_trace = 200'000;
    constexpr std::uint64_t trial = 300'000;
    most_covered_ = std::max(most_covered_, report.stats.states);
    const std::uint64_t lag =
        report.stats.effort() - std::min(report.stats.effort(), most_covered_);
    std::uint64_t turn = std::max(report.stats.effort() / small_share, lag / 2);
    if (report.has_violation) turn = std::max(report.stats.effort(), for_a_trace);
    if (report.has_violation && reorders && !std::exchange(has_taught_, true))
      explicit_.learn_from(of_diagrams);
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
  bool has_taught_ = false;
};

/// Gives `body` the system, and again with finer pasts for as long as it throws TooCoarse.
Outcome run_exhaustively(System system, Budget& budget, bool reduce,
                         const std::function<void(const System&, Outcome&)>& body) {
  system.breaks_symmetry = reduce;
  Outcome result = run_engine(system, budget, Engine::exhaustive, [&](Outcome& outcome) {
    for (System finer = system; finer.repeats_kept <= most_repeats_kept;) {
      try {
        return body(finer, outcome);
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

}  // namespace

Outcome search(const System& system, Budget& budget, bool reduce, Strategy strategy) {
  const auto obstacle = diagram::obstacle(system);
  if (obstacle && strategy == Strategy::diagram)
    throw Refusal("--strategy diagram can't be used, as " + *obstacle);
  return run_exhaustively(system, budget, reduce, [&](const System& finer, Outcome& outcome) {
    Portfolio portfolio(finer, budget, reduce ? Fusion::optimistic : Fusion::none, outcome);
    if (obstacle || strategy == Strategy::explicit_states) {
      portfolio.run_explicit();
    } else {
      portfolio.run_diagram(strategy == Strategy::diagram);
    }
    portfolio.finish();
  });
}

Outcome tour(const System& system, Budget& budget, bool reduce, std::set<Symptom>* known,
             std::uint64_t hasty) {
  return run_exhaustively(system, budget, reduce, [&](const System& finer, Outcome& outcome) {
    Explorer explorer(finer, budget, reduce ? Fusion::optimistic : Fusion::none, outcome);
    explorer.begin_run();
    for (ExplicitSearch search(explorer, outcome.stats, known);
         !outcome.is_part && search.advance();) {
      budget.note(outcome.stats.states, "states", search.effort());
      outcome.is_part = !outcome.further.empty() && search.effort() <= hasty;
    }
    explorer.leave_lessons();
  });
}

}  // namespace flushproof::props
