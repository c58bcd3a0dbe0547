// Retire, change, flush, promise; and which kind of violation is reported.
#include "rig.hpp"

namespace flushproof::test {
namespace {

/// CPU 2 runs the address space. CPUs 0 and 1 change it.
class Promises : public testing::Test {
 protected:
  Promises() { rig.enter(2, space); }

  void retire(Cpu task) { rig.run(task, op::Retire{space.root, va}); }
  Violation promise(Cpu task) { return rig.outcome(task, op::Promise{space.root}); }
  Violation unmap() { return rig.outcome(0, rig.set_pte(space.slot, 0)); }

  // NOLINTBEGIN(*-non-private-member-variables-in-classes)
  Rig rig{{.cores = {1, 1, 1}}};
  Space space = rig.new_space();
  // NOLINTEND(*-non-private-member-variables-in-classes)
};

TEST_F(Promises, AnOldEntryIsWrongOnlyFromThePromiseUntilTheFlush) {
  retire(0);
  EXPECT_EQ(unmap(), Violation::none);
  EXPECT_EQ(promise(0), Violation::stale_tlb);
  EXPECT_EQ(rig.outcome(2, op::FlushTlb{1, va, 0}), Violation::none);
}

TEST_F(Promises, CoverOnlyWhatThatTaskRetired) {
  retire(0);
  unmap();
  rig.run(1, op::Retire{space.root, next_va});
  EXPECT_EQ(promise(1), Violation::none);
  EXPECT_EQ(promise(0), Violation::stale_tlb);
}

TEST_F(Promises, CoverOnlyTheNamedAddressSpaceOrElseAll) {
  retire(0);
  unmap();
  EXPECT_EQ(rig.outcome(0, op::Promise{rig.new_table()}), Violation::none);
  EXPECT_EQ(rig.outcome(0, op::Promise{0}), Violation::stale_tlb);
}

TEST_F(Promises, ARetireOfEveryAddressTakesOnThemAll) {
  const Address slot = rig.run(0, op::Map{space.root, far_va, space.page, read_write});
  rig.run(0, op::Retire{space.root, every});
  rig.store(slot, 0);
  EXPECT_EQ(promise(0), Violation::stale_tlb);
}

TEST_F(Promises, ARetireTakesOnEarlierTranslationsToo) {
  unmap();
  retire(1);
  EXPECT_EQ(promise(1), Violation::stale_tlb);
}

TEST_F(Promises, AFillAfterTheRetireInheritsTheMark) {
  retire(0);
  rig.flush_all(2);
  unmap();
  EXPECT_EQ(promise(0), Violation::stale_tlb);
}

TEST_F(Promises, AValueStoredAfterTheRetireIsUnmarked) {
  retire(0);
  rig.store(space.slot, rig.pte(rig.new_page()));
  rig.flush_all(2);
  retire(1);
  unmap();
  EXPECT_EQ(promise(0), Violation::none);
  EXPECT_EQ(promise(1), Violation::stale_tlb);
}

TEST_F(Promises, AnEntryRefilledThroughAStaleLinkIsDead) {
  rig.store(space.link, 0);
  retire(0);
  rig.run(2, op::FlushTlb{1, va, 0});
  EXPECT_EQ(promise(0), Violation::stale_tlb);
  EXPECT_EQ(rig.outcome(2, op::FlushTlb{1, va, 0}), Violation::stale_tlb);
  EXPECT_EQ(rig.outcome(2, op::FlushTlb{1, every, 0}), Violation::none);
}

TEST_F(Promises, ADeadEntryIsHarmlessInKernelModeAndUnderAnotherAsid) {
  rig.run(2, op::LeaveUser{});
  retire(0);
  unmap();
  EXPECT_EQ(promise(0), Violation::none);
  EXPECT_EQ(Rig{rig}.outcome(2, op::EnterUser{space.root}), Violation::stale_tlb);
  rig.load(2, space, 2);
  EXPECT_EQ(rig.outcome(2, op::EnterUser{space.root}), Violation::none);
}

TEST_F(Promises, AHandlerIsInKernelModeUntilItReturns) {
  rig.run(0, op::SendIpi{2, handler, 0, Delivery::bare});
  rig.take_call(2);
  retire(0);
  unmap();
  EXPECT_EQ(promise(0), Violation::none);
  EXPECT_EQ(rig.outcome(2, op::ReturnFromInterrupt{Level::ipi}), Violation::stale_tlb);
}

TEST_F(Promises, AHandlerActsAsTheTaskThatItInterrupts) {
  retire(0);
  unmap();
  rig.run(1, op::SendIpi{0, handler, 0, Delivery::bare});
  rig.take_call(0);
  EXPECT_EQ(promise(0), Violation::stale_tlb);
}

TEST_F(Promises, ADeadEntryIsHarmlessOnlyWhileTheTablesBackIt) {
  retire(0);
  EXPECT_EQ(promise(0), Violation::none);
  EXPECT_EQ(unmap(), Violation::stale_tlb);
}

TEST_F(Promises, TheNextRetireTakesOverADeadEntryThatIsStillBacked) {
  retire(0);
  promise(0);
  retire(1);
  EXPECT_EQ(unmap(), Violation::none);
  EXPECT_EQ(promise(1), Violation::stale_tlb);
}

TEST_F(Promises, TheNextRetireDoesNotReviveADeadEntryThatIsNotBacked) {
  rig.run(2, op::LeaveUser{});
  retire(0);
  unmap();
  promise(0);
  retire(1);
  EXPECT_EQ(rig.outcome(2, op::EnterUser{space.root}), Violation::stale_tlb);
}

TEST_F(Promises, ACurrentEntryIsLeftToTheOtherTaskThatRetiredIt) {
  retire(0);
  retire(1);
  EXPECT_EQ(promise(0), Violation::none);
  EXPECT_EQ(unmap(), Violation::none);
  EXPECT_EQ(promise(1), Violation::stale_tlb);
}

TEST_F(Promises, ATaskCannotCountOnAnothersUnfinishedFlush) {
  retire(0);
  unmap();
  retire(1);
  EXPECT_EQ(promise(1), Violation::stale_tlb);
}

TEST_F(Promises, ARetireThroughOneRootTakesOnATableThatAnotherShares) {
  const Address other = rig.new_table();
  rig.store(slot_of(other, 1, va), rig.pte(space.table, right::table));
  rig.run(0, op::Retire{other, va});
  unmap();
  EXPECT_EQ(rig.outcome(0, op::Promise{0}), Violation::stale_tlb);
}

TEST_F(Promises, ARetireTakesOverADeadEntryOfASharedTable) {
  const Address other = rig.new_table();
  rig.store(slot_of(other, 1, va), rig.pte(space.table, right::table));
  rig.run(0, op::Retire{other, va});
  rig.run(0, op::Promise{0});
  retire(1);
  EXPECT_EQ(unmap(), Violation::none);
  EXPECT_EQ(promise(1), Violation::stale_tlb);
}

/// Two roots give one global mapping from tables of their own. CPU 2 runs `space`, and still has
/// the entry from `donor`.
class GlobalEntries : public testing::Test {
 protected:
  GlobalEntries() {
    rig.load(2, donor, 1);
    rig.run(2, op::LoadRoot{0, 2, 0});
    rig.run(2, op::EnterUser{space.root});
  }

  // NOLINTBEGIN(*-non-private-member-variables-in-classes)
  Rig rig{{.cores = {1, 1, 1}}};
  Space donor = rig.new_space(read_write | right::global);
  Space space = rig.new_space(read_write | right::global, donor.page);
  // NOLINTEND(*-non-private-member-variables-in-classes)
};

TEST_F(GlobalEntries, AreForeignOnceTheRunningRootDisagrees) {
  EXPECT_THAT(rig.hazards(2), IsEmpty());
  EXPECT_EQ(rig.outcome(0, rig.set_pte(space.slot, 0)), Violation::foreign_tlb);
}

TEST_F(GlobalEntries, AreNotForeignWhileTheChangeIsRetiredButUnpromised) {
  rig.run(0, op::Retire{space.root, va});
  EXPECT_EQ(rig.outcome(0, rig.set_pte(space.slot, 0)), Violation::none);
  EXPECT_EQ(rig.outcome(0, op::Promise{space.root}), Violation::foreign_tlb);
}

TEST_F(GlobalEntries, AreJudgedByThePromisedRootWhenTwoTasksRetiredThem) {
  rig.run(0, op::Retire{space.root, va});
  rig.run(1, op::Retire{space.root, va});
  rig.store(space.slot, 0);
  EXPECT_EQ(rig.outcome(0, op::Promise{space.root}), Violation::foreign_tlb);
}

TEST_F(GlobalEntries, StayDeadWhenTheRootThatTheyCameFromRetiresThem) {
  rig.run(2, op::LeaveUser{});
  rig.run(0, op::Retire{space.root, va});
  rig.store(space.slot, 0);
  rig.run(0, op::Promise{space.root});
  rig.run(1, op::Retire{donor.root, va});
  EXPECT_EQ(rig.outcome(2, op::EnterUser{space.root}), Violation::foreign_tlb);
}

TEST(Kinds, TheFirstThatAppliesIsReported) {
  using enum Violation;
  Rig rig;
  const Space space = rig.new_space(read_exec);
  const Space other = rig.new_space();
  rig.enter(1, space);
  rig.run(0, op::WriteCode{space.page});
  rig.run(0, op::Retire{space.root, va});
  EXPECT_EQ(rig.outcome(0, op::Promise{space.root}), stale_icache);
  EXPECT_EQ(rig.outcome(0, rig.set_pte(space.slot, 0)), stale_tlb);
  EXPECT_EQ(rig.outcome(0, op::Free{space.page}), freed_page);
  EXPECT_EQ(rig.outcome(1, op::LoadRoot{other.root, 1, 0}), foreign_tlb);
  EXPECT_EQ(rig.outcome(0, op::Free{space.table}), freed_table);
  EXPECT_THAT(rig.hazards(1),
              ElementsAre(freed_table, foreign_tlb, freed_page, stale_tlb, stale_icache));
  EXPECT_THAT(rig.hazards(0), IsEmpty());
}

TEST(Kinds, PerformReportsOnlyWhatTheOperationItselfDoesWrong) {
  Rig rig;
  const Space space = rig.new_space();
  rig.enter(1, space);
  EXPECT_EQ(rig.perform(0, op::Free{space.page}).kind(), Violation::none);
  const op::Load stray{{0, 1}, Order::relaxed};
  EXPECT_EQ(rig.perform(0, stray).kind(), Violation::bad_access);
  EXPECT_EQ(rig.outcome(0, stray), Violation::freed_page);
}

}  // namespace
}  // namespace flushproof::test
