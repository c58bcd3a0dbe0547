// Gives instructions the symbols and system registers of the program that is being lowered.
#pragma once

#include "front/isa/instruction_set.hpp"
#include "front/lower/module.hpp"

namespace flushproof::front {

class ProgramHost final : public isa::Host {
 public:
  ProgramHost(ModuleLowering& module, Builder& code) : module_(&module), code_(&code) {}

  /// A symbol that stands for an operand.
  void define(const std::string& symbol, Operand value) { operands_[symbol] = value; }

  Address system_register(const std::string& name, bool is_known) override {
    return module_->system_register(name, is_known);
  }
  Operand address_of(const std::string& symbol) override;
  Operand call(const std::string& symbol, Operands arguments) override;

 private:
  ModuleLowering* module_;
  Builder* code_;
  std::map<std::string, Operand> operands_;
};

}  // namespace flushproof::front
