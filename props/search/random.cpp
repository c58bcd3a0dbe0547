#include "props/random.hpp"

#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include "props/run/deadlock.hpp"
#include "props/search/explorer.hpp"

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
  Impl(const System& system, Budget& budget, Outcome& outcome)
      : explorer_(system, budget, Fusion::certain, outcome),
        stats_(&outcome.stats),
        state_(explorer_.start()) {}

  Violation run(const Interleaving& interleaving) {
    explorer_.begin_run();
    ++stats_->runs;
    state_.budget().note(stats_->runs, "runs");
    state_ = explorer_.start();
    path_.clear();
    violation_ = Violation::none;

    follow(interleaving);
    finish();
    if (violation_ == Violation::none && is_deadlocked(state_)) violation_ = Violation::deadlock;
    if (violation_ != Violation::none) failure_ = {path_, violation_};
    return violation_;
  }

  void conclude() { explorer_.conclude(failure_.first, failure_.second); }

 private:
  void follow(const Interleaving& interleaving) {
    // A turn that is blocked, or that fp_assume ends, is drawn again and not wasted.
    constexpr unsigned attempts = 8;
    Cpu cpu = 0;
    for (const std::uint32_t choice : interleaving.choices) {
      Draws draws(choice);
      const auto answer = [&](std::uint64_t count) -> std::uint64_t {
        return count == 2 ? (draws.eighths(interleaving.yes) ? 1 : 0) : draws.below(count);
      };
      for (unsigned attempt = 0; attempt < attempts; ++attempt) {
        if (violation_ != Violation::none) return;
        const auto moves = possible_moves();
        if (moves.empty()) return;
        auto own = std::ranges::equal_range(moves, cpu, {}, &Action::cpu);
        if (own.empty() || !draws.eighths(interleaving.stay)) own = moves;
        const Action next = own[static_cast<std::ptrdiff_t>(draws.below(own.size()))];
        cpu = next.cpu;
        if (take(cpu, next.move, answer)) break;
      }
    }
  }

  /// Says no wherever that lets the run go on.
  void finish() {
    constexpr std::uint64_t most_rounds = 1024;
    State lap_start = state_;
    for (std::uint64_t round = 1; round <= most_rounds; ++round) {
      for (const Action& next : possible_moves()) {
        if (violation_ != Violation::none) return;
        Draws draws(round);
        if (options(state_, next.cpu, next.move) > 0 &&
            !take(next.cpu, next.move, [](std::uint64_t) { return 0UL; })) {
          take(next.cpu, next.move, [&](std::uint64_t count) { return draws.below(count); });
        }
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

  /// One transition. False, with nothing changed, if the run could not go on from it.
  template <class Answer>
  bool take(Cpu cpu, Move move, const Answer& answer) {
    constexpr unsigned most_choices = 4;
    state_.budget().poll();
    const std::size_t length = path_.size();
    State next = state_;
    Transition transition{.result = {}, .open = true};
    for (unsigned i = 0; transition.open && i < most_choices; ++i, move = Move::run) {
      transition = explorer_.advance(next, {cpu, move, answer(options(next, cpu, move))}, path_);
    }
    violation_ = transition.result.violation;
    if (transition.result.status != Status::done && violation_ == Violation::none) {
      path_.resize(length);
      return false;
    }
    ++stats_->transitions;
    state_ = next;
    return true;
  }

  Explorer explorer_;
  Stats* stats_;
  State state_;
  Schedule path_;
  Violation violation_ = Violation::none;
  std::pair<Schedule, Violation> failure_;
};

Runner::Runner(const System& system, Budget& budget, Outcome& outcome)
    : impl_(std::make_unique<Impl>(system, budget, outcome)) {}
Runner::~Runner() = default;
Violation Runner::run(const Interleaving& interleaving) { return impl_->run(interleaving); }
void Runner::conclude() { impl_->conclude(); }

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

Outcome sample(const System& system, Budget& budget, std::uint64_t seed, std::uint32_t runs) {
  return run_engine(system, budget, Engine::random, [&](Outcome& outcome) {
    Runner runner(system, budget, outcome);
    std::optional<Outcome> at_failure;
    // RapidCheck would take an exception for a failure, and try to shrink it.
    std::exception_ptr error;
    const rc::Gen<Interleaving> generator = interleavings();
    const auto property = [&] {
      if (error) return true;
      try {
        if (runner.run(*generator) == Violation::none) return true;
        if (!at_failure) at_failure = outcome;
      } catch (...) {
        error = std::current_exception();
      }
      return false;
    };

    rc::detail::TestParams parameters;
    parameters.seed = seed;
    parameters.maxSuccess = static_cast<int>(runs);
    rc::detail::TestListenerAdapter silent;
    rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters, silent,
                              std::unordered_map<std::string, rc::detail::Reproduce>{});
    if (at_failure) {
      outcome = *at_failure;  // shrinking is no part of the figures
      runner.conclude();
    } else if (error) {
      std::rethrow_exception(error);
    }
  });
}

}  // namespace flushproof::props
