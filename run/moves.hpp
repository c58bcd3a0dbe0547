// Which moves the scheduler can make in a world, and in how many ways.
#pragma once

#include <flushproof/memory/buffer.hpp>
#include <flushproof/shootdown/calls.hpp>

#include "ir/trace.hpp"
#include "run/drainable.hpp"
#include "run/interpreter/thread.hpp"

namespace flushproof::props {

/// `run` stands for all the ways to carry out a statement.
inline constexpr std::array all_moves{Move::run,   Move::interrupt, Move::receive,
                                      Move::drain, Move::migrate,   Move::arrive};

/// The CPUs that hold up a callback's grace period each keep a note of that.
template <class W>
bool is_due_in(const W& world, const Call& call) {
  for (Cpu reader = 0; call.delivery == Delivery::callback && reader < world.cpus(); ++reader) {
    if (!is_due(world.requests(reader), call)) return false;
  }
  return true;
}

/// Calls `visit` with each call that `cpu` can take. Of equal ones, only the last is offered.
template <class W, class Visit>
void for_each_call(const W& world, Cpu cpu, const Visit& visit) {
  const auto& pending = world.requests(cpu).pending;
  for (auto row = pending.begin(); row != pending.end(); ++row) {
    const Call& call = row->first;
    const bool is_last = row + 1 == pending.end() || row[1].first.copy == 0;
    if (call.target == cpu && is_last && can_take(world.hart(cpu), call) &&
        is_due_in(world, call)) {
      visit(call);
    }
  }
}

template <class W, class Visit>
void for_each_broadcast(const W& world, Cpu cpu, const Visit& visit) {
  for (const auto& row : world.broadcasts(cpu)) {
    if (row.first.target == cpu) visit(row.first);
  }
}

template <class W>
std::span<const Buffered> window_of(const W& world, Cpu cpu) {
  if (world.platform().memory == MemoryModel::sc) return {};
  return world.backlog(cpu).buffer;
}

template <class W, class Visit>
void for_each_drainable(const W& world, Cpu cpu, const Visit& visit) {
  if (window_of(world, cpu).empty()) return;
  for (const Drainable& each : world.drainables(cpu)) visit(each);
}

template <class W>
bool may_drain(const W& world, Cpu cpu, std::size_t index) {
  return std::ranges::count(world.drainables(cpu), index, &Drainable::index) > 0;
}

/// The access that `statement` is, if it can take effect at some other time.
inline std::optional<Asked> reorderable(const Platform<>& platform, const Statement& statement) {
  if (platform.memory == MemoryModel::sc || statement.kind != Statement::Kind::operation ||
      statement.issue.at_once || statement.issue.is_ghost) {
    return std::nullopt;
  }
  return asked_by(statement.op, statement.issue);
}

inline bool may_be_late(const Platform<>& platform, const Asked& asked) {
  const Annotation how =
      annotation_of(asked.shape, asked.order, platform.switches(), platform.memory);
  return asked.shape == Shape::store || how.is_split || !how.has_result;
}

inline bool may_be_guessed(const Platform<>& platform, const Statement& statement) {
  const auto asked = reorderable(platform, statement);
  return asked && platform.memory == MemoryModel::weak && asked->shape != Shape::store &&
         asked->shape != Shape::conditional &&
         (asked->order < Order::no_return || asked->shape == Shape::compare) &&
         statement.as<op::Lock>() == nullptr;
}

/// What the CPU's next statement may read by being early.
template <class W>
std::vector<OldValue> early_values(const W& world, Cpu cpu) {
  const Statement& statement = world.statement(cpu);
  if (!reorderable(world.platform(), statement)) return {};
  return old_values_of(world.backlog(cpu), world.platform().switches(), statement.op,
                       statement.issue);
}

/// A task between two CPUs.
struct Departed {
  Cpu from = 0;
  std::size_t index = 0;
};

/// Calls `visit` with each task that can arrive on `cpu`.
template <class W, class Visit>
void for_each_departed(const W& world, Cpu cpu, const Visit& visit) {
  for (Cpu from = 0; from < world.cpus(); ++from) {
    for (std::size_t index = 0; from != cpu && index < world.tasks(from).departed; ++index) {
      if (world.tasks(cpu).idle || is_preemptible(world.hart(cpu))) visit(Departed{from, index});
    }
  }
}

template <class W>
bool can_run(const W& world, Cpu cpu);

/// How many ways there are to make one of `all_moves`, with nothing late, early or guessed. One of
/// them may still turn out to be blocked.
template <class W>
std::uint64_t options(const W& world, Cpu cpu, Move move) {
  std::uint64_t count = 0;
  const auto add = [&](const auto&) { ++count; };
  switch (move) {
    case Move::run: return can_run(world, cpu) ? world.statement(cpu).options : 0;
    case Move::interrupt: for_each_call(world, cpu, add); break;
    case Move::receive: for_each_broadcast(world, cpu, add); break;
    case Move::drain: for_each_drainable(world, cpu, add); break;
    case Move::migrate: return world.tasks(cpu).may_move && is_preemptible(world.hart(cpu)) ? 1 : 0;
    case Move::arrive: for_each_departed(world, cpu, add); break;
    default: break;
  }
  return count;
}

/// Whether take_step() may be given it.
template <class W>
bool is_possible(const W& world, const Action& action) {
  const auto& [cpu, move, choice] = action;
  if (cpu >= world.cpus()) return false;
  if (move < Move::late) return choice < options(world, cpu, move);
  const auto asked = reorderable(world.platform(), world.statement(cpu));
  if (!asked) return false;
  if (move == Move::early)
    return std::ranges::count(early_values(world, cpu), choice, &OldValue::value) > 0;
  if (move == Move::guess) {
    return may_be_guessed(world.platform(), world.statement(cpu)) &&
           choice <= low_bits(bits_in(asked->at));
  }
  return choice == 0 && may_be_late(world.platform(), *asked);
}

template <class W>
bool can_be_reached(const W& world, Cpu cpu) {
  return options(world, cpu, Move::interrupt) + options(world, cpu, Move::receive) > 0;
}

/// fp_main waits for fp_setup, and fp_final until all else is over.
template <class W>
bool can_run(const W& world, Cpu cpu) {
  const Statement& statement = world.statement(cpu);
  if (statement.kind != Statement::Kind::begin)
    return statement.kind != Statement::Kind::idle && statement.kind != Statement::Kind::stalled;
  if (statement.stage != Stage::returned)
    return cpu == 0 || world.statement(0).stage != Stage::setup;
  for (Cpu other = 0; other < world.cpus(); ++other) {
    if (other != cpu && world.statement(other).kind != Statement::Kind::idle) return false;
    if (can_be_reached(world, other) || !window_of(world, other).empty() ||
        world.tasks(other).departed > 0) {
      return false;
    }
  }
  return true;
}

}  // namespace flushproof::props
