// Checking a shootdown with the model's headers alone: no C front end, and no LLVM.
//
// CPU 0 unmaps a page while CPU 1 runs the same address space. Each CPU's code is a list of
// operations, and RapidCheck chooses how the two lists interleave.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <array>
#include <deque>
#include <flushproof/machine.hpp>
#include <vector>

namespace {

using namespace flushproof;  // NOLINT(google-build-using-namespace): keeps the example short

constexpr Address va = 0x1000;
constexpr std::uint64_t asid = 1;

/// Runs the shootdown. `schedule` says whose turn each step is: true is CPU 1.
Violation shoot_down(bool waits_for_the_handler, const std::vector<bool>& schedule) {
  Machine<> machine{{.arch = Arch::x86, .cores = {1, 1}}};
  const Address root = apply(machine, 0, op::AllocatePage{.is_table = true}).value;
  const Address page = apply(machine, 0, op::AllocatePage{.is_table = false}).value;
  const Address slot = apply(machine, 0, op::Map{root, va, page, right::read}).value;
  apply(machine, 1, op::LoadRoot{root, asid, 0});
  apply(machine, 1, op::EnterUser{root});

  const Call call{.target = 1,
                  .level = Level::ipi,
                  .sender = 0,
                  .sender_level = Level::task,
                  .function = 0,
                  .argument = 0,
                  .delivery = waits_for_the_handler ? Delivery::awaited : Delivery::bare,
                  .copy = 0};
  std::array<std::deque<Op<>>, 2> code;
  code[0] = {
      op::Retire{root, va},                       // this translation is about to go
      op::Store<>{{slot, 8}, 0, Order::relaxed},  // clear the PTE
      op::SendIpi{call.target, call.function, call.argument, call.delivery},
      op::AwaitCalls{Level::ipi},  // blocks only for awaited calls
      op::Promise{root},           // nobody may use it from here on
  };
  code[1] = {
      op::Interrupt{call},  // blocks until the call is pending
      op::FlushTlb{asid, va, 0},
      op::ReturnFromInterrupt{Level::ipi},
  };

  for (std::size_t turn = 0; !code[0].empty() || !code[1].empty(); ++turn) {
    // Once the schedule runs out, the CPUs take turns.
    const bool second = turn < schedule.size() ? schedule[turn] : turn % 2 == 1;
    const Cpu cpu = second ? 1 : 0;
    if (code.at(cpu).empty()) continue;
    const Effect<> effect = apply(machine, cpu, code.at(cpu).front());
    if (effect.blocked) continue;
    RC_LOG() << "CPU " << cpu << ": " << to_text(code.at(cpu).front()) << '\n';
    if (effect.kind() != Violation::none) return effect.kind();
    code.at(cpu).pop_front();
  }
  return Violation::none;
}

RC_GTEST_PROP(Shootdown, HoldsIfTheSenderWaits, (const std::vector<bool>& schedule)) {
  RC_ASSERT(shoot_down(true, schedule) == Violation::none);
}

// RapidCheck prints the schedule that it found, shrunk, and its steps.
TEST(Shootdown, IsFoundBrokenIfTheSenderDoesNotWait) {
  EXPECT_FALSE(rc::check([](const std::vector<bool>& schedule) {
    RC_ASSERT(shoot_down(false, schedule) != Violation::stale_tlb);
  }));
}

}  // namespace
