// An access only counts if what it reads goes nowhere but back into the same place.
#include <set>
#include <span>

#include "front/passes/passes.hpp"

namespace flushproof::front {
namespace {

/// The registers that hold something made from one access's result.
class Taint {
 public:
  explicit Taint(Register first) : registers_{first} {}

  [[nodiscard]] bool has(const Operand& operand) const {
    return operand.kind == Operand::Kind::reg && registers_.contains(operand.value);
  }
  [[nodiscard]] bool matters_to(const Instruction& instruction) const {
    return std::ranges::any_of(instruction.operands, [&](const Operand& it) { return has(it); }) ||
           std::ranges::any_of(instruction.live,
                               [&](Register it) { return registers_.contains(it); });
  }

  /// Follows `code` past its first instruction, to the next that is not pure. Every function ends
  /// in one.
  std::span<Instruction> skip_pure(std::span<Instruction> code) {
    for (code = code.subspan(1); code.front().is_pure(); code = code.subspan(1)) {
      if (matters_to(code.front())) registers_.insert(code.front().result);
    }
    return code;
  }

 private:
  std::set<std::uint64_t> registers_;
};

void mark_if_counting(std::span<Instruction> code) {
  Instruction& access = code.front();
  Taint taint(access.result);
  const auto rest = taint.skip_pure(code);
  Instruction& next = rest.front();
  if (access.is(Primitive::update)) {
    access.counts = !taint.matters_to(next);
    return;
  }
  const Operand& address = access.operands[0];
  const auto moves_address = [&](const Instruction& it) {
    return Operand::reg(it.result) == address;
  };
  if (next.is(Primitive::store) && next.operands[0] == address &&
      next.operands[1] == access.operands[1] && taint.has(next.operands[3]) &&
      std::none_of(code.begin(), rest.begin(), moves_address) &&
      !taint.matters_to(taint.skip_pure(rest).front())) {
    access.counts = next.counts = true;
  }
}

}  // namespace

void find_counters(Program& program) {
  for (Function& function : program.functions) {
    for (std::size_t pc = 0; pc < function.code.size(); ++pc) {
      if (function.code[pc].is(Primitive::load) || function.code[pc].is(Primitive::update))
        mark_if_counting(std::span(function.code).subspan(pc));
    }
  }
}

}  // namespace flushproof::front
