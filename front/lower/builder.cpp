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
  if (is_access(which)) return access(which, std::move(operands));
  const Operands result = fresh(1);
  emit(Opcode::primitive, std::move(operands), result).primitive = which;
  return result.front();
}

Operand Builder::is_translated(Operand va) {
  Operand inside = number(0);
  for (const Extent& range : translated_.ranges) {
    const Operand offset = compute(Alu::sub, va, number(range.address));
    inside = compute(Alu::bit_or, inside, compute(Alu::ult, offset, number(range.size)));
  }
  return inside;
}

/// Gives the physical address, which depends on all that `va` does.
Operand Builder::translate(Primitive which, Operand va) {
  primitive(Primitive::pin, {number(1)});
  const Operand page = primitive(
      Primitive::translate,
      {va, number(which == Primitive::load ? right::read : right::write),
       primitive(Primitive::choose, {number(op::max_ways)}), number(translated_.how | how::held)});
  const Label mapped = label();
  branch(page, mapped);
  primitive(Primitive::end_access, {number(1)});
  primitive(Primitive::pin, {number(0)});
  translated_.on_fault ? translated_.on_fault(va)
                       : fail(Violation::bad_access, "takes a page fault");
  place(mapped);
  return compute(Alu::bit_or, compute(Alu::sub, page, number(1)), truncated(va, level_shift(0)));
}

Operand Builder::access(Primitive which, Operands operands, Pairing pairing) {
  const bool was_check = std::exchange(is_check_, true);
  const Operand va = operands.front();
  const Operand inside = is_translated(va);
  const auto if_inside = [&](const std::function<void()>& body) {
    if (inside == number(0)) return;
    const Label after = label();
    branch(compute(Alu::eq, inside, number(0)), after);
    body();
    place(after);
  };
  const auto end = [&] {
    primitive(Primitive::end_access, {number(0)});
    primitive(Primitive::pin, {number(0)});
  };
  if (inside != number(0)) {
    operands.front() = fresh(1).front();
    emit(Opcode::move, {va}, {operands.front()}).is_check = was_check;
  }
  if_inside([&] { assign({operands.front()}, {translate(which, va)}); });
  // A CPU that waits for a lock still takes interrupts.
  if (which == Primitive::lock) if_inside(end);

  const Operands result = fresh(1);
  Instruction& made = emit(Opcode::primitive, std::move(operands), result);
  made.primitive = which;
  made.pairing = pairing;
  made.is_check = was_check;
  if (which != Primitive::lock) if_inside(end);
  is_check_ = was_check;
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

void Builder::refuse_at_run_time(std::string message) {
  stop(Opcode::refuse, std::move(message));
  function_.code.back().is_check = true;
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
