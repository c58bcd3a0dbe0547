// Locals that need an address: where they lie, and when they may be used.
#pragma once

#include <flushproof/op.hpp>
#include <optional>

#include "ir/program.hpp"

namespace flushproof {

/// What begin_local or end_local comes to.
struct ScopeChange {
  Extent at{};
  bool begins = false;
  /// Only for a local that escapes. The others are in their thread's PrivateCells.
  std::optional<Op<>> operation{};
};

/// For an instruction of the frame at `depth` in `task`'s stack.
inline ScopeChange scope_change(const Program& program, const Instruction& instruction, Cpu task,
                                std::uint64_t depth) {
  const Local& local = program.locals[instruction.target];
  const Extent at{StackSlot{task, depth, instruction.target}.address(), local.size};
  const bool begins = instruction.opcode == Opcode::begin_local;
  if (!local.escapes) return {at, begins};
  return {at, begins, begins ? Op<>{op::BeginLocal{at}} : Op<>{op::EndLocal{at}}};
}

/// A thread's own note that a local's block is running. It lies just outside the local.
inline Extent life_mark(Address in_local) {
  return {StackSlot::of(in_local).address() - word_size, word_size};
}

/// Whether `at` is inside a private local of one of `frames`, which lie in `task`'s stack from
/// `first_depth` on.
template <class Frames>
bool is_in_scope(const Program& program, const Extent& at, Cpu task, const Frames& frames,
                 std::uint64_t first_depth = 0) {
  const StackSlot slot = StackSlot::of(at.address);
  const Local& local = program.locals[slot.local];
  const std::uint64_t frame = slot.depth - first_depth;
  return slot.cpu == task && frame < frames.size() && frames[frame].function == local.function &&
         Extent{slot.address(), local.size}.contains(at.address, at.size);
}

}  // namespace flushproof
