#include "props/search/state.hpp"

#include <flushproof/hazard.hpp>

namespace flushproof::props {

StateSpace::StateSpace(const System& system, Budget& budget)
    : system_(&system),
      budget_(&budget),
      memories_(budget),
      pagings_(budget),
      requests_(budget),
      backlogs_(budget),
      harts_(budget),
      operations_(budget),
      issues_(budget),
      positions_(budget),
      threads_(budget),
      machine_(load_program(*system.program, system.platform)) {}

State StateSpace::intern(const World& world) {
  State state(*this);
  state.ids_ = {memories_.intern(world.memory()), pagings_.intern(world.paging()),
                requests_.intern(world.requests()), backlogs_.intern(world.backlogs())};
  for (Cpu cpu = 0; cpu < world.cpus(); ++cpu) {
    state.ids_.push_back(harts_.intern(world.hart(cpu)));
    state.ids_.push_back(intern(world.thread(cpu)));
  }
  return state;
}

Id StateSpace::intern(const Thread& thread) {
  // A fault can leave the thread as it was, so it must be told apart by hand.
  Packed packed = thread.pack();
  packed.push_back(static_cast<std::uint64_t>(thread.offer().kind));
  const Id id = threads_.intern(packed);
  if (id == thread_info_.size()) {
    budget_->poll();
    thread_store_.push_back({thread.offer(), intern(thread.offer()), thread.tasks(), thread.locks(),
                             positions_.intern(thread.position())});
    thread_info_.push_back(&thread_store_.back());
  }
  return id;
}

StateSpace::Operation StateSpace::intern(const Offer& offer) {
  Id issue_id = 0;
  if (const Issue& issue = offer.issue; issue != Issue{}) {
    Packed packed = issue.sources;
    packed.insert(packed.end(), {issue.task.value_or(~0U), issue.age, issue.at_once ? 1U : 0U});
    issue_id = issues_.intern(packed) + 1;
  }
  return {operations_.intern(offer.op), issue_id, footprint(offer.op, system_->platform.memory)};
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
  save(State::memory_part, touches.memory, memories_, machine.memory);
  save(State::paging_part, touches.paging, pagings_, machine.paging);
  save(State::requests_part, touches.requests, requests_, machine.requests);
  save(State::backlogs_part, touches.backlogs, backlogs_, machine.backlogs);
  result.parts.back() = harts_.intern(machine.harts[cpu]);
  budget_->poll();
  return result;
}

Effect<> State::perform(Cpu cpu, const Offer& offer) {
  const auto& own = *space_->thread_info_[thread(cpu)];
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
    return space_->backlogs_.intern(edited);
  });
}

}  // namespace flushproof::props
