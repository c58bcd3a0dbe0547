// Each primitive is either done on the spot, or becomes an offer.
#include "props/run/thread.hpp"

namespace flushproof::props {

std::optional<Offer> Thread::give(std::uint64_t result) {
  complete(Value<>::of(result));
  return std::nullopt;
}

std::optional<Offer> Thread::primitive(const Instruction& instruction) {
  if (is_access(instruction.primitive)) return access(instruction);
  std::vector<std::uint64_t> arguments;
  for (const Operand& operand : instruction.operands) {
    const bool is_used = !is_passed_on(instruction.primitive, arguments.size());
    arguments.push_back(is_used ? defined(operand) : value(operand).bits);
  }
  Meaning meaning;
  try {
    meaning = meaning_of(program(), system_->platform, cpu_, stage_, instruction, arguments);
  } catch (const Refusal& refusal) {
    refuse(refusal.what());
  }
  if (!meaning.offer) return give(meaning.result);
  if (instruction.is(Primitive::repeat) && system_->unwind &&
      rounds_.get(site()) >= *system_->unwind) {
    meaning.offer->bounded = true;
    meaning.offer->options = 1;
  }
  return meaning.offer;
}

std::optional<Offer> Thread::local(const Instruction& instruction) {
  const Local& local = program().locals[instruction.target];
  const Extent at{StackSlot{cpu_, frames_.size() - 1, instruction.target}.address(), local.size};
  const bool begins = instruction.opcode == Opcode::begin_local;
  if (local.escapes) return operation(begins ? Op<>{op::BeginLocal{at}} : op::EndLocal{at}, true);
  if (!begins) locals_.forget(at);
  return give(at.address);
}

Op<> Thread::access_to(const Instruction& instruction, const Extent& at) const {
  const auto plain = [&](std::size_t i) { return defined(instruction.operands[i]); };
  const auto data = [&](std::size_t i) {
    const Value<> held = value(instruction.operands[i]);
    const bool is_copied =
        instruction.is(Primitive::store) && ((~held.undefined & low_bits(bits_in(at))) != 0 ||
                                             may_store_undefined(program(), instruction, at));
    return is_copied ? held.bits : plain(i);
  };
  return access_operation<Concrete>(instruction.primitive, at, plain, data);
}

std::optional<Offer> Thread::access(const Instruction& instruction) {
  const Extent at{defined(instruction.operands[0]), defined(instruction.operands[1])};
  const Storage storage = storage_of(program(), instruction.primitive, at);
  if (storage == Storage::private_local) return private_access(instruction, at);
  if (storage == Storage::constant) return give(read_cells(program().constants, at));
  return operation(access_to(instruction, at), storage == Storage::ghost);
}

std::optional<Offer> Thread::private_access(const Instruction& instruction, const Extent& at) {
  const StackSlot slot = StackSlot::of(at.address);
  const Local& local = program().locals[slot.local];
  if (slot.cpu != cpu_ || slot.depth >= frames_.size() ||
      frames_[slot.depth].function != local.function ||
      !Extent{slot.address(), local.size}.contains(at.address, at.size)) {
    Offer outside = fault(Violation::bad_access, "accesses memory outside every object");
    outside.label = at.address;
    return outside;
  }
  const Value<> old = locals_.read(at);
  if (instruction.is(Primitive::store)) {
    locals_.write(at, value(instruction.operands[3]));
  } else if (!instruction.is(Primitive::load)) {
    locals_.update(access_to(instruction, at));
  }
  complete(old);
  return std::nullopt;
}

}  // namespace flushproof::props
