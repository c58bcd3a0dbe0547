// A thread's part in counting what calls cost. Profile does the counting.
#include "run/interpreter/thread.hpp"

namespace flushproof::props {

/// The outermost frame of the handler or move that is running, or else of the task.
std::size_t Thread::context_floor() const {
  std::size_t floor = frames_.size() - 1;
  while (floor > 0 && frames_[floor].entered_as == Level::task && !frames_[floor].is_move) --floor;
  return floor;
}

/// A statement is made anew after each interrupt, so it is paid for only once it has been carried
/// out.
void Thread::charge_statement() {
  if (ledger_.accounts.empty()) return;
  const Instruction& current = instruction_of(frames_.back());
  if (current.opcode != Opcode::primitive || current.is(PrimitiveKind::mobility)) return;
  if (const auto statement = primitive(current))
    system_->profile->charge(ledger_, *statement, cpu_, context_floor());
}

void Thread::settle_ledger() {
  const std::uint64_t last = std::exchange(ledger_.id, 0);
  if (ledger_.accounts.empty()) return;
  Packed state = pack_task();
  ledger_.id = last;
  system_->profile->settle(ledger_, std::move(state));
}

}  // namespace flushproof::props
