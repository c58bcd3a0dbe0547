// A loop is all that lies between a backward jump and its target, as clang lays code out in order.
#include <map>

#include "front/passes/passes.hpp"

namespace flushproof::front {

void find_loops(Program& program) {
  for (Function& function : program.functions) {
    auto& code = function.code;
    std::map<std::uint32_t, std::uint32_t> loops;
    for (std::uint32_t pc = 0; pc < code.size(); ++pc) {
      for (const std::uint32_t target : code[pc].jump_targets()) {
        if (target <= pc) loops[target] = pc;
      }
    }
    // An inner one begins later, and so has the last word.
    for (const auto& [first, last] : loops) {
      const auto is_outside = [first = first, last = last](std::uint32_t pc) {
        return pc < first || pc > last;
      };
      const auto leaves = [&](const Instruction& instruction) {
        return instruction.opcode == Opcode::ret ||
               (!instruction.is_check &&
                std::ranges::any_of(instruction.jump_targets(), is_outside));
      };
      const auto body = std::span(code).subspan(first, last - first + 1);
      const InLoop loop = std::ranges::any_of(body, leaves) ? InLoop::with_exit : InLoop::endless;
      for (Instruction& instruction : body) instruction.loop = loop;
    }
  }
}

}  // namespace flushproof::front
