// Schedules of trace format 1. There a store that runs is left in the buffer, nothing else is, and
// the choice of a load is the age of its value.
#include "run/replay.hpp"
#include "run/step.hpp"
#include "run/world.hpp"

namespace flushproof::props {

Schedule migrate(const System& system, const Schedule& old, Budget& budget) {
  if (system.platform.memory == MemoryModel::sc) return old;
  World world(system, budget);
  Schedule schedule;
  const auto take = [&](const Action& action) {
    const Status status =
        is_possible(world, action) ? take_step(world, action).status : Status::blocked;
    if (status != Status::blocked) schedule.push_back(action);
    return status;
  };
  for (Action action : old) {
    if (action.cpu >= world.cpus()) break;
    const auto asked = reorderable(system.platform, world.statement(action.cpu));
    if (action.move == Move::run && asked) {
      const auto values = early_values(world, action.cpu);
      if (asked->shape == Shape::store) action.move = Move::late;
      if (action.choice > 0 && action.choice <= values.size())
        action = {action.cpu, Move::early, values[action.choice - 1].value};
    }
    Status status = take(action);
    // What was then a drain may be none now, and what then waited for none may need one.
    if (action.move == Move::drain && status == Status::blocked) continue;
    while (status == Status::blocked && take({action.cpu, Move::drain, 0}) == Status::done)
      status = take(action);
    if (status != Status::done) break;
  }
  return schedule;
}

}  // namespace flushproof::props
