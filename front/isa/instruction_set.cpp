#include "front/isa/instruction_set.hpp"

#include <llvm/ADT/StringRef.h>

namespace flushproof::front::isa {

std::unique_ptr<InstructionSet> InstructionSet::of(Arch arch, Builder& code, Host& host) {
  constexpr std::array makers{make_riscv, make_x86, make_arm64};
  return makers.at(static_cast<std::size_t>(arch))(code, host);
}

Operand InstructionSet::condition(const std::string& code) {
  throw NotUnderstood("it has the unknown condition " + code);
}

void InstructionSet::unknown(const Decoded& instruction) {
  throw NotUnderstood("\"" + instruction.text + "\" is not modelled");
}

std::optional<std::uint64_t> InstructionSet::parse_number(std::string_view text) {
  llvm::StringRef digits = llvm::StringRef(text).ltrim("#$");
  const bool is_negative = digits.consume_front("-");
  std::uint64_t value = 0;
  if (digits.getAsInteger(0, value)) return std::nullopt;
  return is_negative ? -value : value;
}

Operand InstructionSet::variable(const std::string& name) {
  const auto [known, is_new] = variables_.try_emplace(name);
  if (is_new) known->second = code_->fresh(1).front();
  return known->second;
}

Operand InstructionSet::address_of(const Place& place) {
  if (place.symbol.empty()) return {};
  return alu(Alu::add, host_->address_of(place.symbol), number(place.offset));
}

Operand InstructionSet::own_copy(Address per_cpu) {
  const Operand offset = alu(Alu::shl, code_->primitive(Primitive::cpu), number(per_cpu_shift));
  return alu(Alu::add, offset, number(per_cpu + per_cpu_offset(0)));
}

// A task that moves must not do so in the middle of an instruction.
Operand InstructionSet::read_system(const std::string& name, bool is_known) {
  const Address cell = host_->system_register(name, is_known);
  code_->primitive(Primitive::pin, {number(1)});
  const Operand value = load(own_copy(cell), 64);
  code_->primitive(Primitive::pin, {number(0)});
  return value;
}

void InstructionSet::write_system(const std::string& name, Operand value) {
  const Address cell = host_->system_register(name, true);
  code_->primitive(Primitive::pin, {number(1)});
  store(own_copy(cell), 64, value);
  code_->primitive(Primitive::pin, {number(0)});
}

Operand InstructionSet::field(Operand value, unsigned first, unsigned bits) {
  return code_->truncated(alu(Alu::lshr, value, number(first)), bits);
}

Operand InstructionSet::with_flags(Alu operation, Operand a, Operand b, unsigned bits) {
  const Operand result = alu(operation, a, b, bits);
  const auto sign = [&](Operand value) { return field(value, bits - 1, 1); };
  Operand carry = number(0);
  Operand overflow = number(0);
  if (operation == Alu::add || operation == Alu::sub) {
    const bool adds = operation == Alu::add;
    carry = adds ? alu(Alu::ult, result, a) : alu(Alu::ult, a, b);
    overflow = alu(Alu::bit_and, alu(adds ? Alu::eq : Alu::ne, sign(a), sign(b)),
                   alu(Alu::ne, sign(a), sign(result)));
  }
  set("zero", is_zero(result));
  set("negative", sign(result));
  set("carry", carry);
  set("overflow", overflow);
  return result;
}

Operand InstructionSet::load(Operand address, unsigned bits, Order order) {
  return code_->primitive(Primitive::load, {address, number(bits / 8), number(order)});
}

void InstructionSet::store(Operand address, unsigned bits, Operand value, Order order) {
  value = code_->truncated(value, bits);
  const Builder::Label done = code_->label();
  if (is_reserving_) {
    // A hart's own store need not end its reservation, which then has to last through both.
    const Operand is_reserved = alu(Alu::eq, address, variable("reserved address"));
    only_if(is_reserved, [&] {
      only_if(code_->primitive(Primitive::choose, {number(2)}), [&] {
        code_->primitive(Primitive::assume,
                         {independent(is_zero(swap_if_reserved(address, bits, value, order)))});
        set("reserved value", independent(value));
        code_->jump(done);
      });
      set("reserved address", number(0));
    });
  }
  code_->primitive(Primitive::store, {address, number(bits / 8), number(order), value});
  code_->place(done);
}

Operand InstructionSet::update(Operand address, unsigned bits, Alu operation, Operand value,
                               Order order) {
  return code_->primitive(Primitive::update, {address, number(bits / 8), number(order),
                                              number(operation), code_->truncated(value, bits)});
}

Operand InstructionSet::swap_if(Operand address, unsigned bits, Operand expected, Operand value,
                                Order order) {
  return code_->primitive(Primitive::compare_exchange,
                          {address, number(bits / 8), number(order),
                           code_->truncated(expected, bits), code_->truncated(value, bits)});
}

Order InstructionSet::order_of(bool acquires, bool releases, bool has_result) {
  if (acquires) return releases ? Order::rcsc_acq_rel : Order::rcsc_acquire;
  if (has_result) return releases ? Order::rcsc_release : Order::relaxed;
  return releases ? Order::no_return_release : Order::no_return;
}

Operand InstructionSet::independent(Operand value) {
  const Operands result = code_->fresh(1);
  code_->emit(Opcode::move, {value}, result).is_independent = true;
  return result.front();
}

void InstructionSet::clear_all() {
  for (const auto& row : variables_) set(row.first, number(0));
}

void InstructionSet::drop_reservation() {
  is_reserving_ = false;
  set("reserved address", number(0));
  set("reserved value", number(0));
}

Operand InstructionSet::load_reserved(Operand address, unsigned bits, Order order) {
  reservation_acquires_ = acquires(order);
  is_reserving_ = true;
  set("reserved address", address);
  set("reserved value", load(address, bits, order));
  return variable("reserved value");
}

/// 0 if it has stored.
Operand InstructionSet::swap_if_reserved(Operand address, unsigned bits, Operand value,
                                         Order order) {
  const Operand reserved = variable("reserved value");
  const Operand found = code_->access(
      Primitive::compare_exchange, {address, number(bits / 8), number(order), reserved, value},
      reservation_acquires_ ? Pairing::after_acquire : Pairing::after_load);
  return alu(Alu::ne, found, independent(code_->truncated(reserved, bits)));
}

Operand InstructionSet::store_conditional(Operand address, unsigned bits, Operand value,
                                          Order order, bool is_retried) {
  if (!has_reservation())
    throw NotUnderstood("it has a store-conditional, but not the load that reserves for it");
  const Operand is_reserved = alu(Alu::eq, address, variable("reserved address"));
  const Operand goes_on = is_retried ? number(1) : code_->primitive(Primitive::choose, {number(2)});
  set("has failed", number(1));
  // One that fails accesses nothing, so it does not wait for its address.
  only_if(goes_on, [&] {
    only_if(is_reserved, [&] { set("has failed", swap_if_reserved(address, bits, value, order)); });
  });
  drop_reservation();
  return variable("has failed");
}

}  // namespace flushproof::front::isa
