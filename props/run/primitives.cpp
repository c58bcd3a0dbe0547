// Each primitive is either done on the spot, or becomes an offer.
#include <flushproof/ordering.hpp>

#include "props/run/thread.hpp"

namespace flushproof::props {

std::optional<Offer> Thread::give(std::uint64_t result, Sources sources) {
  complete(Value<>::of(result), std::move(sources));
  return std::nullopt;
}

void Thread::complete_offer(const Instruction& offered, std::uint64_t result) {
  Sources sources;
  if (offered.is(Primitive::repeat) && system_->unwind) {
    rounds_.set(site(), result != 0 ? rounds_.get(site()) + 1 : 0);
  } else if (offered.is(Primitive::pin)) {
    ++mobility_.pins;
  } else if (offered.opcode == Opcode::primitive && is_access(offered.primitive)) {
    const Address address = value(offered.operands[0]).bits;
    note_locks(offered, address);
    if (tracks_sources() && !program().is_ghost(address)) sources = {address};
  }
  complete(Value<>::of(result), std::move(sources));
}

void Thread::note_locks(const Instruction& access, Address address) {
  if (access.is(Primitive::load) || stage_ != Stage::main) return;
  std::erase_if(locks_, [&](const auto& lock) { return lock.second == address; });
  if (access.is(Primitive::lock) && acquires(static_cast<Order>(value(access.operands[2]).bits))) {
    const std::pair lock{level(), address};
    locks_.insert(std::ranges::lower_bound(locks_, lock), lock);
  }
}

std::vector<Address> Thread::locks() const {
  std::vector<Address> held;
  for (const auto& [holder, address] : locks_) {
    if (holder == level()) held.push_back(address);
  }
  return held;
}

std::optional<Offer> Thread::primitive(const Instruction& instruction) {
  if (is_access(instruction.primitive)) return access(instruction);
  if (instruction.is(Primitive::cpu) || instruction.primitive >= Primitive::migratable) {
    return mobility(instruction);
  }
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
  if (!meaning.offer) return give(meaning.result, sources_of(instruction.operands));
  if (instruction.is(Primitive::repeat) && system_->unwind &&
      rounds_.get(site()) >= *system_->unwind) {
    meaning.offer->bounded = true;
    meaning.offer->options = 1;
  }
  return meaning.offer;
}

std::optional<Offer> Thread::local(const Instruction& instruction) {
  const Local& local = program().locals[instruction.target];
  const Extent at{StackSlot{task_, frames_.size() - 1, instruction.target}.address(), local.size};
  const bool begins = instruction.opcode == Opcode::begin_local;
  if (local.escapes) return operation(begins ? Op<>{op::BeginLocal{at}} : op::EndLocal{at}, true);
  if (!begins) {
    locals_.forget(at);
    std::erase_if(local_sources_, [&](const auto& row) { return at.contains(row.first, 1); });
  }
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
  const std::span operands(instruction.operands);
  Sources sources = sources_of(instruction.is(Primitive::store) ? operands : operands.first(1));
  if (storage == Storage::constant) return give(read_cells(program().constants, at), sources);
  Offer offer = operation(access_to(instruction, at), storage == Storage::ghost);
  offer.issue.at_once =
      system_->platform.memory != MemoryModel::sc && program().is_ghost(at.address);
  offer.issue.sources = std::move(sources);
  return offer;
}

std::optional<Offer> Thread::private_access(const Instruction& instruction, const Extent& at) {
  const StackSlot slot = StackSlot::of(at.address);
  const Local& local = program().locals[slot.local];
  if (slot.cpu != task_ || slot.depth >= frames_.size() ||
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
  complete(old, access_local_sources(instruction, at));
  return std::nullopt;
}

}  // namespace flushproof::props
