#include "front/lower/immediates.hpp"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include "front/lower/symbols.hpp"

namespace flushproof::front {
namespace {

/// Of a local that is stored to once, and otherwise only loaded.
llvm::Value* only_value_of(llvm::Value& local) {
  if (!llvm::isa<llvm::AllocaInst>(local)) return nullptr;
  llvm::Value* stored = nullptr;
  for (llvm::User* user : local.users()) {
    if (llvm::isa<llvm::LoadInst>(user)) continue;
    if (!llvm::isa<llvm::StoreInst>(user) || user->getOperand(0) == &local || stored != nullptr)
      return nullptr;
    stored = user->getOperand(0);
  }
  return stored;
}

llvm::ConstantInt* folded(llvm::Value& value, const Bindings& bindings, unsigned depth) {
  constexpr unsigned deepest = 24;
  if (auto* number = llvm::dyn_cast<llvm::ConstantInt>(&value)) return number;
  if (const auto* parameter = llvm::dyn_cast<llvm::Argument>(&value))
    return parameter->getArgNo() < bindings.size() ? bindings[parameter->getArgNo()] : nullptr;
  auto* instruction = llvm::dyn_cast<llvm::Instruction>(&value);
  if (instruction == nullptr || depth == deepest) return nullptr;
  if (llvm::isa<llvm::LoadInst>(instruction)) {
    llvm::Value* stored = only_value_of(*instruction->getOperand(0));
    const bool fits = stored != nullptr && stored->getType() == value.getType();
    return fits ? folded(*stored, bindings, depth + 1) : nullptr;
  }
  if (!llvm::isa<llvm::BinaryOperator, llvm::CastInst, llvm::ICmpInst, llvm::SelectInst>(value))
    return nullptr;
  std::vector<llvm::Constant*> operands;
  for (llvm::Value* operand : instruction->operands()) {
    if (operands.emplace_back(folded(*operand, bindings, depth + 1)) == nullptr) return nullptr;
  }
  return llvm::dyn_cast_or_null<llvm::ConstantInt>(llvm::ConstantFoldInstOperands(
      instruction, operands, instruction->getModule()->getDataLayout()));
}

}  // namespace

llvm::ConstantInt* constant_of(llvm::Value& value, const Bindings& bindings) {
  return folded(value, bindings, 0);
}

bool is_immediate(const llvm::InlineAsm::ConstraintInfo& constraint) {
  return constraint.Type == llvm::InlineAsm::isInput && !constraint.isIndirect &&
         std::ranges::all_of(constraint.Codes, [](const std::string& code) {
           return code.size() == 1 &&
                  std::string_view("inpseXSZIJKLMNO").find(code[0]) != std::string_view::npos;
         });
}

/// An address needs no constant, as it can stand in the text as a symbol.
bool Immediates::passes_variable(const llvm::CallBase& call) {
  const auto is_variable = [](llvm::Value* argument) {
    return argument->getType()->isIntegerTy() && constant_of(*argument, {}) == nullptr;
  };
  if (const auto* assembly = llvm::dyn_cast<llvm::InlineAsm>(call.getCalledOperand())) {
    unsigned next = 0;
    return std::ranges::any_of(assembly->ParseConstraints(), [&](const auto& constraint) {
      return constraint.hasArg() && is_variable(call.getArgOperand(next++)) &&
             is_immediate(constraint);
    });
  }
  const llvm::Function* callee = call.getCalledFunction();
  return callee != nullptr && needs_constants(*callee) && llvm::any_of(call.args(), is_variable);
}

bool Immediates::needs_constants(const llvm::Function& function) {
  if (!function.hasFnAttribute(llvm::Attribute::AlwaysInline)) return false;
  if (const auto [known, is_new] = needs_.try_emplace(&function); !is_new) return known->second;
  read_body(function);
  const bool needs = llvm::any_of(llvm::instructions(function), [&](const auto& instruction) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    return call != nullptr && passes_variable(*call);
  });
  return needs_[&function] = needs;
}

Bindings Immediates::bindings_for(const llvm::CallBase& call, const Bindings& of_caller) {
  const llvm::Function* callee = call.getCalledFunction();
  Bindings bindings;
  if (callee == nullptr || !needs_constants(*callee)) return bindings;
  for (llvm::Value* argument : call.args()) bindings.push_back(constant_of(*argument, of_caller));
  return bindings;
}

}  // namespace flushproof::front
