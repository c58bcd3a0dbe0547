// An immediate in assembly must be a constant, but Linux often passes one in as an argument, and
// counts on inlining. Such a function is lowered once for each set of constant arguments.
#pragma once

#include <llvm/IR/Constants.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstrTypes.h>

#include <map>
#include <vector>

namespace flushproof::front {

/// By parameter. Null for one that is no constant integer.
using Bindings = std::vector<llvm::ConstantInt*>;

/// What an integer must be, given those arguments of its function. Null if that is not plain.
llvm::ConstantInt* constant_of(llvm::Value& value, const Bindings& bindings);

/// Whether it allows nothing but a constant.
bool is_immediate(const llvm::InlineAsm::ConstraintInfo& constraint);

class Immediates {
 public:
  /// For the callee of `call`. Empty if it has no need of any.
  Bindings bindings_for(const llvm::CallBase& call, const Bindings& of_caller);

 private:
  bool needs_constants(const llvm::Function& function);
  bool passes_variable(const llvm::CallBase& call);

  std::map<const llvm::Function*, bool> needs_;
};

}  // namespace flushproof::front
