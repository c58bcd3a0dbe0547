#include "run/replay.hpp"

#include "run/deadlock.hpp"
#include "run/provenance.hpp"
#include "run/races/sharing.hpp"
#include "run/world.hpp"

namespace flushproof::props {
namespace {

std::optional<Counterexample> follow(const System& system, const Schedule& schedule,
                                     Budget& budget) {
  World world(system, budget);
  Counterexample found;
  for (const Action& action : schedule) {
    if (!is_possible(world, action)) return std::nullopt;
    Step& step = found.steps.emplace_back(Step{action, {}});
    const StepResult result =
        take_step(world, action, [&](const Statement& statement, std::uint64_t value) {
          step.events.push_back({statement, value});
        });
    found.kind = result.violation;
    if (result.status == Status::violated) return found;
    if (result.status != Status::done) return std::nullopt;
  }

  if (!is_deadlocked(world)) return std::nullopt;
  found.kind = Violation::deadlock;
  for (Cpu cpu = 0; cpu < world.cpus(); ++cpu) {
    if (can_run(world, cpu)) found.stuck.emplace_back(cpu, world.statement(cpu));
  }
  return found;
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
