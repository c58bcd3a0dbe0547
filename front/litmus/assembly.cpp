#include "front/litmus/assembly.hpp"

#include <llvm/ADT/StringRef.h>

#include <array>

namespace flushproof::front::litmus {
namespace {

using Kind = Statement::Kind;

constexpr std::array<std::string_view, integer_registers> abi_names{
    "zero", "ra", "sp", "gp", "tp",  "t0",  "t1", "t2", "s0", "s1", "a0",
    "a1",   "a2", "a3", "a4", "a5",  "a6",  "a7", "s2", "s3", "s4", "s5",
    "s6",   "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6"};

struct Form {
  std::string_view mnemonic;
  Kind kind;
  /// A letter for each operand, which says what it sets; the rest stay x0. `d`, `a` and `b` are
  /// registers, and `A` is both sources. `i` is an immediate as `b`, and `u` an upper one.
  /// `m` is offset(a), and `l` a label.
  std::string_view operands;
  Alu alu = Alu::add;
  unsigned bits = 64;
  bool zero_extends = false;
};

constexpr std::array forms{
    Form{"add", Kind::compute, "dab", Alu::add},
    Form{"sub", Kind::compute, "dab", Alu::sub},
    Form{"and", Kind::compute, "dab", Alu::bit_and},
    Form{"or", Kind::compute, "dab", Alu::bit_or},
    Form{"xor", Kind::compute, "dab", Alu::bit_xor},
    Form{"sll", Kind::compute, "dab", Alu::shl},
    Form{"srl", Kind::compute, "dab", Alu::lshr},
    Form{"sra", Kind::compute, "dab", Alu::ashr},
    Form{"slt", Kind::compute, "dab", Alu::slt},
    Form{"sltu", Kind::compute, "dab", Alu::ult},
    Form{"mul", Kind::compute, "dab", Alu::mul},
    Form{"addw", Kind::compute, "dab", Alu::add, 32},
    Form{"subw", Kind::compute, "dab", Alu::sub, 32},
    Form{"sllw", Kind::compute, "dab", Alu::shl, 32},
    Form{"srlw", Kind::compute, "dab", Alu::lshr, 32},
    Form{"sraw", Kind::compute, "dab", Alu::ashr, 32},
    Form{"mulw", Kind::compute, "dab", Alu::mul, 32},

    Form{"addi", Kind::compute, "dai", Alu::add},
    Form{"andi", Kind::compute, "dai", Alu::bit_and},
    Form{"ori", Kind::compute, "dai", Alu::bit_or},
    Form{"xori", Kind::compute, "dai", Alu::bit_xor},
    Form{"slli", Kind::compute, "dai", Alu::shl},
    Form{"srli", Kind::compute, "dai", Alu::lshr},
    Form{"srai", Kind::compute, "dai", Alu::ashr},
    Form{"slti", Kind::compute, "dai", Alu::slt},
    Form{"sltiu", Kind::compute, "dai", Alu::ult},
    Form{"addiw", Kind::compute, "dai", Alu::add, 32},
    Form{"slliw", Kind::compute, "dai", Alu::shl, 32},
    Form{"srliw", Kind::compute, "dai", Alu::lshr, 32},
    Form{"sraiw", Kind::compute, "dai", Alu::ashr, 32},
    Form{"lui", Kind::compute, "du", Alu::add, 32},

    Form{"nop", Kind::compute, ""},
    Form{"li", Kind::compute, "di"},
    Form{"mv", Kind::compute, "da"},
    Form{"sext.w", Kind::compute, "da", Alu::add, 32},
    Form{"not", Kind::compute, "dA", Alu::nand},
    Form{"neg", Kind::compute, "db", Alu::sub},
    Form{"negw", Kind::compute, "db", Alu::sub, 32},
    Form{"seqz", Kind::compute, "da", Alu::eq},
    Form{"snez", Kind::compute, "da", Alu::ne},
    Form{"sltz", Kind::compute, "da", Alu::slt},
    Form{"sgtz", Kind::compute, "db", Alu::slt},

    Form{"j", Kind::branch, "l", Alu::eq},
    Form{"beq", Kind::branch, "abl", Alu::eq},
    Form{"bne", Kind::branch, "abl", Alu::ne},
    Form{"blt", Kind::branch, "abl", Alu::slt},
    Form{"ble", Kind::branch, "abl", Alu::sle},
    Form{"bgt", Kind::branch, "bal", Alu::slt},
    Form{"bge", Kind::branch, "bal", Alu::sle},
    Form{"bltu", Kind::branch, "abl", Alu::ult},
    Form{"bleu", Kind::branch, "abl", Alu::ule},
    Form{"bgtu", Kind::branch, "bal", Alu::ult},
    Form{"bgeu", Kind::branch, "bal", Alu::ule},
    Form{"beqz", Kind::branch, "al", Alu::eq},
    Form{"bnez", Kind::branch, "al", Alu::ne},
    Form{"bltz", Kind::branch, "al", Alu::slt},
    Form{"blez", Kind::branch, "al", Alu::sle},
    Form{"bgtz", Kind::branch, "bl", Alu::slt},
    Form{"bgez", Kind::branch, "bl", Alu::sle},

    Form{"lb", Kind::load, "dm", {}, 8},
    Form{"lh", Kind::load, "dm", {}, 16},
    Form{"lw", Kind::load, "dm", {}, 32},
    Form{"ld", Kind::load, "dm", {}, 64},
    Form{"lbu", Kind::load, "dm", {}, 8, true},
    Form{"lhu", Kind::load, "dm", {}, 16, true},
    Form{"lwu", Kind::load, "dm", {}, 32, true},
    Form{"sb", Kind::store, "bm", {}, 8},
    Form{"sh", Kind::store, "bm", {}, 16},
    Form{"sw", Kind::store, "bm", {}, 32},
    Form{"sd", Kind::store, "bm", {}, 64},

    // Each of these takes .w or .d.
    Form{"amoswap", Kind::amo, "dbm", Alu::second},
    Form{"amoadd", Kind::amo, "dbm", Alu::add},
    Form{"amoand", Kind::amo, "dbm", Alu::bit_and},
    Form{"amoor", Kind::amo, "dbm", Alu::bit_or},
    Form{"amoxor", Kind::amo, "dbm", Alu::bit_xor},
    Form{"amomin", Kind::amo, "dbm", Alu::smin},
    Form{"amomax", Kind::amo, "dbm", Alu::smax},
    Form{"amominu", Kind::amo, "dbm", Alu::umin},
    Form{"amomaxu", Kind::amo, "dbm", Alu::umax},

    Form{"fence.i", Kind::fence_i, ""},
};

Operand read_source(Scanner& scanner) {
  const Register number = read_register(scanner);
  return number == 0 ? Operand::constant(0) : Operand::reg(number);
}

void read_operand(Scanner& scanner, char letter, Statement& statement) {
  switch (letter) {
    case 'd': statement.rd = read_register(scanner); break;
    case 'a': statement.a = read_source(scanner); break;
    case 'b': statement.b = read_source(scanner); break;
    case 'A': statement.a = statement.b = read_source(scanner); break;
    case 'i': statement.b = Operand::constant(scanner.number()); break;
    case 'u': statement.b = Operand::constant(scanner.number() << 12); break;
    case 'l': statement.label = scanner.word("a label"); break;
    default:
      if (scanner.at_number()) statement.offset = scanner.number();
      if (statement.kind == Kind::amo && statement.offset != 0)
        scanner.refuse("an AMO takes no offset");
      scanner.expect("(");
      statement.a = read_source(scanner);
      scanner.expect(")");
  }
}

struct FenceSet {
  bool reads = true;
  bool writes = true;
};

/// A test has no devices, so `i` and `o` order nothing.
FenceSet read_fence_set(Scanner& scanner) {
  llvm::StringRef letters = scanner.peek();
  letters.consume_front("i");
  letters.consume_front("o");
  const FenceSet set{letters.consume_front("r"), letters.consume_front("w")};
  if (!scanner.at_word() || !letters.empty()) scanner.expected("r, w or rw");
  scanner.take();
  return set;
}

/// The weakest barrier that orders all that the fence does. Execution is in order, so a load
/// precedes later stores with none.
Statement read_fence(Scanner& scanner) {
  FenceSet before;
  FenceSet after;
  if (scanner.at_word()) {
    before = read_fence_set(scanner);
    scanner.expect(",");
    after = read_fence_set(scanner);
  }
  const auto fence = [](Barrier barrier) {
    return Statement{.kind = Kind::fence, .barrier = barrier};
  };
  if (before.writes && after.reads) return fence(Barrier::full);
  if (before.writes && after.writes) return fence(before.reads ? Barrier::release : Barrier::write);
  if (before.reads && after.reads) return fence(after.writes ? Barrier::acquire : Barrier::read);
  return {};
}

std::optional<Order> order_of(Kind kind, bool aq, bool rl) {
  if (!aq && !rl) return Order::relaxed;
  if (kind == Kind::amo && aq) return rl ? Order::acq_rel : Order::acquire;
  if (kind == Kind::amo) return Order::release;
  if (kind == Kind::load && !rl) return Order::annotated_acquire;
  if (kind == Kind::store && !aq) return Order::annotated_release;
  return std::nullopt;
}

Statement read_form(Scanner& scanner, std::string_view mnemonic) {
  llvm::StringRef stem = mnemonic;
  const bool both = stem.consume_back(".aqrl");
  const bool rl = both || stem.consume_back(".rl");
  const bool aq = both || stem.consume_back(".aq");
  const bool is_amo = stem.starts_with("amo");
  const bool is_word = is_amo && stem.consume_back(".w");
  const bool lacks_width = is_amo && !is_word && !stem.consume_back(".d");

  const auto* form = std::ranges::find(forms, std::string_view(stem), &Form::mnemonic);
  if (form == forms.end() || lacks_width) {
    const bool reserves = stem.starts_with("lr.") || stem.starts_with("sc.");
    scanner.refuse("unsupported instruction " + quote(mnemonic) +
                   (reserves ? ": LR and SC are not modelled" : ""));
  }
  const auto order = order_of(form->kind, aq, rl);
  if (!order) {
    scanner.refuse("unsupported instruction " + quote(mnemonic) +
                   ": a load may have .aq, a store .rl, and only an AMO both");
  }

  Statement statement{.kind = form->kind,
                      .alu = form->alu,
                      .bits = is_word ? 32 : form->bits,
                      .zero_extends = form->zero_extends,
                      .order = *order};
  for (std::size_t i = 0; i < form->operands.size(); ++i) {
    if (i > 0) scanner.expect(",");
    read_operand(scanner, form->operands[i], statement);
  }
  return statement;
}

}  // namespace

Register read_register(Scanner& scanner) {
  const std::string_view name = scanner.peek() == "fp" ? "s0" : scanner.peek();
  for (Register number = 0; number < integer_registers; ++number) {
    if (name != abi_names.at(number) && name != "x" + std::to_string(number)) continue;
    scanner.take();
    return number;
  }
  scanner.expected("a register");
}

Statement read_instruction(Scanner& scanner, std::string_view mnemonic) {
  if (mnemonic == "fence") return read_fence(scanner);
  if (mnemonic == "fence.tso") return {.kind = Kind::fence, .barrier = Barrier::acq_rel};
  return read_form(scanner, mnemonic);
}

}  // namespace flushproof::front::litmus
