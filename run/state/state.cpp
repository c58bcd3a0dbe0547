#include "run/state/state.hpp"

#include <flushproof/memory/reorder.hpp>

#include "ir/reduction.hpp"

namespace flushproof::props {
namespace {

/// Whether others could tell that the statement has been carried out, with that result.
Link link_past(const Statement& statement, std::uint64_t value) {
  if (statement.kind != Statement::Kind::operation) return Link::quiet;
  const bool changes =
      std::visit(Overloaded{[&](const op::Update<>& it) {
                              return compute<Concrete>(it.operation, value, it.operand,
                                                       bits_in(it.at)) != value;
                            },
                            [&](const op::CompareExchange<>& it) { return value == it.expected; },
                            [](const auto& it) {
                              const Traits its = traits(it, Context{});
                              return its.changes != Changes::nothing || its.footprint.mmus.any();
                            }},
                 statement.op);
  return changes ? Link::change : Link::quiet;
}

/// The most ids that an operation can depend on: all but the threads'.
std::size_t machine_pieces(const System& system) {
  const std::size_t per_cpu = system.platform.memory == MemoryModel::sc ? 4 : 5;
  return PieceIds::shared_pieces + (per_cpu * system.platform.cpus());
}

}  // namespace

StateSpace::StateSpace(std::shared_ptr<Store> store, const System& system, Budget& budget)
    : system_(&system),
      budget_(&budget),
      context_(context_of(system, system.platform.switches())),
      store_(std::move(store)),
      assembler_(store_->pieces, first_machine(system)),
      hazards_on_(system.platform.cpus()),
      performed_((2 * machine_pieces(system)) + effect_ids),
      hazards_(system.platform.cpus() + 4) {}

StateSpace::StateSpace(const System& system, Budget& budget)
    : StateSpace(std::make_shared<Store>(budget), system, budget) {}

StateSpace::StateSpace(const StateSpace& other, const System& system, Budget& budget)
    : StateSpace(other.store_, system, budget) {
  assembler_.set_ownership(other.assembler_.ownership());
}

State StateSpace::adopt(State state) {
  state.space_ = this;
  return state;
}

State StateSpace::intern(const World& world) {
  store_->uses.note_start(*system_, world.machine());
  State state(*this, assembler_.take_apart(world.machine()));
  for (Cpu cpu = 0; cpu < world.cpus(); ++cpu)
    state.ids_.of(Piece::thread, cpu) = intern(world.thread(cpu));
  return state;
}

State StateSpace::redivide(const State& state, const Ownership& ownership) {
  const Machine<>& machine = state.machine();
  assembler_.set_ownership(ownership);
  for (Dependence& dependence : performed_on_) {
    if (std::ranges::count(dependence.places, PieceIds::index(SharedPiece::memory)) > 0)
      dependence = {};
  }
  State divided(*this, assembler_.take_apart(machine));
  for (Cpu cpu = 0; cpu < state.cpus(); ++cpu)
    divided.ids_.of(Piece::thread, cpu) = state.thread(cpu);
  return divided;
}

Id StateSpace::intern(const Thread& thread) {
  budget_->poll();
  const Id performance = intern(thread.cpu(), thread.statement());
  return store_->threads.intern(thread.identity(), [&] {
    std::vector<Id> positions;
    for (const std::uint64_t each : thread.positions())
      positions.push_back(store_->positions.intern(each));
    store_->thread_info.push_back({thread.statement(), performance,
                                   access_of<Concrete>(thread.statement().op), thread.tasks(),
                                   thread.locks(), thread.live_names(), std::move(positions)});
  });
}

void StateSpace::link(Id from, Id to, Link link) {
  const std::scoped_lock lock(store_->mutex);
  Link& known = store_->links.try_emplace(join(from, to), link).first->second;
  known = std::max(known, link);
}

Id StateSpace::edited(Id from, Link link, const std::function<void(Thread&)>& edit, bool resumes) {
  Thread own = thread(from);
  edit(own);
  const Id to = intern(own);
  this->link(from, to, link);
  if (system_->twin != nullptr) {
    store_->twins.follow(*system_, *budget_, store_->threads, {{from, to, &own, resumes}},
                         [&](Thread& twin, Thread&) { edit(twin); });
  }
  return to;
}

std::vector<std::uint64_t> StateSpace::positions() const {
  std::vector<std::uint64_t> all(store_->positions.size());
  for (Id id = 0; id < all.size(); ++id) all[id] = store_->positions[id];
  return all;
}

void StateSpace::number(std::span<const std::uint64_t> positions) {
  for (const std::uint64_t each : positions) store_->positions.intern(each);
}

ThreadGraph StateSpace::graph() const {
  ThreadGraph graph;
  for (Id id = 0; id < store_->threads.size(); ++id) {
    const ThreadInfo& info = store_->thread_info[id];
    graph.push_back({static_cast<Cpu>(store_->threads[id].front()), &info.statement, info.tasks});
  }
  for (const auto& [pair, link] : store_->links)
    graph[pair >> 32].next.emplace_back(static_cast<Id>(pair), link);
  return graph;
}

Id StateSpace::intern(Cpu cpu, const Statement& statement, Packed distinction) {
  Performance performance{cpu, statement.op, std::move(distinction)};
  if (const Issue& issue = statement.issue; issue != Issue{}) {
    Packed& packed = performance.issue;
    packed.insert(
        packed.end(),
        {issue.task.value_or(~0U), issue.age, issue.at_once ? 1U : 0U,
         static_cast<std::uint64_t>(issue.timing), static_cast<std::uint64_t>(issue.pairing),
         issue.is_ghost ? 1U : 0U, issue.guess, issue.name.value_or(every)});
    for (const Sources* names :
         {&issue.sources, &issue.data, &issue.picks, &issue.expected, &issue.control}) {
      packed.push_back(names->size());
      packed.insert(packed.end(), names->begin(), names->end());
    }
  }
  return store_->performances.intern(performance);
}

const Statement& State::reordered(Cpu cpu, Timing timing, std::uint64_t number) const {
  const auto [row, is_new] =
      space_->variants_.try_emplace({join(thread(cpu), static_cast<Id>(timing)), number, 0});
  StateSpace::Variant& variant = row->second;
  if (is_new) {
    variant.statement = with_timing(statement(cpu), timing, number);
    variant.performance = space_->intern(cpu, variant.statement);
    variant.footprint = footprint(variant.statement.op, platform().memory, context());
    // No other CPU is told of a store that is unobserved, or not there yet.
    if (variant.statement.as<op::Store<>>() != nullptr) variant.footprint.backlogs = own_cpu;
  }
  space_->last_variant_ = &variant;
  return variant.statement;
}

const Statement& State::draining(Cpu cpu, const Drainable& drained) const {
  // The drains of all items with one footprint are one function.
  const Buffered& item = backlog(cpu).buffer[drained.index];
  const StateSpace::VariantKey key{
      join(cpu, static_cast<Id>(drained.index)), item.at.address,
      join(item.call.target + (item.holdout.is_task ? item.holdout.reader + 1 : 0),
           static_cast<Id>(item.at.size << 16) + (static_cast<Id>(item.kind) << 8) +
               (drained.in_part ? 2 : 1))};
  const auto [row, is_new] = space_->variants_.try_emplace(key);
  StateSpace::Variant& variant = row->second;
  if (is_new) {
    variant.statement = drain_of(drained);
    variant.performance = space_->intern(cpu, variant.statement, {key.begin(), key.end()});
    variant.footprint = footprint_of(item, platform().memory);
  }
  space_->last_variant_ = &variant;
  return variant.statement;
}

const std::vector<Drainable>& State::drainables(Cpu cpu) const {
  auto& all = space_->drainables_;
  const Id id = see(Piece::backlog, cpu);
  if (id >= all.size()) all.resize(id + 1);
  auto& known = all[id];
  return known ? *known : known.emplace(drainables_in(backlog(cpu).buffer, platform()));
}

bool State::is_held(Cpu cpu) const {
  if (window_of(*this, cpu).empty()) return false;
  const Statement& next = statement(cpu);
  return space_->held_.get({join(ids_.of(Piece::backlog, cpu), performance(cpu, next))}, [&] {
    return in_the_way(platform(), backlog(cpu), next.op, next.issue).has_value();
  });
}

std::uint64_t State::peek(const Extent& at) const {
  const PieceStore& store = space_->store_->pieces;
  if (in_pool(at.address)) return read_cells(store.tables[see(SharedPiece::tables)].pool.cells, at);
  std::uint64_t value = store.memories.peek(see(SharedPiece::memory), at);
  for (Cpu cpu = 0; ids_.has(Piece::owned) && cpu < cpus(); ++cpu)
    value |= store.memories.peek(see(Piece::owned, cpu), at);
  return value ^ blank(at);
}

bool State::has_paging_and_requests_of(const State& other) const {
  const auto same = [&](Piece piece) {
    return std::ranges::equal(ids_.of(piece), other.ids_.of(piece));
  };
  return ids_.of(SharedPiece::tables) == other.ids_.of(SharedPiece::tables) && same(Piece::mmu) &&
         same(Piece::inbox);
}

Packed State::imagine(Cpu cpu, std::uint64_t value) const {
  System unwatched = system();
  unwatched.profile = nullptr;
  unwatched.twin = nullptr;
  Thread copy(unwatched, budget(), space_->store_->threads[thread(cpu)]);
  copy.resume(value);
  return copy.identity();
}

void State::see_all() const {
  for (std::size_t index = 0; index < ids_.all().size(); ++index) space_->seen_ |= bit_for(index);
}

const Machine<>& State::machine() const {
  see_all();
  return space_->assembler_.assemble(ids_);
}

void State::edit_machine(const std::function<void(Machine<>&)>& edit) {
  see_all();
  space_->assembler_.edit(ids_, edit);
}

void State::resume(Cpu cpu, std::uint64_t value, bool is_unsettled) {
  const Id id = thread(cpu);
  ids_.of(Piece::thread, cpu) = space_->resumed_.get({join(is_unsettled ? 1 : 0, id), value}, [&] {
    return space_->edited(
        id, link_past(statement(cpu), value),
        [&](Thread& thread) { thread.resume(value, is_unsettled); }, true);
  });
}

void State::settle(Cpu cpu, Address name) {
  const Id id = thread(cpu);
  ids_.of(Piece::thread, cpu) = space_->resumed_.get({join(2, id), name}, [&] {
    return space_->edited(id, Link::quiet, [&](Thread& thread) { thread.settle(name); });
  });
}

void State::forget_pasts() {
  for (Cpu cpu = 0; platform().memory == MemoryModel::weak && cpu < cpus(); ++cpu) {
    if (!backlog(cpu).past.empty())
      edit_backlog(cpu, {}, [](Backlog<Concrete>& edited) { edited.past.clear(); });
  }
}

void State::interrupt(const Call& call) {
  const Id id = thread(call.target);
  ids_.of(Piece::thread, call.target) = space_->interrupted_.get(
      {join(id, static_cast<Id>(call.level)), call.function, call.argument}, [&] {
        return space_->edited(id, Link::detour, [&](Thread& thread) { thread.interrupt(call); });
      });
}

void State::edit_threads(Cpu a, Cpu b, const std::function<void(Thread&, Thread&)>& edit) {
  StateSpace& space = *space_;
  if (a == b) {
    ids_.of(Piece::thread, a) =
        space.edited(thread(a), Link::detour, [&](Thread& only) { edit(only, only); });
    return;
  }
  Thread first = space.thread(thread(a));
  Thread second = space.thread(thread(b));
  edit(first, second);
  const TwinThreads::Step here{thread(a), space.intern(first), &first};
  const TwinThreads::Step there{thread(b), space.intern(second), &second};
  space.link(here.from, here.to, Link::detour);
  space.link(there.from, there.to, Link::detour);
  // A task that arrives brings its history along.
  space.link(there.from, here.to, Link::detour);
  if (system().twin != nullptr)
    space.store_->twins.follow(system(), budget(), space.store_->threads, {here, there}, edit);
  ids_.of(Piece::thread, a) = here.to;
  ids_.of(Piece::thread, b) = there.to;
}

}  // namespace flushproof::props
