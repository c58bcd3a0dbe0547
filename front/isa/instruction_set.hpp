// What one architecture's instructions do, as primitives. Its registers are the function's.
#pragma once

#include <memory>

#include "front/isa/assembler.hpp"
#include "front/lower/builder.hpp"

namespace flushproof::front::isa {

/// What instructions need of the program around them.
class Host {
 public:
  Host() = default;
  virtual ~Host() = default;
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  Host(Host&&) = delete;
  Host& operator=(Host&&) = delete;

  /// The per-CPU word that holds a system register. Unless `is_known`, the program must define it.
  virtual Address system_register(const std::string& name, bool is_known) = 0;
  /// Whether RISC-V's tp has to last from one piece of code to the next, as a system register does.
  [[nodiscard]] virtual bool keeps_thread_pointer() const { return true; }
  virtual Operand address_of(const std::string& symbol) = 0;
  virtual Operand call(const std::string& symbol, Operands arguments) = 0;
};

class InstructionSet {
 public:
  static std::unique_ptr<InstructionSet> of(Arch arch, Builder& code, Host& host);

  InstructionSet(Builder& code, Host& host) : code_(&code), host_(&host) {}
  virtual ~InstructionSet() = default;
  InstructionSet(const InstructionSet&) = delete;
  InstructionSet& operator=(const InstructionSet&) = delete;
  InstructionSet(InstructionSet&&) = delete;
  InstructionSet& operator=(InstructionSet&&) = delete;

  /// If it is a branch, gives whether that is taken. Throws NotUnderstood.
  virtual std::optional<Operand> translate(const Decoded& instruction) = 0;

  /// By any of the register's names.
  virtual Operand read(const std::string& name) = 0;
  virtual void write(const std::string& name, Operand value) = 0;
  /// 1 or 0, by the flags.
  virtual Operand condition(const std::string& code);

  /// Those that an operand of inline assembly may be given, by their full names.
  [[nodiscard]] virtual std::vector<std::string> spare_registers() const = 0;
  [[nodiscard]] virtual std::string full_name(const std::string& name) const { return name; }
  /// How a template spells a register that holds `bits`, with GCC's `modifier` or 0.
  [[nodiscard]] virtual std::string spell(const std::string& name, unsigned bits,
                                          char modifier) const = 0;
  /// And the memory that it points at.
  [[nodiscard]] virtual std::string spell_memory(const std::string& name) const = 0;

  /// For a whole thread, whose store-conditional need not follow a load that reserves.
  void drop_reservation();
  [[nodiscard]] bool has_reservation() const { return variables_.contains("reserved value"); }
  /// Makes 0 of each register and flag that has been used so far.
  void clear_all();

  /// Symbol and offset. A place in the assembly itself has no address.
  Operand address_of(const Place& place);
  Operand read_system(const std::string& name, bool is_known = true);
  void write_system(const std::string& name, Operand value);

 protected:
  [[nodiscard]] Builder& code() const { return *code_; }
  [[nodiscard]] Host& host() const { return *host_; }
  [[noreturn]] static void unknown(const Decoded& instruction);
  /// Decimal or hexadecimal, with or without a sign, a # or a $.
  static std::optional<std::uint64_t> parse_number(std::string_view text);

  /// Of an atomic instruction, by its two bits.
  static Order order_of(bool acquires, bool releases, bool has_result = true);

  /// The function's register for something of this name.
  Operand variable(const std::string& name);
  void set(const std::string& name, Operand value) { code_->assign({variable(name)}, {value}); }

  Operand alu(Alu operation, Operand a, Operand b, unsigned bits = 64) {
    return code_->compute(operation, a, b, bits);
  }
  Operand field(Operand value, unsigned first, unsigned bits);
  Operand is_zero(Operand value) { return alu(Alu::eq, value, number(0)); }
  /// Emits what `body` does for when `condition` is not 0.
  template <class Body>
  void only_if(Operand condition, const Body& body) {
    const Builder::Label after = code_->label();
    code_->branch(is_zero(condition), after);
    body();
    code_->place(after);
  }
  /// Sets the variables "zero", "negative", "carry" and "overflow". For a subtraction the carry is
  /// a borrow.
  Operand with_flags(Alu operation, Operand a, Operand b, unsigned bits);

  Operand load(Operand address, unsigned bits, Order order = Order::relaxed);
  void store(Operand address, unsigned bits, Operand value, Order order = Order::relaxed);
  Operand update(Operand address, unsigned bits, Alu operation, Operand value, Order order);
  Operand swap_if(Operand address, unsigned bits, Operand expected, Operand value, Order order);
  /// A reserved pair acts as a load, and then a swap that needs the same value still.
  Operand load_reserved(Operand address, unsigned bits, Order order);
  /// 0 if it has stored. It may also fail for no reason, which shows nothing new if `is_retried`.
  Operand store_conditional(Operand address, unsigned bits, Operand value, Order order,
                            bool is_retried);
  /// The same value, which depends on no load.
  Operand independent(Operand value);
  void fence(Barrier barrier) { code_->primitive(Primitive::fence, {number(barrier)}); }
  void flush_tlb(Operand asid, Operand va, std::uint32_t how = 0) {
    code_->primitive(Primitive::flush_tlb, {asid, va, number(how)});
  }
  void invalidate(Operand asid, Operand va, Operand how, Operand further = number(0),
                  Operand hint = number(0)) {
    code_->primitive(Primitive::invalidate, {asid, va, how, further, hint});
  }
  /// Only a run that gets here with `condition` is refused.
  void refuse_if(Operand condition, const std::string& why) {
    only_if(condition, [&] { code_->refuse_at_run_time(why); });
  }
  void trap() { code_->stop(Opcode::fail, "traps"); }

 private:
  Operand own_copy(Address per_cpu);
  Operand swap_if_reserved(Operand address, unsigned bits, Operand value, Order order);

  Builder* code_;
  Host* host_;
  std::map<std::string, Operand> variables_;
  bool reservation_acquires_ = false;
  /// What was last translated lies between a load that reserves and its store.
  bool is_reserving_ = false;
};

std::unique_ptr<InstructionSet> make_riscv(Builder& code, Host& host);
std::unique_ptr<InstructionSet> make_arm64(Builder& code, Host& host);
std::unique_ptr<InstructionSet> make_x86(Builder& code, Host& host);

}  // namespace flushproof::front::isa
