// A thread's part in counting what calls cost. Profile does the counting.
#include "props/run/thread.hpp"

namespace flushproof::props {

/// The outermost frame of the handler or move that is running, or else of the task.
std::size_t Thread::context_floor() const {
  std::size_t floor = frames_.size() - 1;
  while (floor > 0 && frames_[floor].entered_as == Level::task && !frames_[floor].is_move) --floor;
  return floor;
}

/// An offer is made anew after each interrupt, so it is paid for only once it has been carried out.
void Thread::charge_offer() {
  if (ledger_.accounts.empty()) return;
  const Instruction& offered = instruction_of(frames_.back());
  if (offered.opcode != Opcode::primitive || offered.primitive == Primitive::cpu ||
      offered.primitive >= Primitive::migratable) {
    return;
  }
  if (const auto offer = primitive(offered))
    system_->profile->charge(ledger_, *offer, cpu_, context_floor());
}

void Thread::settle_ledger() {
  const std::uint64_t last = std::exchange(ledger_.id, 0);
  if (ledger_.accounts.empty()) return;
  Packed state = pack_task();
  ledger_.id = last;
  system_->profile->settle(ledger_, std::move(state));
}

}  // namespace flushproof::props
