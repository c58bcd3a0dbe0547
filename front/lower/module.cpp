#include "front/lower/module.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/SaveAndRestore.h>

#include <boost/algorithm/string/replace.hpp>
#include <flushproof/core/refusal.hpp>
#include <flushproof/memory/cells.hpp>
#include <sstream>

#include "front/lower/function.hpp"
#include "front/protocols.hpp"
#include "support/text.hpp"

namespace flushproof::front {
namespace {

fs::path path_of(const llvm::DIFile& file) {
  return (fs::path("/") / file.getDirectory().str() / file.getFilename().str()).lexically_normal();
}

bool is_in_library(const llvm::Function& function) {
  const llvm::DISubprogram* source = function.getSubprogram();
  return source == nullptr || is_within(path_of(*source->getFile()), runtime_folder());
}

const llvm::DIGlobalVariable* source_of(const llvm::GlobalVariable& global) {
  llvm::SmallVector<llvm::DIGlobalVariableExpression*> descriptions;
  global.getDebugInfo(descriptions);
  return descriptions.empty() ? nullptr : descriptions.front()->getVariable();
}

}  // namespace

std::string normalise_assembly(std::string text) {
  std::istringstream words(text);
  text.clear();
  for (std::string word; words >> word;) text += (text.empty() ? "" : " ") + word;
  boost::replace_all(text, ", ", ",");
  std::ranges::replace(text, '$', '%');
  return text;
}

ModuleLowering::ModuleLowering(const llvm::Module& module, Arch arch, Cpu cpus, NameFile name_file)
    : module_(&module), arch_(arch), cpus_(cpus), name_file_(std::move(name_file)) {}

Program ModuleLowering::run(const std::string& scenario) {
  program_.files.push_back(scenario);  // for code that has no line
  read_annotations();
  const auto main = entry_point("fp_main");
  if (!main)
    throw Refusal(scenario + ": no fp_main\n  help: define void fp_main(unsigned int cpu)");
  program_.main = *main;
  program_.setup = entry_point("fp_setup");
  program_.final = entry_point("fp_final");

  for (std::uint32_t index = 0; index < functions_.size(); ++index) {
    const llvm::Function& source = *functions_[index];
    Function lowered = FunctionLowering(*this, source, index).run();
    lowered.is_library = is_in_library(source);
    program_.functions.push_back(std::move(lowered));
  }
  std::ranges::sort(program_.variables, {}, [](const Variable& v) { return v.extent.address; });
  return std::move(program_);
}

void ModuleLowering::read_annotations() {
  const auto* table = module_->getNamedGlobal("llvm.global.annotations");
  if (table == nullptr) return;
  for (const llvm::Use& row : table->getInitializer()->operands()) {
    const auto* annotation = llvm::cast<llvm::Constant>(row);
    const llvm::Value* subject = annotation->getOperand(0)->stripPointerCasts();
    llvm::StringRef text;
    llvm::getConstantStringInfo(annotation->getOperand(1), text);
    if (text == "fp_ghost") ghosts_.insert(subject);
    if (text == "fp_per_cpu") per_cpu_.insert(subject);
    if (text.consume_front("fp_asm:")) {
      // The user's meaning overrides ours, whichever comes first.
      const llvm::Function*& meaning = assembly_[normalise_assembly(text.str())];
      if (meaning == nullptr || is_in_library(*meaning))
        meaning = llvm::dyn_cast<llvm::Function>(subject);
    }
  }
}

std::optional<std::uint32_t> ModuleLowering::entry_point(const char* name) {
  const llvm::Function* function = module_->getFunction(name);
  if (function == nullptr || function->isDeclaration()) return std::nullopt;
  return (address_of(*function) - function_base) / function_stride;
}

const llvm::Function* ModuleLowering::runtime(const std::string& name) const {
  return module_->getFunction("fp_runtime_" + name);
}

const llvm::Function* ModuleLowering::meaning_of(const std::string& assembly) const {
  const auto found = assembly_.find(assembly);
  return found == assembly_.end() ? nullptr : found->second;
}

Address ModuleLowering::address_of(const llvm::Function& function) {
  const auto [known, added] =
      addresses_.try_emplace(&function, function_address(functions_.size()));
  if (added) functions_.push_back(&function);
  return known->second;
}

Address ModuleLowering::address_of(const llvm::GlobalVariable& global) {
  const auto [known, added] = addresses_.try_emplace(&global, global_address(globals_));
  if (added) {
    const llvm::SaveAndRestore nested(initialiser_depth_, initialiser_depth_ + 1);
    try {
      if (initialiser_depth_ > max_call_depth) throw NotUnderstood("initialisers nest too deeply");
      if (++globals_ > max_globals) {
        throw NotUnderstood("over the limit of " + std::to_string(max_globals) + " variables");
      }
      define(global, known->second);
    } catch (const NotUnderstood& problem) {
      not_understood_[&global] = problem.what();
    }
  }
  if (not_understood_.contains(&global)) throw NotUnderstood(not_understood_[&global]);
  return known->second;
}

void ModuleLowering::define(const llvm::GlobalVariable& global, Address address) {
  const llvm::DIGlobalVariable* source = source_of(global);
  const std::string name = (source != nullptr ? source->getName() : global.getName()).str();
  if (global.isDeclaration())
    throw NotUnderstood("undefined variable " + name +
                        "\n  help: define it, or add the file that does");
  if (global.isThreadLocal()) throw NotUnderstood(name + " is thread-local: use DEFINE_PER_CPU");
  const std::uint64_t size = layout().getTypeAllocSize(global.getValueType());
  require_object_size(name, size);

  const std::uint32_t type = source != nullptr ? type_index(source->getType()) : no_index;
  const auto place = [&](const std::string& called, Address at) {
    auto& cells = global.isConstant() ? program_.constants : program_.initial_values;
    write_constant(cells, at, *global.getInitializer());
    program_.variables.push_back(
        {called, {at, size}, type, global.isConstant(), ghosts_.contains(&global)});
  };
  if (!per_cpu_.contains(&global)) return place(name, address);
  for (Cpu cpu = 0; cpu < cpus_; ++cpu) {
    place("per_cpu(" + name + "," + std::to_string(cpu) + ")", address + per_cpu_offset(cpu));
  }
}

void ModuleLowering::write_constant(Cells<Concrete>& cells, Address address,
                                    const llvm::Constant& value) {
  if (value.isNullValue() || llvm::isa<llvm::UndefValue>(value)) return;
  llvm::Type* type = value.getType();
  if (!type->isAggregateType()) {
    const std::uint64_t word = constant(value).value;
    return write_cells(cells, {address, layout().getTypeStoreSize(type)}, word);
  }
  for (unsigned i = 0; const llvm::Constant* element = value.getAggregateElement(i); ++i) {
    write_constant(cells, address + element_offset(layout(), type, i), *element);
  }
}

Operand ModuleLowering::constant(const llvm::Constant& value) {
  width_of(value.getType());
  if (llvm::isa<llvm::UndefValue>(value)) return {};
  if (value.isNullValue()) return Operand::constant(0);
  if (const auto* number = llvm::dyn_cast<llvm::ConstantInt>(&value)) {
    return Operand::constant(number->getZExtValue());
  }
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&value)) {
    return Operand::constant(real->getValue().bitcastToAPInt().getZExtValue());
  }
  if (const auto* alias = llvm::dyn_cast<llvm::GlobalAlias>(&value)) {
    return constant(*alias->getAliasee());
  }
  if (const auto* function = llvm::dyn_cast<llvm::Function>(&value)) {
    return Operand::constant(address_of(*function));
  }
  if (const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&value)) {
    return Operand::constant(address_of(*global));
  }
  if (const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(&value)) {
    return Operand::constant(evaluate(*expression) & low_bits(width_of(value.getType())));
  }
  throw NotUnderstood("a constant of a kind that is not modelled, such as a label's address");
}

std::uint64_t ModuleLowering::evaluate(const llvm::ConstantExpr& expression) {
  const auto argument = [&](unsigned i) { return constant(*expression.getOperand(i)).value; };
  if (expression.isCast()) return argument(0);
  if (const auto* element = llvm::dyn_cast<llvm::GEPOperator>(&expression)) {
    llvm::APInt offset(64, 0);
    const auto evaluate_index = [&](llvm::Value& index, llvm::APInt& result) {
      result =
          llvm::APInt(width_of(index.getType()), constant(llvm::cast<llvm::Constant>(index)).value);
      return true;
    };
    if (element->accumulateConstantOffset(layout(), offset, evaluate_index)) {
      return argument(0) + offset.getZExtValue();
    }
  }
  return compute<Concrete>(alu_of(expression.getOpcode()), argument(0), argument(1),
                           width_of(expression.getType()));
}

Location ModuleLowering::location(const llvm::DIScope* scope, unsigned line) {
  if (scope == nullptr || scope->getFile() == nullptr) return {};
  const auto [known, added] = files_.try_emplace(scope->getFile());
  if (added) {
    // Each unit describes a header anew, but its lines are the same lines.
    auto& files = program_.files;
    const std::string name = name_file_(path_of(*scope->getFile()));
    known->second = static_cast<std::uint32_t>(std::ranges::find(files, name) - files.begin());
    if (known->second == files.size()) files.push_back(name);
  }
  return {known->second, line};
}

std::uint32_t ModuleLowering::add_local(Local local, const llvm::DIType* type) {
  if (program_.locals.size() == max_locals) {
    throw NotUnderstood("over the limit of " + std::to_string(max_locals) + " addressed locals");
  }
  require_object_size(local.name, local.size);
  local.type = type_index(type);
  program_.locals.push_back(std::move(local));
  return static_cast<std::uint32_t>(program_.locals.size() - 1);
}

std::uint32_t ModuleLowering::add_message(std::string message) {
  program_.messages.push_back(std::move(message));
  return static_cast<std::uint32_t>(program_.messages.size() - 1);
}

}  // namespace flushproof::front
