// Which moves the scheduler can make in a world, and in how many ways.
#pragma once

#include <flushproof/memory/ordering.hpp>
#include <flushproof/shootdown/calls.hpp>

#include "ir/trace.hpp"
#include "run/interpreter/thread.hpp"

namespace flushproof::props {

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

/// Calls `visit` with the place of each store that may leave `cpu`'s buffer.
template <class W, class Visit>
void for_each_drainable(const W& world, Cpu cpu, const Visit& visit) {
  if (world.platform().memory == MemoryModel::sc) return;
  const std::vector<Buffered>& buffer = world.backlog(cpu).buffer;
  for (std::size_t index = 0; index < buffer.size(); ++index) {
    if (can_drain(buffer, index, world.platform().memory)) visit(index);
  }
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

/// A choice's answers, or the values that a load may return.
template <class W>
std::uint64_t ways_to_run(const W& world, Cpu cpu) {
  const Statement& statement = world.statement(cpu);
  if (world.platform().memory != MemoryModel::weak ||
      statement.kind != Statement::Kind::operation) {
    return statement.options;
  }
  return 1 +
         old_values(world.backlog(cpu), world.platform().switches(), statement.op, statement.issue);
}

/// How many ways there are to make this move. One of them may still turn out to be blocked.
template <class W>
std::uint64_t options(const W& world, Cpu cpu, Move move) {
  std::uint64_t count = 0;
  const auto add = [&](const auto&) { ++count; };
  switch (move) {
    case Move::run: return can_run(world, cpu) ? ways_to_run(world, cpu) : 0;
    case Move::interrupt: for_each_call(world, cpu, add); break;
    case Move::receive: for_each_broadcast(world, cpu, add); break;
    case Move::drain: for_each_drainable(world, cpu, add); break;
    case Move::migrate: return world.tasks(cpu).may_move && is_preemptible(world.hart(cpu)) ? 1 : 0;
    case Move::arrive: for_each_departed(world, cpu, add); break;
  }
  return count;
}

template <class W>
bool can_be_reached(const W& world, Cpu cpu) {
  return options(world, cpu, Move::interrupt) + options(world, cpu, Move::receive) > 0;
}

/// fp_main waits for fp_setup, and fp_final until all else is over.
template <class W>
bool can_run(const W& world, Cpu cpu) {
  const Statement& statement = world.statement(cpu);
  if (statement.kind != Statement::Kind::begin) return statement.kind != Statement::Kind::idle;
  if (statement.stage != Stage::returned)
    return cpu == 0 || world.statement(0).stage != Stage::setup;
  for (Cpu other = 0; other < world.cpus(); ++other) {
    if (other != cpu && world.statement(other).kind != Statement::Kind::idle) return false;
    if (can_be_reached(world, other) || options(world, other, Move::drain) > 0 ||
        world.tasks(other).departed > 0) {
      return false;
    }
  }
  return true;
}

}  // namespace flushproof::props
