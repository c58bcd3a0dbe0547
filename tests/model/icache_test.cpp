// Instruction fetch: R14 to R17.
#include "rig.hpp"

namespace flushproof::test {
namespace {

class Icache : public OnEachArch {};
INSTANTIATE_TEST_SUITE_P(On, Icache, OnEachArch::all(), OnEachArch::label);

Rig with_old_code(const Options& options) {
  Rig rig{options};
  rig.run(0, op::WriteCode{rig.new_page()});
  return rig;
}

TEST_P(Icache, R14EveryHartKeepsOldCodeEvenTheWriter) {
  const Rig rig = with_old_code({.arch = GetParam()});
  EXPECT_TRUE(rig.has_old_code(0));
  EXPECT_TRUE(rig.has_old_code(1));
}

TEST_P(Icache, R14ACoherentOneKeepsNone) {
  const Rig rig = with_old_code({.arch = GetParam(), .assume = {Assumption::coherent_icache}});
  EXPECT_FALSE(rig.has_old_code(0));
  EXPECT_FALSE(rig.has_old_code(1));
}

TEST_P(Icache, R14OldCodeIsStaleOnlyOncePromisedAndWhereItIsExecutable) {
  Rig rig{{.arch = GetParam()}};
  const Space space = rig.new_space(read_exec);
  const Space data = rig.new_space(read_write, space.page);
  const Space unrelated = rig.new_space(read_exec);
  rig.enter(0, unrelated);
  rig.enter(1, space);
  rig.run(0, op::WriteCode{space.page});
  Rig as_data = rig;
  EXPECT_EQ(rig.outcome(0, op::Promise{0}), Violation::stale_icache);
  EXPECT_THAT(rig.hazards(0), IsEmpty());

  as_data.run(1, op::LeaveUser{});
  as_data.enter(1, data, 2);
  as_data.run(0, op::WriteCode{space.page});
  EXPECT_EQ(as_data.outcome(0, op::Promise{0}), Violation::none);
}

TEST(Code, IsPromisedByItsWriterInOneAddressSpaceAtATime) {
  Rig rig;
  const Space first = rig.new_space(read_exec);
  const Space second = rig.new_space(read_exec, first.page);
  rig.enter(1, second);
  rig.run(0, op::WriteCode{first.page});
  EXPECT_EQ(rig.outcome(1, op::Promise{second.root}), Violation::none);
  EXPECT_EQ(rig.outcome(0, op::Promise{first.root}), Violation::none);
  EXPECT_EQ(rig.outcome(0, op::Promise{second.root}), Violation::stale_icache);
}

TEST(Code, WrittenAfterAPromiseIsNotCoveredByIt) {
  Rig rig;
  const Space space = rig.new_space(read_exec);
  rig.enter(1, space);
  rig.run(0, op::WriteCode{space.page});
  rig.run(1, op::FlushIcache{0});
  rig.run(0, op::Promise{space.root});
  EXPECT_EQ(rig.outcome(0, op::WriteCode{space.page}), Violation::none);
  EXPECT_EQ(rig.outcome(0, op::Promise{space.root}), Violation::stale_icache);
}

TEST_P(Icache, R15AFlushIsLocalEvenAmongSiblingsThatShareATlb) {
  Rig rig = with_old_code({.arch = GetParam(),
                           .cores = {2},
                           .assume = {Assumption::smt_shared_tlb, Assumption::smt_shared_hits}});
  rig.run(0, op::FlushIcache{0});
  EXPECT_FALSE(rig.has_old_code(0));
  EXPECT_TRUE(rig.has_old_code(1));
}

TEST_P(Icache, R16RootWritesAndInvlpgDropOldCodeOnX86Only) {
  for (const Op<>& serialising : {Op<>{op::LoadRoot{0, 1, 0}}, Op<>{op::FlushTlb{every, va, 0}}}) {
    Rig rig = with_old_code({.arch = GetParam()});
    rig.run(0, serialising);
    EXPECT_EQ(rig.has_old_code(0), GetParam() != Arch::x86) << describe(serialising);
    EXPECT_TRUE(rig.has_old_code(1));
  }
}

TEST_P(Icache, R16BarriersLockedUpdatesAndOtherFlushesDropNothing) {
  Rig rig = with_old_code({.arch = GetParam()});
  rig.run(0, op::Fence{Barrier::full});
  rig.run(0, op::Update<>{variable, Alu::add, 1, Order::full});
  rig.run(0, op::FlushTlb{5, va, 0});
  rig.flush_all(0);
  EXPECT_TRUE(rig.has_old_code(0));
}

TEST(Code, R16IsDroppedByABroadcastWhenThatArrives) {
  Rig rig = with_old_code({.arch = Arch::arm64});
  rig.run(0, op::FlushIcache{how::broadcast});
  rig.receive_broadcasts(1);
  EXPECT_TRUE(rig.has_old_code(0));
  EXPECT_FALSE(rig.has_old_code(1));
  EXPECT_TRUE(rig.blocks(0, op::AwaitBroadcasts{}));
}

TEST_P(Icache, R17OnlyIretDropsOldCodeNotTrapEntryOrAModeChange) {
  Rig rig = with_old_code({.arch = GetParam()});
  rig.run(1, op::EnterUser{0});
  rig.run(1, op::LeaveUser{});
  rig.run(0, op::SendIpi{1, handler, 0, Delivery::bare});
  rig.take_call(1);
  EXPECT_TRUE(rig.has_old_code(1));
  rig.run(1, op::ReturnFromInterrupt{Level::ipi});
  EXPECT_EQ(rig.has_old_code(1), GetParam() != Arch::x86);
}

}  // namespace
}  // namespace flushproof::test
