// A column of a litmus test as a function, by way of the same assembler and instruction sets as a
// kernel's inline assembly.
#pragma once

#include <functional>

#include "front/isa/instruction_set.hpp"
#include "front/litmus/syntax.hpp"

namespace flushproof::front::litmus {

/// A test has no symbols. Its system registers are ghosts, which are added to `variables`.
class TestHost final : public isa::Host {
 public:
  TestHost(std::vector<Variable>& variables, Cpu cpus) : variables_(&variables), cpus_(cpus) {}

  Address system_register(const std::string& name, bool is_known) override;
  [[nodiscard]] bool keeps_thread_pointer() const override { return false; }
  Operand address_of(const std::string& symbol) override;
  Operand call(const std::string& symbol, Operands arguments) override;

 private:
  std::vector<Variable>* variables_;
  Cpu cpus_;
  std::map<std::string, Address> registers_;
};

/// The names of an architecture's integer registers.
class Registers {
 public:
  explicit Registers(Arch arch);

  /// Nothing if it is no register's, in any case.
  [[nodiscard]] std::optional<std::string> full_name(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> spare() const { return set_->spare_registers(); }

 private:
  Arch arch_;
  std::vector<std::string> messages_;
  std::vector<Variable> variables_;
  Builder code_{messages_};
  TestHost host_{variables_, 1};
  std::unique_ptr<isa::InstructionSet> set_;
};

/// Whether its last operand is a label.
bool is_branch(Arch arch, std::string_view mnemonic);

/// What a thread does with its registers before its first instruction, or after its last.
using RegisterUse = std::function<void(Builder&, isa::InstructionSet&)>;

/// What a thread does with the note of a fault, before it ends.
using FaultUse = std::function<void(Builder&, Operand)>;

/// Throws Refusal, with FILE:LINE.
Function lower_thread(const Source& source, Cpu cpu, Program& program, isa::Host& host,
                      const RegisterUse& begin, const RegisterUse& end, const FaultUse& fault);

}  // namespace flushproof::front::litmus
