#include "props/random.hpp"

#include <rapidcheck.h>
#include <boost/container/static_vector.hpp>

#include "props/visits.hpp"
#include "run/livelock.hpp"
#include "run/reduction/explorer.hpp"

namespace flushproof::props {

/// The decisions of one transition, all drawn from one choice.
class Draws {
 public:
  explicit Draws(std::uint64_t choice) : choice_(choice) {}

  std::uint64_t below(std::uint64_t count) {
    return hash_mix(hash_mix(choice_, 0), hash_mix(++drawn_, 0)) % count;
  }
  bool eighths(unsigned odds) { return below(8) < odds; }

 private:
  std::uint64_t choice_;
  std::uint64_t drawn_ = 0;
};

class Runner::Impl {
 public:
  Impl(const System& system, Budget& budget, Outcome& outcome, std::atomic<std::uint64_t>* begun)
      : explorer_(system, budget, Fusion::certain, outcome),
        stats_(&outcome.stats),
        begun_(begun),
        state_(explorer_.start()),
        visits_(state_) {
    explorer_.watch([this](const State& state) { visits_.meet(state); });
  }

  Violation run(const Interleaving& interleaving) {
    explorer_.begin_run();
    ++stats_->runs;
    state_.budget().note(begun_ != nullptr ? ++*begun_ : stats_->runs, "runs");
    state_ = explorer_.start();
    path_.clear();
    violation_ = Violation::none;

    constexpr unsigned runs_per_guessing = 4;
    const auto& choices = interleaving.choices;
    explorer_.reordering().allow_guesses(!choices.empty() &&
                                         choices.front() % runs_per_guessing == 0);
    follow(interleaving);
    finish();
    if (violation_ == Violation::none && is_stuck_for_good(state_))
      violation_ = Violation::deadlock;
    if (violation_ != Violation::none) failure_ = {path_, violation_};
    visits_.end_run(violation_ != Violation::none);
    return violation_;
  }

  void conclude() { explorer_.conclude(failure_.first, failure_.second); }
  void judge_vacuity() { explorer_.judge_vacuity(); }

 private:
  /// A transition that has been tried, but not yet made.
  struct Candidate {
    // An aggregate would be cleared first, all of its unused ids too.
    explicit Candidate(const State& from) : state(from) {}  // NOLINT(modernize-pass-by-value)

    State state;
    Schedule steps{};
    std::vector<std::uint32_t> covers{};
    Violation violation = Violation::none;
    /// In `visits_`, once it has been compared.
    std::size_t place = 0;
  };

  /// Each choice draws a few transitions, and makes the one that leads where runs have least been.
  /// Blind draws need thousands of runs for a race of three narrow windows.
  void follow(const Interleaving& interleaving) {
    constexpr unsigned attempts = 8;
    constexpr unsigned compared = 3;
    Cpu cpu = 0;
    for (const std::uint32_t choice : interleaving.choices) {
      const auto moves = possible_moves();
      if (violation_ != Violation::none || moves.empty()) return;
      Draws draws(choice);
      const auto answer = [&](std::uint64_t count) -> std::uint64_t {
        if (count != 2) return draws.below(count);
        return draws.eighths(interleaving.yes) ? 1 : 0;
      };
      std::optional<Candidate> best;
      for (unsigned attempt = 0, found = 0; attempt < attempts && found < compared; ++attempt) {
        auto own = std::ranges::equal_range(moves, cpu, {}, &Action::cpu);
        if (own.empty() || attempt > 0 || !draws.eighths(interleaving.stay)) own = moves;
        const Action next = own[static_cast<std::ptrdiff_t>(draws.below(own.size()))];
        auto candidate = try_move(next, answer);
        if (!candidate) continue;
        ++found;
        candidate->place = visits_.place_of(candidate->state);
        if (!best || staleness(*candidate) < staleness(*best)) best = std::move(candidate);
      }
      if (!best) continue;
      cpu = best->steps.front().cpu;
      make(*best);
      visits_.note(best->place);
    }
  }

  [[nodiscard]] unsigned staleness(const Candidate& candidate) const {
    return candidate.violation != Violation::none ? 0 : visits_.count(candidate.place) + 1;
  }

  /// Says no wherever that lets the run go on.
  void finish() {
    constexpr std::uint64_t most_rounds = 1024;
    State lap_start = state_;
    for (std::uint64_t round = 1; round <= most_rounds; ++round) {
      for (const Action& next : possible_moves()) {
        if (violation_ != Violation::none) return;
        if (next.move == Move::migrate || options(state_, next.cpu, next.move) == 0) continue;
        Draws draws(round);
        auto candidate = try_move(next, [](std::uint64_t) { return 0UL; });
        if (!candidate)
          candidate = try_move(next, [&](std::uint64_t count) { return draws.below(count); });
        if (candidate) make(*candidate);
      }
      if (state_ == lap_start) return;
      if (std::has_single_bit(round)) lap_start = state_;
    }
  }

  /// Sorted by CPU.
  [[nodiscard]] boost::container::static_vector<Action, all_moves.size() * max_cpus>
  possible_moves() const {
    boost::container::static_vector<Action, all_moves.size() * max_cpus> moves;
    for (Cpu cpu = 0; cpu < state_.cpus(); ++cpu) {
      for (const Move move : all_moves) {
        if (options(state_, cpu, move) > 0) moves.push_back({cpu, move, 0});
      }
    }
    return moves;
  }

  /// Nothing if it is blocked, or the run could not go on from it.
  template <class Answer>
  std::optional<Candidate> try_move(Action action, const Answer& answer) {
    constexpr unsigned most_choices = 4;
    state_.budget().poll();
    Candidate candidate{state_};
    Transition transition{.result = {}, .open = true};
    for (unsigned i = 0; transition.open && i < most_choices; ++i, action.move = Move::run) {
      const Offers offers = explorer_.offers(candidate.state, action.cpu, action.move);
      transition = explorer_.advance(candidate.state, offers[answer(offers.size())],
                                     candidate.steps, candidate.covers);
    }
    candidate.violation = transition.result.violation;
    if (transition.result.status == Status::done || candidate.violation != Violation::none)
      return candidate;
    explorer_.count(candidate.covers);  // fp_assume takes nothing back
    return std::nullopt;
  }

  void make(const Candidate& candidate) {
    ++stats_->transitions;
    explorer_.count(candidate.covers);
    path_.insert(path_.end(), candidate.steps.begin(), candidate.steps.end());
    state_ = candidate.state;
    violation_ = candidate.violation;
  }

  Explorer explorer_;
  Stats* stats_;
  std::atomic<std::uint64_t>* begun_;
  State state_;
  Schedule path_;
  Visits visits_;
  Violation violation_ = Violation::none;
  std::pair<Schedule, Violation> failure_;
};

Runner::Runner(const System& system, Budget& budget, Outcome& outcome,
               std::atomic<std::uint64_t>* begun)
    : impl_(std::make_unique<Impl>(system, budget, outcome, begun)) {}
Runner::~Runner() = default;
Violation Runner::run(const Interleaving& interleaving) { return impl_->run(interleaving); }
void Runner::conclude() { impl_->conclude(); }
void Runner::judge_vacuity() { impl_->judge_vacuity(); }

std::ostream& operator<<(std::ostream& out, const Interleaving& interleaving) {
  return out << "stay " << interleaving.stay << "/8, yes " << interleaving.yes << "/8, choices "
             << to_text(interleaving.choices);
}

rc::Gen<Interleaving> interleavings() {
  namespace gen = rc::gen;
  // Without resize(), RapidCheck would keep the numbers small. A smaller one is no simpler.
  const auto choice = gen::noShrink(gen::resize(rc::kNominalSize, gen::arbitrary<std::uint32_t>()));
  return gen::build<Interleaving>(
      gen::set(&Interleaving::stay, gen::element(7U, 6U, 4U, 0U)),
      gen::set(&Interleaving::yes, gen::element(2U, 4U, 6U, 7U)),
      gen::set(&Interleaving::choices,
               gen::scale(4, gen::container<std::vector<std::uint32_t>>(choice))));
}

}  // namespace flushproof::props
