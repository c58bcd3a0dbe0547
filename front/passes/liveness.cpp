// A register is live if it can affect something that is not pure. So a counter that only feeds
// itself is dead, and a loop that keeps one still counts as spinning.
#include <map>
#include <set>

#include "front/passes/passes.hpp"

namespace flushproof::front {
namespace {

using LiveSet = std::set<Register>;

/// Turns the registers live after an instruction into those live before it.
void step_back(Instruction& instruction, LiveSet& live) {
  bool needed = !instruction.is_pure();
  for (std::uint32_t i = 0; i < instruction.results; ++i) {
    needed = live.erase(instruction.result + i) > 0 || needed;
  }
  if (!needed) return;
  // A caller waits with its arguments already handed over.
  if (instruction.opcode == Opcode::call) instruction.live.assign(live.begin(), live.end());
  for (const Operand& operand : instruction.operands) {
    if (operand.kind == Operand::Kind::reg) live.insert(static_cast<Register>(operand.value));
  }
  if (instruction.opcode != Opcode::call && !instruction.is_pure()) {
    instruction.live.assign(live.begin(), live.end());
  }
}

void find_live_registers(Function& function) {
  std::map<std::uint32_t, LiveSet> at_target;
  for (const Instruction& instruction : function.code) {
    for (const std::uint32_t target : instruction.jump_targets()) at_target[target];
  }
  for (bool changed = true; std::exchange(changed, false);) {
    LiveSet live;
    for (auto pc = static_cast<std::uint32_t>(function.code.size()); pc-- > 0;) {
      Instruction& instruction = function.code[pc];
      if (!instruction.falls_through()) live.clear();
      for (const std::uint32_t target : instruction.jump_targets()) {
        live.insert(at_target[target].begin(), at_target[target].end());
      }
      step_back(instruction, live);
      if (const auto known = at_target.find(pc);
          known != at_target.end() && known->second != live) {
        known->second = live;
        changed = true;
      }
    }
  }
}

}  // namespace

void find_live_registers(Program& program) {
  for (Function& function : program.functions) find_live_registers(function);
}

}  // namespace flushproof::front
