#include "search/diagram/relations.hpp"

#include <flushproof/property/promise.hpp>
#include <set>

#include "search/diagram/reach.hpp"

namespace flushproof::props::diagram {
namespace {

constexpr std::array sc_moves{Move::interrupt, Move::run, Move::receive};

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
      answers_(explorer.start().budget()),
      alone_(explorer.start().budget()),
      after_event_(explorer.start().budget()) {}

State Relations::state_of(Id shared, Id frame) {
  State state = layout_->with_shared(shared);
  layout_->add(state, layout_->frame_level(layout_->frame(frame).cpu), frame);
  return state;
}

Id Relations::event_of(Id frame) {
  const Frame& parts = layout_->frame(frame);
  if (parts.thread < thread_events_.size() && thread_events_[parts.thread]) {
    return *thread_events_[parts.thread];
  }
  return event_in(state_of(0, frame), parts.cpu);
}

/// It depends on the thread alone.
Id Relations::event_in(const State& state, Cpu cpu) {
  const Id thread = state.thread(cpu);
  if (thread >= thread_events_.size()) thread_events_.resize(thread + 1);
  if (!thread_events_[thread])
    thread_events_[thread] = find_event(state, cpu, state.statement(cpu));
  return *thread_events_[thread];
}

Id Relations::find_event(const State& state, Cpu cpu, const Statement& statement) {
  const std::vector<bool> reaches = reach_of(*layout_, state, cpu, statement);
  if (std::ranges::count(reaches, true) == 0) return no_event;
  State at_level = state;
  at_level.edit_machine([&](Machine<>& machine) {
    machine.harts[cpu] = {};
    machine.harts[cpu].in_ipi = state.hart(cpu).in_ipi;
    machine.harts[cpu].in_firmware = state.hart(cpu).in_firmware;
  });
  SyncEvent made{cpu, operation(statement.op), at_level.pieces().of(Piece::hart, cpu), reaches};
  const auto known = std::ranges::find_if(events_, [&](const SyncEvent& old) {
    return old.cpu == cpu && old.hart == made.hart && old.statement.op == made.statement.op;
  });
  if (known != events_.end()) return static_cast<Id>(known - events_.begin());
  made.top = made.bottom = layout_->frame_level(cpu);
  for (std::size_t level = 0; level < reaches.size(); ++level) {
    if (reaches[level]) made.top = std::min(made.top, level);
    if (reaches[level]) made.bottom = std::max(made.bottom, level);
  }
  events_.push_back(std::move(made));
  return static_cast<Id>(events_.size() - 1);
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
      all.push_back({find_event(state, parts.cpu, statement), layout_->value_of(after, level)});
    });
    return receipt_lists_.keep(all);
  });
}

Answer Relations::answer(Id shared, Id event, std::size_t level, Id value) {
  const bool is_frame = layout_->levels()[level].is_frame;
  const Id tables = is_frame ? 0 : layout_->shared(shared).tables;
  return answers_[event].get({static_cast<Id>(level), value, tables}, [&] {
    const SyncEvent& asked = events_[event];
    State state = layout_->blank();
    if (!is_frame) state.pieces().of(SharedPiece::tables) = tables;
    state.pieces().of(Piece::hart, asked.cpu) = asked.hart;
    if (const auto* receive = asked.statement.as<op::Receive>()) {
      state.edit_machine(
          [&](Machine<>& machine) { machine.paging.broadcasts.insert(receive->broadcast); });
    }
    State uncached = state;
    layout_->add(state, level, value);
    if (const auto* retire = asked.statement.as<op::Retire>()) {
      require_no_stale_source(state, uncached, *retire);
    }
    const Effect<> effect = state.perform(asked.cpu, asked.statement);
    if (effect.overflow) throw GiveUp("it meets a bound of the model");
    if (!is_frame) {
      uncached.perform(asked.cpu, asked.statement);
      if (state.pieces().of(SharedPiece::tables) != uncached.pieces().of(SharedPiece::tables))
        throw GiveUp("what is cached decides what becomes of the tables");
    }
    return Answer{is_frame ? effect.value : 0, layout_->value_of(state, level), effect.blocked,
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
    const bool is_event = event_of(frame) != no_event;
    if (is_event && can_block<Concrete>(statement.op)) explorer_->note_wait(state, cpu);
    return learn(state, cpu, std::span(sc_moves).first(waits || is_event ? 1 : 2));
  });
}

Successors Relations::after_event(Id shared, Id frame, std::uint64_t value) {
  return after_event_[shared].get({frame, low_half(value), high_half(value)}, [&] {
    State state = state_of(shared, frame);
    SyncEvent& event = events_[event_of(frame)];
    if (value != 0) {
      const Extent at = access_of<Concrete>(event.statement.op).value().at;
      const std::uint64_t whole = state.peek(at) | value;
      state.edit_machine([&](Machine<>& machine) { write_cells(machine.memory.cells, at, whole); });
    }
    const Successors next = learn(state, event.cpu, std::array{Move::run});
    for (const Successor& each : next.all) event.leaves = event.leaves || each.shared != shared;
    return next;
  });
}

Boundary Relations::boundary(Cpu cpu) {
  return [this, cpu](const State& at) { return event_in(at, cpu) != no_event; };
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
  for (const Move move : sc_moves) {
    if (explorer_->branch(State(state), {cpu, move, 0}, schedule, arrives, boundary(cpu)))
      return kind;
  }
  throw GiveUp("it lost the way to a violation");
}

Successors Relations::learn(const State& state, Cpu cpu, std::span<const Move> moves) {
  Successors result;
  std::vector<Successor> all;
  for (const Move move : moves) {
    Schedule path;
    explorer_->branch(
        state, {cpu, move, 0}, path,
        [&](const State& next, const StepResult& step) {
          ++learned_;
          if (step.status == Status::violated) throw Violated{};
          if (step.status == Status::done) {
            all.push_back(
                {layout_->shared_of(next), layout_->value_of(next, layout_->frame_level(cpu))});
          }
          result.ends = result.ends || step.status > Status::violated;
          return false;
        },
        boundary(cpu));
  }
  result.all = successors_.keep(all);
  return result;
}

}  // namespace flushproof::props::diagram
