// Which steps an engine may fuse with their neighbours: Lipton's reduction.
//
// A step moves right if delaying it past any step of another context loses no violation, and left
// if hastening it loses none. Any run can then be rearranged into blocks of right-movers, at most
// one other step, and left-movers, so other contexts need only get a turn between blocks.
#pragma once

#include "hart.hpp"
#include "op.hpp"
#include "platform.hpp"
#include "program.hpp"

namespace flushproof {

struct Mover {
  bool left = true;
  bool right = true;

  /// Of two things that happen at once.
  constexpr Mover operator&(const Mover& other) const {
    return {left && other.left, right && other.right};
  }
};

namespace moves {
inline constexpr Mover neither{false, false};
inline constexpr Mover left{true, false};
inline constexpr Mover right{false, true};
inline constexpr Mover both{true, true};
}  // namespace moves

class Movers {
 public:
  Movers(const Program& program, const Architecture& switches)
      : reads_preemption_(program.uses(Primitive::read_preemption)),
        iret_matters_(switches.serialising_drops_code && program.uses(Primitive::write_code)),
        sends_ipis_(program.uses(Primitive::send_ipi) ||
                    program.uses(Primitive::call_after_grace_period)),
        calls_firmware_(program.uses(Primitive::firmware_send)),
        uses_rcu_(program.uses(Primitive::begin_grace_period) ||
                  program.uses(Primitive::call_after_grace_period)) {}

  /// Whether an access moves depends on who else makes one, which is for the engine to know.
  /// An EnterUser that `may_switch_space`, with no kernel mode between, hides the old space.
  template <Domain D>
  [[nodiscard]] Mover of(const Op<D>& operation, bool may_switch_space) const {
    using moves::both, moves::left, moves::neither, moves::right;
    return std::visit(
        Overloaded{
            // Masking, leaving user mode and entering a handler only ever hide things, so they can
            // wait. Their opposites only expose things, so they can come early.
            [](const op::SetIrqs& set) { return set.off ? right : left; },
            [&](const op::SetPreemption& set) {
              if (reads_preemption_) return neither;
              return set.off ? right : left;
            },
            [](const op::LeaveUser&) { return right; },
            [&](const op::EnterUser&) { return may_switch_space ? neither : left; },
            [](const op::Interrupt& interrupt) {
              return interrupt.call.delivery == Delivery::posted ? neither : right;
            },
            [&](const op::ReturnFromInterrupt&) { return iret_matters_ ? neither : left; },
            []<class T>(const T&) {
              // A request that is pending early need not be taken early.
              if (OneOf<T, op::SendIpi, op::FirmwareCall, op::AwaitPosted>) return left;
              // A wait changes nothing, and once it is over no other CPU can make it wait again.
              const bool is_wait = OneOf<T, op::AwaitCalls, op::AwaitGracePeriod>;
              const bool is_own = OneOf<T, op::Fence, op::ReadIrqs, op::ReadPreemption,
                                        op::ReadAssumption, op::ReadCpu>;
              return is_wait || is_own ? both : neither;
            }},
        operation);
  }

  /// Whether the program has handlers that could interrupt the hart now.
  [[nodiscard]] bool is_interruptible(const Hart<Concrete>& hart) const {
    return (sends_ipis_ && !irqs_masked(hart)) || (calls_firmware_ && !hart.in_firmware);
  }

  /// Under `tso` and `weak`, how a step moves that orders or fills the CPU's backlog. That is the
  /// CPU's own, and the earlier it is ordered the more can still happen. But handlers share it.
  [[nodiscard]] Mover of_ordering(const Hart<Concrete>& hart) const {
    return is_interruptible(hart) ? moves::neither : moves::left;
  }

  /// How a store to a variable moves, if it only fills the buffer. Other CPUs can't tell, except
  /// that a grace period waits for what a CPU has buffered as soon as that CPU is no reader.
  [[nodiscard]] Mover of_buffering(const Hart<Concrete>& hart) const {
    return uses_rcu_ && !is_rcu_reader(hart) ? moves::neither : of_ordering(hart);
  }

  /// What `tso` and `weak` take away from of().
  [[nodiscard]] Mover when_buffered(const Op<>& operation, const Hart<Concrete>& hart) const {
    using namespace op;
    const Mover orders = of_ordering(hart);
    // A grace period is a barrier on each CPU, at a time that depends on when it reads.
    const Mover masks = uses_rcu_ ? orders : moves::both;
    return std::visit(Overloaded{[&](const Interrupt& interrupt) {
                                   const Call& call = interrupt.call;
                                   const bool bare =
                                       call.level == Level::ipi && call.delivery == Delivery::bare;
                                   return bare ? masks : moves::neither;
                                 },
                                 [&]<class T>(const T&) {
                                   if (OneOf<T, SetIrqs, SetPreemption>) return masks;
                                   return OneOf<T, Fence, SendIpi, FirmwareCall, AwaitCalls,
                                                AwaitGracePeriod, ReturnFromInterrupt>
                                              ? orders
                                              : moves::both;
                                 }},
                      operation);
  }

 private:
  bool reads_preemption_;
  bool iret_matters_;
  bool sends_ipis_;
  bool calls_firmware_;
  bool uses_rcu_;
};

}  // namespace flushproof
