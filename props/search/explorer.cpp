#include "props/search/explorer.hpp"

#include "props/search/minimise.hpp"

namespace flushproof::props {

Explorer::Explorer(const System& system, Budget& budget, Fusion fusion, Outcome& outcome)
    : system_(&system),
      budget_(&budget),
      fusion_(fusion),
      outcome_(&outcome),
      reads_preemption_(system.program->uses(Primitive::read_preemption)),
      iret_matters_(system.platform.switches().serialising_drops_code &&
                    system.program->uses(Primitive::write_code)),
      hit_in_run_(system.program->covers.size()),
      hit_at_boot_(hit_in_run_),
      space_(system, budget),
      start_(boot()) {}

/// A long set-up is much quicker on the plain model, where nothing is kept of its states.
State Explorer::boot() {
  const World initial(*system_, *budget_);
  if (!system_->program->setup) return space_.intern(initial);
  World world = initial;
  const Action first{0, Move::run, 0};
  std::vector<bool> hit = hit_at_boot_;
  const StepResult result = take_step(world, first, [&](const Offer& offer, std::uint64_t) {
    if (offer.cover != no_index) hit[offer.cover] = true;
  });
  if (result.status != Status::done) return space_.intern(initial);
  boot_steps_ = {first};
  hit_at_boot_ = hit;
  return space_.intern(world);
}

void Explorer::begin_run() {
  hit_in_run_ = hit_at_boot_;
  for (std::size_t i = 0; i < hit_in_run_.size(); ++i)
    outcome_->cover_hits[i] += hit_in_run_[i] ? 1U : 0U;
}

void Explorer::note(const Offer& offer) {
  if (offer.cover != no_index && !hit_in_run_[offer.cover]) {
    hit_in_run_[offer.cover] = true;
    ++outcome_->cover_hits[offer.cover];
  }
  if (offer.bounded) note_bound("--unwind " + std::to_string(system_->unwind.value_or(0)));
}

void Explorer::note_bound(const std::string& bound) {
  if (std::ranges::count(outcome_->bounds, bound) == 0) outcome_->bounds.push_back(bound);
}

Explorer::Mover Explorer::mover_of(const Op<>& operation) const {
  return std::visit(
      Overloaded{
          // Masking, leaving user mode and entering a handler only ever hide things, so they can
          // wait. Their opposites only expose things, so they can come early.
          [](const op::SetIrqs& set) { return set.off ? right : left; },
          [&](const op::SetPreemption& set) {
            if (reads_preemption_) return neither;
            return set.off ? right : left;
          },
          [](const op::LeaveUser&) { return right; }, [](const op::EnterUser&) { return left; },
          [](const op::Interrupt& interrupt) {
            return interrupt.call.delivery == Delivery::posted ? neither : right;
          },
          [&](const op::ReturnFromInterrupt&) { return iret_matters_ ? neither : left; },
          []<class T>(const T&) {
            // A request that is pending early need not be taken early.
            if (OneOf<T, op::SendIpi, op::FirmwareCall, op::AwaitPosted>) return left;
            // A wait changes nothing, and once it is over no other CPU can make it wait again.
            const bool is_wait = OneOf<T, op::AwaitCalls, op::AwaitGracePeriod>;
            const bool is_own =
                OneOf<T, op::Fence, op::ReadIrqs, op::ReadPreemption, op::ReadAssumption>;
            return is_wait || is_own ? both : neither;
          }},
      operation);
}

/// A CPU's mode and its posted requests are its own, but its handlers can race with it for them.
/// Each then counts as a cell, at an address that no object has.
bool Explorer::races_with_handler(const State& state, Cpu cpu, const Offer& offer) {
  if (fusion_ != Fusion::optimistic) return false;
  const auto* send = offer.as<op::SendIpi>();
  const bool is_mode = offer.as<op::EnterUser>() != nullptr || offer.as<op::LeaveUser>() != nullptr;
  const bool is_posting = offer.as<op::AwaitPosted>() != nullptr ||
                          (send != nullptr && send->delivery == Delivery::posted);
  if (!is_mode && !is_posting) return false;
  const Extent cell{((2UL * cpu) + (is_mode ? 0 : 1)) * word_size, word_size};
  return !privacy_.is_private(cpu, state.hart(cpu), {cell, true});
}

Explorer::Mover Explorer::mover(const State& state, Cpu cpu, const Offer& offer) {
  if (fusion_ == Fusion::none || offer.kind == Offer::Kind::end_of_run) return neither;
  // Set-up and fp_final come before and after all the rest, so their accesses race with nothing.
  const Stage stage = state.offer(0).stage;
  const bool alone = stage == Stage::setup || stage == Stage::final;
  if (alone && cpu == 0 && !in_handler(state.hart(cpu))) return neither;
  if (offer.kind == Offer::Kind::begin && offer.stage == Stage::returned) return neither;

  Mover result = both;
  if (offer.kind == Offer::Kind::operation) {
    if (const auto access = access_of<Concrete>(offer.op)) {
      const bool is_private =
          fusion_ == Fusion::optimistic && privacy_.is_private(cpu, state.hart(cpu), *access);
      result = is_private ? both : neither;
    } else {
      // Going straight from one address space to another hides the first.
      const auto* enter = offer.as<op::EnterUser>();
      const bool switches =
          enter != nullptr && state.hart(cpu).user && state.hart(cpu).space != enter->root;
      result = races_with_handler(state, cpu, offer) || switches ? neither : mover_of(offer.op);
    }
  }
  return alone ? neither : result;
}

Transition Explorer::advance(State& state, Action action, Schedule& path) {
  // Stopping early is always safe, and ends a loop of movers.
  constexpr unsigned most_fused = 128;
  const Cpu cpu = action.cpu;
  bool committed = false;
  bool paused = false;
  State before = state;
  for (unsigned count = 0;; ++count) {
    unsigned moves = both;
    const StepResult result = take_step(state, action, [&](const Offer& offer, std::uint64_t) {
      note(offer);
      moves &= mover(state, cpu, offer);
      paused = paused || offer.kind == Offer::Kind::pause;
    });
    if (result.status == Status::overflow) {
      note_bound("at most " + std::to_string(max_equal_calls) +
                 " equal requests pending at a CPU and " + std::to_string(max_pages) + " pages");
    }
    // To wait for a lock is to use it, even if it is never seen free.
    if (result.status == Status::blocked && action.move == Move::run)
      mover(state, cpu, state.offer(cpu));
    const bool fits = result.status == Status::done && (moves & left) != 0;
    if (count > 0 && result.status != Status::violated &&
        (result.status == Status::blocked || (committed && !fits))) {
      state = before;
      return {};
    }
    path.push_back(action);
    if (result.status != Status::done) return {result};

    committed = committed || (moves & right) == 0;
    const Offer& next = state.offer(cpu);
    if (fusion_ == Fusion::none || action.move == Move::receive || count == most_fused ||
        next.kind == Offer::Kind::idle || next.kind == Offer::Kind::begin ||
        (next.kind == Offer::Kind::pause && paused)) {
      return {};
    }
    if (next.kind == Offer::Kind::choice) return {.result = {}, .open = !committed};
    if (committed && (mover(state, cpu, next) & left) == 0) return {};
    before = state;
    action = {cpu, Move::run, 0};
  }
}

void Explorer::conclude(const Schedule& path, Violation kind) {
  Schedule schedule = boot_steps_;
  const Schedule shortest = minimise(start_, path, kind);
  schedule.insert(schedule.end(), shortest.begin(), shortest.end());
  Budget unlimited;  // these steps have been taken once, so they end
  outcome_->counterexample = replay(*system_, schedule, unlimited);
  if (!outcome_->counterexample || outcome_->counterexample->kind != kind) {
    throw std::logic_error("a counterexample does not replay");
  }
}

Outcome run_engine(const System& system, Budget& budget, Engine engine,
                   const std::function<void(Outcome&)>& body) {
  Outcome outcome{.engine = engine};
  outcome.cover_hits.resize(system.program->covers.size());
  budget.begin_search();
  try {
    body(outcome);
  } catch (const Stopped& stopped) {
    outcome.stopped_by = stopped.what();
  } catch (const std::bad_alloc&) {
    outcome.stopped_by = "a lack of memory";
  }
  return outcome;
}

}  // namespace flushproof::props
