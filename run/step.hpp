// What a step is. It is written once for both kinds of world: the plain World, and the searches'
// State.
#pragma once

#include <bit>
#include <memory>
#include <optional>
#include <unordered_set>

#include "ir/trace.hpp"
#include "run/moves.hpp"

namespace flushproof::props {

enum class Status : std::uint8_t {
  done,
  blocked,  ///< nothing has changed
  refuted,  ///< the run rests on a guess that was wrong, or is not worth going on with
  violated,
  ended,     ///< by fp_assume
  overflow,  ///< the model ran out of room
};

struct StepResult {
  Status status = Status::done;
  Violation violation = Violation::none;
  /// Effect::bounded.
  bool bounded = false;
  /// Effect::unsettled.
  bool unsettled = false;
  /// What a late read has found instead of its guess.
  std::optional<std::uint64_t> found{};
};

/// A compare that is guessed to fail orders less than one that succeeds. What has passed it may not
/// have been free to, so nothing is a violation until that guess has proved right.
template <class W>
bool is_in_doubt(const W& world) {
  for (Cpu cpu = 0; cpu < world.cpus(); ++cpu) {
    if (std::ranges::any_of(window_of(world, cpu), &Buffered::may_write)) return true;
  }
  return false;
}

/// Carries out one statement, short of resuming the thread. `value` comes in as the answer to a
/// choice.
template <class W, class Observer>
StepResult carry_out(W& world, Cpu cpu, const Statement& statement, std::uint64_t& value,
                     Observer& observe) {
  StepResult result;
  if (statement.kind == Statement::Kind::operation) {
    const Effect<> effect = world.perform(cpu, statement);
    if (effect.blocked) return {.status = Status::blocked, .bounded = effect.bounded};
    if (effect.overflow) return {Status::overflow};
    if (effect.refuted) return {.status = Status::refuted, .found = effect.value};
    if (effect.kind() != Violation::none) result = {Status::violated, effect.kind()};
    result.unsettled = effect.unsettled;
    value = effect.value;
  }
  if (statement.kind == Statement::Kind::fault) result = {Status::violated, statement.fault};
  if (statement.kind == Statement::Kind::end_of_run) result = {Status::ended};
  if (result.status == Status::violated && is_in_doubt(world)) return {Status::refuted};
  observe(statement, value);
  return result;
}

/// Carries out all that happens at once with the step just taken. A loop in which nothing is a step
/// is left once it has come round to a state it was in before: the CPU is then spinning.
template <class W, class Observer>
StepResult finish_step(W& world, Cpu cpu, Observer& observe) {
  constexpr std::uint64_t sample_interval = 16;
  std::unique_ptr<W> lap_start;  // an optional would be cleared at every step
  std::uint64_t lap = 0;
  for (std::uint64_t count = 1; world.statement(cpu).attached; ++count) {
    std::uint64_t value = 0;
    const StepResult result = carry_out(world, cpu, world.statement(cpu), value, observe);
    if (result.status == Status::blocked) return {.bounded = result.bounded};
    if (result.status != Status::done) return result;
    world.resume(cpu, value, false);

    if (count % sample_interval != 0) continue;
    world.budget().poll();
    if (lap_start && *lap_start == world) break;
    if (std::has_single_bit(++lap)) lap_start = std::make_unique<W>(world);
  }
  return {};
}

/// The item that `for_each(visit)` visits in this place.
template <class Item, class ForEach>
Item chosen(std::uint64_t choice, const ForEach& for_each) {
  Item item{};
  for_each([&](const Item& each) {
    if (choice-- == 0) item = each;
  });
  return item;
}

template <class W>
Drainable drained_by(const W& world, const Action& action) {
  return chosen<Drainable>(
      action.choice, [&](const auto& visit) { for_each_drainable(world, action.cpu, visit); });
}

/// For a drain, or a move that runs().
template <class W>
const Statement& statement_for(const W& world, const Action& action) {
  const auto& [cpu, move, choice] = action;
  if (move == Move::run) return world.statement(cpu);
  if (move == Move::drain) return world.draining(cpu, drained_by(world, action));
  if (move == Move::guess) return world.reordered(cpu, Timing::guessed, choice);
  if (move != Move::early)
    return world.reordered(cpu, move == Move::late ? Timing::late : Timing::ahead, 0);
  const auto values = early_values(world, cpu);
  const auto age = std::ranges::find(values, choice, &OldValue::value) - values.begin() + 1;
  return world.reordered(cpu, Timing::prompt, static_cast<std::uint64_t>(age));
}

template <class W, class Observer>
StepResult run_statement(W& world, const Action& action, Observer& observe) {
  std::uint64_t value = action.choice;
  const StepResult result =
      carry_out(world, action.cpu, statement_for(world, action), value, observe);
  if (result.status == Status::done) world.resume(action.cpu, value, result.unsettled);
  return result;
}

template <class W, class Observer>
StepResult drain_item(W& world, const Action& action, Observer& observe) {
  const Drainable drained = drained_by(world, action);
  const Buffered& item = world.backlog(action.cpu).buffer[drained.index];
  const auto [is_named, name] = std::pair{item.is_named, item.name};
  std::uint64_t value = 0;
  const StepResult result =
      carry_out(world, action.cpu, world.draining(action.cpu, drained), value, observe);
  if (result.status != Status::done || !is_named) return result;
  world.settle(action.cpu, name);
  return finish_step(world, action.cpu, observe);
}

/// A step that is not the CPU's own next one. `redirect()` then sends its thread elsewhere.
template <class W, class Observer, class Redirect>
StepResult impose(W& world, Cpu cpu, const Op<>& imposed, Observer& observe,
                  const Redirect& redirect) {
  std::uint64_t value = 0;
  const StepResult result = carry_out(world, cpu, operation(imposed), value, observe);
  if (result.status == Status::done) redirect();
  return result;
}

/// Either end of a task's move runs with IRQs off.
template <class W, class Observer>
StepResult switch_task(W& world, const Action& action, Observer& observe) {
  const Cpu cpu = action.cpu;
  const bool arrives = action.move == Move::arrive;
  const Hart<Concrete> mode = world.hart(cpu);
  op::SwitchTask masked{arrives ? Handover::arrive : Handover::stop, {}};
  masked.mode.irqs_off = true;
  const auto task = chosen<Departed>(
      action.choice, [&](const auto& visit) { for_each_departed(world, cpu, visit); });
  return impose(world, cpu, masked, observe, [&] {
    world.edit_threads(cpu, arrives ? task.from : cpu, [&](Thread& here, Thread& there) {
      if (arrives) return here.take_over(there, task.index, mode);
      here.stop_to_move(mode);
    });
  });
}

/// `action` must be possible. `observe(statement, value)` is told of all that happens.
template <class W, class Observer>
StepResult take_step(W& world, const Action& action, Observer observe) {
  const Cpu cpu = action.cpu;
  StepResult result;
  switch (action.move) {
    case Move::run:
    case Move::late:
    case Move::early:
    case Move::guess:
    case Move::ahead: result = run_statement(world, action, observe); break;
    case Move::interrupt: {
      const auto call =
          chosen<Call>(action.choice, [&](const auto& visit) { for_each_call(world, cpu, visit); });
      result = impose(world, cpu, op::Interrupt{call}, observe, [&] { world.interrupt(call); });
      break;
    }
    case Move::receive: {
      const auto message = chosen<Broadcast>(
          action.choice, [&](const auto& visit) { for_each_broadcast(world, cpu, visit); });
      return impose(world, cpu, op::Receive{message}, observe, [] {});
    }
    case Move::drain: return drain_item(world, action, observe);
    case Move::migrate:
    case Move::arrive: result = switch_task(world, action, observe); break;
  }
  return result.status == Status::done ? finish_step(world, cpu, observe) : result;
}

template <class W>
StepResult take_step(W& world, const Action& action) {
  return take_step(world, action, [](const Statement&, std::uint64_t) {});
}

/// Empties every window, oldest first, and adds the steps to `taken` if that is set. False if that
/// ends the run.
template <class W>
bool drain_all(W& world, Schedule* taken = nullptr) {
  bool is_waiting = false;
  // One CPU's write may have to wait for another's atomic.
  for (bool has_drained = true; std::exchange(has_drained, false);) {
    is_waiting = false;
    for (Action next{0, Move::drain, 0}; next.cpu < world.cpus(); ++next.cpu) {
      for (next.choice = 0; is_possible(world, next);) {
        const Status status = take_step(world, next).status;
        if (status != Status::done && status != Status::blocked) return false;
        if (status == Status::done && taken != nullptr) taken->push_back(next);
        has_drained = has_drained || status == Status::done;
        next.choice = status == Status::done ? 0 : next.choice + 1;
      }
      is_waiting = is_waiting || !window_of(world, next.cpu).empty();
    }
  }
  return !is_waiting;
}

struct Fingerprint {
  template <class W>
  std::size_t operator()(const W& world) const {
    return world.fingerprint();
  }
};

/// Lets the CPUs take turns until the world is as it was before some round, or no step is left that
/// does not end the run. `visit(action)` is called after each step.
template <class W, class Visit>
void go_round(W& world, const Visit& visit) {
  constexpr std::size_t most_rounds = 4096;
  for (std::unordered_set<W, Fingerprint> seen;
       seen.size() < most_rounds && seen.insert(world).second;) {
    for (Cpu cpu = 0; cpu < world.cpus(); ++cpu) {
      for (const Move move : {Move::drain, Move::receive, Move::interrupt, Move::run}) {
        if (options(world, cpu, move) == 0) continue;
        W next = world;
        if (take_step(next, {cpu, move, 0}).status != Status::done) continue;
        world = std::move(next);
        visit(Action{cpu, move, 0});
      }
    }
    world.forget_pasts();
  }
}

}  // namespace flushproof::props
