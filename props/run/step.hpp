// What a step is, and which ones can be taken. It is written once for both kinds of world: the
// plain World, and the searches' State.
#pragma once

#include <bit>
#include <flushproof/shootdown.hpp>
#include <flushproof/trace.hpp>
#include <optional>

#include "props/run/thread.hpp"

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
};

inline constexpr std::array all_moves{Move::run, Move::interrupt, Move::receive};

/// Calls `visit` with each call that `cpu` can take. Of equal ones, only the last is offered.
template <class W, class Visit>
void for_each_call(const W& world, Cpu cpu, const Visit& visit) {
  const auto& pending = world.requests().pending;
  for (auto row = pending.begin(); row != pending.end(); ++row) {
    const bool is_last = row + 1 == pending.end() || row[1].first.copy == 0;
    if (row->first.target == cpu && is_last && can_take(world.hart(cpu), row->first)) {
      visit(row->first);
    }
  }
}

template <class W, class Visit>
void for_each_broadcast(const W& world, Cpu cpu, const Visit& visit) {
  for (const auto& row : world.paging().broadcasts) {
    if (row.first.target == cpu) visit(row.first);
  }
}

template <class W>
bool can_run(const W& world, Cpu cpu);

/// How many ways there are to make this move. One of them may still turn out to be blocked.
template <class W>
std::uint64_t options(const W& world, Cpu cpu, Move move) {
  std::uint64_t count = 0;
  const auto add = [&](const auto&) { ++count; };
  if (move == Move::interrupt) for_each_call(world, cpu, add);
  if (move == Move::receive) for_each_broadcast(world, cpu, add);
  if (move == Move::run && can_run(world, cpu)) count = world.offer(cpu).options;
  return count;
}

template <class W>
bool can_be_reached(const W& world, Cpu cpu) {
  return options(world, cpu, Move::interrupt) + options(world, cpu, Move::receive) > 0;
}

/// fp_main waits for fp_setup, and fp_final until all else is over.
template <class W>
bool can_run(const W& world, Cpu cpu) {
  const Offer& offer = world.offer(cpu);
  if (offer.kind != Offer::Kind::begin) return offer.kind != Offer::Kind::idle;
  if (offer.stage != Stage::returned) return cpu == 0 || world.offer(0).stage != Stage::setup;
  for (Cpu other = 0; other < world.cpus(); ++other) {
    if (can_be_reached(world, other)) return false;
    if (other != cpu && world.offer(other).kind != Offer::Kind::idle) return false;
  }
  return true;
}

/// Carries out one offer, short of resuming the thread. `value` comes in as the answer to a choice.
template <class W, class Observer>
StepResult carry_out(W& world, Cpu cpu, const Offer& offer, std::uint64_t& value,
                     Observer& observe) {
  StepResult result;
  if (offer.kind == Offer::Kind::operation) {
    const Effect<> effect = world.perform(cpu, offer);
    if (effect.blocked) return {Status::blocked};
    if (effect.overflow) return {Status::overflow};
    if (effect.kind() != Violation::none) result = {Status::violated, effect.kind()};
    value = effect.value;
  }
  if (offer.kind == Offer::Kind::fault) result = {Status::violated, offer.fault};
  if (offer.kind == Offer::Kind::end_of_run) result = {Status::ended};
  observe(offer, value);
  return result;
}

/// Carries out all that happens at once with the step just taken. A loop in which nothing is a step
/// is left once it has come round to a state it was in before: the CPU is then spinning.
template <class W, class Observer>
StepResult finish_step(W& world, Cpu cpu, Observer& observe) {
  constexpr std::uint64_t sample_interval = 16;
  std::optional<W> lap_start;
  std::uint64_t lap = 0;
  for (std::uint64_t count = 1; world.offer(cpu).attached; ++count) {
    std::uint64_t value = 0;
    const StepResult result = carry_out(world, cpu, world.offer(cpu), value, observe);
    if (result.status == Status::blocked) break;
    if (result.status != Status::done) return result;
    world.resume(cpu, value);

    if (count % sample_interval != 0) continue;
    world.budget().poll();
    if (lap_start && *lap_start == world) break;
    if (std::has_single_bit(++lap)) lap_start = world;
  }
  return {};
}

/// `action.choice` must be below options(). `observe(offer, value)` is told of all that happens.
template <class W, class Observer>
StepResult take_step(W& world, const Action& action, Observer observe) {
  const Cpu cpu = action.cpu;
  std::uint64_t value = action.choice;
  if (action.move == Move::run) {
    const StepResult result = carry_out(world, cpu, world.offer(cpu), value, observe);
    if (result.status != Status::done) return result;
    world.resume(cpu, value);
    return finish_step(world, cpu, observe);
  }

  Offer arrival{.kind = Offer::Kind::operation};
  std::uint64_t index = 0;
  if (action.move == Move::receive) {
    for_each_broadcast(world, cpu, [&](const Broadcast& message) {
      if (index++ == action.choice) arrival.op = op::Receive{message};
    });
    return carry_out(world, cpu, arrival, value, observe);
  }
  for_each_call(world, cpu, [&](const Call& call) {
    if (index++ == action.choice) arrival.op = op::Interrupt{call};
  });
  const StepResult result = carry_out(world, cpu, arrival, value, observe);
  if (result.status != Status::done) return result;
  world.interrupt(std::get<op::Interrupt>(arrival.op).call);
  return finish_step(world, cpu, observe);
}

template <class W>
StepResult take_step(W& world, const Action& action) {
  return take_step(world, action, [](const Offer&, std::uint64_t) {});
}

struct Fingerprint {
  template <class W>
  std::size_t operator()(const W& world) const {
    return world.fingerprint();
  }
};

}  // namespace flushproof::props
