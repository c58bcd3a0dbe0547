// Equality, order, hashing, printing and diffing, which all come from one walk over the state.
#include "rig.hpp"

namespace flushproof::test {
namespace {

TEST(States, ThatDifferInAnyPartAreUnequalAndHashApart) {
  Rig rig{{.arch = Arch::arm64}};
  std::vector<Machine<>> states{rig.machine};
  for (const Op<>& operation : std::vector<Op<>>{
           op::Store<>{variable, 1, Order::relaxed}, op::Store<>{variable, 2, Order::relaxed},
           op::SetIrqs{true}, op::BeginGracePeriod{}, op::AllocatePage{true}, op::LoadRoot{0, 1, 0},
           op::WriteCode{pool_base}, op::Promise{0}, op::FlushIcache{how::broadcast},
           op::SendIpi{1, handler, 0, Delivery::bare}}) {
    rig.run(0, operation);
    for (const auto& earlier : states) {
      EXPECT_FALSE(earlier == rig.machine) << describe(operation);
      EXPECT_NE(hash(earlier), hash(rig.machine)) << describe(operation);
    }
    states.push_back(rig.machine);
  }
}

TEST(States, AreEqualHoweverTheyWereReached) {
  Rig direct;
  direct.store(variable.address, 1);
  Rig roundabout;
  roundabout.store(variable.address + 8, 7);
  roundabout.store(variable.address, 1);
  roundabout.store(variable.address + 8, 0);
  EXPECT_TRUE(direct.machine == roundabout.machine);
  EXPECT_EQ(Hash{}(direct.machine), Hash{}(roundabout.machine));
}

TEST(States, ComeBackAfterAFullShootdownSoASearchEnds) {
  Rig rig;
  const Space space = rig.new_space();
  rig.enter(1, space);
  const Machine<> before = rig.machine;
  rig.run(0, op::Retire{space.root, va});
  rig.store(space.slot, 0);
  rig.flush_all(1);
  rig.run(0, op::Promise{space.root});
  rig.store(space.slot, rig.pte(space.page));
  EXPECT_THAT(differences(before, rig.machine), IsEmpty());
}

TEST(Records, AreOrderedFieldByField) {
  EXPECT_TRUE((Extent{1, 9} < Extent{2, 0}));
  EXPECT_TRUE((Extent{1, 0} < Extent{1, 9}));
  EXPECT_FALSE((Extent{1, 9} < Extent{1, 9}));
  EXPECT_NE(hash(Extent{1, 2}), hash(Extent{2, 1}));
}

TEST(Records, PrintWithTheirFieldNames) {
  EXPECT_EQ(describe(op::LoadRoot{pool_base, 1, 0}), "LoadRoot{root: 0x80000000, asid: 1, how: 0}");
  EXPECT_EQ(describe(op::ReadAssumption{Assumption::coherent_icache}),
            "ReadAssumption{assumption: coherent-icache}");
  EXPECT_EQ(describe(op::LeaveUser{}), "LeaveUser{}");
}

TEST(Differences, NameThePathToEachChange) {
  Rig rig;
  rig.store(variable.address, 1);
  const Machine<> before = rig.machine;
  rig.store(variable.address, 2);
  rig.run(1, op::SetIrqs{true});
  rig.new_table();
  EXPECT_THAT(differences(before, rig.machine),
              ElementsAre("memory.cells: - 0x100000000 = 1", "memory.cells: + 0x100000000 = 2",
                          "harts[1].irqs_off: false -> true",
                          "paging.pool.live: + {address: 0x80000000, is_table: true}",
                          "paging.pool.created: 0 -> 1"));
}

}  // namespace
}  // namespace flushproof::test
