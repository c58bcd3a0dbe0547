#include "run/replay.hpp"

#include "run/livelock.hpp"
#include "run/provenance.hpp"
#include "run/races/sharing.hpp"
#include "run/witness.hpp"
#include "run/world.hpp"

namespace flushproof::props {
namespace {

std::optional<Counterexample> follow(const System& system, const Schedule& schedule,
                                     Budget& budget) {
  World world(system, budget);
  Counterexample found;
  Witness witness;
  const auto ending_in = [&](Violation kind) {
    const Symptom symptom = witness.symptom(world, kind);
    std::tie(found.kind, found.cause, found.effect) = std::tie(kind, symptom.cause, symptom.effect);
    return std::move(found);
  };
  for (const Action& action : schedule) {
    if (!is_possible(world, action)) return std::nullopt;
    Step& step = found.steps.emplace_back(Step{action, {}});
    const StepResult result =
        witness.take(world, action, [&](const Statement& statement, std::uint64_t value) {
          step.events.push_back({statement, value});
        });
    if (result.status == Status::violated) return ending_in(result.violation);
    if (result.status != Status::done) return std::nullopt;
  }

  if (!is_stuck_for_good(world)) return std::nullopt;
  for (Cpu cpu = 0; cpu < world.cpus(); ++cpu) {
    if (can_run(world, cpu)) found.stuck.emplace_back(cpu, world.statement(cpu));
  }
  return ending_in(Violation::deadlock);
}

}  // namespace

std::optional<Counterexample> replay(const System& system, const Schedule& schedule,
                                     Budget& budget) {
  auto found = follow(system, schedule, budget);
  if (!found) return found;
  record_provenance(first_machine(system), found->steps);
  found->start = system.start;
  if (system.sharing != nullptr) found->shared = system.sharing->shared();
  return found;
}

bool reproduces(const System& system, const Schedule& schedule, Budget& budget) {
  return follow(system, schedule, budget).has_value();
}

}  // namespace flushproof::props
