// footprint() names all that an operation reads or writes.
#include <flushproof/footprint.hpp>
#include <set>

#include "random.hpp"

namespace flushproof::test {
namespace {

Rig after_script(const Options& options, const Script& script) {
  Rig rig{options};
  for (const auto& [cpu, operation] : opening_moves()) rig.perform(cpu, operation);
  for (const std::uint64_t number : script) {
    const auto [cpu, operation] = random_move(rig, Dice{number});
    rig.perform(cpu, operation);
  }
  return rig;
}

/// The parts of `inside` that are in the footprint, and the rest from `outside`.
Rig spliced(const Rig& inside, Rig outside, const Footprint& parts, Cpu cpu) {
  if (parts.memory) outside.machine.memory = inside.machine.memory;
  if (parts.paging) outside.machine.paging = inside.machine.paging;
  if (parts.requests) outside.machine.requests = inside.machine.requests;
  if (parts.backlogs) outside.machine.backlogs = inside.machine.backlogs;
  for (Cpu each = 0; each < inside.machine.cpus(); ++each) {
    if (each == cpu ? parts.own_hart : parts.other_harts) {
      outside.machine.harts[each] = inside.machine.harts[each];
    }
  }
  return outside;
}

/// What shows that `parts` is too small for this operation on `rig`, given an unrelated state.
Lines leaks(Rig rig, const Rig& other, Cpu cpu, const Op<>& operation, const Footprint& parts) {
  const Rig before = rig;
  Rig mixed = spliced(rig, other, parts, cpu);
  Lines found = differences(rig.perform(cpu, operation), mixed.perform(cpu, operation));
  for (const Lines& more : {differences(spliced(rig, before, parts, cpu).machine, rig.machine),
                            differences(spliced(rig, other, parts, cpu).machine, mixed.machine)}) {
    found.insert(found.end(), more.begin(), more.end());
  }
  return found;
}

RC_GTEST_PROP(Footprints, HoldAllThatAnOperationReadsOrWrites, ()) {
  Options options = random_options(Dice{*numbers()});
  options.memory = *rc::gen::element(MemoryModel::sc, MemoryModel::tso, MemoryModel::weak);
  const Rig other = after_script(options, *scripts(40));
  Rig rig = after_script(options, {});
  const Script script = *scripts(80);
  for (const std::uint64_t number : script) {
    const auto [cpu, operation] = random_move(rig, Dice{number});
    RC_LOG() << "CPU " << cpu << ": " << describe(operation) << '\n';
    RC_ASSERT(leaks(rig, other, cpu, operation, footprint(operation, options.memory)) == Lines{});
    rig.perform(cpu, operation);
  }
}

TEST(Footprints, HoldForMapWhichOnlySetUpUses) {
  const Rig rig = after_script({.cores = {2, 1}}, {});
  const Op<> map = op::Map{pool_page(0), far_va, pool_page(2), read_write};
  EXPECT_THAT(leaks(rig, Rig{{.cores = {2, 1}}}, 0, map, footprint<Concrete>(map)), IsEmpty());
}

TEST(Footprints, ThatAreTooSmallAreCaught) {
  Rig masked;
  masked.run(0, op::SetIrqs{true});
  EXPECT_THAT(leaks(masked, Rig{}, 0, op::ReadIrqs{}, {}), ElementsAre("value: 1 -> 0"));
  EXPECT_THAT(leaks(Rig{}, masked, 0, op::SetIrqs{true}, {}),
              ElementsAre("harts[0].irqs_off: false -> true"));
}

TEST(RandomMoves, ReachEveryOperationAndEveryKindThatTheModelReports) {
  std::set<std::size_t> operations;
  std::set<Violation> kinds;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    Rig rig = after_script(random_options(Dice{seed}), {});
    for (const std::uint64_t number : sample_script(seed, 20)) {
      const auto [cpu, operation] = random_move(rig, Dice{number});
      operations.insert(operation.index());
      kinds.insert(rig.outcome(cpu, operation));
    }
  }
  EXPECT_EQ(operations.size(), std::variant_size_v<Op<>> - 1) << "all but Map";
  EXPECT_EQ(kinds.size(), violation_names.size() - 1) << "all but deadlock";
}

}  // namespace
}  // namespace flushproof::test
