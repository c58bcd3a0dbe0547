// RV64, as the disassembler spells it without aliases.
#include <llvm/ADT/StringRef.h>

#include "front/isa/instruction_set.hpp"

namespace flushproof::front::isa {
namespace {

class Riscv final : public InstructionSet {
 public:
  using InstructionSet::InstructionSet;

  Operand read(const std::string& name) override {
    if (name == "zero") return number(0);
    return name == "tp" && host().keeps_thread_pointer() ? read_system(name) : variable(name);
  }

  void write(const std::string& name, Operand value) override {
    if (name == "tp" && host().keeps_thread_pointer()) return write_system(name, value);
    if (name != "zero") set(name, value);
  }

  [[nodiscard]] std::vector<std::string> spare_registers() const override {
    return {"s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11",
            "t3", "t4", "t5", "t6", "a2", "a3", "a4", "a5", "a6",  "a7"};
  }

  [[nodiscard]] std::string full_name(const std::string& name) const override {
    static constexpr std::array names{"zero", "ra", "sp",  "gp",  "tp", "t0", "t1", "t2",
                                      "s0",   "s1", "a0",  "a1",  "a2", "a3", "a4", "a5",
                                      "a6",   "a7", "s2",  "s3",  "s4", "s5", "s6", "s7",
                                      "s8",   "s9", "s10", "s11", "t3", "t4", "t5", "t6"};
    if (name == "fp") return "s0";
    const auto index = name.starts_with('x') ? parse_number(name.substr(1)) : std::nullopt;
    return index && *index < names.size() ? names.at(*index) : name;
  }

  [[nodiscard]] std::string spell(const std::string& name, unsigned /*bits*/,
                                  char /*modifier*/) const override {
    return name;
  }
  [[nodiscard]] std::string spell_memory(const std::string& name) const override {
    return "0(" + name + ")";
  }

  std::optional<Operand> translate(const Decoded& instruction) override {
    now_ = &instruction;
    if (const auto taken = branch()) return taken;
    if (instruction.target || !(arithmetic() || access() || atomic() || csr() || system()))
      unknown(instruction);
    return std::nullopt;
  }

 private:
  [[nodiscard]] const std::string& mnemonic() const { return now_->mnemonic; }
  [[nodiscard]] const std::string& text(std::size_t i) const { return now_->operands.at(i); }

  Operand source(std::size_t i) {
    const auto immediate = parse_number(text(i));
    return immediate ? number(*immediate) : read(text(i));
  }

  /// The last operand, as "8(a0)" or "(a0)".
  Operand address() {
    const auto [offset, base] = llvm::StringRef(now_->operands.back()).drop_back().split('(');
    return alu(Alu::add, read(base.str()), number(parse_number(offset).value_or(0)));
  }

  std::optional<Operand> branch() {
    if (mnemonic() == "jal" && text(0) == "zero") return number(1);
    // With each, whether its operands are swapped.
    static const std::map<std::string, std::pair<Alu, bool>> tests{
        {"beq", {Alu::eq, false}},   {"bne", {Alu::ne, false}}, {"blt", {Alu::slt, false}},
        {"bltu", {Alu::ult, false}}, {"bge", {Alu::sle, true}}, {"bgeu", {Alu::ule, true}}};
    const auto found = tests.find(mnemonic());
    if (found == tests.end()) return std::nullopt;
    const auto [test, is_swapped] = found->second;
    return alu(test, source(is_swapped ? 1 : 0), source(is_swapped ? 0 : 1));
  }

  bool arithmetic() {
    if (mnemonic() == "lui") {
      write(text(0), code().sign_extended(alu(Alu::shl, source(1), number(12)), 32));
      return true;
    }
    static const std::map<std::string, Alu> operations{
        {"add", Alu::add},     {"addi", Alu::add},     {"sub", Alu::sub},   {"mul", Alu::mul},
        {"and", Alu::bit_and}, {"andi", Alu::bit_and}, {"or", Alu::bit_or}, {"ori", Alu::bit_or},
        {"xor", Alu::bit_xor}, {"xori", Alu::bit_xor}, {"sll", Alu::shl},   {"slli", Alu::shl},
        {"srl", Alu::lshr},    {"srli", Alu::lshr},    {"sra", Alu::ashr},  {"srai", Alu::ashr},
        {"slt", Alu::slt},     {"slti", Alu::slt},     {"sltu", Alu::ult},  {"sltiu", Alu::ult},
        {"divu", Alu::udiv},   {"remu", Alu::urem},    {"rem", Alu::srem},  {"div", Alu::sdiv}};
    llvm::StringRef stem = mnemonic();
    const unsigned bits = stem.consume_back("w") ? 32 : 64;
    const auto found = operations.find(stem.str());
    if (found == operations.end()) return false;
    const Operand b = code().truncated(source(2), bits);
    Operand result = alu(found->second, code().truncated(source(1), bits), b, bits);
    if (stem == "div") result = code().select(is_zero(b), number(low_bits(bits)), result);
    write(text(0), code().sign_extended(result, bits));
    return true;
  }

  static unsigned bits_of(char letter) {
    const std::size_t index = std::string_view("bhwd").find(letter);
    return index == std::string_view::npos ? 0 : 8U << index;
  }

  bool access() {
    auto [name, ordering] = llvm::StringRef(mnemonic()).split('.');
    const bool is_unsigned = name.consume_back("u");
    const unsigned bits = name.size() == 2 ? bits_of(name[1]) : 0;
    if (bits == 0 || (name[0] != 'l' && name[0] != 's')) return false;
    // RVWMO lets these be RCpc.
    Order order = name[0] == 's' ? Order::annotated_release : Order::annotated_acquire;
    if (ordering.size() != 2) order = ordering.empty() ? Order::relaxed : Order::rcsc_acq_rel;
    if (name[0] == 's') {
      store(address(), bits, source(0), order);
    } else {
      const Operand value = load(address(), bits, order);
      write(text(0), is_unsigned ? value : code().sign_extended(value, bits));
    }
    return true;
  }

  bool atomic() {
    static const std::map<std::string, Alu> updates{
        {"amoswap", Alu::second}, {"amoadd", Alu::add},     {"amoand", Alu::bit_and},
        {"amoor", Alu::bit_or},   {"amoxor", Alu::bit_xor}, {"amomin", Alu::smin},
        {"amomax", Alu::smax},    {"amominu", Alu::umin},   {"amomaxu", Alu::umax}};
    const auto [name, suffixes] = llvm::StringRef(mnemonic()).split('.');
    const auto [width, ordering] = suffixes.split('.');
    const unsigned bits = width.size() == 1 ? bits_of(width[0]) : 0;
    if (bits == 0) return false;
    const bool has_result = !updates.contains(name.str()) || text(0) != "zero";
    const Order order = order_of(ordering.starts_with("aq"), ordering.ends_with("rl"), has_result);
    Operand result;
    if (name == "lr") {
      result = load_reserved(address(), bits, order);
    } else if (name == "sc") {
      result = store_conditional(address(), bits, source(1), order, now_->is_retried);
    } else if (name == "amocas") {
      result = swap_if(address(), bits, source(0), source(1), order);
    } else if (updates.contains(name.str())) {
      result = update(address(), bits, updates.at(name.str()), source(1), order);
    } else {
      return false;
    }
    write(text(0), code().sign_extended(result, bits));
    return true;
  }

  static constexpr std::uint64_t sie = 2;
  static constexpr unsigned asid_shift = 44;

  /// The bits of an ASID that this hart has. It has all 16, unless the program says otherwise.
  Operand implemented(Operand asid) {
    const Operand lacking = read_system("missing_asid_bits");
    return alu(Alu::bit_and, asid, alu(Alu::lshr, number(0xffff), lacking));
  }

  Operand read_csr(const std::string& name) {
    if (name != "sstatus") return read_system(name, name == "satp" || name == "sscratch");
    const Operand masked = code().primitive(Primitive::read_irqs);
    return alu(Alu::bit_or, read_system(name), code().select(masked, number(0), number(sie)));
  }

  void write_csr(const std::string& name, Operand value) {
    if (name == "satp") {
      const Operand asid = implemented(field(value, asid_shift, 16));
      const Operand root = alu(Alu::shl, field(value, 0, asid_shift), number(12));
      // Modes 8 to 10 have 3 to 5 levels, and mode 0 has no tables.
      const Operand mode = field(value, 60, 4);
      refuse_if(code().select(mode, alu(Alu::ult, number(2), alu(Alu::sub, mode, number(8))), root),
                "satp gets a root without one of the modes Sv39, Sv48 and Sv57");
      const Operand levels = code().select(mode, alu(Alu::sub, mode, number(5)), number(0));
      code().primitive(Primitive::load_root,
                       {root, asid, alu(Alu::mul, levels, number(how::levels))});
      value = alu(Alu::bit_or, alu(Alu::bit_and, value, number(~(0xffffUL << asid_shift))),
                  alu(Alu::shl, asid, number(asid_shift)));
    } else if (name == "sstatus") {
      code().primitive(Primitive::set_irqs, {is_zero(alu(Alu::bit_and, value, number(sie)))});
      value = alu(Alu::bit_and, value, number(~sie));
      // Masking is frequent, and must not look like a write to something that handlers read.
      return only_if(alu(Alu::ne, value, read_system(name)), [&] { write_system(name, value); });
    } else if (name != "sscratch") {
      unknown(*now_);
    }
    write_system(name, value);
  }

  bool csr() {
    if (!mnemonic().starts_with("csrr")) return false;
    const char kind = mnemonic().at(4);
    const Operand operand = source(2);
    const Operand old = kind == 'w' && text(0) == "zero" ? number(0) : read_csr(text(1));
    if (kind == 'w') {
      write_csr(text(1), operand);
    } else if (operand != number(0)) {
      const Operand with = alu(Alu::bit_or, old, operand);
      write_csr(text(1), kind == 's' ? with : alu(Alu::bit_xor, with, operand));
    }
    write(text(0), old);
    return true;
  }

  /// A bare IPI is a write to a device.
  bool data_fence(llvm::StringRef before, llvm::StringRef after) {
    const auto with = [&](char letter, Kinds kinds) { return after.contains(letter) ? kinds : 0; };
    const auto later = static_cast<Kinds>(with('r', counts::read) | with('w', counts::write) |
                                          with('o', counts::device));
    const FenceSets sets{before.contains('r') ? later : Kinds{0},
                         before.contains('w') ? later : Kinds{0}};
    if (sets.after_either() != 0) fence(barrier_with(sets));
    // PAUSE is the fence that orders stores before nothing.
    if (before == "w" && after == "0") code().primitive(Primitive::relax);
    return true;
  }

  /// R5: x0 is every address or ASID. Any other register names one, even if it holds -1. An ASID's
  /// upper bits are reserved, so with any of them set the fence promises nothing.
  void sfence_vma(bool is_bare) {
    const Operand va =
        text(0) == "zero" ? number(every) : alu(Alu::bit_and, source(0), number(~(page_size - 1)));
    const auto flush = [&](Operand asid) {
      is_bare ? invalidate(asid, va, number(0)) : flush_tlb(asid, va);
    };
    if (text(1) == "zero") return flush(number(every));
    only_if(alu(Alu::ule, source(1), number(0xffff)), [&] { flush(implemented(source(1))); });
  }

  bool system() {
    if (mnemonic() == "fence") return data_fence(text(0), text(1));
    if (mnemonic() == "fence.tso") {
      fence(Barrier::acq_rel);
    } else if (mnemonic() == "fence.i") {
      code().primitive(Primitive::flush_icache, {number(0)});
    } else if (mnemonic() == "sfence.vma" || mnemonic() == "sinval.vma") {
      sfence_vma(mnemonic() == "sinval.vma");
    } else if (mnemonic() == "sfence.w.inval") {
      code().primitive(Primitive::order_invalidations);
    } else if (mnemonic() == "sfence.inval.ir") {
      code().primitive(Primitive::finish_flushes);
    } else if (mnemonic() == "pause" || mnemonic().starts_with("wrs.")) {
      code().primitive(Primitive::relax);
    } else if (mnemonic() == "ebreak" || mnemonic() == "unimp") {
      trap();
    } else {
      return false;
    }
    return true;
  }

  const Decoded* now_ = nullptr;
};

}  // namespace

std::unique_ptr<InstructionSet> make_riscv(Builder& code, Host& host) {
  return std::make_unique<Riscv>(code, host);
}

}  // namespace flushproof::front::isa
