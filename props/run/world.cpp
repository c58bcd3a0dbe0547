#include "props/run/world.hpp"

#include <flushproof/machine.hpp>

namespace flushproof::props {

Effect<> perform_offer(const Program& program, Machine<>& machine, Cpu cpu, const Offer& offer) {
  try {
    return perform(machine, cpu, offer.op, offer.issue);
  } catch (const Refusal& refusal) {
    if (offer.function == no_index) throw;
    throw refusal_at(program.describe(offer.where), refusal.what(),
                     {program.functions[offer.function].name});
  }
}

World::World(const System& system, Budget& budget)
    : system_(&system), budget_(&budget), machine_(load_program(*system.program, system.platform)) {
  for (Cpu cpu = 0; cpu < cpus(); ++cpu) threads_.emplace_back(system, budget, cpu);
}

Effect<> World::perform(Cpu cpu, const Offer& offer) {
  Effect<> effect = perform_offer(*system_->program, machine_, cpu, offer);
  for (Cpu each = 0; each < cpus(); ++each) report_hazards(machine_, each, effect);
  return effect;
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
