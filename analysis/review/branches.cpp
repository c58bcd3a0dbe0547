#include "analysis/review/branches.hpp"

#include "analysis/review/code.hpp"

namespace flushproof::analysis {
namespace {

bool is_decision(const Instruction& instruction) {
  return instruction.opcode == Opcode::branch && !instruction.is_check;
}

/// What may run from `start` on, until it is back at `branch`.
std::vector<bool> arm_from(const Function& function, std::size_t start, std::size_t branch) {
  std::vector<bool> reached(function.code.size());
  for (std::vector<std::size_t> pending{start}; !pending.empty();) {
    const std::size_t pc = pending.back();
    pending.pop_back();
    if (pc == branch || pc >= reached.size() || reached[pc]) continue;
    reached[pc] = true;
    const Instruction& instruction = function.code[pc];
    switch (instruction.opcode) {
      case Opcode::branch: pending.push_back(instruction.otherwise); [[fallthrough]];
      case Opcode::jump: pending.push_back(instruction.target); break;
      case Opcode::ret:
      case Opcode::fail:
      case Opcode::refuse: break;
      default: pending.push_back(pc + 1);
    }
  }
  return reached;
}

}  // namespace

std::map<std::string, std::vector<bool>> behind_new_branches(const Program& before,
                                                             const Program& after,
                                                             const props::Executed& executed) {
  constexpr props::Seen both_ways = props::seen::as_true | props::seen::as_false;
  const std::set<Location> changed = differing_lines(after, before);
  std::map<std::string, std::vector<bool>> gated;
  for (std::size_t f = 0; f < after.functions.size(); ++f) {
    const Function& now = after.functions[f];
    for (std::size_t pc = 0; pc < now.code.size(); ++pc) {
      const Instruction& branch = now.code[pc];
      if (!is_decision(branch) || (executed[f][pc] & both_ways) != both_ways ||
          !changed.contains(branch.where)) {
        continue;
      }
      const auto old = std::ranges::find(before.functions, now.name, &Function::name);
      if (old == before.functions.end() || std::ranges::count_if(now.code, is_decision) <=
                                               std::ranges::count_if(old->code, is_decision)) {
        break;
      }
      const std::vector<bool> taken = arm_from(now, branch.target, pc);
      const std::vector<bool> other = arm_from(now, branch.otherwise, pc);
      std::vector<bool>& behind = gated.try_emplace(now.name, now.code.size()).first->second;
      for (std::size_t i = 0; i < behind.size(); ++i) behind[i] = behind[i] || taken[i] != other[i];
    }
  }
  return gated;
}

}  // namespace flushproof::analysis
