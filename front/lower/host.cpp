#include "front/lower/host.hpp"

namespace flushproof::front {

Operand ProgramHost::address_of(const std::string& symbol) {
  if (const auto known = operands_.find(symbol); known != operands_.end()) return known->second;
  return number(module_->variable_named(symbol));
}

Operand ProgramHost::call(const std::string& symbol, Operands arguments) {
  const Operands result = code_->fresh(1);
  if (operands_.contains(symbol)) {
    arguments.insert(arguments.begin(), operands_.at(symbol));
  } else if (const llvm::Function* callee = module_->function_named(symbol)) {
    arguments.insert(arguments.begin(), number(module_->address_of(*callee)));
  } else {
    code_->stop(Opcode::refuse, module_->missing_function(symbol), symbol);
    return {};
  }
  code_->emit(Opcode::call, std::move(arguments), result);
  return result.front();
}

}  // namespace flushproof::front
