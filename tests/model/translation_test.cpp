// What is cached and who can use it: R1 to R4, R6, R7 and R10 to R13.
#include "rig.hpp"

namespace flushproof::test {
namespace {

class Translation : public OnEachArch {};
INSTANTIATE_TEST_SUITE_P(On, Translation, OnEachArch::all(), OnEachArch::label);

TEST_P(Translation, R1FillsFromTheLoadedRootOnlyAndInAnyMode) {
  Rig rig{{.arch = GetParam()}};
  const Space loaded = rig.new_space();
  rig.new_space();
  rig.run(0, op::SetIrqs{true});
  rig.load(0, loaded);
  EXPECT_THAT(rig.pages(0), ElementsAre(loaded.page));
  EXPECT_THAT(rig.pages(1), IsEmpty());
}

TEST_P(Translation, R1OldAndNewEntriesCoexistUntilAFlushBringsBackOnlyTheNew) {
  Rig rig{{.arch = GetParam()}};
  const Space space = rig.new_space(right::read);
  const Address other = rig.new_page();
  rig.load(0, space);
  rig.store(space.slot, rig.pte(other, right::read));
  EXPECT_THAT(rig.pages(0), UnorderedElementsAre(space.page, other));
  rig.flush_all(0);
  EXPECT_THAT(rig.pages(0), ElementsAre(other));
}

TEST_P(Translation, R1TheWalkerReadsSlotsThatSetUpNeverMapped) {
  Rig rig{{.arch = GetParam()}};
  const Space space = rig.new_space();
  rig.load(0, space);
  EXPECT_THAT(rig.pages(0, next_va), IsEmpty());
  rig.store(slot_of(space.table, 0, next_va), rig.pte(space.page));
  EXPECT_THAT(rig.pages(0, next_va), ElementsAre(space.page));
}

TEST_P(Translation, R1TablesOfEveryDepthAreWalked) {
  for (unsigned levels = 1; levels <= max_levels; ++levels) {
    Rig rig{{.arch = GetParam(), .levels = levels}};
    const Space space = rig.new_space();
    rig.load(0, space);
    EXPECT_THAT(rig.pages(0), ElementsAre(space.page));
    EXPECT_EQ(rig.tables(0).size(), levels - 1);
  }
}

TEST_P(Translation, R2AnAsidReusedWithoutAFlushExposesItsLastOwner) {
  Rig rig{{.arch = GetParam()}};
  const Space first = rig.new_space();
  const Space second = rig.new_space();
  rig.load(0, first, 1);
  rig.enter(0, second, 2);
  EXPECT_EQ(rig.outcome(0, op::LoadRoot{second.root, 1, 0}), Violation::foreign_tlb);
  EXPECT_EQ(rig.outcome(0, op::FlushTlb{1, every, 0}), Violation::none);
}

TEST_P(Translation, R2AGlobalEntryServesEveryAsid) {
  Rig rig{{.arch = GetParam()}};
  const Space first = rig.new_space(read_write | right::global);
  const Space second = rig.new_space();
  rig.load(0, first, 1);
  rig.load(0, second, 2);
  EXPECT_EQ(rig.outcome(0, op::EnterUser{second.root}), Violation::foreign_tlb);
}

TEST_P(Translation, R2AGlobalLinkMakesItsLeavesGlobalOnRiscvOnly) {
  Rig rig{{.arch = GetParam()}};
  const Space space = rig.new_space();
  rig.store(space.link, rig.pte(space.table, right::table | right::global));
  rig.load(0, space);
  rig.run(0, op::LoadRoot{0, 1, how::flush});
  EXPECT_EQ(rig.pages(0).size(), GetParam() == Arch::riscv ? 1U : 0U);
  EXPECT_EQ(rig.tables(0).size(), GetParam() == Arch::riscv ? 1U : 0U);
}

TEST_P(Translation, R3AnInvalidEntryIsNotKeptSoANewMappingNeedsNoFlush) {
  Rig rig{{.arch = GetParam()}};
  const Space space = rig.new_space();
  rig.store(space.slot, rig.pte(space.page) & ~1UL);
  rig.enter(1, space);
  EXPECT_THAT(rig.pages(1), IsEmpty());
  rig.run(0, op::Retire{space.root, va});
  rig.store(space.slot, rig.pte(space.page));
  EXPECT_EQ(rig.outcome(0, op::Promise{space.root}), Violation::none);
  EXPECT_THAT(rig.pages(1), ElementsAre(space.page));
}

TEST_P(Translation, R4AnUnlinkedTableYieldsEntriesUntilItsLinkIsFlushed) {
  Rig rig{{.arch = GetParam()}};
  const Space space = rig.new_space();
  rig.load(0, space);
  rig.load(1, space);
  rig.store(space.link, 0);
  rig.flush_all(0);
  rig.store(slot_of(space.table, 0, next_va), rig.pte(space.page));
  EXPECT_THAT(rig.pages(0, next_va), IsEmpty());
  EXPECT_THAT(rig.pages(1, next_va), ElementsAre(space.page));
}

TEST_P(Translation, R4FreeingATableThatAWalkCacheReachesIsWrongInKernelModeToo) {
  Rig rig{{.arch = GetParam()}};
  const Space space = rig.new_space();
  rig.load(1, space);
  rig.store(space.link, 0);
  Rig flushed = rig;
  flushed.flush_all(1);
  EXPECT_EQ(rig.outcome(0, op::Free{space.table}), Violation::freed_table);
  EXPECT_EQ(flushed.outcome(0, op::Free{space.table}), Violation::none);
}

TEST_P(Translation, R4ALinkToAFreedTableIsHarmlessUntilItsAsidIsLoaded) {
  Rig rig{{.arch = GetParam()}};
  const Space space = rig.new_space();
  rig.load(1, space, 1);
  rig.run(1, op::LoadRoot{0, 2, 0});
  rig.store(space.link, 0);
  EXPECT_EQ(rig.outcome(0, op::Free{space.table}), Violation::none);
  EXPECT_EQ(rig.outcome(1, op::LoadRoot{0, 1, 0}), Violation::freed_table);
}

TEST_P(Translation, R6ARootWriteKeepsOldEntriesAndNeverMixesRootAndAsid) {
  Rig rig{{.arch = GetParam()}};
  const Space first = rig.new_space();
  const Space second = rig.new_space();
  rig.load(0, first, 1);
  rig.load(0, second, 2);
  EXPECT_THAT(rig.pages(0), UnorderedElementsAre(first.page, second.page));
  for (const auto& row : rig.machine.paging.mmus[0].tlb) {
    EXPECT_EQ(row.first.asid, row.first.root == first.root ? 1U : 2U);
  }
}

TEST_P(Translation, R7EveryWalkerSeesAStoreAtOnceSoAnEarlierFlushIsWasted) {
  Rig rig{{.arch = GetParam()}};
  const Space space = rig.new_space();
  rig.load(1, space);
  rig.flush_all(1);
  rig.store(space.slot, 0);
  EXPECT_THAT(rig.pages(1), ElementsAre(space.page));
  rig.flush_all(1);
  EXPECT_THAT(rig.pages(1), IsEmpty());
}

/// CPU 0 changes the rights of a page that CPU 1 uses, and promises without a flush.
Violation reprotect(Arch arch, Rights from, Rights to) {
  Rig rig{{.arch = arch}};
  const Space space = rig.new_space(from);
  rig.enter(1, space);
  rig.run(0, op::Retire{space.root, va});
  rig.store(space.slot, rig.pte(space.page, to));
  return rig.outcome(0, op::Promise{space.root});
}

TEST_P(Translation, R10AnUpgradeNeedsNoFlushButADowngradeDoes) {
  EXPECT_EQ(reprotect(GetParam(), right::read, read_write), Violation::none);
  EXPECT_EQ(reprotect(GetParam(), right::read, read_exec), Violation::none);
  EXPECT_EQ(reprotect(GetParam(), 0, right::read), Violation::none);
  EXPECT_EQ(reprotect(GetParam(), read_write, right::read), Violation::stale_tlb);
  EXPECT_EQ(reprotect(GetParam(), read_exec, read_write), Violation::stale_tlb);
  EXPECT_EQ(reprotect(GetParam(), right::read, 0), Violation::stale_tlb);
}

TEST(Rights, R10ALinkCanTakeThemAway) {
  for (const std::uint64_t bit : {0x2UL, 0x4UL}) {  // x86's R/W and U/S
    Rig rig{{.arch = Arch::x86}};
    const Space space = rig.new_space();
    rig.enter(1, space);
    rig.run(0, op::Retire{space.root, va});
    rig.store(space.link, rig.pte(space.table, right::table) & ~bit);
    EXPECT_EQ(rig.outcome(0, op::Promise{space.root}), Violation::stale_tlb);
    EXPECT_EQ(rig.outcome(1, op::FlushTlb{1, every, 0}), Violation::none);
  }
}

TEST_P(Translation, R11AFillWritesNothing) {
  Rig rig{{.arch = GetParam()}};
  const Space space = rig.new_space();
  const Cells<Concrete> before = rig.machine.paging.pool.cells;
  rig.enter(0, space);
  EXPECT_TRUE(rig.machine.paging.pool.cells == before);
}

/// CPUs 0 and 1 are siblings. All three cache a page that is then unmapped, and CPU 0 flushes.
std::vector<Cpu> holders_after_one_flush(Arch arch, const std::vector<Assumption>& assume) {
  Rig rig{{.arch = arch, .cores = {2, 1}, .assume = assume}};
  const Space space = rig.new_space();
  for (Cpu cpu = 0; cpu < 3; ++cpu) rig.load(cpu, space);
  rig.store(space.slot, 0);
  rig.store(space.link, 0);
  rig.flush_all(0);
  std::vector<Cpu> holders;
  for (Cpu cpu = 0; cpu < 3; ++cpu) {
    EXPECT_EQ(rig.pages(cpu).size(), rig.tables(cpu).size());
    if (!rig.pages(cpu).empty()) holders.push_back(cpu);
  }
  return holders;
}

TEST_P(Translation, R12AFlushReachesTheSiblingOnlyWithASharedTlbAndNeverAnotherCore) {
  EXPECT_THAT(holders_after_one_flush(GetParam(), {}), ElementsAre(1U, 2U));
  EXPECT_THAT(holders_after_one_flush(GetParam(), {Assumption::smt_shared_hits}),
              ElementsAre(1U, 2U));
  EXPECT_THAT(holders_after_one_flush(GetParam(), {Assumption::smt_shared_tlb}), ElementsAre(2U));
}

TEST(Siblings, R13AThreadUsesItsSiblingsEntriesWithoutCopyingThem) {
  for (const bool shared : {false, true}) {
    Rig rig{{.cores = {2, 1},
             .assume = {shared ? Assumption::smt_shared_hits : Assumption::smt_shared_tlb},
             .levels = 1}};
    const Space first = rig.new_space();
    const Space second = rig.new_space();
    rig.load(0, first, 1);
    rig.enter(2, second, 1);
    rig.load(1, second, 1);
    EXPECT_EQ(rig.outcome(1, op::EnterUser{second.root}),
              shared ? Violation::foreign_tlb : Violation::none);
    EXPECT_THAT(rig.pages(1), ElementsAre(second.page));
  }
}

TEST(Siblings, R13AWalkCanStartFromASiblingsLink) {
  Rig rig{{.cores = {2, 1}, .assume = {Assumption::smt_shared_hits}}};
  const Space space = rig.new_space();
  rig.load(0, space, 1);
  rig.run(1, op::LoadRoot{0, 1, 0});
  rig.run(2, op::LoadRoot{0, 1, 0});
  EXPECT_THAT(rig.pages(1), ElementsAre(space.page));
  EXPECT_THAT(rig.tables(1), IsEmpty());
  EXPECT_THAT(rig.pages(2), IsEmpty());
}

TEST(Siblings, R13WithCnpANeighbourRefillsWhatALocalFlushRemoved) {
  Rig rig{{.arch = Arch::arm64,
           .cores = {2},
           .assume = {Assumption::smt_shared_hits, Assumption::smt_shared_tlb}}};
  const Space first = rig.new_space();
  const Space second = rig.new_space();
  rig.load(0, first, 1);
  rig.run(1, op::LoadRoot{second.root, 1, how::flush});
  EXPECT_EQ(rig.outcome(1, op::EnterUser{second.root}), Violation::foreign_tlb);
  rig.perform(0, op::LoadRoot{0, 0, 0});
  EXPECT_EQ(rig.outcome(1, op::FlushTlb{every, every, 0}), Violation::none);
}

TEST(ShallowTables, AnAddressThatOnlySharesASlotIsNeitherMappedRetiredNorFlushed) {
  constexpr Address high = 0x7f00'0000'0000 + va;
  Rig rig;
  const Address root = rig.new_table();
  const Address page = rig.new_page();
  const Address slot = rig.run(0, op::Map{root, high, page, read_write});
  EXPECT_THROW(rig.run(0, op::Map{root, va, page, read_write}), Refusal);
  EXPECT_THROW(rig.run(0, op::Retire{root, va}), Refusal);
  rig.run(0, op::LoadRoot{root, 1, 0});
  rig.store(slot, 0);
  rig.run(0, op::FlushTlb{1, high + (1UL << 30), 0});
  EXPECT_THAT(rig.pages(0), ElementsAre(page));
  rig.run(0, op::FlushTlb{1, high + 8, 0});
  EXPECT_THAT(rig.pages(0), IsEmpty());
}

TEST(ShallowTables, AFlushOfTheLowAliasOfAMappedAddressRemovesNothing) {
  Rig rig;
  const Address root = rig.new_table();
  const Address page = rig.new_page();
  const Address slot = rig.run(0, op::Map{root, (1UL << 30) + va, page, read_write});
  rig.run(0, op::LoadRoot{root, 1, 0});
  rig.store(slot, 0);
  rig.run(0, op::FlushTlb{1, va, 0});
  EXPECT_THAT(rig.pages(0), ElementsAre(page));
}

TEST(Refusals, NameWhatNoMachineCanDo) {
  Rig rig;
  const Address root = rig.new_table();
  EXPECT_THROW(rig.run(2, op::LeaveUser{}), Refusal);
  EXPECT_THROW(rig.run(0, op::LoadRoot{variable.address, 1, 0}), Refusal);
  EXPECT_THROW(rig.run(0, op::LoadRoot{root + 8, 1, 0}), Refusal);
  EXPECT_THROW(rig.run(0, op::LoadRoot{root, every, 0}), Refusal);
  EXPECT_THROW(rig.run(0, op::Retire{0, va}), Refusal);
  EXPECT_THROW(rig.run(0, op::Promise{variable.address}), Refusal);
}

}  // namespace
}  // namespace flushproof::test
