#include "front/lower/builder.hpp"

namespace flushproof::front {

Operands Builder::fresh(std::size_t count) {
  Operands made;
  while (made.size() < count) made.push_back(Operand::reg(function_.registers++));
  return made;
}

void Builder::assign(const Operands& registers, const Operands& from) {
  for (std::size_t i = 0; i < registers.size(); ++i)
    emit(Opcode::move, {from.at(i)}, {registers[i]});
}

Instruction& Builder::emit(Opcode opcode, Operands operands, const Operands& results) {
  // To call a pointer is to branch on it. A thread may stall at a branch, but not at a call, where
  // its operands are no longer live.
  if (opcode == Opcode::call && operands.front().kind == Operand::Kind::reg) {
    const Label next = label();
    branch(operands.front(), next, next);
    place(next);
  }
  return function_.code.emplace_back(
      Instruction{.opcode = opcode,
                  .is_check = is_check_,
                  .result = results.empty() ? 0 : static_cast<Register>(results.front().value),
                  .results = static_cast<std::uint32_t>(results.size()),
                  .operands = std::move(operands),
                  .where = where_});
}

Operand Builder::compute(Alu alu, Operand a, Operand b, unsigned bits) {
  if (a.kind == Operand::Kind::constant && b.kind == Operand::Kind::constant)
    return number(flushproof::compute<Concrete>(alu, a.value, b.value, bits));
  const Operands result = fresh(1);
  Instruction& instruction = emit(Opcode::compute, {a, b}, result);
  instruction.alu = alu;
  instruction.bits = bits;
  return result.front();
}

Operand Builder::select(Operand condition, Operand then, Operand otherwise) {
  const Operands result = fresh(1);
  emit(Opcode::select, {condition, then, otherwise}, result);
  return result.front();
}

Operand Builder::truncated(Operand value, unsigned bits) {
  return compute(Alu::bit_and, value, number(low_bits(bits)));
}

Operand Builder::sign_extended(Operand value, unsigned from, unsigned to) {
  if (from == to) return value;
  const Operand spare = number(to - from);
  return compute(Alu::ashr, compute(Alu::shl, value, spare, to), spare, to);
}

Operand Builder::primitive(Primitive which, Operands operands) {
  const Operands result = fresh(1);
  emit(Opcode::primitive, std::move(operands), result).primitive = which;
  return result.front();
}

std::uint32_t Builder::add_message(std::string message) {
  messages_->push_back(std::move(message));
  return static_cast<std::uint32_t>(messages_->size() - 1);
}

void Builder::stop(Opcode opcode, std::string message, const std::string& undefined) {
  Instruction& instruction = emit(opcode);
  instruction.target = add_message(std::move(message));
  if (!undefined.empty()) instruction.otherwise = add_message(undefined);
}

void Builder::fail(Violation kind, std::string message) {
  stop(Opcode::fail, std::move(message));
  function_.code.back().fault = kind;
}

Builder::Label Builder::label() {
  places_.push_back(0);
  return static_cast<Label>(places_.size() - 1);
}

void Builder::place(Label label) {
  places_[static_cast<std::size_t>(label)] = static_cast<std::uint32_t>(function_.code.size());
}

// Until finish(), a jump holds labels.
void Builder::jump(Label to) { emit(Opcode::jump).target = static_cast<std::uint32_t>(to); }

void Builder::branch(Operand condition, Label then, Label otherwise) {
  Instruction& instruction = emit(Opcode::branch, {condition});
  instruction.target = static_cast<std::uint32_t>(then);
  instruction.otherwise = static_cast<std::uint32_t>(otherwise);
}

void Builder::branch(Operand condition, Label then) {
  const Label next = label();
  branch(condition, then, next);
  place(next);
}

Function Builder::finish() {
  for (Instruction& instruction : function_.code) {
    if (instruction.opcode == Opcode::branch)
      instruction.otherwise = places_[instruction.otherwise];
    if (instruction.opcode == Opcode::branch || instruction.opcode == Opcode::jump)
      instruction.target = places_[instruction.target];
  }
  function_.code.shrink_to_fit();
  return std::move(function_);
}

}  // namespace flushproof::front
