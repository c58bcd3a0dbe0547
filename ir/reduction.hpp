// Which steps an engine may fuse with their neighbours: Lipton's reduction.
//
// Any run can be rearranged into blocks of right-movers, at most one other step, and left-movers,
// so other contexts need only get a turn between blocks. Each operation's traits say how it moves.
#pragma once

#include <flushproof/core/hart.hpp>
#include <flushproof/op.hpp>

#include "ir/program.hpp"

namespace flushproof {

/// The steps that have been fused so far.
struct Block {
  /// One of them did not move right, so only left-movers may follow.
  bool committed = false;

  [[nodiscard]] constexpr bool admits(Mover next) const { return !committed || next.left; }
  constexpr void add(Mover step) { committed = committed || !step.right; }
};

/// `code` has a uses(Primitive), as a Program does.
template <class Code>
Context context_of(const Code& code, const Architecture& switches) {
  return {
      .return_drops_code = switches.serialising_drops_code && code.uses(Primitive::write_code),
      .reads_preemption = code.uses(Primitive::read_preemption),
      .has_isb = switches.has_isb,
      .invalidates = code.uses(Primitive::invalidate),
      .invalidates_code = code.uses(Primitive::invalidate_code) || code.uses(Primitive::clean_code),
      .translates = code.uses(Primitive::translate)};
}

class Movers {
 public:
  template <class Code>
  Movers(const Code& code, const Architecture& switches)
      : context_(context_of(code, switches)),
        sends_ipis_(code.uses(Primitive::send_ipi) ||
                    code.uses(Primitive::call_after_grace_period)),
        calls_firmware_(code.uses(Primitive::firmware_send)),
        uses_rcu_(code.uses(Primitive::begin_grace_period) ||
                  code.uses(Primitive::call_after_grace_period)) {}

  /// Whether an access moves, and whether a handler races with the operation, is for the engine to
  /// find out.
  template <Domain D>
  [[nodiscard]] Mover of(const Op<D>& operation, bool may_switch_space) const {
    Context context = context_;
    context.switches_space = may_switch_space;
    return trait_of<&Traits::mover, D>(operation, context);
  }

  [[nodiscard]] const Context& context() const { return context_; }

  /// Whether the program has handlers that could interrupt the hart now.
  [[nodiscard]] bool is_interruptible(const Hart<Concrete>& hart) const {
    return (sends_ipis_ && !irqs_masked(hart)) || (calls_firmware_ && !hart.in_firmware);
  }

  /// A grace period is a barrier on each CPU, as soon as that is no reader.
  [[nodiscard]] bool uses_rcu() const { return uses_rcu_; }

 private:
  Context context_;
  bool sends_ipis_;
  bool calls_firmware_;
  bool uses_rcu_;
};

}  // namespace flushproof
