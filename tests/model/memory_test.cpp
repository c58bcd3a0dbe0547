// Variables, atomic operations (R22 to R25), and the life of a page.
#include "rig.hpp"

namespace flushproof::test {
namespace {

constexpr op::Load read_of(Address address, std::uint64_t size = word_size) {
  return {{address, size}, Order::relaxed};
}

TEST(Variables, AreLittleEndianAndAnAccessMayStraddleWords) {
  Rig rig;
  const Address base = variable.address;
  rig.store(base, 0x8877'6655'4433'2211);
  rig.run(0, op::Store<>{{base + 7, 2}, 0xff'bbaa, Order::relaxed});
  EXPECT_EQ(rig.run(1, read_of(base)), 0xaa77'6655'4433'2211);
  EXPECT_EQ(rig.run(1, read_of(base + 8)), 0xbbU);
  EXPECT_EQ(rig.run(1, read_of(base + 6, 4)), 0xbb'aa77U);
}

TEST(Variables, AnAccessOutsideEveryObjectIsBadAndStoresNothing) {
  Rig rig;
  const Address page = rig.new_page();
  const Machine<> before = rig.machine;
  for (const Address address : {Address{0}, variable.address - 1, variable.address + 9,
                                page + page_size - 7, page + pool_stride}) {
    EXPECT_EQ(rig.outcome(0, read_of(address)), Violation::bad_access);
    EXPECT_EQ(rig.outcome(0, op::Store<>{{address, 8}, 1, Order::relaxed}), Violation::bad_access);
  }
  EXPECT_THAT(differences(before, rig.machine), IsEmpty());
}

TEST(Variables, ALocalIsReachableOnlyWhileItLivesAndLeavesNothingBehind) {
  Rig rig;
  const Machine<> before = rig.machine;
  const Extent local{StackSlot{}.address(), 12};
  rig.run(0, op::BeginLocal{local});
  rig.store(local.address + 4, ~0UL);
  EXPECT_EQ(rig.run(1, read_of(local.address + 8, 1)), 0xffU);
  rig.run(0, op::EndLocal{local});
  EXPECT_EQ(rig.outcome(1, read_of(local.address)), Violation::bad_access);
  EXPECT_THAT(differences(before, rig.machine), IsEmpty());
}

TEST(Atomics, R22AnUpdateActsOnTheLatestValueAndWrapsAtItsWidth) {
  Rig rig;
  rig.store(variable.address, 0x11ff);
  EXPECT_EQ(rig.run(1, op::Update<>{{variable.address, 1}, Alu::add, 2, Order::relaxed}), 0xffU);
  EXPECT_EQ(rig.run(0, read_of(variable.address)), 0x1101U);
}

TEST(Atomics, R23R24BarriersAndOrderingsAddNothingToSequentialConsistency) {
  Rig relaxed;
  relaxed.store(variable.address, 1);
  Rig ordered;
  ordered.run(0, op::Store<>{variable, 1, Order::release});
  ordered.run(0, op::Fence{Barrier::full});
  EXPECT_EQ(ordered.run(1, op::Load{variable, Order::acquire}), 1U);
  EXPECT_THAT(differences(relaxed.machine, ordered.machine), IsEmpty());
}

TEST(Atomics, R25ACompareExchangeThatFailsIsAPlainLoad) {
  Rig rig;
  rig.store(variable.address, 5);
  EXPECT_EQ(rig.run(0, op::CompareExchange<>{variable, 4, 9, Order::full}), 5U);
  EXPECT_EQ(rig.run(0, op::CompareExchange<>{variable, 5, 7, Order::full}), 5U);
  EXPECT_EQ(rig.run(0, read_of(variable.address)), 7U);
}

TEST(Atomics, R25ALockBlocksUntilItIsReleased) {
  Rig rig;
  const op::Lock lock{variable, Order::acquire};
  EXPECT_FALSE(rig.blocks(0, lock));
  EXPECT_TRUE(rig.blocks(1, lock));
  rig.store(variable.address, 0);
  EXPECT_FALSE(rig.blocks(1, lock));
}

TEST(Atomics, OnASlotAreSeenByTheWalker) {
  Rig rig;
  const Space space = rig.new_space();
  const Address other = rig.new_page();
  rig.load(1, space);
  rig.run(0, op::Update<>{{space.slot, word_size}, Alu::second, rig.pte(other), Order::full});
  EXPECT_THAT(rig.pages(1), UnorderedElementsAre(space.page, other));
}

TEST(Pages, AndTablesShareOneFreeListAndComeBackZeroedLastFirst) {
  Rig rig;
  const Address page = rig.new_page();
  const Address table = rig.new_table();
  rig.store(page, 42);
  rig.run(0, op::Free{page});
  rig.run(0, op::Free{table});
  EXPECT_EQ(rig.new_page(), table);
  EXPECT_EQ(rig.new_table(), page);
  EXPECT_EQ(rig.run(0, read_of(page)), 0U);
  EXPECT_EQ(rig.new_page(), pool_page(2));
}

TEST(Pages, TouchingOrFreeingAFreedOneIsReportedByWhatItWas) {
  Rig rig;
  const Address page = rig.new_page();
  const Address table = rig.new_table();
  EXPECT_EQ(rig.outcome(0, op::Free{page + 8}), Violation::bad_access);
  EXPECT_EQ(rig.outcome(0, op::Free{variable.address}), Violation::bad_access);
  rig.run(0, op::Free{page});
  rig.run(0, op::Free{table});
  EXPECT_EQ(rig.outcome(0, read_of(page)), Violation::freed_page);
  EXPECT_EQ(rig.outcome(0, op::WriteCode{page}), Violation::freed_page);
  EXPECT_EQ(rig.outcome(0, op::Free{page}), Violation::freed_page);
  EXPECT_EQ(rig.outcome(0, read_of(table)), Violation::freed_table);
}

TEST(Pages, RunningOutCutsTheRun) {
  Rig rig;
  const Address root = rig.new_table();
  rig.machine.paging.pool.created = max_pages;
  EXPECT_TRUE(Rig{rig}.apply(0, op::AllocatePage{false}).overflow);
  EXPECT_TRUE(rig.apply(0, op::Map{root, va, 0, 0}).overflow);
}

TEST(Pages, MappingThroughAFreedTableIsReportedAndWritesNothing) {
  Rig rig;
  const Space space = rig.new_space();
  rig.run(0, op::Free{space.table});
  EXPECT_EQ(rig.outcome(0, op::Map{space.root, va, space.page, read_write}),
            Violation::freed_table);
  EXPECT_EQ(rig.new_page(), space.table);
  EXPECT_EQ(rig.run(0, read_of(space.slot)), 0U);
}

TEST(Reuse, AnOldEntryStaysWrongUnlessTheSameMappingIsMadeAgain) {
  Rig rig;
  const Space space = rig.new_space();
  rig.load(1, space);
  rig.store(space.slot, 0);
  rig.run(0, op::Free{space.page});
  ASSERT_EQ(rig.new_page(), space.page);
  rig.store(slot_of(space.table, 0, next_va), rig.pte(space.page));
  EXPECT_EQ(Rig{rig}.outcome(1, op::EnterUser{space.root}), Violation::freed_page);
  rig.store(space.slot, rig.pte(space.page));
  EXPECT_EQ(rig.outcome(1, op::EnterUser{space.root}), Violation::none);
}

TEST(Reuse, ASlotLeftPointingAtAFreedPageStaysWrongUntilItIsStoredAgain) {
  Rig rig;
  const Space space = rig.new_space();
  rig.run(0, op::Free{space.page});
  ASSERT_EQ(rig.new_page(), space.page);
  rig.load(1, space);
  EXPECT_EQ(Rig{rig}.outcome(1, op::EnterUser{space.root}), Violation::freed_page);
  rig.store(space.slot, rig.pte(space.page));
  EXPECT_EQ(rig.outcome(1, op::EnterUser{space.root}), Violation::none);
}

TEST(Reuse, MappingAPageThatIsAlreadyFreeIsWrong) {
  Rig rig;
  const Space space = rig.new_space();
  const Address page = rig.new_page();
  rig.enter(1, space);
  rig.run(0, op::Free{page});
  EXPECT_EQ(rig.outcome(0, rig.set_pte(space.slot, page)), Violation::freed_page);
}

TEST(Reuse, ALinkLeftPointingAtAFreedTableStaysWrongWhateverItNowHolds) {
  Rig rig;
  const Space space = rig.new_space();
  rig.run(0, op::Free{space.table});
  ASSERT_EQ(rig.new_page(), space.table);
  rig.store(space.slot, ~0UL);
  EXPECT_EQ(rig.outcome(1, op::LoadRoot{space.root, 1, 0}), Violation::freed_table);
  EXPECT_THAT(rig.pages(1), IsEmpty());
}

TEST(Reuse, ALoadedRootMayNotBeFreed) {
  Rig rig;
  const Space space = rig.new_space();
  rig.load(1, space);
  EXPECT_EQ(rig.outcome(0, op::Free{space.root}), Violation::freed_table);
}

TEST(Reuse, AnEntryOfAFreedRootIsForeignToTheRootsNextOwner) {
  Rig rig;
  const Space space = rig.new_space();
  rig.load(1, space, 1);
  rig.run(1, op::LoadRoot{0, 0, 0});
  rig.run(0, op::Free{space.root});
  ASSERT_EQ(rig.new_table(), space.root);
  rig.enter(1, space, 2);
  EXPECT_EQ(rig.outcome(1, op::LoadRoot{space.root, 1, 0}), Violation::foreign_tlb);
}

TEST(Reuse, APromiseDoesNotBindTheRootsNextOwner) {
  Rig rig;
  const Space space = rig.new_space(read_exec);
  rig.run(0, op::WriteCode{space.page});
  rig.run(0, op::Retire{space.root, va});
  rig.run(0, op::Promise{space.root});
  rig.run(0, op::Free{space.root});
  ASSERT_EQ(rig.new_table(), space.root);
  rig.store(space.link, rig.pte(space.table, right::table));
  rig.enter(1, space);
  EXPECT_EQ(rig.outcome(0, rig.set_pte(space.slot, 0)), Violation::none);
}

}  // namespace
}  // namespace flushproof::test
