// arm64's loads, stores and atomics.
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include "front/isa/arm64.hpp"

namespace flushproof::front::isa {
namespace {

/// Takes the B or H from the end of a mnemonic.
unsigned take_width(llvm::StringRef& name, unsigned of_register) {
  if (name.consume_back("b")) return 8;
  return name.consume_back("h") ? 16 : of_register;
}

/// The base, and any offset with its extension, of "[x0, w1, sxtw]".
llvm::SmallVector<llvm::StringRef> parts_of_address(const Decoded& instruction) {
  llvm::SmallVector<llvm::StringRef> parts;
  for (llvm::StringRef operand : instruction.operands) {
    if (operand.consume_front("[")) operand.rtrim("]!").split(parts, ", ");
  }
  return parts;
}

}  // namespace

Operand Arm64::address() {
  const auto parts = parts_of_address(*now_);
  if (parts.empty()) unknown(*now_);
  Operand offset = number(0);
  if (parts.size() > 1) {
    const auto immediate = parse_number(parts[1]);
    offset = immediate ? number(*immediate) : read(parts[1].str());
  }
  if (parts.size() > 2) offset = adjusted(offset, parts[2].str(), 64);
  return alu(Alu::add, read(parts[0].str()), offset);
}

/// For "[x0, #8]!" and "[x0], #8".
void Arm64::write_back(Operand address) {
  const std::string& last = now_->operands.back();
  if (last.ends_with(']')) return;
  write(parts_of_address(*now_).front().str(),
        alu(Alu::add, address, number(parse_number(last).value_or(0))));
}

bool Arm64::access() {
  static const std::map<std::string, Order> orders{{"ldr", Order::relaxed},
                                                   {"ldur", Order::relaxed},
                                                   {"ldar", Order::rcsc_acquire},
                                                   {"ldapr", Order::annotated_acquire},
                                                   {"ldapur", Order::annotated_acquire},
                                                   {"str", Order::relaxed},
                                                   {"stur", Order::relaxed},
                                                   {"stlr", Order::rcsc_release},
                                                   {"stlur", Order::rcsc_release}};
  if (now_->operands.size() < 2) return false;
  llvm::StringRef name = mnemonic();
  const unsigned bits = name.consume_back("w") ? 32 : take_width(name, bits_of(0));
  const bool is_signed = name.consume_back("s");
  const auto found = orders.find(name.str());
  if (found == orders.end()) return false;
  const Operand at = address();
  if (name.starts_with("st")) {
    store(at, bits, read(text(0)), found->second);
  } else {
    const Operand value = load(at, bits, found->second);
    write(text(0), is_signed ? code().sign_extended(value, bits) : value);
  }
  write_back(at);
  return true;
}

/// Two accesses, which nothing orders.
bool Arm64::pair() {
  const bool is_store = mnemonic() == "stp" || mnemonic() == "stnp";
  if (!is_store && mnemonic() != "ldp" && mnemonic() != "ldnp") return false;
  const unsigned bits = bits_of(0);
  const Operand first = address();
  for (const std::size_t i : {0U, 1U}) {
    const Operand at = alu(Alu::add, first, number(i * bits / 8));
    is_store ? store(at, bits, read(text(i))) : write(text(i), load(at, bits));
  }
  write_back(first);
  return true;
}

bool Arm64::exclusive() {
  if (now_->operands.size() < 2) return false;
  llvm::StringRef name = mnemonic();
  const unsigned bits = take_width(name, bits_of(name.starts_with("st") ? 1 : 0));
  if (name == "ldxr" || name == "ldaxr") {
    write(text(0), load_reserved(address(), bits, order_of(name == "ldaxr", false)));
  } else if (name == "stxr" || name == "stlxr") {
    // Nothing that depends on its status has to wait for it.
    write(text(0),
          independent(store_conditional(address(), bits, read(text(1)),
                                        order_of(false, name == "stlxr"), now_->is_retried)));
  } else {
    return false;
  }
  return true;
}

/// LSE.
bool Arm64::atomic() {
  static const std::map<std::string, Alu> updates{
      {"swp", Alu::second},    {"ldadd", Alu::add},    {"ldclr", Alu::bit_and},
      {"ldeor", Alu::bit_xor}, {"ldset", Alu::bit_or}, {"ldsmax", Alu::smax},
      {"ldsmin", Alu::smin},   {"ldumax", Alu::umax},  {"ldumin", Alu::umin}};
  if (now_->operands.size() < 2) return false;
  llvm::StringRef name = mnemonic();
  const unsigned bits = take_width(name, bits_of(0));
  const bool is_release = name.consume_back("l");
  const bool is_store = name.starts_with("st");
  // Loading into the zero register acquires nothing.
  const bool has_result = !is_store && !text(name.starts_with("cas") ? 0 : 1).ends_with("zr");
  const bool is_acquire = name.consume_back("a") && has_result;

  if (name == "cas") {
    // One that succeeds may leave its register as it was, and not wait for the value from memory.
    const Operand expected = code().truncated(read(text(0)), bits);
    const Operand may_keep = code().primitive(Primitive::choose_source, {expected});
    const Operand old = swap_if(address(), bits, expected, read(text(1)),
                                order_of(is_acquire, is_release, has_result));
    const Operand kept = code().select(alu(Alu::eq, old, expected), expected, old);
    write(text(0), code().select(may_keep, kept, old));
    return true;
  }
  const auto found = updates.find(is_store ? "ld" + name.drop_front(2).str() : name.str());
  if (found == updates.end()) return false;
  Operand operand = read(text(0));
  if (found->second == Alu::bit_and) operand = alu(Alu::bit_xor, operand, number(every));
  const Operand old =
      update(address(), bits, found->second, operand, order_of(is_acquire, is_release, has_result));
  if (has_result) write(text(1), old);
  return true;
}

}  // namespace flushproof::front::isa
