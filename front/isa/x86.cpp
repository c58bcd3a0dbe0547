#include "front/isa/x86.hpp"

namespace flushproof::front::isa {
namespace {

unsigned bits_for(char suffix) {
  const std::size_t index = std::string_view("bwlq").find(suffix);
  return index == std::string_view::npos ? 0 : 8U << index;
}

}  // namespace

std::unique_ptr<InstructionSet> make_x86(Builder& code, Host& host) {
  return std::make_unique<X86>(code, host);
}

std::optional<Operand> X86::translate(const Decoded& instruction) {
  now_ = &instruction;
  const std::string& name = instruction.mnemonic;
  if (name.starts_with("jmp")) return number(1);
  if (name.starts_with('j')) return condition(name.substr(1));
  if (instruction.prefixes.size() > (is_locked() ? 1U : 0U)) unknown(instruction);

  // The task must not move between finding its CPU's data and using it.
  const bool is_per_cpu = instruction.text.find("%gs:") != std::string::npos;
  if (is_per_cpu) code().primitive(Primitive::pin, {number(1)});
  if (!system() && !general()) unknown(instruction);
  if (is_per_cpu) code().primitive(Primitive::pin, {number(0)});
  return std::nullopt;
}

bool X86::general() {
  const std::string& name = now_->mnemonic;
  if (name.starts_with("nop") || name.starts_with("prefetch") || name == "endbr64") return true;
  if (name.starts_with("set")) {
    put(0, 8, condition(name.substr(3)));
    return true;
  }
  const unsigned bits = bits_for(name.back());
  const std::string stem = name.substr(0, name.size() - 1);
  if (bits == 0 || now_->operands.empty()) return false;
  if (stem == "call") call();
  return stem == "call" || move(stem, bits) || arithmetic(stem, bits) || exchange(stem, bits) ||
         on_bits(stem, bits);
}

void X86::call() {
  Operands arguments{read("rdi"), read("rsi"), read("rdx"), read("rcx")};
  if (!text(0).starts_with('*')) {
    if (!now_->target || now_->target->symbol.empty()) unknown(*now_);
    return write("rax", host().call(now_->target->symbol, std::move(arguments)));
  }
  const std::string callee = text(0).substr(1);
  const bool is_register = callee.starts_with('%') && callee.find(':') == std::string::npos;
  arguments.insert(arguments.begin(), is_register ? read(callee) : load(address(callee), 64));
  code().emit(Opcode::call, std::move(arguments), {variable("rax")});
}

bool X86::move(const std::string& stem, unsigned bits) {
  if (stem == "mov" || stem == "movabs") {
    put(1, bits, source(0, bits));
  } else if (stem == "lea") {
    put(1, bits, address(text(0)));
  } else if (stem.size() == 5 && (stem.starts_with("movz") || stem.starts_with("movs"))) {
    const unsigned from = bits_for(stem.back());
    put(1, bits, stem[3] == 'z' ? source(0, from) : code().sign_extended(source(0, from), from));
  } else if (stem.starts_with("cmov")) {
    put(1, bits, code().select(condition(stem.substr(4)), source(0, bits), source(1, bits)));
  } else if (stem == "push") {
    // One word of stack is all that templates use.
    set("top of stack", source(0, bits));
  } else if (stem == "pop") {
    put(0, bits, variable("top of stack"));
  } else {
    return false;
  }
  return true;
}

bool X86::arithmetic(const std::string& stem, unsigned bits) {
  static const std::map<std::string, Alu> operations{
      {"add", Alu::add},   {"sub", Alu::sub}, {"and", Alu::bit_and}, {"xor", Alu::bit_xor},
      {"or", Alu::bit_or}, {"shl", Alu::shl}, {"shr", Alu::lshr},    {"sar", Alu::ashr}};
  if (stem == "cmp" || stem == "test") {
    with_flags(stem == "cmp" ? Alu::sub : Alu::bit_and, source(1, bits), source(0, bits), bits);
  } else if (stem == "inc" || stem == "dec") {
    const Alu operation = stem == "inc" ? Alu::add : Alu::sub;
    const Operand carry = alu(Alu::bit_or, variable("carry"), number(0));
    with_flags(operation, modify(operation, number(1), bits), number(1), bits);
    set("carry", carry);
  } else if (stem == "not") {
    modify(Alu::bit_xor, number(low_bits(bits)), bits);
  } else if (stem == "sbb" && text(0) == text(1)) {
    write(text(1), alu(Alu::sub, number(0), variable("carry")));
  } else if (stem == "xor" && text(0) == text(1)) {
    write(text(1), with_flags(Alu::bit_xor, number(0), number(0), bits));
  } else if (operations.contains(stem)) {
    const Alu operation = operations.at(stem);
    const Operand operand =
        alu(Alu::add, now_->operands.size() == 1 ? number(1) : source(0, bits), number(0));
    with_flags(operation, modify(operation, operand, bits), operand, bits);
    if (operation >= Alu::shl) set("carry", {}), set("overflow", {});
  } else {
    return false;
  }
  return true;
}

bool X86::exchange(const std::string& stem, unsigned bits) {
  if (stem == "xadd") {
    const Operand operand = alu(Alu::add, read(text(0)), number(0));
    const Operand old = modify(Alu::add, operand, bits);
    with_flags(Alu::add, old, operand, bits);
    write(text(0), old);
  } else if (stem == "xchg" && is_memory(1)) {
    write(text(0), update(address(text(1)), bits, Alu::second, read(text(0)), Order::full));
  } else if (stem == "cmpxchg" && is_memory(1)) {
    const std::string accumulator = spell("rax", bits, 0);
    const Operand at = address(text(1));
    const Operand expected = read(accumulator);
    Operand old;
    if (is_locked()) {
      old = swap_if(at, bits, expected, read(text(0)), Order::full);
    } else {
      without_interrupts([&] {
        old = load(at, bits);
        store(at, bits, code().select(alu(Alu::eq, old, expected), read(text(0)), old));
      });
    }
    with_flags(Alu::sub, expected, old, bits);
    write(accumulator, old);
  } else {
    return false;
  }
  return true;
}

bool X86::on_bits(const std::string& stem, unsigned bits) {
  const auto count = [&](const char* how, Operand value) {
    return host().call(std::string("fp_runtime_") + how, {value, number(bits)});
  };
  if (stem == "popcnt" || stem == "tzcnt") {
    write(text(1), count(stem == "popcnt" ? "ctpop" : "cttz", source(0, bits)));
    return true;
  }
  if (stem == "bsf" || stem == "bsr") {
    const Operand value = source(0, bits);
    const Operand index = stem == "bsf" ? count("cttz", value)
                                        : alu(Alu::sub, number(bits - 1), count("ctlz", value));
    set("zero", is_zero(value));
    write(text(1), code().select(variable("zero"), read(text(1)), index));
    return true;
  }
  static const std::map<std::string, Alu> changes{
      {"bts", Alu::bit_or}, {"btr", Alu::bit_and}, {"btc", Alu::bit_xor}};
  if (stem != "bt" && !changes.contains(stem)) return false;

  const Operand index = source(0, bits);
  const Operand mask = alu(Alu::shl, number(1), index, bits);
  std::optional<Operand> at;
  if (is_memory(1)) at = address(text(1));
  // An index in a register may lie beyond the operand's own word.
  if (at && !text(0).starts_with('$')) {
    const Operand bytes = alu(Alu::ashr, code().sign_extended(index, bits), number(3));
    at = alu(Alu::add, *at, alu(Alu::bit_and, bytes, number(~((bits / 8UL) - 1))));
  }
  Operand old;
  if (stem == "bt") {
    old = at ? load(*at, bits) : read(text(1));
  } else {
    const Operand operand = stem == "btr" ? alu(Alu::bit_xor, mask, number(low_bits(bits))) : mask;
    old = modify(changes.at(stem), operand, bits, at);
  }
  set("carry", alu(Alu::ne, alu(Alu::bit_and, old, mask), number(0)));
  return true;
}

}  // namespace flushproof::front::isa
