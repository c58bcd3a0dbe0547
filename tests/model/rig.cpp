#include "rig.hpp"

#include <flushproof/machine.hpp>
#include <set>

namespace flushproof {

void PrintTo(Violation kind, std::ostream* out) { *out << name(kind); }

namespace test {
namespace {

Platform<> platform_for(const Options& options) {
  Platform<> platform{.arch = options.arch,
                      .cores = options.cores,
                      .levels = options.levels,
                      .variables = {{variable.address, 2 * word_size}},
                      .memory = options.memory,
                      .translates = options.translates,
                      .cleans_code = options.cleans_code};
  for (const Assumption which : options.assume) platform.assumed[which] = true;
  for (const Assumption which : options.deny) platform.assumed[which] = false;
  return platform;
}

}  // namespace

Rig::Rig(const Options& options) : machine(platform_for(options)) {}

Effect<> Rig::apply(Cpu cpu, const Op<>& operation, const Issue& issue) {
  return flushproof::apply(machine, cpu, operation, issue);
}

Effect<> Rig::perform(Cpu cpu, const Op<>& operation) {
  return flushproof::perform(machine, cpu, operation);
}

std::uint64_t Rig::run(Cpu cpu, const Op<>& operation) {
  const Effect<> effect = apply(cpu, operation);
  EXPECT_EQ(effect.kind(), Violation::none) << "CPU " << cpu << ": " << describe(operation);
  EXPECT_FALSE(effect.blocked || effect.overflow) << "CPU " << cpu << ": " << describe(operation);
  return effect.value;
}

Space Rig::new_space(Rights rights, Address page) {
  Space space{.root = new_table(), .page = page != 0 ? page : new_page()};
  space.slot = run(0, op::Map{space.root, va, space.page, rights});
  space.table = space.root;
  for (unsigned level = machine.platform().levels - 1; level > 0; --level) {
    space.link = slot_of(space.table, level, va);
    space.table = pte_target(machine.platform().arch, peek(machine, {space.link, word_size}));
  }
  return space;
}

void Rig::store(Address address, std::uint64_t value) {
  run(0, op::Store<>{{address, word_size}, value, Order::relaxed});
}

void Rig::load(Cpu cpu, const Space& space, std::uint64_t asid) {
  run(cpu, op::LoadRoot{space.root, asid, 0});
}

void Rig::enter(Cpu cpu, const Space& space, std::uint64_t asid) {
  load(cpu, space, asid);
  run(cpu, op::EnterUser{space.root});
}

void Rig::flush_all(Cpu cpu) { run(cpu, op::FlushTlb{every, every, 0}); }

void Rig::take_call(Cpu cpu) { run(cpu, op::Interrupt{calls(cpu).at(0)}); }

void Rig::receive_broadcasts(Cpu cpu) {
  for (const auto& row : Set<Concrete, Broadcast>{machine.paging.broadcasts}) {
    if (row.first.target == cpu) run(cpu, op::Receive{row.first});
  }
}

std::uint64_t Rig::pte(Address target, Rights rights) const {
  return encode_pte(machine.platform().arch, target, rights);
}

Op<> Rig::set_pte(Address slot, Address target, Rights rights) const {
  return op::Store<>{{slot, word_size}, pte(target, rights), Order::relaxed};
}

std::vector<Address> Rig::pages(Cpu cpu, Address address) const {
  std::set<Address> found;
  for (const auto& row : machine.paging.mmus.at(cpu).tlb) {
    if (row.first.va == address) found.insert(row.first.target);
  }
  return {found.begin(), found.end()};
}

std::vector<Address> Rig::tables(Cpu cpu) const {
  std::set<Address> found;
  for (const auto& row : machine.paging.mmus.at(cpu).walk_cache) found.insert(row.first.target);
  return {found.begin(), found.end()};
}

bool Rig::has_old_code(Cpu cpu) const { return !machine.paging.mmus.at(cpu).icache.empty(); }

std::vector<Call> Rig::calls(Cpu cpu) const {
  std::vector<Call> found;
  for (const auto& row : machine.requests.pending) {
    if (row.first.target == cpu) found.push_back(row.first);
  }
  return found;
}

std::vector<std::uint64_t> Rig::values(Cpu cpu, const op::Load& load,
                                       const Sources& sources) const {
  std::vector<std::uint64_t> found;
  Issue issue{.sources = sources};
  const std::uint64_t oldest =
      old_values(machine.backlogs.at(cpu), machine.platform().switches(), load, issue);
  for (; issue.age <= oldest; ++issue.age) {
    const std::uint64_t value = Rig{*this}.apply(cpu, load, issue).value;
    if (std::ranges::count(found, value) == 0) found.push_back(value);
  }
  return found;
}

std::vector<Violation> Rig::hazards(Cpu cpu) const {
  std::vector<Violation> found;
  for_each_hazard(machine, cpu, [&](Violation kind, const Entry&, bool applies) {
    const auto place = std::ranges::lower_bound(found, kind);
    if (applies && (place == found.end() || *place != kind)) found.insert(place, kind);
  });
  return found;
}

Lines differences(const Machine<>& before, const Machine<>& after) { return diff(before, after); }
Lines differences(const Effect<>& before, const Effect<>& after) { return diff(before, after); }
std::string describe(const Op<>& operation) { return to_text(operation); }

}  // namespace test
}  // namespace flushproof
