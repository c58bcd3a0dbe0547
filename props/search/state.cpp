#include "props/search/state.hpp"

#include <flushproof/hazard.hpp>

namespace flushproof::props {

namespace {

/// A fault can leave the thread as it was, so it must be told apart by hand.
Packed identity_of(const Thread& thread) {
  Packed packed = thread.pack();
  packed.push_back(static_cast<std::uint64_t>(thread.offer().kind));
  return packed;
}

}  // namespace

StateSpace::StateSpace(const System& system, Budget& budget)
    : system_(&system),
      budget_(&budget),
      store_(new Store{&budget}),
      machine_(load_program(*system.program, system.platform)) {}

StateSpace::StateSpace(const StateSpace& other, const System& system, Budget& budget)
    : system_(&system),
      budget_(&budget),
      store_(other.store_),
      machine_(load_program(*system.program, system.platform)) {}

State StateSpace::adopt(State state) {
  state.space_ = this;
  return state;
}

State StateSpace::intern(const World& world) {
  State state(*this);
  for (const Id id :
       {store_->memories.intern(world.memory()), store_->pagings.intern(world.paging()),
        store_->requests.intern(world.requests()), store_->backlogs.intern(world.backlogs())}) {
    state.ids_.push_back(id);
  }
  for (Cpu cpu = 0; cpu < world.cpus(); ++cpu) {
    state.ids_.push_back(store_->harts.intern(world.hart(cpu)));
    state.ids_.push_back(intern(world.thread(cpu)));
  }
  return state;
}

Id StateSpace::intern(const Thread& thread) {
  budget_->poll();
  const Operation operation = intern(thread.offer());
  const Id position = store_->positions.intern(thread.position());
  return store_->threads.intern(identity_of(thread), [&] {
    store_->thread_info.push_back(
        {thread.offer(), operation, thread.tasks(), thread.locks(), position});
  });
}

StateSpace::Operation StateSpace::intern(const Offer& offer) {
  Id issue_id = 0;
  if (const Issue& issue = offer.issue; issue != Issue{}) {
    Packed packed = issue.sources;
    packed.insert(packed.end(), {issue.task.value_or(~0U), issue.age, issue.at_once ? 1U : 0U});
    issue_id = store_->issues.intern(packed) + 1;
  }
  return {store_->operations.intern(offer.op), issue_id,
          footprint(offer.op, system_->platform.memory)};
}

Machine<>& StateSpace::machine_of(const State& state) {
  const auto load = [&](State::Part part, auto& into, const auto& from) {
    if (std::exchange(loaded_.at(part), state.ids_[part]) != state.ids_[part]) into = from;
  };
  load(State::memory_part, machine_.memory, state.memory());
  load(State::paging_part, machine_.paging, state.paging());
  load(State::requests_part, machine_.requests, state.requests());
  load(State::backlogs_part, machine_.backlogs, state.backlogs());
  for (Cpu cpu = 0; cpu < state.cpus(); ++cpu) machine_.harts[cpu] = state.hart(cpu);
  return machine_;
}

StateSpace::Performed StateSpace::perform(const State& state, Cpu cpu, const Offer& offer,
                                          const Footprint& touches) {
  Machine<>& machine = machine_of(state);
  const auto before = std::exchange(loaded_, {});  // in case the model throws
  Performed result{perform_offer(*system_->program, machine, cpu, offer)};
  loaded_ = before;

  const auto save = [&](State::Part part, bool touched, auto& interner, const auto& now) {
    const Id old = state.ids_[part];
    const bool changed = !(now == interner[old]);
    if (changed && !touched) throw std::logic_error("an operation went outside its footprint");
    loaded_.at(part) = result.parts.at(part) = changed ? interner.intern(now) : old;
  };
  save(State::memory_part, touches.memory, store_->memories, machine.memory);
  save(State::paging_part, touches.paging, store_->pagings, machine.paging);
  save(State::requests_part, touches.requests, store_->requests, machine.requests);
  save(State::backlogs_part, touches.backlogs, store_->backlogs, machine.backlogs);
  result.parts.back() = store_->harts.intern(machine.harts[cpu]);
  budget_->poll();
  return result;
}

Effect<> State::perform(Cpu cpu, const Offer& offer) {
  const auto& own = space_->store_->thread_info[thread(cpu)];
  const auto [operation, issue, touches] =
      &offer == &own.offer ? own.operation : space_->intern(offer);
  const std::array<std::pair<std::size_t, bool>, 5> parts{{{memory_part, touches.memory},
                                                           {paging_part, touches.paging},
                                                           {requests_part, touches.requests},
                                                           {backlogs_part, touches.backlogs},
                                                           {hart_part(cpu), touches.own_hart}}};
  const auto key = [&](std::size_t i) { return parts[i].second ? ids_[parts[i].first] : 0; };
  const auto compute = [&, &touches = touches] {
    return space_->perform(*this, cpu, offer, touches);
  };
  auto [effect, after] = touches.other_harts
                             ? compute()
                             : space_->performed_.get({join(operation, issue), join(key(0), key(1)),
                                                       join(key(2), key(3)), join(key(4), cpu)},
                                                      compute);

  const Id paging_before = ids_[paging_part];
  const Id backlogs_before = ids_[backlogs_part];
  const Id hart_before = ids_[hart_part(cpu)];
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].second) ids_[parts[i].first] = after[i];
  }
  // There was no hazard before, so one can only be where something has changed.
  const auto check = [&, &effect = effect](Cpu which) {
    if (const Violation kind = hazard(which); kind != Violation::none) effect.report(kind, true);
  };
  if (ids_[paging_part] != paging_before) {
    for (Cpu each = 0; each < cpus(); ++each) check(each);
  } else if (ids_[hart_part(cpu)] != hart_before || ids_[backlogs_part] != backlogs_before) {
    check(cpu);
  }
  return effect;
}

Violation State::hazard(Cpu cpu) const {
  const bool has_own_view =
      !backlogs().empty() && std::ranges::any_of(backlogs()[cpu].buffer, is_page_store);
  const Id view = has_own_view ? ids_[backlogs_part] + 1 : 0;
  return space_->hazards_.get({join(ids_[paging_part], ids_[hart_part(cpu)]), join(view, cpu)},
                              [&] {
                                Effect<> effect{};
                                report_hazards(space_->machine_of(*this), cpu, effect);
                                return effect.kind();
                              });
}

Id State::set(const Memory<Concrete>& memory) {
  return ids_[memory_part] = space_->store_->memories.intern(memory);
}

Id State::set(const Paging<Concrete>& paging) {
  return ids_[paging_part] = space_->store_->pagings.intern(paging);
}

Id State::set(const Requests<Concrete>& requests) {
  return ids_[requests_part] = space_->store_->requests.intern(requests);
}

Id State::set(Cpu cpu, const Hart<Concrete>& hart) {
  return ids_[hart_part(cpu)] = space_->store_->harts.intern(hart);
}

Packed State::imagine(Cpu cpu, std::uint64_t value) const {
  System unwatched = system();
  unwatched.profile = nullptr;
  Thread copy(unwatched, budget(), space_->store_->threads[thread(cpu)]);
  copy.resume(value);
  return identity_of(copy);
}

const Machine<>& State::machine() const { return space_->machine_of(*this); }

void State::resume(Cpu cpu, std::uint64_t value) {
  Id& id = ids_[thread_part(cpu)];
  id = space_->resumed_.get({id, value}, [&] {
    Thread thread = space_->thread(id);
    thread.resume(value);
    return space_->intern(thread);
  });
}

void State::interrupt(const Call& call) {
  Id& id = ids_[thread_part(call.target)];
  id = space_->interrupted_.get(
      {join(id, static_cast<Id>(call.level)), call.function, call.argument}, [&] {
        Thread thread = space_->thread(id);
        thread.interrupt(call);
        return space_->intern(thread);
      });
}

void State::edit_threads(Cpu a, Cpu b, const std::function<void(Thread&, Thread&)>& edit) {
  Thread first = space_->thread(thread(a));
  Thread second = space_->thread(thread(b));
  edit(first, a == b ? first : second);
  ids_[thread_part(a)] = space_->intern(first);
  if (a != b) ids_[thread_part(b)] = space_->intern(second);
}

void State::edit_backlogs(std::array<std::uint64_t, 2> key,
                          const std::function<void(Backlogs&)>& edit) {
  ids_[backlogs_part] = space_->edited_.get({ids_[backlogs_part], key[0], key[1]}, [&] {
    Backlogs edited = backlogs();
    edit(edited);
    return space_->store_->backlogs.intern(edited);
  });
}

}  // namespace flushproof::props
