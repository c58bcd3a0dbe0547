// x86's registers, flags and operands.
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <bit>

#include "front/isa/x86.hpp"

namespace flushproof::front::isa {
namespace {

/// Each register's names for 8, 16, 32 and 64 bits.
const std::vector<std::array<std::string, 4>>& register_names() {
  static const auto names = [] {
    std::vector<std::array<std::string, 4>> all;
    for (const std::string stem : {"a", "b", "c", "d"})
      all.push_back({stem + "l", stem + "x", "e" + stem + "x", "r" + stem + "x"});
    for (const std::string stem : {"si", "di", "bp", "sp"})
      all.push_back({stem + "l", stem, "e" + stem, "r" + stem});
    for (int index = 8; index < 16; ++index) {
      const std::string stem = "r" + std::to_string(index);
      all.push_back({stem + "b", stem + "w", stem + "d", stem});
    }
    return all;
  }();
  return names;
}

struct Part {
  const std::array<std::string, 4>* names = nullptr;
  unsigned bits = 0;
};

Part part_named(llvm::StringRef name) {
  name.consume_front("%");
  for (const auto& names : register_names()) {
    const auto* found = std::ranges::find(names, name);
    if (found != names.end()) return {&names, 8U << (found - names.begin())};
  }
  return {};
}

Part known_part(const std::string& name) {
  const Part part = part_named(name);
  if (part.names == nullptr) throw NotUnderstood("it uses the register " + name);
  return part;
}

}  // namespace

std::string X86::full_name(const std::string& name) const {
  const Part part = part_named(name);
  return part.names != nullptr ? part.names->back() : name;
}

Operand X86::read(const std::string& name) {
  const Part part = known_part(name);
  const Operand whole = variable(part.names->back());
  return part.bits == 64 ? whole : code().truncated(whole, part.bits);
}

void X86::write(const std::string& name, Operand value) {
  const Part part = known_part(name);
  const std::string& whole = part.names->back();
  value = code().truncated(value, part.bits);
  if (part.bits < 32) {
    value =
        alu(Alu::bit_or, value, alu(Alu::bit_and, variable(whole), number(~low_bits(part.bits))));
  }
  set(whole, value);
}

std::vector<std::string> X86::spare_registers() const {
  return {"r15", "r14", "r13", "r12", "r11", "r10", "r9", "r8", "rbx", "rsi", "rdi", "rdx", "rcx"};
}

std::string X86::spell(const std::string& name, unsigned bits, char modifier) const {
  if (modifier == 'a') return spell_memory(name);
  const std::size_t asked = std::string_view("bwkq").find(modifier);
  const auto natural = static_cast<std::size_t>(std::bit_width(std::max(bits, 8U) / 16));
  return (modifier == 'V' ? "" : "%") +
         known_part(name).names->at(asked == std::string_view::npos ? natural : asked);
}

std::string X86::spell_memory(const std::string& name) const { return "(%" + name + ")"; }

Operand X86::condition(const std::string& code) {
  static const std::map<std::string, std::string> opposites{
      {"ae", "b"}, {"a", "be"}, {"ge", "l"}, {"g", "le"}};
  if (code.starts_with('n')) return is_zero(condition(code.substr(1)));
  if (opposites.contains(code)) return is_zero(condition(opposites.at(code)));
  if (code == "e" || code == "z") return variable("zero");
  if (code == "b" || code == "c") return variable("carry");
  if (code == "s") return variable("negative");
  if (code == "o") return variable("overflow");
  if (code == "l") return alu(Alu::ne, variable("negative"), variable("overflow"));
  if (code == "be" || code == "le")
    return alu(Alu::bit_or, condition(code.substr(0, 1)), variable("zero"));
  return InstructionSet::condition(code);
}

bool X86::is_memory(std::size_t i) const {
  return !text(i).starts_with('$') &&
         (!text(i).starts_with('%') || text(i).find(':') != std::string::npos);
}

bool X86::is_locked() const { return std::ranges::count(now_->prefixes, "lock") > 0; }

/// "%gs:8(%rax,%rbx,4)", or any part of that.
Operand X86::address(const std::string& operand) {
  llvm::StringRef rest = operand;
  Operand sum = rest.consume_front("%gs:") ? read_system("gs_base") : number(0);
  if (rest.starts_with("%") && !rest.consume_front("%cs:") && !rest.consume_front("%ds:"))
    unknown(*now_);
  const auto [displacement, inside] = rest.rtrim(')').split('(');
  sum = alu(
      Alu::add, sum,
      now_->target ? address_of(*now_->target) : number(parse_number(displacement).value_or(0)));
  llvm::SmallVector<llvm::StringRef> parts;
  inside.split(parts, ',');
  if (parts[0] == "%rip" && !now_->target) unknown(*now_);
  if (!parts[0].empty() && parts[0] != "%rip") sum = alu(Alu::add, sum, read(parts[0].str()));
  if (parts.size() == 1) return sum;
  const std::uint64_t scale = parts.size() > 2 ? parse_number(parts[2]).value_or(1) : 1;
  return alu(Alu::add, sum, alu(Alu::mul, read(parts[1].str()), number(scale)));
}

Operand X86::source(std::size_t i, unsigned bits) {
  if (is_memory(i)) return load(address(text(i)), bits);
  if (text(i).starts_with('%')) return read(text(i));
  const bool is_symbol = now_->target && !is_memory(now_->operands.size() - 1);
  return code().truncated(
      is_symbol ? address_of(*now_->target) : number(parse_number(text(i)).value_or(0)), bits);
}

void X86::put(std::size_t i, unsigned bits, Operand value) {
  if (is_memory(i)) return store(address(text(i)), bits, value);
  write(text(i), value);
}

void X86::without_interrupts(const std::function<void()>& body) {
  const Operand were_off = code().primitive(Primitive::read_irqs);
  code().primitive(Primitive::set_irqs, {number(1)});
  body();
  code().primitive(Primitive::set_irqs, {were_off});
}

Operand X86::modify(Alu operation, Operand value, unsigned bits, std::optional<Operand> at) {
  const std::size_t last = now_->operands.size() - 1;
  Operand old;
  if (!is_memory(last)) {
    old = alu(Alu::add, read(text(last)), number(0));
    write(text(last), alu(operation, old, value, bits));
    return old;
  }
  if (!at) at = address(text(last));
  if (is_locked()) return update(*at, bits, operation, value, Order::full);
  without_interrupts([&] {
    old = load(*at, bits);
    store(*at, bits, alu(operation, old, value, bits));
  });
  return old;
}

}  // namespace flushproof::front::isa
