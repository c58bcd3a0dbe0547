#include "run/reduction/explorer.hpp"

#include "run/minimise.hpp"
#include "run/races/sharing.hpp"
#include "run/reduction/exact.hpp"
#include "run/reduction/lessons.hpp"
#include "run/replay.hpp"
#include "run/vacuity.hpp"

namespace flushproof::props {
namespace {

/// The bytes of a page that the step stores 0 to, there and then, if they are 0 already. Real code
/// clears whole tables.
std::optional<Extent> cleared_again(const State& state, const Action& action) {
  const auto* store = state.statement(action.cpu).as<op::Store<>>();
  if (store == nullptr || store->value != 0 || store->order != Order::relaxed ||
      !in_pool(store->at.address))
    return std::nullopt;
  const bool is_prompt =
      action.move == Move::ahead || (action.move == Move::run && !state.is_held(action.cpu));
  if (!is_prompt || !is_blank(state, action.cpu, store->at)) return std::nullopt;
  return Extent{word_of(store->at.address), word_size};
}

}  // namespace

Explorer::Explorer(const System& system, Budget& budget, Fusion fusion, Outcome& outcome)
    : system_(&system),
      budget_(&budget),
      fusion_(fusion),
      outcome_(&outcome),
      moves_tasks_(system.uses(Primitive::migratable)),
      skips_idle_flushes_(system.sharing != nullptr && fusion == Fusion::optimistic),
      classifier_(system, fusion),
      reordering_(system, fusion, classifier_),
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
      reordering_(system, fusion_, classifier_),
      hit_at_boot_(leader.hit_at_boot_),
      boot_steps_(leader.boot_steps_),
      space_(leader.space_, system, budget),
      start_(space_.adopt(leader.start_)) {
  learn_from(leader);
}

bool Explorer::knows_same_as(const Explorer& other) const {
  return classifier_.privacy() == other.classifier_.privacy() &&
         reordering_.knows_same_as(other.reordering_) && contention_ == other.contention_ &&
         outcome_->limit == other.outcome_->limit && hit_in_run_ == other.hit_in_run_ &&
         outcome_->bounds == other.outcome_->bounds;
}

void Explorer::learn_from(const Explorer& other) {
  classifier_ = other.classifier_;
  reordering_.learn(other.reordering_.knowledge());
  contention_ = other.contention_;
  outcome_->limit = other.outcome_->limit;
  hit_in_run_ = other.hit_in_run_;
  outcome_->cover_hits = other.outcome_->cover_hits;
  outcome_->bounds = other.outcome_->bounds;
}

unsigned Explorer::sharing_version() const {
  return system_->sharing != nullptr ? system_->sharing->version() : 0;
}

void Explorer::take_lessons() {
  const Lessons* lessons = system_->lessons;
  if (lessons == nullptr || !lessons->classifier || lessons->sharing != sharing_version()) return;
  space_.number(lessons->positions);
  classifier_ = *lessons->classifier;
  reordering_.learn(lessons->reordering);
  contention_ = lessons->contention;
  has_rehearsed_ = lessons->has_rehearsed;
}

void Explorer::leave_lessons() const {
  if (system_->lessons == nullptr || memory() != MemoryModel::weak || !reduces()) return;
  require_right_sharing();
  *system_->lessons = {
      classifier_,       reordering_.knowledge(), contention_, space_.positions(), has_rehearsed_,
      sharing_version(), contention_.has_value()};
}

/// A long set-up is much quicker on the plain model, where nothing is kept of its states.
State Explorer::boot() {
  take_lessons();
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

void Explorer::note_bound(const std::string& bound) { outcome_->add_bound(bound); }

bool Explorer::claim_broken() {
  require_right_sharing();
  bool is_broken = false;
  for_each_claims([&](const Claims& claims) { is_broken = is_broken || claims.is_broken(); });
  return is_broken;
}

bool Explorer::claims_are_void() {
  require_right_sharing();
  bool is_void = false;
  for_each_claims([&](const Claims& claims) { is_void = is_void || claims.is_void(); });
  return is_void;
}

std::vector<Topic> Explorer::take_refuted() {
  std::vector<Topic> all;
  for_each_claims(
      [&](Claims& claims) { std::ranges::copy(claims.take_refuted(), std::back_inserter(all)); });
  return all;
}

void Explorer::withdraw_claims() {
  classifier_.privacy().withdraw_claims();
  reordering_.withdraw_claims();
  if (contention_) contention_->withdraw_claims();
}

void Explorer::study_whole_states(bool studies) {
  if (studies && system_->lessons != nullptr) system_->lessons->is_large = true;
  contention_ = studies ? std::optional(Contention{}) : std::nullopt;
  reordering_.exposure() = studies ? std::optional(Exposure{}) : std::nullopt;
}

void Explorer::note_write(const State& state, Cpu cpu, const Extent& at) {
  contention_.value().note_write(state, cpu, at);
  reordering_.contacts().add({at, true});
}

void Explorer::note_contact(const State& state, Cpu cpu, const Contact& contact) {
  contact.is_write ? contention_.value().note_write_for_others(state, cpu, contact.at)
                   : reordering_.exposure().value().note_for_others(state, cpu, contact.at);
}

void Explorer::note_wait(const State& state, Cpu cpu) {
  classifier_.of(state, cpu, state.statement(cpu));
  if (memory() != MemoryModel::sc) reordering_.note_wait(state, cpu);
}

/// One step, with what it teaches the search. `moves` says how it moves, but for a first statement
/// that the caller judges.
StepResult Explorer::step(State& state, const Action& action, std::vector<std::uint32_t>& covers,
                          Mover& moves, bool spares_first) {
  if (memory() == MemoryModel::sc) return step(state, action, covers, moves, spares_first, nullptr);
  Reordering::Notes notes = Reordering::begin(state, action);
  return step(state, action, covers, moves, spares_first, &notes);
}

StepResult Explorer::step(State& state, const Action& action, std::vector<std::uint32_t>& covers,
                          Mover& moves, bool spares_first, Reordering::Notes* notes) {
  const Cpu cpu = action.cpu;
  if (contention_ && action.move == Move::drain) {
    const Buffered& item = window_of(state, cpu)[drained_by(state, action).index];
    if (item.is_write()) note_write(state, cpu, item.at);
  }
  bool is_first = true;
  StepResult result =
      take_step(state, action, [&](const Statement& statement, std::uint64_t value) {
        if (statement.cover != no_index) covers.push_back(statement.cover);
        if (statement.bounded)
          note_bound("--unwind " + std::to_string(system_->unwind.value_or(0)));
        if (!std::exchange(is_first, false) || !spares_first)
          moves = moves & classifier_.of(state, cpu, statement);
        if (const auto at =
                contention_ ? Contention::written_by(state, cpu, statement) : std::nullopt)
          note_write(state, cpu, *at);
        if (notes != nullptr) reordering_.note(*notes, state, statement, value);
      });
  if (result.status == Status::overflow) outcome_->limit = overflow_bound();
  if (result.bounded) outcome_->limit = buffer_bound();
  if (result.status == Status::blocked && runs(action.move)) note_wait(state, cpu);
  if (notes != nullptr) moves = moves & reordering_.finish(*notes, state, result);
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
  moves = moves & (is_idle ? moves::left : moves::neither);
  return result;
}

bool Explorer::must_end_at(const State& state, Cpu cpu, bool paused, bool locked) const {
  const Statement& next = state.statement(cpu);
  return next.kind == Statement::Kind::idle || next.kind == Statement::Kind::begin ||
         (next.kind == Statement::Kind::pause && paused) ||
         // Two CPUs may each hold a lock, and wait for the other's.
         (locked && next.as<op::Lock>() != nullptr) ||
         (moves_tasks_ && is_preemptible(state.hart(cpu)));
}

StepResult Explorer::step_in_block(State& state, const Action& action, bool is_first,
                                   std::optional<Id> opened_at, std::vector<std::uint32_t>& covers,
                                   Mover& moves, Schedule& receipts) {
  if (opened_at && is_calm(state, action, *opened_at)) {
    moves = moves::right;
    return step(state, action, covers, moves, true);
  }
  const Statement& own = state.statement(action.cpu);
  if (action.move == Move::run && may_be_idle(own))
    return flush(state, action, covers, moves, receipts);
  // Neither a write that is only left in the window, nor a drain that is due, shows to others.
  const bool is_hidden =
      reduces() && (action.move == Move::drain ? !is_first : only_fills_window(action, own));
  if (is_hidden && runs(action.move)) classifier_.of(state, action.cpu, own);
  if (is_hidden) moves = action.move == Move::guess ? moves::both : moves::left;
  return step(state, action, covers, moves, is_hidden);
}

/// Whether it only looks at bytes that nobody writes meanwhile. A load of an old value does not
/// move, as a handler or a grace period may take that away.
bool Explorer::is_calm(const State& state, const Action& action, Id opened_at) {
  const Statement& statement = state.statement(action.cpu);
  const auto* load = statement.as<op::Load>();
  const auto at =
      load != nullptr && action.move == Move::run ? load->at : cleared_again(state, action);
  if (!at || !contention_ || state.is_alone() || classifier_.of(state, action.cpu, statement).right)
    return false;
  const bool may_be_entry =
      state.context().translates && in_pool(at->address) && !is_blank(state, action.cpu, *at);
  return contention_->is_calm(opened_at, *at) &&
         (!may_be_entry || contention_->is_calm(opened_at, Contention::entries));
}

/// One that goes into the same block as `action`, which has led from `before` to `state`.
std::optional<Action> Explorer::drain_after(const State& before, const Action& action,
                                            const State& state) {
  if (memory() == MemoryModel::sc) return std::nullopt;
  const auto due = reordering_.due_drain(state, action.cpu);
  return due || action.move != Move::drain ? due : reordering_.further_drain(before, action, state);
}

/// Asking also records the access, so it waits until the answer matters.
bool Explorer::is_too_late(const Block& block, const State& state, const Action& action) {
  const Statement& statement = state.statement(action.cpu);
  return block.committed && action.move == Move::run && !may_be_idle(statement) &&
         !block.admits(classifier_.of(state, action.cpu, statement));
}

bool Explorer::meets(const Boundary& boundary, const State& state, const Offers& next) {
  for (std::uint64_t i = 0; boundary && i < next.size(); ++i) {
    if (boundary(state, next[i])) return true;
  }
  return false;
}

Transition Explorer::advance(State& state, Action action, Schedule& path,
                             std::vector<std::uint32_t>& covers, const Boundary& boundary,
                             std::optional<Id> opened_at) {
  // Stopping early is always safe, and ends a loop of movers.
  constexpr unsigned most_fused = 128;
  // A range of idle flushes is better not cut, or each piece would meet every step of the others.
  constexpr unsigned most_flushes = 4096;
  unsigned flushes = 0;
  const Cpu cpu = action.cpu;
  Block block;
  bool paused = false;
  bool locked = false;
  State before = state;
  for (unsigned fused = 0;; ++fused) {
    if (const Statement& own = state.statement(cpu); runs(action.move)) {
      paused |= own.kind == Statement::Kind::pause;
      locked |= own.as<op::Lock>() != nullptr;
      flushes = std::min(most_flushes, flushes + static_cast<unsigned>(may_be_idle(own)));
    }
    Mover all = moves::both;
    Schedule receipts;
    if (block.committed) opened_at.reset();
    const StepResult result =
        step_in_block(state, action, fused == 0, opened_at, covers, all, receipts);
    const bool fits = block.admits(result.status == Status::done ? all : moves::neither);
    if (fused > 0 && result.status != Status::violated &&
        (result.status == Status::blocked || !fits)) {
      state = before;
      return {};
    }
    path.push_back(action);
    path.insert(path.end(), receipts.begin(), receipts.end());
    if (result.status != Status::done) return {result};

    block.add(all);
    if (fusion_ == Fusion::none || action.move == Move::receive || fused == most_fused + flushes)
      return {};
    const auto due = drain_after(before, action, state);
    if (!due && (action.move == Move::drain || must_end_at(state, cpu, paused, locked))) return {};
    const Offers next = due ? Offers{*due, 1} : offers(state, cpu, Move::run);
    const bool is_choice = !due && state.statement(cpu).kind == Statement::Kind::choice;
    if (!is_choice && meets(boundary, state, next)) return {};
    // Between the answers `locked` would be forgotten.
    if (is_choice || next.size() > 1) return {.result = {}, .open = !block.committed && !locked};
    if (next.size() == 0) return {};
    action = next[0];
    if (is_too_late(block, state, action)) return {};
    before = state;
  }
}

Counterexample Explorer::counterexample_for(const Schedule& path, Violation kind, bool keeps_ends) {
  require_right_sharing();
  Schedule schedule = boot_steps_;
  const auto exact = without_short_cuts(start_, path, kind);
  if (!exact) throw TooCoarse{};
  const Schedule shortest = minimise(start_, *exact, kind, keeps_ends);
  schedule.insert(schedule.end(), shortest.begin(), shortest.end());
  Budget unlimited;  // these steps have been taken once, so they end
  auto found = replay(*system_, schedule, unlimited);
  if (!found || found->kind != kind) throw std::logic_error("a counterexample does not replay");
  return std::move(*found);
}

void Explorer::conclude(const Schedule& path, Violation kind) {
  outcome_->counterexample = counterexample_for(path, kind, false);
}

void Explorer::add_finding(const Schedule& path, Violation kind) {
  outcome_->further.push_back(counterexample_for(path, kind, true));
}

void Explorer::judge_vacuity() {
  if (!has_concluded()) props::judge_vacuity(*system_->program, graph(), space_.uses(), *outcome_);
}

}  // namespace flushproof::props
