// footprint() names all that an operation reads or writes.
#include <flushproof/op.hpp>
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
  const Machine<>& from = inside.machine;
  Machine<>& into = outside.machine;
  const auto splice_set = [&](auto& set, const auto& given, const Whose& whose, auto addressee) {
    set.erase_if([&](const auto& item) { return whose.includes(item.*addressee, cpu); });
    for (const auto& row : given) set.insert(row.first, whose.includes(row.first.*addressee, cpu));
  };
  if (parts.memory) into.memory = from.memory;
  if (parts.tables) {
    Paging<Concrete> tables = from.paging;
    tables.mmus = into.paging.mmus;
    tables.broadcasts = into.paging.broadcasts;
    into.paging = tables;
  }
  splice_set(into.requests.pending, from.requests.pending, parts.requests, &Call::target);
  splice_set(into.requests.running, from.requests.running, parts.requests, &Call::target);
  splice_set(into.requests.holdouts, from.requests.holdouts, parts.requests, &Holdout::reader);
  splice_set(into.paging.broadcasts, from.paging.broadcasts, parts.broadcasts, &Broadcast::target);
  for (Cpu each = 0; each < from.cpus(); ++each) {
    const bool is_sibling = from.platform().core_of(each) == from.platform().core_of(cpu);
    if (parts.harts.includes(each, cpu)) into.harts[each] = from.harts[each];
    if (parts.backlogs.includes(each, cpu)) into.backlogs[each] = from.backlogs[each];
    if (parts.mmus.includes(each, is_sibling ? each : cpu)) {
      into.paging.mmus[each] = from.paging.mmus[each];
    } else if (parts.tables && parts.mmus.any()) {
      // An MMU holds all that its tables give, so only an empty one goes with any tables.
      into.paging.mmus[each] = {};
    }
  }
  return outside;
}

/// How `after` differs from `before` outside the footprint. No MMU is emptied here.
Lines changes_outside(const Rig& before, const Rig& after, const Footprint& parts, Cpu cpu) {
  Footprint apart = parts;
  apart.tables = false;
  Footprint tables{.tables = parts.tables};
  return differences(spliced(after, spliced(after, before, apart, cpu), tables, cpu).machine,
                     after.machine);
}

/// What shows that `parts` is too small for this operation on `rig`, given an unrelated state.
Lines leaks(Rig rig, const Rig& other, Cpu cpu, const Op<>& operation, const Footprint& parts) {
  const Rig before = rig;
  Rig mixed = spliced(rig, other, parts, cpu);
  Lines found = differences(rig.perform(cpu, operation), mixed.perform(cpu, operation));
  for (const Lines& more : {changes_outside(before, rig, parts, cpu),
                            differences(spliced(rig, other, parts, cpu).machine, mixed.machine)}) {
    found.insert(found.end(), more.begin(), more.end());
  }
  return found;
}

RC_GTEST_PROP(Footprints, HoldAllThatAnOperationReadsOrWrites, ()) {
  Options options = random_options(Dice{*numbers()});
  options.memory = *rc::gen::element(MemoryModel::sc, MemoryModel::tso, MemoryModel::weak);
  options.translates = *rc::gen::arbitrary<bool>();
  options.cleans_code = true;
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
  EXPECT_THAT(leaks(rig, Rig{{.cores = {2, 1}}}, 0, map, footprint(map, MemoryModel::sc)),
              IsEmpty());
}

TEST(Footprints, ThatAreTooSmallAreCaught) {
  Rig masked;
  masked.run(0, op::SetIrqs{true});
  EXPECT_THAT(leaks(masked, Rig{}, 0, op::ReadIrqs{}, {}), ElementsAre("value: 1 -> 0"));
  EXPECT_THAT(leaks(Rig{}, masked, 0, op::SetIrqs{true}, {}),
              ElementsAre("harts[0].irqs_off: false -> true"));
}

TEST(Footprints, ThatLeaveOutAnotherCpusPartAreCaught) {
  const Op<> send = op::SendIpi{1, handler, 0, Delivery::bare};
  EXPECT_THAT(leaks(Rig{}, Rig{}, 0, send, touches::hart_and_requests(2)), IsEmpty());
  EXPECT_THAT(leaks(Rig{}, Rig{}, 0, send, touches::hart_and_requests()), testing::Not(IsEmpty()));

  Rig loaded;
  const Space space = loaded.new_space();
  loaded.load(1, space);
  const Op<> remap = loaded.set_pte(space.slot, loaded.new_page());
  EXPECT_THAT(leaks(loaded, Rig{}, 0, remap, touches::tables_and_mmus), IsEmpty());
  EXPECT_THAT(leaks(loaded, Rig{}, 0, remap, touches::tables | touches::own_mmu),
              testing::Not(IsEmpty()));
}

TEST(RandomMoves, ReachEveryOperationAndEveryKindThatTheModelReports) {
  std::set<std::size_t> operations;
  std::set<Violation> kinds;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Options options = random_options(Dice{seed});
    options.translates = true;
    Rig rig = after_script(options, {});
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
