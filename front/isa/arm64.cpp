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
  if (code == "al" || code == "nv") return number(1);
  if (code == "eq") return variable("zero");
  if (code == "lo" || code == "cc") return variable("carry");
  if (code == "mi") return variable("negative");
  if (code == "vs") return variable("overflow");
  if (code == "lt") return alu(Alu::ne, variable("negative"), variable("overflow"));
  if (code == "ls" || code == "le")
    return alu(Alu::bit_or, condition(code == "ls" ? "lo" : "lt"), variable("zero"));
  return InstructionSet::condition(code);
}

/// `how` is a shift or an extension, such as "lsl #3" or "sxtw".
Operand Arm64::adjusted(Operand value, const std::string& how, unsigned bits) {
  static const std::map<std::string, Alu> shifts{
      {"lsl", Alu::shl}, {"lsr", Alu::lshr}, {"asr", Alu::ashr}};
  const auto [kind, amount] = llvm::StringRef(how).split(' ');
  const Operand by = number(parse_number(amount).value_or(0));
  if (shifts.contains(kind.str())) return alu(shifts.at(kind.str()), value, by, bits);
  const std::size_t width = std::string_view("bhwx").find(kind.back());
  if (kind.size() != 4 || kind.substr(1, 2) != "xt" || width == std::string_view::npos)
    unknown(*now_);
  value = code().truncated(value, 8U << width);
  if (kind[0] == 's') value = code().sign_extended(value, 8U << width);
  return code().truncated(alu(Alu::shl, value, by), bits);
}

/// A register or an immediate, with what may follow it.
Operand Arm64::source(std::size_t i) {
  const auto immediate = parse_number(text(i));
  const Operand value = immediate ? number(*immediate & low_bits(bits_of(0))) : read(text(i));
  return i + 1 == now_->operands.size() ? value : adjusted(value, text(i + 1), bits_of(0));
}

std::optional<Operand> Arm64::translate(const Decoded& instruction) {
  now_ = &instruction;
  if (const auto taken = branch()) return taken;
  if (instruction.target ||
      !(system() || arithmetic() || conditional() || access() || pair() || exclusive() || atomic()))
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
  static const std::map<std::string, Alu> flagged{{"cmp", Alu::sub},     {"cmn", Alu::add},
                                                  {"tst", Alu::bit_and}, {"subs", Alu::sub},
                                                  {"adds", Alu::add},    {"ands", Alu::bit_and}};
  const std::string& name = mnemonic();
  if (now_->operands.size() < 2) return false;
  const unsigned bits = bits_of(0);
  const auto inverted = [&](Operand value) {
    return alu(Alu::bit_xor, value, number(low_bits(bits)));
  };
  if (name == "mov" || name == "mvn" || name == "neg") {
    const Operand value = name == "mvn" ? inverted(source(1)) : source(1);
    write(text(0), name == "neg" ? alu(Alu::sub, number(0), value, bits) : value);
  } else if (name == "movk") {
    const auto shift = now_->operands.size() > 2 ? parse_number(text(2).substr(4)).value_or(0) : 0;
    const Operand rest = alu(Alu::bit_and, read(text(0)), number(~(0xffffUL << shift)));
    write(text(0), alu(Alu::bit_or, rest, source(1)));
  } else if (name.size() == 4 && name.substr(1, 2) == "xt") {
    write(text(0), adjusted(read(text(1)), name, bits));
  } else if (flagged.contains(name)) {
    const std::size_t first = name.size() == 3 ? 0 : 1;
    const Alu operation = flagged.at(name);
    const Operand result = with_flags(operation, read(text(first)), source(first + 1), bits);
    // The variable holds a borrow, which is C's opposite.
    if (operation != Alu::sub) set("carry", is_zero(variable("carry")));
    if (first == 1) write(text(0), result);
  } else if (operations.contains(name)) {
    const Operand b = name == "bic" || name == "orn" ? inverted(source(2)) : source(2);
    write(text(0), alu(operations.at(name), read(text(1)), b, bits));
  } else {
    return false;
  }
  return true;
}

/// CSEL and its kin. Each aliased form changes its one operand if the condition holds.
bool Arm64::conditional() {
  static const std::map<std::string, std::pair<Alu, std::uint64_t>> changes{
      {"sel", {Alu::add, 0}},     {"inc", {Alu::add, 1}}, {"inv", {Alu::bit_xor, every}},
      {"neg", {Alu::mul, every}}, {"set", {Alu::add, 1}}, {"setm", {Alu::bit_xor, every}}};
  const std::size_t count = now_->operands.size();
  if (!mnemonic().starts_with('c') || count < 2) return false;
  const bool is_full = count == 4;
  const auto found = changes.find(mnemonic().substr(is_full && mnemonic() != "csel" ? 2 : 1));
  if (found == changes.end()) return false;
  const Operand holds = condition(text(count - 1));
  const Operand kept = count == 2 ? number(0) : read(text(1));
  const Operand changed =
      alu(found->second.first, is_full ? read(text(2)) : kept, number(found->second.second));
  write(text(0), code().select(holds, is_full ? kept : changed, is_full ? changed : kept));
  return true;
}

}  // namespace flushproof::front::isa
