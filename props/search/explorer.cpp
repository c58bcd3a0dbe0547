#include "props/search/explorer.hpp"

#include "props/search/minimise.hpp"

namespace flushproof::props {

Explorer::Explorer(const System& system, Budget& budget, Fusion fusion, Outcome& outcome)
    : system_(&system),
      budget_(&budget),
      fusion_(fusion),
      outcome_(&outcome),
      movers_(*system.program, system.platform.switches()),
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

void Explorer::count(const std::vector<std::uint32_t>& covers) {
  for (const std::uint32_t cover : covers) {
    if (!hit_in_run_[cover]) ++outcome_->cover_hits[cover];
    hit_in_run_[cover] = true;
  }
}

void Explorer::note_bound(const std::string& bound) {
  if (std::ranges::count(outcome_->bounds, bound) == 0) outcome_->bounds.push_back(bound);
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

Mover Explorer::mover(const State& state, Cpu cpu, const Offer& offer) {
  using moves::both, moves::neither;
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
      const auto* enter = offer.as<op::EnterUser>();
      const bool switches =
          enter != nullptr && state.hart(cpu).user && state.hart(cpu).space != enter->root;
      result = races_with_handler(state, cpu, offer) ? neither
                                                     : movers_.of<Concrete>(offer.op, switches);
    }
  }
  return alone ? neither : result;
}

Transition Explorer::advance(State& state, Action action, Schedule& path,
                             std::vector<std::uint32_t>& covers) {
  // Stopping early is always safe, and ends a loop of movers.
  constexpr unsigned most_fused = 128;
  const Cpu cpu = action.cpu;
  bool committed = false;
  bool paused = false;
  State before = state;
  for (unsigned fused = 0;; ++fused) {
    Mover all;
    const StepResult result = take_step(state, action, [&](const Offer& offer, std::uint64_t) {
      if (offer.cover != no_index) covers.push_back(offer.cover);
      if (offer.bounded) note_bound("--unwind " + std::to_string(system_->unwind.value_or(0)));
      all = all & mover(state, cpu, offer);
      paused = paused || offer.kind == Offer::Kind::pause;
    });
    if (result.status == Status::overflow) note_bound(overflow_bound());
    // To wait for a lock is to use it, even if it is never seen free.
    if (result.status == Status::blocked && action.move == Move::run) {
      mover(state, cpu, state.offer(cpu));
    }
    const bool fits = result.status == Status::done && all.left;
    if (fused > 0 && result.status != Status::violated &&
        (result.status == Status::blocked || (committed && !fits))) {
      state = before;
      return {};
    }
    path.push_back(action);
    if (result.status != Status::done) return {result};

    committed = committed || !all.right;
    const Offer& next = state.offer(cpu);
    if (fusion_ == Fusion::none || action.move == Move::receive || fused == most_fused ||
        next.kind == Offer::Kind::idle || next.kind == Offer::Kind::begin ||
        (next.kind == Offer::Kind::pause && paused)) {
      return {};
    }
    if (next.kind == Offer::Kind::choice) return {.result = {}, .open = !committed};
    if (committed && !mover(state, cpu, next).left) return {};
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
