#include "front/isa/arm64.hpp"

#include <llvm/ADT/StringRef.h>

namespace flushproof::front::isa {

std::unique_ptr<InstructionSet> make_arm64(Builder& code, Host& host) {
  return std::make_unique<Arm64>(code, host);
}

std::string Arm64::full_name(const std::string& name) const {
  return name.starts_with('w') ? "x" + name.substr(1) : name;
}

Operand Arm64::read(const std::string& name) {
  if (name.ends_with("zr")) return number(0);
  if (name.empty() || std::string_view("wxs").find(name[0]) == std::string_view::npos ||
      (name[0] == 's' && name != "sp")) {
    throw NotUnderstood("it uses the register " + name);
  }
  return name[0] == 'w' ? code().truncated(variable(full_name(name)), 32) : variable(name);
}

void Arm64::write(const std::string& name, Operand value) {
  if (name.ends_with("zr")) return;
  set(full_name(name), name[0] == 'w' ? code().truncated(value, 32) : value);
}

std::vector<std::string> Arm64::spare_registers() const {
  std::vector<std::string> names;
  for (int index = 28; index > 8; --index) names.push_back("x" + std::to_string(index));
  return names;
}

std::string Arm64::spell(const std::string& name, unsigned /*bits*/, char modifier) const {
  if (modifier == 'a') return spell_memory(name);
  return modifier == 'w' ? "w" + name.substr(1) : name;
}

std::string Arm64::spell_memory(const std::string& name) const { return "[" + name + "]"; }

Operand Arm64::condition(const std::string& code) {
  static const std::map<std::string, std::string> opposites{
      {"ne", "eq"}, {"hs", "lo"}, {"cs", "lo"}, {"pl", "mi"},
      {"vc", "vs"}, {"hi", "ls"}, {"ge", "lt"}, {"gt", "le"}};
  if (opposites.contains(code)) return is_zero(condition(opposites.at(code)));
  if (code == "eq") return variable("zero");
  if (code == "lo" || code == "cc") return variable("carry");
  if (code == "mi") return variable("negative");
  if (code == "vs") return variable("overflow");
  if (code == "lt") return alu(Alu::ne, variable("negative"), variable("overflow"));
  if (code == "ls" || code == "le")
    return alu(Alu::bit_or, condition(code == "ls" ? "lo" : "lt"), variable("zero"));
  return InstructionSet::condition(code);
}

/// A register or an immediate, with the shift that may follow it.
Operand Arm64::source(std::size_t i) {
  const auto immediate = parse_number(text(i));
  const Operand value = immediate ? number(*immediate & low_bits(bits_of(0))) : read(text(i));
  if (i + 1 == now_->operands.size() || text(i + 1).find(' ') == std::string::npos) {
    if (i + 1 < now_->operands.size() && text(i + 1).find("xt") == 1) unknown(*now_);
    return value;
  }
  static const std::map<std::string, Alu> shifts{
      {"lsl", Alu::shl}, {"lsr", Alu::lshr}, {"asr", Alu::ashr}};
  const auto [kind, amount] = llvm::StringRef(text(i + 1)).split(' ');
  if (!shifts.contains(kind.str())) unknown(*now_);
  return alu(shifts.at(kind.str()), value, number(parse_number(amount).value_or(0)), bits_of(0));
}

/// The last operand, as "[x0]", "[x0, #8]" or "[x0, x1]".
Operand Arm64::address() {
  llvm::StringRef inside = now_->operands.back();
  if (!inside.consume_front("[") || !inside.consume_back("]") || inside.count(',') > 1)
    unknown(*now_);
  const auto [base, offset] = inside.split(", ");
  if (offset.empty()) return read(base.str());
  const auto immediate = parse_number(offset);
  return alu(Alu::add, read(base.str()), immediate ? number(*immediate) : read(offset.str()));
}

std::optional<Operand> Arm64::translate(const Decoded& instruction) {
  now_ = &instruction;
  if (const auto taken = branch()) return taken;
  if (instruction.target || !(system() || arithmetic() || access() || atomic()))
    unknown(instruction);
  return std::nullopt;
}

std::optional<Operand> Arm64::branch() {
  if (mnemonic() == "b") return number(1);
  if (mnemonic().starts_with("b.")) return condition(mnemonic().substr(2));
  if (mnemonic() != "cbz" && mnemonic() != "cbnz" && mnemonic() != "tbz" && mnemonic() != "tbnz")
    return std::nullopt;
  Operand tested = read(text(0));
  if (mnemonic()[0] == 't')
    tested = field(tested, static_cast<unsigned>(parse_number(text(1)).value_or(0)), 1);
  return alu(mnemonic().size() == 3 ? Alu::eq : Alu::ne, tested, number(0));
}

bool Arm64::arithmetic() {
  static const std::map<std::string, Alu> operations{
      {"add", Alu::add},    {"sub", Alu::sub},     {"mul", Alu::mul},     {"and", Alu::bit_and},
      {"orr", Alu::bit_or}, {"eor", Alu::bit_xor}, {"bic", Alu::bit_and}, {"orn", Alu::bit_or},
      {"lsl", Alu::shl},    {"lsr", Alu::lshr},    {"asr", Alu::ashr}};
  const std::string& name = mnemonic();
  if (now_->operands.size() < 2) return false;
  const unsigned bits = bits_of(0);
  const auto inverted = [&](Operand value) {
    return alu(Alu::bit_xor, value, number(low_bits(bits)));
  };
  if (name == "mov" || name == "mvn" || name == "neg") {
    const Operand value = name == "mvn" ? inverted(source(1)) : source(1);
    write(text(0), name == "neg" ? alu(Alu::sub, number(0), value, bits) : value);
  } else if (name == "cmp" || name == "tst") {
    with_flags(name == "cmp" ? Alu::sub : Alu::bit_and, read(text(0)), source(1), bits);
    // The variable holds a borrow, which is C's opposite.
    if (name == "tst") set("carry", number(1));
  } else if (name == "subs") {
    write(text(0), with_flags(Alu::sub, read(text(1)), source(2), bits));
  } else if (name == "cset") {
    write(text(0), condition(text(1)));
  } else if (name == "csel") {
    write(text(0), code().select(condition(text(3)), read(text(1)), read(text(2))));
  } else if (operations.contains(name)) {
    const Operand b = name == "bic" || name == "orn" ? inverted(source(2)) : source(2);
    write(text(0), alu(operations.at(name), read(text(1)), b, bits));
  } else {
    return false;
  }
  return true;
}

namespace {

/// Takes the B or H from the end of a mnemonic.
unsigned take_width(llvm::StringRef& name, unsigned of_register) {
  if (name.consume_back("b")) return 8;
  return name.consume_back("h") ? 16 : of_register;
}

}  // namespace

bool Arm64::access() {
  if (now_->operands.size() < 2) return false;
  llvm::StringRef name = mnemonic();
  const bool is_conditional = name.starts_with("stxr") || name.starts_with("stlxr");
  const unsigned bits = take_width(name, bits_of(is_conditional ? 1 : 0));
  // LDAPR need not wait for an earlier STLR, so it is weaker than the model's acquire (R23).
  if (name == "ldr" || name == "ldur" || name == "ldar" || name == "ldapr") {
    write(text(0), load(address(), bits, name == "ldar" ? Order::acquire : Order::relaxed));
    if (name == "ldapr") fence(Barrier::acquire);
  } else if (name == "str" || name == "stur" || name == "stlr") {
    store(address(), bits, read(text(0)), name == "stlr" ? Order::release : Order::relaxed);
  } else if (name == "ldxr" || name == "ldaxr") {
    write(text(0),
          load_reserved(address(), bits, name == "ldaxr" ? Order::acquire : Order::relaxed));
  } else if (is_conditional) {
    write(text(0), store_conditional(address(), bits, read(text(1)),
                                     name == "stlxr" ? Order::release : Order::relaxed));
  } else {
    return false;
  }
  return true;
}

/// LSE. With both A and L, one of these is a full barrier.
bool Arm64::atomic() {
  static const std::map<std::string, Alu> updates{
      {"swp", Alu::second},    {"ldadd", Alu::add},    {"ldclr", Alu::bit_and},
      {"ldeor", Alu::bit_xor}, {"ldset", Alu::bit_or}, {"ldsmax", Alu::smax},
      {"ldsmin", Alu::smin},   {"ldumax", Alu::umax},  {"ldumin", Alu::umin}};
  if (now_->operands.size() < 2) return false;
  llvm::StringRef name = mnemonic();
  const unsigned bits = take_width(name, bits_of(0));
  const bool is_release = name.consume_back("l");
  const bool has_result = !name.starts_with("st");
  const std::size_t result = name.starts_with("cas") ? 0 : 1;
  // Loading into the zero register acquires nothing.
  const bool is_acquire = name.consume_back("a") && !text(result).ends_with("zr");
  Order order = is_release ? Order::release : Order::relaxed;
  if (is_acquire) order = is_release ? Order::full : Order::acquire;

  if (name == "cas") {
    write(text(0), swap_if(address(), bits, read(text(0)), read(text(1)), order));
    return true;
  }
  const auto found = updates.find(has_result ? name.str() : "ld" + name.drop_front(2).str());
  if (found == updates.end()) return false;
  Operand operand = read(text(0));
  if (found->second == Alu::bit_and) operand = alu(Alu::bit_xor, operand, number(every));
  const Operand old = update(address(), bits, found->second, operand, order);
  if (has_result) write(text(1), old);
  return true;
}

}  // namespace flushproof::front::isa
