// What each invalidation removes, and when: R5, R8 and R9.
#include <algorithm>
#include <array>

#include "rig.hpp"

namespace flushproof::test {
namespace {

// An entry is named by its tag (ASID 1, 2 or 3, or g for global) and its address: x and y are the
// leaves of `va` and `far_va`, and X and Y the links above them.
Lines entry_names(const Rig& rig, Cpu cpu) {
  Lines names;
  const auto& mmu = rig.machine.paging.mmus[cpu];
  for (const auto* cache : {&mmu.tlb, &mmu.walk_cache}) {
    for (const auto& row : *cache) {
      const Entry& entry = row.first;
      const std::string letters = entry.level == 0 ? "xy" : "XY";
      names.push_back((entry.global() ? "g" : std::to_string(entry.asid)) +
                      letters[entry.spans(va) ? 0 : 1]);
    }
  }
  std::ranges::sort(names);
  return names;
}

/// Both CPUs cache one of everything and have ASID 1 loaded. Nothing can be refilled.
Rig caching_everything(Arch arch) {
  Rig rig{{.arch = arch}};
  const Address page = rig.new_page();
  for (std::uint64_t asid = 1; asid <= 3; ++asid) {
    const Address root = rig.new_table();
    const Rights rights = asid == 3 ? read_write | right::global : read_write;
    const std::array slots{rig.run(0, op::Map{root, va, page, rights}),
                           rig.run(0, op::Map{root, far_va, page, rights})};
    for (const Cpu cpu : {0U, 1U}) {
      rig.run(cpu, op::LoadRoot{root, asid, 0});
      rig.run(cpu, op::LoadRoot{0, 1, 0});
    }
    for (const Address slot : slots) rig.store(slot, 0);
  }
  return rig;
}

struct ScopeRow {
  const char* instruction;
  Op<> operation;
  Lines removed;
};

Lines all_entries() {
  return {"1X", "1Y", "1x", "1y", "2X", "2Y", "2x", "2y", "3X", "3Y", "gx", "gy"};
}

void expect_scopes(Arch arch, std::vector<ScopeRow> rows) {
  rows.push_back({"flush of everything", op::FlushTlb{every, every, 0}, all_entries()});
  rows.push_back({"flush of the loaded ASID", op::FlushTlb{1, every, 0}, {"1x", "1y", "1X", "1Y"}});
  rows.push_back({"flush of another ASID", op::FlushTlb{2, every, 0}, {"2x", "2y", "2X", "2Y"}});
  rows.push_back({"flush of ASID 0, which is not x0", op::FlushTlb{0, every, 0}, {}});
  rows.push_back({"flushing root write", op::LoadRoot{0, 2, how::flush}, {"2x", "2y", "2X", "2Y"}});
  rows.push_back({"plain root write", op::LoadRoot{0, 2, 0}, {}});
  const Rig start = caching_everything(arch);
  for (const ScopeRow& row : rows) {
    Rig rig = start;
    rig.run(0, row.operation);
    Lines kept = all_entries();
    for (const auto& entry : row.removed) std::erase(kept, entry);
    EXPECT_EQ(entry_names(rig, 0), kept) << row.instruction;
    EXPECT_EQ(entry_names(rig, 1), all_entries()) << row.instruction << " is local";
  }
}

TEST(Scope, R5OnRiscvAnAddressNeverReachesTheWalkCache) {
  expect_scopes(Arch::riscv,
                {{"sfence.vma addr", op::FlushTlb{every, va, 0}, {"1x", "2x", "gx"}},
                 {"sfence.vma addr, asid", op::FlushTlb{1, va, 0}, {"1x"}},
                 {"sfence.vma addr, another asid", op::FlushTlb{2, far_va, how::leaf}, {"2y"}}});
}

TEST(Scope, R5OnX86AnAddressAlwaysReachesTheWalkCache) {
  const Lines invlpg{"1x", "gx", "1X", "1Y"};
  expect_scopes(Arch::x86, {{"INVLPG", op::FlushTlb{1, va, 0}, invlpg},
                            {"INVLPG for FP_ALL", op::FlushTlb{every, va, 0}, invlpg},
                            {"INVLPG for FP_LEAF", op::FlushTlb{1, va, how::leaf}, invlpg},
                            {"INVPCID 0, loaded", op::FlushTlb{1, va, how::invpcid}, {"1x", "1X"}},
                            {"INVPCID 3",
                             op::FlushTlb{every, every, how::invpcid},
                             {"1X", "1Y", "1x", "1y", "2X", "2Y", "2x", "2y", "3X", "3Y"}},
                            {"INVPCID 0", op::FlushTlb{2, va, 0}, {"2x", "2X"}},
                            {"INVPCID 0, FP_LEAF", op::FlushTlb{2, va, how::leaf}, {"2x", "2X"}}});
}

TEST(Scope, R5OnArm64AnAddressReachesTheWalkCacheUnlessLeafOnly) {
  expect_scopes(Arch::arm64,
                {{"VAE1", op::FlushTlb{2, va, 0}, {"2x", "gx", "2X"}},
                 {"VALE1", op::FlushTlb{2, va, how::leaf}, {"2x", "gx"}},
                 {"VAAE1", op::FlushTlb{every, va, 0}, {"1x", "2x", "gx", "1X", "2X", "3X"}},
                 {"VAALE1", op::FlushTlb{every, va, how::leaf}, {"1x", "2x", "gx"}}});
}

TEST(Broadcasts, R8ReachEachCpuLaterWithTheLocalScopeWhateverItsIrqMask) {
  Rig rig = caching_everything(Arch::arm64);
  Rig local = rig;
  local.run(1, op::FlushTlb{2, va, how::leaf});
  rig.run(1, op::SetIrqs{true});
  rig.run(0, op::FlushTlb{2, va, how::leaf | how::broadcast});
  EXPECT_EQ(entry_names(rig, 1), all_entries());
  rig.receive_broadcasts(1);
  EXPECT_EQ(entry_names(rig, 1), entry_names(local, 1));
  EXPECT_EQ(entry_names(rig, 0), all_entries());
}

TEST(Broadcasts, R8OnlyTheIssuersBarrierWaitsAndItWaitsForEveryCpu) {
  Rig rig{{.arch = Arch::arm64}};
  rig.run(0, op::FlushTlb{every, every, how::broadcast});
  EXPECT_FALSE(rig.blocks(1, op::AwaitBroadcasts{}));
  rig.receive_broadcasts(1);
  EXPECT_TRUE(rig.blocks(0, op::AwaitBroadcasts{}));
  rig.receive_broadcasts(0);
  EXPECT_FALSE(rig.blocks(0, op::AwaitBroadcasts{}));
}

TEST(Broadcasts, R8AreReceivedOnceAndOnlyByTheirTarget) {
  Rig rig{{.arch = Arch::arm64}};
  rig.run(0, op::FlushTlb{every, every, how::broadcast});
  const op::Receive receive{rig.machine.paging.broadcasts.rows().at(0).first};
  EXPECT_TRUE(rig.blocks(1, receive));
  EXPECT_FALSE(rig.blocks(0, receive));
  EXPECT_TRUE(rig.blocks(0, receive));
}

TEST(Broadcasts, R8AreRefusedExceptOnArm64) {
  for (const Arch arch : {Arch::riscv, Arch::x86}) {
    Rig rig{{.arch = arch}};
    EXPECT_THROW(rig.run(0, op::FlushTlb{1, va, how::broadcast}), Refusal);
    EXPECT_THROW(rig.run(0, op::FlushIcache{how::broadcast}), Refusal);
  }
}

class Replacing : public OnEachArch {};
INSTANTIATE_TEST_SUITE_P(On, Replacing, OnEachArch::all(), OnEachArch::label);

TEST_P(Replacing, R9ALivePageIsWrongOnArm64Only) {
  Rig rig{{.arch = GetParam()}};
  const Space space = rig.new_space();
  rig.load(1, space);
  EXPECT_EQ(rig.outcome(0, rig.set_pte(space.slot, rig.new_page())),
            GetParam() == Arch::arm64 ? Violation::break_before_make : Violation::none);
}

TEST(BreakBeforeMake, R9NeedsTheFlushToHaveReachedEveryHolder) {
  Rig rig{{.arch = Arch::arm64}};
  const Space space = rig.new_space();
  const Op<> make = rig.set_pte(space.slot, rig.new_page());
  rig.load(1, space);
  rig.store(space.slot, 0);
  rig.run(0, op::FlushTlb{1, va, how::broadcast});
  rig.receive_broadcasts(0);
  EXPECT_EQ(Rig{rig}.outcome(0, make), Violation::break_before_make);
  rig.receive_broadcasts(1);
  EXPECT_EQ(rig.outcome(0, make), Violation::none);
}

TEST(BreakBeforeMake, R9AllowsNewRightsButNotANewTypeOrTurningGlobal) {
  Rig rig{{.arch = Arch::arm64}};
  const Space space = rig.new_space();
  rig.load(1, space);
  const auto storing = [&](std::uint64_t pte) {
    return Rig{rig}.outcome(0, op::Store<>{{space.slot, word_size}, pte, Order::relaxed});
  };
  EXPECT_EQ(storing(rig.pte(space.page, read_exec)), Violation::none);
  EXPECT_EQ(storing(rig.pte(space.page) | 0x4), Violation::break_before_make);  // AttrIndx
  EXPECT_EQ(storing(rig.pte(space.page, read_write | right::global)), Violation::break_before_make);
}

TEST(BreakBeforeMake, R9AllowsANewPageOnlyIfBothAreReadOnlyAndEqual) {
  Rig rig{{.arch = Arch::arm64}};
  const Space space = rig.new_space(right::read);
  const Address copy = rig.new_page();
  const Op<> swap = rig.set_pte(space.slot, copy, right::read);
  rig.load(1, space);
  rig.store(space.page + 8, 7);
  EXPECT_EQ(Rig{rig}.outcome(0, swap), Violation::break_before_make);
  rig.store(copy + 8, 7);
  EXPECT_EQ(Rig{rig}.outcome(0, swap), Violation::none);
  EXPECT_EQ(Rig{rig}.outcome(0, rig.set_pte(space.slot, copy)), Violation::break_before_make);
  rig.store(copy + 16, 7);
  EXPECT_EQ(rig.outcome(0, swap), Violation::break_before_make);
}

TEST(BreakBeforeMake, R9CoversANewLinkButNotAnotherRootOrAddress) {
  Rig rig{{.arch = Arch::arm64}};
  const Space space = rig.new_space();
  const Space other = rig.new_space();
  rig.load(1, space);
  EXPECT_EQ(rig.outcome(0, rig.set_pte(other.slot, rig.new_page())), Violation::none);
  EXPECT_EQ(rig.outcome(0, rig.set_pte(slot_of(space.table, 0, next_va), other.page)),
            Violation::none);
  EXPECT_EQ(rig.outcome(0, rig.set_pte(space.link, other.table, right::table)),
            Violation::break_before_make);
}

}  // namespace
}  // namespace flushproof::test
