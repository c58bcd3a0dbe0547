// x86-64, as the disassembler spells it in AT&T's syntax.
#pragma once

#include <functional>

#include "front/isa/instruction_set.hpp"

namespace flushproof::front::isa {

class X86 final : public InstructionSet {
 public:
  using InstructionSet::InstructionSet;

  std::optional<Operand> translate(const Decoded& instruction) override;
  Operand read(const std::string& name) override;
  void write(const std::string& name, Operand value) override;
  Operand condition(const std::string& code) override;
  [[nodiscard]] std::vector<std::string> spare_registers() const override;
  [[nodiscard]] std::string full_name(const std::string& name) const override;
  [[nodiscard]] std::string spell(const std::string& name, unsigned bits,
                                  char modifier) const override;
  [[nodiscard]] std::string spell_memory(const std::string& name) const override;

 private:
  [[nodiscard]] const std::string& text(std::size_t i) const { return now_->operands.at(i); }
  [[nodiscard]] bool is_memory(std::size_t i) const;
  [[nodiscard]] bool is_locked() const;

  // x86_operands.cpp.
  Operand address(const std::string& operand);
  Operand source(std::size_t i, unsigned bits);
  void put(std::size_t i, unsigned bits, Operand value);
  /// Applies `operation` to the last operand, and gives its old value. `at` is its address, if that
  /// is not the one written.
  Operand modify(Alu operation, Operand value, unsigned bits, std::optional<Operand> at = {});
  /// For a load and a store that are one instruction, but not locked.
  void without_interrupts(const std::function<void()>& body);

  // x86.cpp. Each is false for an instruction of another kind. `stem` is its mnemonic less the
  // size.
  bool general();
  bool move(const std::string& stem, unsigned bits);
  bool arithmetic(const std::string& stem, unsigned bits);
  bool exchange(const std::string& stem, unsigned bits);
  bool on_bits(const std::string& stem, unsigned bits);
  void call();

  // x86_system.cpp.
  bool system();
  bool move_control();
  void invpcid();
  void invlpgb();
  void move_efer(bool writes);
  Operand has_pcids();

  const Decoded* now_ = nullptr;
};

}  // namespace flushproof::front::isa
