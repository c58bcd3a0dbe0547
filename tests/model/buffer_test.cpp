// Windows and old values, one operation at a time.
#include <flushproof/memory/buffer.hpp>

#include "rig.hpp"

namespace flushproof::test {
namespace {

constexpr Extent cell_x = variable;
constexpr Extent cell_y{variable.address + word_size, word_size};
constexpr Extent low_half{variable.address, 4};
constexpr Extent high_half{variable.address + 4, 4};

op::Load relaxed_load(const Extent& at) { return {at, Order::relaxed}; }
op::Store<> relaxed_store(const Extent& at, std::uint64_t value) {
  return {at, value, Order::relaxed};
}

/// CPU 0's store reaches memory.
void publish(Rig& rig, const Extent& at, std::uint64_t value) {
  rig.run(0, relaxed_store(at, value));
  rig.run(0, op::Drain{0});
}

TEST(Buffers, ShowAStoreOnlyToItsOwnCpuUntilItDrains) {
  Rig rig{{.memory = MemoryModel::tso}};
  rig.run(0, relaxed_store(high_half, 7));
  EXPECT_THAT(rig.values(0, relaxed_load(cell_x)), ElementsAre(7UL << 32));
  EXPECT_THAT(rig.values(1, relaxed_load(cell_x)), ElementsAre(0));
  EXPECT_TRUE(rig.blocks(0, op::Fence{Barrier::device_full}));
  rig.run(0, op::Drain{0});
  EXPECT_THAT(rig.values(1, relaxed_load(cell_x)), ElementsAre(7UL << 32));
  EXPECT_FALSE(rig.blocks(0, op::Fence{Barrier::device_full}));
  EXPECT_TRUE(rig.blocks(0, op::Drain{0}));
}

TEST(Buffers, LetAStoreOvertakeOnlyUnderWeakAndOnlyOtherBytes) {
  const auto overtakes = [](MemoryModel memory, const Op<>& between, const op::Store<>& second) {
    Rig rig{{.memory = memory}};
    rig.run(0, relaxed_store(low_half, 1));
    rig.run(0, between);
    rig.run(0, second);
    return !rig.blocks(0, op::Drain{rig.buffer(0).size() - 1});
  };
  const Op<> nothing = op::ReadCpu{};
  EXPECT_FALSE(overtakes(MemoryModel::tso, nothing, relaxed_store(cell_y, 1)));
  EXPECT_TRUE(overtakes(MemoryModel::weak, nothing, relaxed_store(high_half, 1)));
  EXPECT_TRUE(overtakes(MemoryModel::weak, op::Fence{Barrier::read}, relaxed_store(cell_y, 1)));
  EXPECT_FALSE(overtakes(MemoryModel::weak, nothing, relaxed_store(cell_x, 1)));
  EXPECT_FALSE(overtakes(MemoryModel::weak, op::Fence{Barrier::write}, relaxed_store(cell_y, 1)));
  EXPECT_FALSE(overtakes(MemoryModel::weak, nothing, {cell_y, 1, Order::release}));
}

constexpr Issue guessing_one{.timing = Timing::guessed, .guess = 1};

/// Whether a store to y can reach memory while an earlier load of x is under way.
bool store_passes_load(Arch arch, const Op<>& between, Issue of_store = {}) {
  Rig rig{{.arch = arch, .memory = MemoryModel::weak}};
  EXPECT_TRUE(rig.apply(0, relaxed_load(cell_x), guessing_one).unsettled);
  rig.run(0, between);
  of_store.timing = Timing::prompt;
  rig.apply(0, relaxed_store(cell_y, 1), of_store);
  return rig.values(1, relaxed_load(cell_y)).front() == 1;
}

TEST(Windows, LetAStoreOvertakeALoadUnlessItsSetsOrItsDataHoldIt) {
  for (const Arch arch : {Arch::riscv, Arch::arm64}) {
    EXPECT_TRUE(store_passes_load(arch, op::ReadCpu{}));
    EXPECT_TRUE(store_passes_load(arch, op::Fence{Barrier::write}));
    EXPECT_TRUE(store_passes_load(arch, op::Fence{Barrier::read}));
    EXPECT_FALSE(store_passes_load(arch, op::Fence{Barrier::acquire}));
    EXPECT_FALSE(store_passes_load(arch, op::Fence{barrier_with({counts::write, 0})}));
    EXPECT_FALSE(store_passes_load(arch, op::ReadCpu{}, {.data = {cell_x.address}}));
  }
}

TEST(Windows, RefuteAGuessThatMemoryDoesNotBearOut) {
  Rig rig{{.memory = MemoryModel::weak}};
  EXPECT_EQ(rig.apply(1, relaxed_load(cell_x), guessing_one).value, 1U);
  EXPECT_TRUE(Rig{rig}.apply(1, op::Drain{0}).refuted);
  publish(rig, cell_x, 1);
  EXPECT_FALSE(rig.apply(1, op::Drain{0}).refuted);
  EXPECT_THAT(rig.buffer(1), IsEmpty());
}

TEST(Windows, UnderTsoHoldNoLoad) {
  Rig rig{{.arch = Arch::x86, .memory = MemoryModel::tso}};
  EXPECT_TRUE(rig.apply(0, relaxed_load(cell_x), guessing_one).blocked);
}

TEST(Windows, R7KeepAnInvalidationBehindADsbButNotADmb) {
  const auto flush_passes_store = [](Barrier barrier) {
    Rig rig{{.arch = Arch::arm64, .memory = MemoryModel::weak}};
    rig.run(0, relaxed_store(cell_x, 1));
    return !rig.blocks(0, op::Fence{barrier}) &&
           !rig.blocks(0, op::FlushTlb{every, every, how::broadcast});
  };
  EXPECT_TRUE(flush_passes_store(Barrier::full));
  EXPECT_FALSE(flush_passes_store(Barrier::device_write));
}

TEST(Buffers, ThatAreFullBlockAndSaySo) {
  Rig rig{{.memory = MemoryModel::tso}};
  for (std::size_t i = 0; i < max_buffered_alike; ++i) rig.run(0, relaxed_store(cell_x, i));
  const Machine<> before = rig.machine;
  const Effect<> effect = rig.apply(0, relaxed_store(cell_x, 1));
  EXPECT_TRUE(effect.blocked && effect.bounded);
  EXPECT_THAT(differences(before, rig.machine), IsEmpty());
}

TEST(Buffers, HoldUpOnlyTheGracePeriodsThatBeganAfterTheirStores) {  // R21
  Rig rig{{.memory = MemoryModel::tso}};
  rig.run(0, op::CallAfterGracePeriod{handler, 0});
  rig.run(1, relaxed_store(cell_x, 1));
  rig.run(0, op::CallAfterGracePeriod{handler, 1});
  const std::vector<Call> callbacks = rig.calls(0);
  EXPECT_FALSE(rig.blocks(0, op::AwaitCalls{Level::ipi}));
  EXPECT_TRUE(rig.blocks(0, op::Interrupt{callbacks.at(1)}));
  EXPECT_FALSE(Rig{rig}.blocks(0, op::Interrupt{callbacks.at(0)}));
  while (!rig.buffer(1).empty()) rig.run(1, op::Drain{0});
  EXPECT_FALSE(rig.blocks(0, op::Interrupt{callbacks.at(1)}));
}

TEST(OldValues, AreReadInTheOrderInWhichTheyWereWritten) {
  Rig rig{{.memory = MemoryModel::weak}};
  for (const std::uint64_t value : {1U, 2U, 3U}) publish(rig, cell_x, value);
  EXPECT_THAT(rig.values(0, relaxed_load(cell_x)), ElementsAre(3));
  EXPECT_THAT(rig.values(1, relaxed_load(cell_x)), ElementsAre(3, 2, 1, 0));
  EXPECT_EQ(rig.apply(1, relaxed_load(cell_x), {.age = 1}).value, 2U);
  EXPECT_THAT(rig.values(1, relaxed_load(cell_x)), ElementsAre(3, 2));
  EXPECT_THROW(rig.apply(1, relaxed_load(cell_x), {.age = 2}), Refusal);
  rig.run(1, op::Fence{Barrier::read});
  EXPECT_THAT(rig.values(1, relaxed_load(cell_x)), ElementsAre(3));
}

TEST(OldValues, OfADependentLoadAreNoOlderThanItsSource) {
  Rig rig{{.memory = MemoryModel::weak}};
  publish(rig, cell_x, 1);
  publish(rig, cell_y, 1);
  publish(rig, cell_x, 2);
  rig.run(1, relaxed_load(cell_y));
  EXPECT_THAT(rig.values(1, relaxed_load(cell_x)), ElementsAre(2, 1, 0));
  EXPECT_THAT(rig.values(1, relaxed_load(cell_x), {cell_y.address}), ElementsAre(2, 1));
}

TEST(OldValues, OfAWordAreOnlyThoseThatItHeldAsAWhole) {
  Rig rig{{.memory = MemoryModel::weak}};
  publish(rig, low_half, 1);
  publish(rig, high_half, 1);
  EXPECT_THAT(rig.values(1, relaxed_load(cell_x)), ElementsAre((1UL << 32) + 1, 1, 0));
  rig.run(1, relaxed_load(high_half));
  EXPECT_THAT(rig.values(1, relaxed_load(low_half)), ElementsAre(1, 0));
  EXPECT_THAT(rig.values(1, relaxed_load(cell_x)), ElementsAre((1UL << 32) + 1));
}

TEST(OldValues, NeverHideTheCpusOwnStoreOrFoolAnUpdate) {
  Rig rig{{.memory = MemoryModel::weak}};
  publish(rig, cell_x, 1);
  publish(rig, cell_y, 1);
  rig.run(1, relaxed_store(cell_x, 5));
  EXPECT_THAT(rig.values(1, relaxed_load(cell_x)), ElementsAre(5));
  rig.run(1, op::Drain{0});
  EXPECT_THAT(rig.values(1, relaxed_load(cell_x)), ElementsAre(5));
  EXPECT_EQ(rig.run(1, op::Update<>{cell_y, Alu::add, 1, Order::relaxed}), 1U);
  EXPECT_THAT(rig.values(1, relaxed_load(cell_y)), ElementsAre(2));
}

TEST(OldValues, ThatRecurAreAllKept) {
  Rig rig{{.memory = MemoryModel::weak}};
  for (std::uint64_t i = 1; i <= 30; ++i) publish(rig, cell_x, i % 3);
  // Each load finds the next write.
  for (std::uint64_t i = 1; i < 30; ++i) {
    Issue issue{.age = 1};
    while (Rig{rig}.apply(1, relaxed_load(cell_x), issue).value != i % 3) ++issue.age;
    rig.apply(1, relaxed_load(cell_x), issue);
  }
  EXPECT_THAT(rig.values(1, relaxed_load(cell_x)), ElementsAre(0, 2));
}

}  // namespace
}  // namespace flushproof::test
