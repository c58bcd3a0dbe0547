#include "search/diagram/relations.hpp"

#include <flushproof/property/promise.hpp>
#include <set>

namespace flushproof::props::diagram {
namespace {

constexpr std::array own_moves{Move::interrupt, Move::drain, Move::run, Move::receive};

Id low_half(std::uint64_t value) { return static_cast<Id>(value); }
Id high_half(std::uint64_t value) { return static_cast<Id>(value >> 32); }

/// R4: a stale link in one MMU adds to what fp_retire() marks in all.
void require_no_stale_source(const State& state, const State& uncached, const op::Retire& retire) {
  const auto sources = [&](const Machine<>& machine) {
    std::set<std::array<Address, 3>> found;
    for (const auto& row : sources_of(machine, retire.root, translated_bits(machine, retire.va))) {
      found.insert({row.first.slot, row.first.va, row.first.target});
    }
    return found;
  };
  const auto cached = sources(state.machine());
  if (cached != sources(uncached.machine())) throw GiveUp("it retires through an unlinked table");
}

}  // namespace

Relations::Relations(Explorer& explorer, Layout& layout)
    : explorer_(&explorer),
      layout_(&layout),
      receipts_(explorer.start().budget()),
      action_events_(explorer.start().budget()),
      contexts_(explorer.start().budget()),
      context_ids_(explorer.start().budget()),
      answers_(explorer.start().budget()),
      alone_(explorer.start().budget()),
      after_event_(explorer.start().budget()) {}

State Relations::state_of(Id shared, Id frame) {
  State state = layout_->with_shared(shared);
  layout_->add(state, layout_->frame_level(layout_->frame(frame).cpu), frame);
  return state;
}

/// What is offered may depend on the shared part, so this has all that could be.
std::span<const Id> Relations::find_events(Id frame) {
  const Cpu cpu = layout_->frame(frame).cpu;
  const State state = state_of(0, frame);
  std::set<Id> found{event_for(state, {cpu, Move::run, 0})};
  for (const Move move : {Move::ahead, Move::late}) {
    const bool fits = move == Move::late || state.statement(cpu).as<op::Store<>>() != nullptr;
    if (fits && is_possible(state, {cpu, move, 0})) found.insert(event_for(state, {cpu, move, 0}));
  }
  for (std::uint64_t choice = options(state, cpu, Move::drain); choice-- > 0;)
    found.insert(event_for(state, {cpu, Move::drain, choice}));
  found.erase(no_event);
  if (frame >= frame_events_.size()) frame_events_.resize(frame + 1);
  return frame_events_[frame].emplace(event_lists_.keep(std::vector(found.begin(), found.end())));
}

Id Relations::event_for(const State& state, const Action& action) {
  if (action.move == Move::interrupt || action.move == Move::early) return no_event;
  const Cpu cpu = action.cpu;
  const auto choice = static_cast<Id>(action.move == Move::drain ? action.choice : 0);
  const bool reorders = state.platform().memory != MemoryModel::sc;
  return action_events_.get(
      {state.thread(cpu), state.pieces().of(Piece::backlog, cpu),
       reorders ? state.pieces().of(Piece::owned, cpu) : 0, static_cast<Id>(action.move), choice},
      [&] { return find_event(state, action, statement_for(state, action)); });
}

Id Relations::find_event(const State& state, const Action& action, const Statement& statement) {
  const Cpu cpu = action.cpu;
  Reach reach = reach_of(*layout_, explorer_->reordering(), state, action, statement);
  if (std::ranges::count(reach.levels, true) == 0) return no_event;
  State own = state;
  own.edit_machine([&](Machine<>& machine) {
    machine.harts[cpu] = {};
    machine.harts[cpu].in_ipi = state.hart(cpu).in_ipi;
    machine.harts[cpu].in_firmware = state.hart(cpu).in_firmware;
    for (auto& backlog : machine.backlogs) backlog.past.clear();
    machine.memory.cells.erase_if([&](Address word) {
      return !reach.announces || !reach.announces->overlaps({word, word_size});
    });
  });
  SyncEvent made{cpu,
                 operation(statement.op),
                 own.pieces().of(Piece::hart, cpu),
                 own.pieces().of(Piece::backlog, cpu),
                 own.pieces().of(Piece::owned, cpu),
                 std::move(reach)};
  // Dependencies matter only to what is in the window.
  made.statement.issue = window_of(state, cpu).empty() ? Issue{.timing = statement.issue.timing,
                                                               .pairing = statement.issue.pairing}
                                                       : statement.issue;
  made.statement.issue.at_once = statement.issue.at_once;
  const auto [known, is_new] = event_ids_.try_emplace(
      {made.hart, made.backlog, made.owned, state.performance(cpu, made.statement)},
      static_cast<Id>(events_.size()));
  if (!is_new) return known->second;
  made.top = made.bottom = layout_->frame_level(cpu);
  for (std::size_t level = 0; level < made.reach.levels.size(); ++level) {
    if (made.reach.levels[level]) made.top = std::min(made.top, level);
    if (made.reach.levels[level]) made.bottom = std::max(made.bottom, level);
  }
  events_.push_back(std::move(made));
  return known->second;
}

Id Relations::context_of(Id shared, Id event) {
  const Shared& parts = layout_->shared(shared);
  const std::optional<Extent>& at = events_[event].reach.announces;
  if (!at) return parts.tables;
  return contexts_[event].get({shared}, [&] {
    if (in_stack(at->address)) return context_ids_.intern({parts.tables, parts.memory});
    const State state = layout_->with_shared(shared);
    return context_ids_.intern({parts.tables, state.peek({word_of(at->address), word_size}),
                                state.peek({word_of(at->address + at->size - 1), word_size})});
  });
}

std::span<const Receipt> Relations::receipts(Id frame) {
  const Frame& parts = layout_->frame(frame);
  if (parts.inbox == layout_->blank().pieces().of(Piece::inbox, parts.cpu)) return {};
  return receipts_.get({frame}, [&] {
    const std::size_t level = layout_->frame_level(parts.cpu);
    State state = layout_->blank();
    layout_->add(state, level, frame);
    std::vector<Receipt> all;
    for_each_broadcast(state, parts.cpu, [&](const Broadcast& message) {
      const Statement statement = operation(op::Receive{message});
      State after = state;
      after.perform(parts.cpu, statement);
      all.push_back({find_event(state, {parts.cpu, Move::receive, 0}, statement),
                     layout_->value_of(after, level)});
    });
    return receipt_lists_.keep(all);
  });
}

Answer Relations::answer(Id shared, Id event, std::size_t level, Id value) {
  const bool is_frame = layout_->levels()[level].is_frame;
  const SyncEvent& asked = events_[event];
  const bool is_announced = asked.reach.announces.has_value();
  const Id context = is_frame && !is_announced ? 0 : context_of(shared, event);
  return answers_[event].get({static_cast<Id>(level), value, context}, [&] {
    State state = is_announced ? layout_->with_shared(shared) : layout_->blank();
    if (!is_frame) state.pieces().of(SharedPiece::tables) = layout_->shared(shared).tables;
    state.pieces().of(Piece::hart, asked.cpu) = asked.hart;
    state.pieces().of(Piece::backlog, asked.cpu) = asked.backlog;
    state.pieces().of(Piece::owned, asked.cpu) = asked.owned;
    if (const auto* receive = asked.statement.as<op::Receive>()) {
      state.edit_machine(
          [&](Machine<>& machine) { machine.paging.broadcasts.insert(receive->broadcast); });
    }
    State uncached = state;
    layout_->add(state, level, value);
    if (const auto* retire = asked.statement.as<op::Retire>()) {
      require_no_stale_source(state, uncached, *retire);
    }
    const auto perform = [&](State& on) {
      const auto* drain = asked.statement.as<op::Drain>();
      if (drain == nullptr) return on.perform(asked.cpu, asked.statement);
      const bool in_part = asked.statement.issue.timing == Timing::late;
      return on.perform(asked.cpu, on.draining(asked.cpu, {drain->index, in_part}));
    };
    const std::optional<Extent>& gathered = asked.reach.gathers;
    const std::uint64_t bits = is_frame && gathered ? state.peek(*gathered) : 0;
    const State before = state;
    const Effect<> effect = perform(state);
    if (effect.overflow || effect.bounded) throw GiveUp("it meets a bound of the model");
    if (is_frame) {
      state.pieces().of(Piece::backlog, asked.cpu) = asked.backlog;
      explorer_->reordering().prune(state, before);
    } else {
      perform(uncached);
      if (state.pieces().of(SharedPiece::tables) != uncached.pieces().of(SharedPiece::tables) ||
          state.pieces().of(Piece::backlog, asked.cpu) !=
              uncached.pieces().of(Piece::backlog, asked.cpu)) {
        throw GiveUp("what is cached decides what becomes of the tables");
      }
    }
    return Answer{bits, layout_->value_of(state, level), effect.blocked,
                  effect.kind() != Violation::none};
  });
}

Successors Relations::alone(Id shared, Id frame) {
  return alone_[shared].get({frame}, [&] {
    const State state = state_of(shared, frame);
    const Cpu cpu = layout_->frame(frame).cpu;
    // fp_final must wait for the others, which this state does not show.
    const Statement& statement = state.statement(cpu);
    const bool waits =
        statement.kind == Statement::Kind::begin && statement.stage == Stage::returned;
    const bool is_event = event_for(state, {cpu, Move::run, 0}) != no_event;
    if (is_event && (can_block<Concrete>(statement.op) || !window_of(state, cpu).empty()))
      explorer_->note_wait(state, cpu);
    return learn(state, cpu, std::span(own_moves).first(waits ? 2 : 3), no_event);
  });
}

Successors Relations::after_event(Id shared, Id frame, Id id, std::uint64_t value) {
  return after_event_[shared].get({frame, id, low_half(value), high_half(value)}, [&] {
    State state = state_of(shared, frame);
    SyncEvent& event = events_[id];
    if (const std::optional<Extent>& at = event.reach.gathers; at && value != 0) {
      const std::uint64_t whole = state.peek(*at) | value;
      state.edit_machine(
          [&](Machine<>& machine) { write_memory(machine.memory.cells, *at, whole); });
    }
    const Successors next = learn(state, event.cpu, std::array{Move::drain, Move::run}, id);
    for (const Successor& each : next.all) event.leaves = event.leaves || each.shared != shared;
    return next;
  });
}

Boundary Relations::boundary() {
  return [this](const State& at, const Action& next) { return event_for(at, next) != no_event; };
}

Violation Relations::follow(State& state, Cpu cpu, const Point& point, Schedule& schedule) {
  Violation kind = Violation::none;
  const auto arrives = [&](const State& next, const StepResult& step) {
    kind = step.violation;
    if (step.status != Status::done || layout_->point_of(next) != point)
      return kind != Violation::none;
    state = next;
    return true;
  };
  for (const Move move : own_moves) {
    if (explorer_->branch(State(state), explorer_->offers(state, cpu, move), schedule, arrives,
                          boundary()))
      return kind;
  }
  throw GiveUp("it lost the way to a violation");
}

/// The transitions that begin with `event`, which may be none.
Successors Relations::learn(const State& state, Cpu cpu, std::span<const Move> moves, Id event) {
  Successors result;
  std::vector<Successor> all;
  Schedule path;
  const auto note = [&](const State& next, const StepResult& step) {
    ++learned_;
    if (step.status == Status::violated) throw Violated{};
    const bool is_detour = std::ranges::any_of(path, [](const Action& each) {
      return each.move == Move::early || each.move == Move::guess;
    });
    if (step.status == Status::done) {
      all.push_back({layout_->shared_of(next), layout_->value_of(next, layout_->frame_level(cpu)),
                     is_detour});
    }
    result.ends = result.ends || (step.status > Status::violated && !is_detour);
    return false;
  };
  for (const Move move : moves) {
    const Offers offers = explorer_->offers(state, cpu, move);
    for (std::uint64_t index = 0; index < offers.size(); ++index) {
      if (event_for(state, offers[index]) == event)
        explorer_->branch(state, {offers[index], 1}, path, note, boundary());
    }
  }
  result.all = successors_.keep(all);
  return result;
}

}  // namespace flushproof::props::diagram
