// Takes another engine's plan through the concrete machine.
#include "run/livelock.hpp"
#include "run/reduction/explorer.hpp"
#include "run/replay.hpp"

namespace flushproof::props {
namespace {

/// The plan's action, with the number that its call or broadcast has in this state.
std::optional<Action> action_for(const State& state, const Planned& planned) {
  Action action = planned.action;
  if (action.move == Move::run) return action;
  std::uint64_t index = 0;
  std::optional<Action> found;
  const auto consider = [&](bool is_it, bool will_do) {
    action.choice = index++;
    if (is_it || (will_do && !found)) found = action;
  };
  if (const auto* receive = std::get_if<op::Receive>(&planned.arrival)) {
    for_each_broadcast(state, action.cpu, [&](const Broadcast& message) {
      consider(message == receive->broadcast, false);
    });
  }
  if (const auto* interrupt = std::get_if<op::Interrupt>(&planned.arrival)) {
    // Engines may put a handler's locals at different addresses.
    for_each_call(state, action.cpu, [&](const Call& call) {
      const Call& wanted = interrupt->call;
      consider(call == wanted, in_stack(wanted.argument) && call.sender == wanted.sender &&
                                   call.function == wanted.function);
    });
  }
  return found;
}

}  // namespace

std::optional<Counterexample> confirm(const System& system, const Plan& plan, bool run_on,
                                      Budget& budget) {
  Outcome outcome;
  outcome.cover_hits.resize(system.program->covers.size());
  Explorer explorer(system, budget, Fusion::none, outcome);
  State state = explorer.start();
  Schedule path;
  Violation violation = Violation::none;
  const auto take = [&](const std::optional<Action>& action) {
    if (violation != Violation::none || !action || !is_possible(state, *action)) return false;
    State next = state;
    const StepResult result = take_step(next, *action);
    if (result.status != Status::done && result.status != Status::violated) return false;
    violation = result.violation;
    path.push_back(*action);
    state = next;
    return true;
  };

  for (const Planned& planned : plan | std::views::drop(explorer.boot_steps().size())) {
    if (!take(action_for(state, planned))) break;
  }
  constexpr unsigned further_rounds = 256;
  for (unsigned round = 0; run_on && round < further_rounds; ++round) {
    for (Cpu cpu = 0; cpu < state.cpus(); ++cpu) {
      for (const Move move : all_moves) take(Action{cpu, move, 0});
    }
  }
  if (violation == Violation::none && is_stuck_for_good(state)) violation = Violation::deadlock;
  if (violation != Violation::none) explorer.conclude(path, violation);
  return outcome.counterexample;
}

}  // namespace flushproof::props
