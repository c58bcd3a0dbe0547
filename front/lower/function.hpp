// From one LLVM function, as clang emits it at -O0, to a Function.
#pragma once

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicInst.h>

#include <flushproof/op.hpp>
#include <map>
#include <vector>

#include "front/lower/module.hpp"
#include "ir/program.hpp"

namespace flushproof::front {

/// The bits of a scalar that fits a register.
unsigned width_of(const llvm::Type* type);
std::uint64_t element_offset(const llvm::DataLayout& layout, llvm::Type* aggregate, unsigned index);
Alu alu_of(unsigned binary_opcode);
void require_object_size(const std::string& name, std::uint64_t size);

class FunctionLowering : public Builder {
 public:
  FunctionLowering(ModuleLowering& module, const llvm::Function& source, Bindings bindings,
                   std::uint32_t index);

  Function run();

  [[nodiscard]] ModuleLowering& module() const { return *module_; }
  [[nodiscard]] const Bindings& bindings() const { return bindings_; }
  Operands values(const llvm::Value* value);
  Operand value(const llvm::Value* scalar);
  Label label_of(const llvm::BasicBlock* block);

 private:
  /// An aggregate value takes a register per scalar in it.
  struct Scalar {
    llvm::Type* type;
    std::uint64_t offset;
  };

  // function.cpp: values and control flow.
  void understand(const std::function<void()>& lowering);
  void lower_body();
  void lower(const llvm::Instruction& instruction);
  void lower_terminator(const llvm::Instruction& terminator);
  void lower_cast(const llvm::CastInst& cast);
  void lower_compare(const llvm::ICmpInst& compare);
  void lower_element_pointer(const llvm::GetElementPtrInst& element);
  [[nodiscard]] std::size_t position_in(llvm::Type* type, llvm::ArrayRef<unsigned> indices) const;
  [[nodiscard]] std::vector<Scalar> scalars_in(llvm::Type* type) const;
  void define(const llvm::Value& defined, const Operands& as) { assign(values(&defined), as); }

  // memory.cpp: locals and accesses.
  void lower_alloca(const llvm::AllocaInst& alloca);
  Operand add_local(Local local, const llvm::DIType* type);
  void end_and_begin_locals(const llvm::Instruction& next);
  Operand part_of(const llvm::Value* pointer, std::uint64_t offset);
  static Operands access(Operand address, llvm::Type* type, llvm::AtomicOrdering ordering);
  void lower_load(const llvm::LoadInst& load);
  void lower_store(const llvm::StoreInst& store);
  void lower_update(const llvm::AtomicRMWInst& update);
  void lower_compare_exchange(const llvm::AtomicCmpXchgInst& swap);
  void lower_fence(const llvm::FenceInst& fence);

  // calls.cpp: functions, primitives, intrinsics and assembly.
  void lower_call(const llvm::CallInst& call);
  void call_function(const llvm::Function& callee, Operands arguments, const Operands& results,
                     const Bindings& bindings = {});
  void call_undefined(const std::string& name, Operands arguments, const Operands& results);
  Operand call_runtime(const std::string& name, Operands arguments);
  void lower_intrinsic(const llvm::IntrinsicInst& call);
  void lower_overflow(const llvm::WithOverflowInst& call);
  void lower_register(const llvm::IntrinsicInst& call);
  void lower_assembly(const llvm::CallBase& call);
  Operands arguments_of(const llvm::CallBase& call);

  ModuleLowering* module_;
  const llvm::Function* source_;
  Bindings bindings_;
  std::uint32_t index_;
  std::unordered_map<const llvm::Value*, Operands> registers_;
  /// Scalar locals whose address is never taken, and what each phi is about to become.
  std::map<const llvm::Value*, Operands> variables_;
  /// Those that live as long as the function. The others begin and end before some instructions.
  std::vector<std::uint32_t> locals_;
  std::map<const llvm::Instruction*, std::vector<std::pair<std::uint32_t, const llvm::Value*>>>
      begins_;
  std::map<const llvm::Instruction*, std::vector<std::uint32_t>> ends_;
  std::unordered_map<const llvm::BasicBlock*, Label> labels_;
};

}  // namespace flushproof::front
