#include "run/world.hpp"

#include <flushproof/machine.hpp>

#include "ir/load.hpp"
#include "run/races/sharing.hpp"

namespace flushproof::props {

Effect<> perform_plainly(Machine<>& machine, Cpu cpu, const Statement& statement) {
  return perform(machine, cpu, statement.op, statement.issue);
}

Effect<> perform_statement(const Program& program, Machine<>& machine, Cpu cpu,
                           const Statement& statement) {
  try {
    return perform_plainly(machine, cpu, statement);
  } catch (const Refusal& refusal) {
    if (statement.function == no_index) throw;
    throw refusal_at(program.describe(statement.where), refusal.what(),
                     {program.functions[statement.function].name});
  }
}

Machine<> first_machine(const System& system) {
  Machine<> machine = load_program(*system.program, system.platform, system.start.get(),
                                   system.uses(Primitive::translate));
  if (system.sharing != nullptr) system.sharing->keep_shared(machine.memory.cells);
  return machine;
}

World::World(const System& system, Budget& budget)
    : system_(&system), budget_(&budget), machine_(first_machine(system)) {
  for (Cpu cpu = 0; cpu < cpus(); ++cpu) threads_.emplace_back(system, budget, cpu);
}

Effect<> World::perform(Cpu cpu, const Statement& statement) {
  Effect<> effect = perform_statement(*system_->program, machine_, cpu, statement);
  for (Cpu each = 0; each < cpus(); ++each) report_hazards(machine_, each, effect);
  return effect;
}

std::uint64_t World::peek(const Extent& at) const { return flushproof::peek(machine_, at); }

bool World::has_paging_and_requests_of(const World& other) const {
  return machine_.paging == other.machine_.paging && machine_.requests == other.machine_.requests;
}

std::uint64_t World::fingerprint() const {
  std::uint64_t seed = hash(machine_);
  for (const Thread& thread : threads_) seed = hash(thread.pack(), seed);
  return seed;
}

bool operator==(const World& a, const World& b) {
  return std::ranges::equal(a.threads_, b.threads_, {}, &Thread::pack, &Thread::pack) &&
         a.machine_ == b.machine_;
}

}  // namespace flushproof::props
