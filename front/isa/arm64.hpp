// A64, as the disassembler spells it with its aliases.
#pragma once

#include "front/isa/instruction_set.hpp"

namespace flushproof::front::isa {

class Arm64 final : public InstructionSet {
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

  /// R6: ISB, or the return to user mode (R17).
  void synchronise();

 private:
  [[nodiscard]] const std::string& mnemonic() const { return now_->mnemonic; }
  [[nodiscard]] const std::string& text(std::size_t i) const { return now_->operands.at(i); }
  [[nodiscard]] unsigned bits_of(std::size_t i) const { return text(i)[0] == 'w' ? 32 : 64; }

  // arm64.cpp: registers and branches. Each bool is false for an instruction of another kind.
  Operand source(std::size_t i);
  Operand adjusted(Operand value, const std::string& how, unsigned bits);
  std::optional<Operand> branch();
  bool arithmetic();
  bool conditional();

  // arm64_memory.cpp.
  Operand address();
  void write_back(Operand address);
  bool access();
  bool pair();
  bool exclusive();
  bool atomic();

  // arm64_system.cpp: barriers, system registers and maintenance.
  bool system();
  bool barrier();
  bool maintain_cache();
  bool invalidate_tlb();
  void invalidate_range(Operand operand, Operand asid, std::uint32_t flags);
  void write_root_register(const std::string& name, Operand value);
  Operand read_special(const std::string& name);
  bool write_special(const std::string& name, Operand value);

  const Decoded* now_ = nullptr;
};

}  // namespace flushproof::front::isa
