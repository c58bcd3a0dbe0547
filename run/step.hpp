// What a step is. It is written once for both kinds of world: the plain World, and the searches'
// State.
#pragma once

#include <bit>
#include <memory>
#include <optional>

#include "ir/trace.hpp"
#include "run/moves.hpp"

namespace flushproof::props {

enum class Status : std::uint8_t {
  done,
  blocked,  ///< nothing has changed
  violated,
  ended,     ///< by fp_assume
  overflow,  ///< the model ran out of room
};

struct StepResult {
  Status status = Status::done;
  Violation violation = Violation::none;
  /// Effect::bounded.
  bool bounded = false;
};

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
    if (effect.kind() != Violation::none) result = {Status::violated, effect.kind()};
    result.bounded = effect.bounded;
    value = effect.value;
  }
  if (statement.kind == Statement::Kind::fault) result = {Status::violated, statement.fault};
  if (statement.kind == Statement::Kind::end_of_run) result = {Status::ended};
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
    if (result.status == Status::blocked) break;
    if (result.status != Status::done) return result;
    world.resume(cpu, value);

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

template <class W, class Observer>
StepResult run_statement(W& world, Cpu cpu, std::uint64_t choice, Observer& observe) {
  const Statement& statement = world.statement(cpu);
  std::optional<Statement> aged;
  if (choice > 0 && statement.kind == Statement::Kind::operation)
    aged.emplace(statement).issue.age = choice;
  const StepResult result = carry_out(world, cpu, aged ? *aged : statement, choice, observe);
  if (result.status == Status::done) world.resume(cpu, choice);
  return result;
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

/// `action.choice` must be below options(). `observe(statement, value)` is told of all that
/// happens.
template <class W, class Observer>
StepResult take_step(W& world, const Action& action, Observer observe) {
  const Cpu cpu = action.cpu;
  StepResult result;
  switch (action.move) {
    case Move::run: result = run_statement(world, cpu, action.choice, observe); break;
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
    case Move::drain: {
      const auto index = chosen<std::size_t>(
          action.choice, [&](const auto& visit) { for_each_drainable(world, cpu, visit); });
      return impose(world, cpu, op::Drain{index}, observe, [] {});
    }
    case Move::migrate:
    case Move::arrive: result = switch_task(world, action, observe); break;
  }
  if (result.status != Status::done) return result;
  StepResult rest = finish_step(world, cpu, observe);
  rest.bounded = result.bounded;
  return rest;
}

template <class W>
StepResult take_step(W& world, const Action& action) {
  return take_step(world, action, [](const Statement&, std::uint64_t) {});
}

/// Empties the CPU's store buffer, oldest first, and adds the steps to `taken` if that is set.
template <class W>
StepResult drain_all(W& world, Cpu cpu, Schedule* taken = nullptr) {
  StepResult result;
  while (result.status == Status::done && options(world, cpu, Move::drain) > 0) {
    result = take_step(world, {cpu, Move::drain, 0});
    if (taken != nullptr) taken->push_back({cpu, Move::drain, 0});
  }
  return result;
}

struct Fingerprint {
  template <class W>
  std::size_t operator()(const W& world) const {
    return world.fingerprint();
  }
};

}  // namespace flushproof::props
