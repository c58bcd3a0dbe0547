#include "solver/prover.hpp"

#include <flushproof/core/refusal.hpp>

#include "solver/rounds.hpp"
#include "solver/sat.hpp"

namespace flushproof::solver {

class Prover::Impl {
 public:
  explicit Impl(Problem problem) : terms_(problem.is_out_of_time), problem_(std::move(problem)) {
    if (problem_.platform.memory != MemoryModel::sc) throw Refusal("Z3 covers --memory sc only");
    for (const auto& [primitive, what] : {std::pair{Primitive::migratable, "fp_migratable()"},
                                          {Primitive::call_after_grace_period, "call_rcu()"},
                                          {Primitive::end_access, "FP_TRANSLATED"}}) {
      if (!problem_.program->uses(primitive)) continue;
      throw Refusal(std::string("--engine z3 does not cover ") + what +
                    "\n  help: the other engines do");
    }
    for (const auto& known : known_assumptions)
      assumed_[known.assumption] = Truth::free(std::string(known.name));
    try {
      while (!encode()) {
      }
    } catch (const Unbounded& unbounded) {
      throw Refusal(std::string("Z3 can't encode the last state: ") + unbounded.what());
    }
  }

  void decide(const Assumptions<Concrete>& assumed, const Confirm& confirm, Outcome& outcome) {
    outcome.stats.transitions = run_->log().size();
    outcome.stats.rounds = rounds_->count();
    const auto ask = [&](const Truth& goal) {
      return satisfy(with_values(assumed, goal), problem_.poll);
    };
    try {
      if (const auto model = ask(violation_)) {
        outcome.counterexample = confirm(plan_in(*model), false);
        if (!outcome.counterexample) throw std::logic_error("Z3's counterexample does not replay");
        return;
      }
      explore_the_rest(ask, confirm, outcome);
    } catch (const Unknown& unknown) {
      outcome.stopped_by = std::string("Z3, which answered unknown (") + unknown.what() + ")";
    }
  }

  std::string smt2(const Assumptions<Concrete>& assumed) {
    const std::string rounds =
        run_->is_solo() ? "one thread" : std::to_string(rounds_->count()) + " rounds";
    return "; flushproof: sat if a run goes wrong, unsat if none does, with " + rounds +
           " and --unwind " + std::to_string(problem_.unwind) +
           ".\n; The first assertions give the hardware assumptions their values. The last is the "
           "violation.\n"
           "; roundR.cpuC.passes@FILE_LINE: in its turn of round R, CPU C does not stop before "
           "that step.\n" +
           to_smt2(with_values(assumed, violation_));
  }

 private:
  /// False if it has learned something that it should have known from the start.
  bool encode() {
    // These are counts, not seconds, so that the bound is the same on every machine.
    constexpr unsigned fewest_rounds = 3;
    constexpr unsigned most_rounds = 24;
    constexpr std::uint64_t large = 600;
    rounds_.emplace(run_.emplace(problem_, assumed_, lessons_));
    complete_ = run_->is_solo();
    for (bool enough = complete_; !enough;) {
      rounds_->add();
      if (run_->must_begin_again()) return false;
      const unsigned count = rounds_->count();
      const bool is_large = run_->size() >= large;
      complete_ =
          count > 1 && !is_large && !is_possible(run_->turns().needs_latest_round(), problem_.poll);
      enough = complete_ ||
               (problem_.rounds ? count == *problem_.rounds
                                : count == most_rounds || (count >= fewest_rounds && is_large));
    }
    rounds_->finish();
    violation_ = run_->violation() || rounds_->deadlock();
    return !run_->must_begin_again();
  }

  [[nodiscard]] std::vector<Truth> with_values(const Assumptions<Concrete>& assumed,
                                               const Truth& goal) const {
    std::vector<Truth> conditions;
    for (const auto& known : known_assumptions) {
      const Truth& variable = assumed_[known.assumption];
      conditions.push_back(assumed[known.assumption] ? variable : !variable);
    }
    conditions.push_back(goal);
    return conditions;
  }

  [[nodiscard]] Plan plan_in(const Model& model) const {
    Plan plan;
    for (const LoggedStep& step : run_->log()) {
      if (problem_.poll) problem_.poll();
      if (!model(step.happens)) continue;
      plan.push_back(step.planned);
      plan.back().action.choice = model(step.answer);
    }
    return plan;
  }

  /// With no violation, what is left to say is which covers and troubles some run reaches. One
  /// model often shows several, and one proof rules out all the others.
  template <class Ask>
  void explore_the_rest(const Ask& ask, const Confirm& confirm, Outcome& outcome) {
    std::map<Trouble, Truth> troubles = run_->troubles();
    for (;;) {
      Truth anything_new;
      for (const auto& trouble : troubles) anything_new = anything_new || trouble.second;
      for (std::size_t i = 0; i < outcome.cover_hits.size(); ++i) {
        if (outcome.cover_hits[i] == 0) anything_new = anything_new || run_->covers()[i];
      }
      const auto model = ask(anything_new);
      if (!model) break;
      for (std::size_t i = 0; i < outcome.cover_hits.size(); ++i) {
        if ((*model)(run_->covers()[i])) outcome.cover_hits[i] = 1;
      }
      for (auto trouble = troubles.begin(); trouble != troubles.end();) {
        if (!(*model)(trouble->second)) {
          ++trouble;
          continue;
        }
        // The concrete machine has the better error, and can tell whether a cut loop is stuck.
        outcome.counterexample = confirm(plan_in(*model), true);
        if (outcome.counterexample) return;
        record(trouble->first, outcome);
        trouble = troubles.erase(trouble);
      }
    }
    if (complete_) return;
    const std::string rounds = std::to_string(rounds_->count());
    outcome.bounds.push_back("--rounds " + rounds +
                             ": CPUs and their handlers take turns in order, " + rounds +
                             " times each");
  }

  static void record(const Trouble& trouble, Outcome& outcome) {
    if (trouble.kind == Trouble::Kind::refusal) throw Refusal(trouble.text);
    if (trouble.kind == Trouble::Kind::unknown) outcome.stopped_by = trouble.text;
    if (trouble.kind == Trouble::Kind::bound) outcome.bounds.push_back(trouble.text);
  }

  Terms terms_;
  Problem problem_;
  Assumptions<Symbolic> assumed_;
  Lessons lessons_;
  std::optional<Run> run_;
  std::optional<Rounds> rounds_;
  bool complete_ = false;
  Truth violation_;
};

Prover::Prover(Problem problem) : impl_(std::make_unique<Impl>(std::move(problem))) {}
Prover::~Prover() = default;

void Prover::decide(const Assumptions<Concrete>& assumed, const Confirm& confirm,
                    Outcome& outcome) {
  impl_->decide(assumed, confirm, outcome);
}

std::string Prover::smt2(const Assumptions<Concrete>& assumed) { return impl_->smt2(assumed); }

}  // namespace flushproof::solver
