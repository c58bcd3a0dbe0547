// Reaching another hart, and what holds that off: R18 to R21.
#include "rig.hpp"

namespace flushproof::test {
namespace {

constexpr op::FirmwareCall fence_cpu_1{0b10, handler, 0};

constexpr op::SendIpi ipi(Cpu target, Delivery delivery = Delivery::bare) {
  return {target, handler, 0, delivery};
}

TEST(Ipi, R18StaysPendingWhileIrqsAreOff) {
  Rig rig;
  rig.run(1, op::SetIrqs{true});
  rig.run(0, ipi(1));
  const op::Interrupt take{rig.calls(1).at(0)};
  EXPECT_TRUE(rig.blocks(1, take));
  EXPECT_TRUE(rig.blocks(0, take));
  rig.run(1, op::SetIrqs{false});
  EXPECT_FALSE(rig.blocks(1, take));
  EXPECT_THAT(rig.calls(1), IsEmpty());
}

TEST(Ipi, R18TheHandlerRunsWithIrqsOffAndMayNotTurnThemOn) {
  Rig rig;
  rig.run(0, ipi(1));
  rig.run(0, ipi(1));
  rig.take_call(1);
  EXPECT_EQ(rig.run(1, op::ReadIrqs{}), 1U);
  EXPECT_TRUE(rig.blocks(1, op::Interrupt{rig.calls(1).at(0)}));
  EXPECT_EQ(rig.outcome(1, op::SetIrqs{false}), Violation::assertion);
  rig.run(1, op::SetIrqs{true});
  rig.run(1, op::ReturnFromInterrupt{Level::ipi});
  EXPECT_EQ(rig.run(1, op::ReadIrqs{}), 0U);
}

TEST(Ipi, R18AnAwaitedOneHoldsItsSenderUntilTheHandlerReturns) {
  Rig rig;
  rig.run(0, ipi(1, Delivery::awaited));
  EXPECT_TRUE(rig.blocks(0, op::AwaitCalls{Level::ipi}));
  EXPECT_FALSE(rig.blocks(0, op::AwaitCalls{Level::firmware}));
  EXPECT_FALSE(rig.blocks(1, op::AwaitCalls{Level::ipi}));
  rig.take_call(1);
  EXPECT_TRUE(rig.blocks(0, op::AwaitCalls{Level::ipi}));
  rig.run(1, op::ReturnFromInterrupt{Level::ipi});
  EXPECT_FALSE(rig.blocks(0, op::AwaitCalls{Level::ipi}));
}

TEST(Ipi, R18APostedOneHoldsItsSenderOnlyUntilTheHandlerBegins) {
  Rig rig;
  rig.run(0, ipi(0));
  rig.run(0, ipi(1, Delivery::posted));
  EXPECT_FALSE(rig.blocks(0, op::AwaitCalls{Level::ipi}));
  EXPECT_FALSE(rig.blocks(0, op::AwaitPosted{0}));
  EXPECT_TRUE(rig.blocks(0, op::AwaitPosted{1}));
  EXPECT_FALSE(rig.blocks(0, op::AwaitPosted{every})) << "a single call has another block";
  rig.take_call(1);
  EXPECT_FALSE(rig.blocks(0, op::AwaitPosted{1}));
  rig.run(0, ipi(1, Delivery::single));
  EXPECT_TRUE(rig.blocks(0, op::AwaitPosted{every}));
  EXPECT_FALSE(rig.blocks(0, op::AwaitPosted{1}));
}

TEST(Ipi, R18AHandlerDoesNotWaitForTheCallsOfTheTaskThatItInterrupts) {
  Rig rig;
  rig.run(0, ipi(1, Delivery::awaited));
  rig.run(1, ipi(0));
  rig.take_call(0);
  EXPECT_FALSE(rig.blocks(0, op::AwaitCalls{Level::ipi}));
  rig.run(0, op::ReturnFromInterrupt{Level::ipi});
  EXPECT_TRUE(rig.blocks(0, op::AwaitCalls{Level::ipi}));
}

TEST(Ipi, R18TwoCpusThatWaitForEachOtherWithIrqsOffAreStuck) {
  Rig rig;
  for (const Cpu cpu : {0U, 1U}) {
    rig.run(cpu, op::SetIrqs{true});
    rig.run(cpu, ipi(1 - cpu, Delivery::awaited));
  }
  for (const Cpu cpu : {0U, 1U}) {
    EXPECT_TRUE(rig.blocks(cpu, op::AwaitCalls{Level::ipi}));
    EXPECT_TRUE(rig.blocks(cpu, op::Interrupt{rig.calls(cpu).at(0)}));
  }
}

TEST(Ipi, EqualOnesAllStayPendingUntilThereIsNoRoom) {
  Rig rig;
  for (int sent = 0; sent < 16; ++sent) rig.run(0, ipi(1));
  EXPECT_EQ(rig.calls(1).size(), 16U);
  EXPECT_TRUE(rig.apply(0, ipi(1)).overflow);
}

TEST(Ipi, ToACpuThatDoesNotExistIsABadAccess) {
  EXPECT_EQ(Rig{}.outcome(0, ipi(2)), Violation::bad_access);
}

TEST(Firmware, R19RunsOnItsTargetsWhateverTheirIrqMask) {
  Rig rig;
  rig.run(1, op::SetIrqs{true});
  rig.run(0, fence_cpu_1);
  EXPECT_THAT(rig.calls(0), IsEmpty());
  EXPECT_FALSE(rig.blocks(1, op::Interrupt{rig.calls(1).at(0)}));
}

TEST(Firmware, R19InterruptsAnIpiHandlerButNotItself) {
  Rig rig;
  rig.run(0, ipi(1, Delivery::awaited));
  rig.take_call(1);
  rig.run(0, fence_cpu_1);
  rig.run(0, fence_cpu_1);
  rig.take_call(1);
  EXPECT_TRUE(rig.blocks(1, op::Interrupt{rig.calls(1).at(0)}));
  rig.run(1, op::ReturnFromInterrupt{Level::firmware});
  EXPECT_TRUE(rig.blocks(0, op::AwaitCalls{Level::ipi}));
}

TEST(Firmware, R20TheCallWaitsForEveryTargetByDefault) {
  Rig rig;
  rig.run(0, op::FirmwareCall{0b11, handler, 0});
  for (const Cpu cpu : {0U, 1U}) {
    EXPECT_TRUE(rig.blocks(0, op::AwaitCalls{Level::firmware}));
    rig.take_call(cpu);
    rig.run(cpu, op::ReturnFromInterrupt{Level::firmware});
  }
  EXPECT_FALSE(rig.blocks(0, op::AwaitCalls{Level::firmware}));
}

TEST(Firmware, R20WithoutThatAssumptionTheFenceComesLater) {
  Rig rig{{.deny = {Assumption::firmware_fence_waits}}};
  rig.run(0, fence_cpu_1);
  EXPECT_FALSE(rig.blocks(0, op::AwaitCalls{Level::firmware}));
  EXPECT_EQ(rig.calls(1).size(), 1U);
}

TEST(Assumptions, OnlyFirmwareFenceWaitsAndTtlAreOnByDefault) {
  for (const auto& known : known_assumptions) {
    const op::ReadAssumption read{known.assumption};
    EXPECT_EQ(Rig{}.run(0, read),
              known.name == "firmware-fence-waits" || known.name == "ttl" ? 1U : 0U);
    EXPECT_EQ(Rig{{.assume = {known.assumption}}}.run(0, read), 1U);
    EXPECT_TRUE(find_assumption(name(known.assumption)) == known.assumption);
  }
  EXPECT_FALSE(find_assumption("cnp").has_value());
}

TEST(Rcu, R21IrqsOffHoldsUpOnlyAGracePeriodThatBeganLater) {
  Rig rig{{.cores = {1, 1, 1}}};
  rig.run(1, op::SetIrqs{true});
  rig.run(0, op::BeginGracePeriod{});
  rig.run(2, op::SetIrqs{true});
  EXPECT_TRUE(rig.blocks(0, op::AwaitGracePeriod{}));
  rig.run(1, op::SetIrqs{false});
  rig.run(1, op::SetIrqs{true});
  EXPECT_FALSE(rig.blocks(0, op::AwaitGracePeriod{}));
}

TEST(Rcu, R21NestedSectionsEndWithTheOutermost) {
  Rig rig;
  rig.run(1, op::SetPreemption{true});
  rig.run(1, op::SetPreemption{true});
  rig.run(0, op::BeginGracePeriod{});
  rig.run(1, op::SetPreemption{false});
  EXPECT_EQ(rig.run(1, op::ReadPreemption{}), 1U);
  EXPECT_TRUE(rig.blocks(0, op::AwaitGracePeriod{}));
  rig.run(1, op::SetPreemption{false});
  EXPECT_FALSE(rig.blocks(0, op::AwaitGracePeriod{}));
  EXPECT_EQ(rig.outcome(1, op::SetPreemption{false}), Violation::assertion);
}

TEST(Rcu, R21AnIpiHandlerIsAReader) {
  Rig rig;
  rig.run(0, ipi(1));
  rig.take_call(1);
  rig.run(0, op::BeginGracePeriod{});
  EXPECT_TRUE(rig.blocks(0, op::AwaitGracePeriod{}));
  rig.run(1, op::ReturnFromInterrupt{Level::ipi});
  EXPECT_FALSE(rig.blocks(0, op::AwaitGracePeriod{}));
}

TEST(Rcu, R21AFirmwareFenceFinishesWhileTheWalkerStillReads) {
  Rig rig;
  rig.run(1, op::SetIrqs{true});
  rig.run(0, op::BeginGracePeriod{});
  rig.run(0, fence_cpu_1);
  rig.take_call(1);
  rig.run(1, op::ReturnFromInterrupt{Level::firmware});
  EXPECT_FALSE(rig.blocks(0, op::AwaitCalls{Level::firmware}));
  EXPECT_TRUE(rig.blocks(0, op::AwaitGracePeriod{}));
}

TEST(UserMode, CannotBeEnteredWithIrqsOff) {
  Rig rig;
  rig.run(0, op::SetIrqs{true});
  EXPECT_EQ(rig.outcome(0, op::EnterUser{0}), Violation::assertion);
  EXPECT_FALSE(rig.machine.harts[0].user);
}

}  // namespace
}  // namespace flushproof::test
