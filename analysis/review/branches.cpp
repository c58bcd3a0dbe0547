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

/// Which values the changed lines have a say in. That is followed through a function's registers,
/// and out of one that only tests something, to its callers.
class Influence {
 public:
  Influence(const Program& before, const Program& after)
      : program_(&after), changed_(differing_lines(after, before)) {
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      for (std::uint32_t f = 0; f < after.functions.size(); ++f)
        has_grown =
            (!tests_.contains(f) && is_changed_test(f) && tests_.insert(f).second) || has_grown;
    }
  }

  /// By instruction.
  [[nodiscard]] std::vector<bool> in(const Function& function) const {
    std::vector<bool> swayed(function.code.size());
    std::vector<bool> registers(function.registers);
    const auto is_swayed = [&](const Operand& it) {
      return it.kind == Operand::Kind::reg && registers[it.value];
    };
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      for (std::size_t pc = 0; pc < swayed.size(); ++pc) {
        const Instruction& it = function.code[pc];
        const bool follows =
            it.is_pure() || it.opcode == Opcode::branch || it.opcode == Opcode::ret;
        if (swayed[pc] || !(changed_.contains(it.where) || calls_changed_test(it) ||
                            (follows && std::ranges::any_of(it.operands, is_swayed)))) {
          continue;
        }
        swayed[pc] = has_grown = true;
        std::fill_n(registers.begin() + it.result, it.results, true);
      }
    }
    return swayed;
  }

 private:
  [[nodiscard]] bool calls_changed_test(const Instruction& call) const {
    if (call.opcode != Opcode::call || call.operands[0].kind != Operand::Kind::constant)
      return false;
    return tests_.contains(program_->function_at(call.operands[0].value).value_or(no_index));
  }

  [[nodiscard]] bool is_changed_test(std::uint32_t index) const {
    const auto& code = program_->functions[index].code;
    const auto acts = [](const Instruction& it) {
      return it.opcode == Opcode::primitive && !it.is(Primitive::load) && is_access(it.primitive);
    };
    const auto gives_result = [](const Instruction& it) {
      return it.opcode == Opcode::ret && !it.operands.empty();
    };
    const auto is_changed = [&](const Instruction& it) {
      return changed_.contains(it.where) || calls_changed_test(it);
    };
    return std::ranges::any_of(code, is_changed) && std::ranges::any_of(code, gives_result) &&
           std::ranges::none_of(code, acts);
  }

  const Program* program_;
  std::set<Location> changed_;
  std::set<std::uint32_t> tests_;
};

}  // namespace

std::map<std::string, std::vector<bool>> behind_changed_branches(const Program& before,
                                                                 const Program& after,
                                                                 const props::Executed& executed) {
  using props::seen::both_ways;
  const Influence influence(before, after);
  std::map<std::string, std::vector<bool>> gated;
  for (std::size_t f = 0; f < after.functions.size(); ++f) {
    const Function& now = after.functions[f];
    const std::vector<bool> swayed = influence.in(now);
    for (std::size_t pc = 0; pc < now.code.size(); ++pc) {
      const Instruction& branch = now.code[pc];
      if (!swayed[pc] || !is_decision(branch) || (executed[f][pc] & both_ways) != both_ways)
        continue;
      const std::vector<bool> taken = arm_from(now, branch.target, pc);
      const std::vector<bool> other = arm_from(now, branch.otherwise, pc);
      std::vector<bool>& behind = gated.try_emplace(now.name, now.code.size()).first->second;
      for (std::size_t i = 0; i < behind.size(); ++i) behind[i] = behind[i] || taken[i] != other[i];
    }
  }
  return gated;
}

}  // namespace flushproof::analysis
