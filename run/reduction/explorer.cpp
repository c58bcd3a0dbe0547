#include "run/reduction/explorer.hpp"

#include "run/minimise.hpp"
#include "run/races/sharing.hpp"
#include "run/replay.hpp"

namespace flushproof::props {

Explorer::Explorer(const System& system, Budget& budget, Fusion fusion, Outcome& outcome)
    : system_(&system),
      budget_(&budget),
      fusion_(fusion),
      outcome_(&outcome),
      moves_tasks_(system.uses(Primitive::migratable)),
      skips_idle_flushes_(system.sharing != nullptr && fusion == Fusion::optimistic),
      classifier_(system, fusion),
      hit_in_run_(system.program->covers.size()),
      hit_at_boot_(hit_in_run_),
      space_(system, budget),
      start_(boot()) {}

Explorer::Explorer(const Explorer& leader, const System& system, Budget& budget, Outcome& outcome)
    : system_(&system),
      budget_(&budget),
      fusion_(leader.fusion_),
      outcome_(&outcome),
      moves_tasks_(leader.moves_tasks_),
      classifier_(leader.classifier_),
      hit_at_boot_(leader.hit_at_boot_),
      boot_steps_(leader.boot_steps_),
      space_(leader.space_, system, budget),
      start_(space_.adopt(leader.start_)) {
  learn_from(leader);
}

bool Explorer::knows_same_as(const Explorer& other) const {
  return classifier_.knows_same_as(other.classifier_) && demand_.knows_same_as(other.demand_) &&
         hit_in_run_ == other.hit_in_run_ && outcome_->bounds == other.outcome_->bounds;
}

void Explorer::learn_from(const Explorer& other) {
  classifier_ = other.classifier_;
  demand_.learn_from(other.demand_);
  hit_in_run_ = other.hit_in_run_;
  outcome_->cover_hits = other.outcome_->cover_hits;
  outcome_->bounds = other.outcome_->bounds;
}

/// A long set-up is much quicker on the plain model, where nothing is kept of its states.
State Explorer::boot() {
  const World initial(*system_, *budget_);
  if (system_->start) hit_at_boot_ = system_->start->reached;
  if (!system_->program->setup || system_->start) return space_.intern(initial);
  World world = initial;
  const Action first{0, Move::run, 0};
  std::vector<bool> hit = hit_at_boot_;
  const StepResult result = take_step(world, first, [&](const Statement& statement, std::uint64_t) {
    if (statement.cover != no_index) hit[statement.cover] = true;
  });
  if (result.status != Status::done) return space_.intern(initial);
  boot_steps_ = {first};
  hit_at_boot_ = hit;
  return space_.intern(world);
}

void Explorer::require_right_sharing() const {
  if (system_->sharing != nullptr) system_->sharing->require_right();
}

void Explorer::begin_run() {
  require_right_sharing();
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

bool Explorer::claim_broken() const {
  require_right_sharing();
  return classifier_.claim_broken() || demand_.claim_broken();
}

void Explorer::withdraw_claims() {
  classifier_.withdraw_claims();
  demand_.withdraw_claims();
}

/// One step, with what it teaches the search. `moves` says how it moves, but for a first statement
/// that the caller judges.
StepResult Explorer::step(State& state, const Action& action, std::vector<std::uint32_t>& covers,
                          Mover& moves, bool spares_first) {
  const Cpu cpu = action.cpu;
  const bool learns_demand = fusion_ == Fusion::optimistic && memory() == MemoryModel::weak;
  const Id from = state.position(cpu);
  if (learns_demand) demand_.note_statement(from, state.statement(cpu));
  bool refreshes = false;
  const StepResult result =
      take_step(state, action, [&](const Statement& statement, std::uint64_t) {
        if (statement.cover != no_index) covers.push_back(statement.cover);
        if (statement.bounded)
          note_bound("--unwind " + std::to_string(system_->unwind.value_or(0)));
        if (!std::exchange(spares_first, false))
          moves = moves & classifier_.of(state, cpu, statement);
        refreshes = refreshes ||
                    (learns_demand && statement.kind == Statement::Kind::operation &&
                     !statement.issue.at_once && is_read_barrier(system_->platform, statement.op));
      });
  if (result.status == Status::overflow) note_bound(overflow_bound());
  if (result.bounded) {
    note_bound(result.status == Status::blocked ? buffer_bound() : old_values_bound());
  }
  if (result.status == Status::blocked && action.move == Move::run) note_wait(state, cpu);
  if (learns_demand && !refreshes) demand_.note_step(from, state.position(cpu));
  return result;
}

/// Holding back a store that no other CPU can observe only holds back others behind it.
StepResult Explorer::drain_unobserved(State& state, Cpu cpu, Schedule& path) {
  StepResult result;
  while (fusion_ == Fusion::optimistic && result.status == Status::done) {
    std::optional<Action> drain;
    std::uint64_t choice = 0;
    for_each_drainable(state, cpu, [&](std::size_t index) {
      if (!drain && classifier_.is_unobserved(cpu, state.backlog(cpu).buffer[index])) {
        drain = {cpu, Move::drain, choice};
      }
      ++choice;
    });
    if (!drain) break;
    path.push_back(*drain);
    result = take_step(state, *drain);
    if (result.status == Status::overflow) note_bound(overflow_bound());
  }
  return result;
}

/// Real code flushes long ranges, of which little is cached. A flush that removes nothing now is at
/// its worst now, as later it could only remove more. So it moves left, and if it is a broadcast,
/// every CPU may as well take it at once. `state` is just past it.
bool Explorer::finish_if_idle(State& state, const State& before, Schedule& path) {
  State taken = state;
  Schedule receipts;
  for (Cpu target = 0; target < state.cpus(); ++target) {
    std::uint64_t choice = 0;
    for (const auto& [message, is] : state.broadcasts(target)) {
      if (!before.broadcasts(target).get(message))
        receipts.push_back({target, Move::receive, choice});
      ++choice;
    }
  }
  for (const Action& receipt : receipts) {
    if (take_step(taken, receipt).status != Status::done) return false;
  }
  if (!taken.has_paging_and_requests_of(before) ||
      !std::ranges::equal(taken.pieces().of(Piece::backlog), before.pieces().of(Piece::backlog))) {
    return false;
  }
  state = taken;
  path.insert(path.end(), receipts.begin(), receipts.end());
  return true;
}

/// step(), for a flush. It adds the steps in which an idle one is received to `receipts`.
StepResult Explorer::flush(State& state, const Action& action, std::vector<std::uint32_t>& covers,
                           Mover& moves, Schedule& receipts) {
  const State before = state;
  const StepResult result = step(state, action, covers, moves, true);
  const bool is_idle = result.status == Status::done && finish_if_idle(state, before, receipts);
  moves = moves & (is_idle ? classifier_.of_idle_flush(before, action.cpu) : moves::neither);
  return result;
}

Transition Explorer::advance(State& state, Action action, Schedule& path,
                             std::vector<std::uint32_t>& covers, const Boundary& boundary) {
  const Transition transition = fuse(state, action, path, covers, boundary);
  if (fusion_ == Fusion::optimistic && memory() == MemoryModel::weak) demand_.prune(state);
  return transition;
}

Transition Explorer::fuse(State& state, Action action, Schedule& path,
                          std::vector<std::uint32_t>& covers, const Boundary& boundary) {
  // Stopping early is always safe, and ends a loop of movers.
  constexpr unsigned most_fused = 128;
  const Cpu cpu = action.cpu;
  Block block;
  bool paused = false;
  bool locked = false;
  State before = state;
  for (unsigned fused = 0;; ++fused) {
    if (action.move == Move::run) {
      paused = paused || state.statement(cpu).kind == Statement::Kind::pause;
      locked = locked || state.statement(cpu).as<op::Lock>() != nullptr;
    }
    Mover all;
    Schedule receipts;
    StepResult result = action.move == Move::run && may_be_idle(state.statement(cpu))
                            ? flush(state, action, covers, all, receipts)
                            : step(state, action, covers, all, false);
    const bool fits = block.admits(result.status == Status::done ? all : moves::neither);
    if (fused > 0 && result.status != Status::violated &&
        (result.status == Status::blocked || !fits)) {
      state = before;
      return {};
    }
    path.push_back(action);
    path.insert(path.end(), receipts.begin(), receipts.end());
    if (result.status == Status::done && memory() != MemoryModel::sc) {
      result = drain_unobserved(state, cpu, path);
    }
    if (result.status != Status::done) return {result};

    block.add(all);
    const Statement& next = state.statement(cpu);
    if (fusion_ == Fusion::none || action.move == Move::receive || action.move == Move::drain ||
        fused == most_fused || next.kind == Statement::Kind::idle ||
        next.kind == Statement::Kind::begin || (next.kind == Statement::Kind::pause && paused) ||
        // Two CPUs may each hold a lock, and wait for the other's.
        (locked && next.as<op::Lock>() != nullptr) ||
        (moves_tasks_ && is_preemptible(state.hart(cpu))) || (boundary && boundary(state))) {
      return {};
    }
    if (next.kind == Statement::Kind::choice || ways_to_run(state, cpu) > 1) {
      // Between the answers `locked` would be forgotten.
      return {.result = {}, .open = !block.committed && !locked};
    }
    // Asking also records the access, so it waits until the answer matters.
    if (block.committed && !may_be_idle(next) && !block.admits(classifier_.of(state, cpu, next)))
      return {};
    before = state;
    action = {cpu, Move::run, 0};
  }
}

void Explorer::conclude(const Schedule& path, Violation kind) {
  require_right_sharing();
  Schedule schedule = boot_steps_;
  const Schedule shortest = minimise(start_, path, kind);
  schedule.insert(schedule.end(), shortest.begin(), shortest.end());
  Budget unlimited;  // these steps have been taken once, so they end
  outcome_->counterexample = replay(*system_, schedule, unlimited);
  if (!outcome_->counterexample || outcome_->counterexample->kind != kind) {
    throw std::logic_error("a counterexample does not replay");
  }
}

}  // namespace flushproof::props
