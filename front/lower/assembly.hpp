// One statement of inline assembly: its operands get registers, and front/isa/ does the rest.
#pragma once

#include "front/isa/flow.hpp"
#include "front/lower/function.hpp"
#include "front/lower/host.hpp"

namespace flushproof::front {

class AssemblyLowering {
 public:
  AssemblyLowering(FunctionLowering& function, const llvm::CallBase& call);

  /// Throws NotUnderstood.
  void run();

  /// The message for a template that is not understood.
  [[nodiscard]] std::string complaint(const std::string& why) const;

 private:
  /// What a template calls %0, %1 and so on.
  struct Slot {
    llvm::InlineAsm::ConstraintInfo constraint;
    /// What the call passes for it, if anything, and the type of that or of its result.
    llvm::Value* argument = nullptr;
    llvm::Type* type = nullptr;
    /// Its place among the results or the labels.
    unsigned index = 0;
    /// Empty until it needs one.
    std::string in_register{};
  };

  void read_constraints();
  const std::string& register_of(Slot& slot);
  std::string spell(std::size_t number, char modifier);
  std::string spell_immediate(std::size_t number, char modifier);
  std::string substitute();
  void pass_inputs();
  void leave(const std::string& symbol);

  FunctionLowering* function_;
  const llvm::CallBase* call_;
  const llvm::InlineAsm* assembly_;
  Arch arch_;
  ProgramHost host_;
  std::unique_ptr<isa::InstructionSet> set_;
  std::vector<Slot> slots_;
  std::vector<std::string> spare_;
  Builder::Label after_;
};

}  // namespace flushproof::front
