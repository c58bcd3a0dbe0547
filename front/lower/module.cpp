#include "front/lower/module.hpp"

#include <llvm/IR/Operator.h>
#include <llvm/Support/Regex.h>

#include <flushproof/core/refusal.hpp>

#include "front/isa/arm64.hpp"
#include "front/lower/function.hpp"
#include "front/lower/host.hpp"
#include "front/protocols.hpp"
#include "support/text.hpp"

namespace flushproof::front {
namespace {

fs::path path_of(const llvm::DIFile& file) {
  return (fs::path("/") / file.getDirectory().str() / file.getFilename().str()).lexically_normal();
}

/// A tree's files for single accesses, masks, lists and locks. Their callers say what is going
/// on.
bool is_vocabulary(const std::string& file) {
  static const llvm::Regex header(
      "include/"
      ".*(atomic|barrier|bitmap|bitops|cmpxchg|cpufeature|cpumask|current|find|instrumented|"
      "invpcid|irqflags|jump_label|/list|page-flags|page_ref|percpu|preempt|rcupdate|refcount|"
      "seqlock|/smp|special_insns|spinlock)[^.]*\\.h$|^kernel/locking/|^lib/"
      "(bitmap|find_bit|hweight)");
  return header.match(file);
}

}  // namespace

ModuleLowering::ModuleLowering(const Symbols& symbols, Arch arch, Cpu cpus, NameFile name_file,
                               IsInTree is_in_tree)
    : symbols_(&symbols),
      arch_(arch),
      cpus_(cpus),
      name_file_(std::move(name_file)),
      is_in_tree_(std::move(is_in_tree)) {}

isa::Assembler& ModuleLowering::assembler() {
  return assembler_ ? *assembler_ : assembler_.emplace(arch_);
}

Program ModuleLowering::run(const std::string& scenario) {
  program_.files.push_back(scenario);  // for code that has no line
  file_numbers_[scenario] = 0;
  const auto main = entry_point("fp_main");
  if (!main)
    throw Refusal(scenario + ": no fp_main\n  help: define void fp_main(unsigned int cpu)");
  program_.main = *main;
  program_.setup = entry_point("fp_setup");
  program_.final = entry_point("fp_final");
  program_.direct_map = static_cast<Address>(symbols_->setting("fp_direct_map").value_or(0));
  find_translated();

  for (std::uint32_t index = 0; index < functions_.size(); ++index) {
    const auto [source, bindings] = functions_[index];
    read_body(*source);
    Function lowered = FunctionLowering(*this, *source, bindings, index).run();
    classify(lowered, *source);
    program_.functions.push_back(std::move(lowered));
  }
  if (program_.uses(Primitive::stage_root)) synchronise_on_return();
  follow_pointers();
  require_room_for_direct_map();
  program_.has_races = is_for_tree() || program_.uses(Primitive::race);
  std::ranges::sort(program_.variables, {}, [](const Variable& v) { return v.extent.address; });
  return std::move(program_);
}

void ModuleLowering::classify(Function& lowered, const llvm::Function& source) {
  const llvm::DISubprogram* description = source.getSubprogram();
  lowered.is_library = description == nullptr;
  if (description == nullptr) return;
  const auto [known, is_new] = origins_.try_emplace(description->getFile());
  if (is_new) {
    const fs::path file = path_of(*description->getFile());
    const bool is_from_tree = is_for_tree() && is_in_tree_(file);
    known->second = {
        is_from_tree ? is_vocabulary(name_file_(file)) : is_within(file, runtime_folder()),
        is_from_tree};
  }
  std::tie(lowered.is_library, lowered.is_from_tree) = known->second;
}

/// R17: arm64's return to user mode acts as an ISB.
void ModuleLowering::synchronise_on_return() {
  const Operand address = number(function_address(program_.functions.size()));
  for (Function& function : program_.functions) {
    for (Instruction& instruction : function.code) {
      if (!instruction.is(Primitive::enter_user)) continue;
      instruction.opcode = Opcode::call;
      instruction.operands.insert(instruction.operands.begin(), address);
    }
  }
  Builder code(program_.messages);
  const Operands root = code.fresh(1);
  ProgramHost host(*this, code);
  isa::Arm64(code, host).synchronise();
  code.emit(Opcode::ret, {code.primitive(Primitive::enter_user, root)});
  Function& made = program_.functions.emplace_back(code.finish());
  made.name = "fp_enter_user";
  made.parameters = 1;
  made.is_library = true;
}

std::optional<std::uint32_t> ModuleLowering::entry_point(const char* name) {
  const llvm::Function* function = function_named(name);
  if (function == nullptr) return std::nullopt;
  return (address_of(*function) - function_base) / function_stride;
}

const llvm::Function* ModuleLowering::function_named(const std::string& name) const {
  if (const llvm::Function* replacement = symbols_->replacement_of(name)) return replacement;
  return llvm::dyn_cast_or_null<llvm::Function>(symbols_->find(name, false));
}

std::string ModuleLowering::missing_function(const std::string& name) const {
  return "undefined function " + name +
         (is_for_tree()
              ? "\n  help: no file that may be linked defines it. Model it in your scenario, "
                "with FP_REPLACES(" +
                    name + "): see docs/trees.md"
              : "\n  help: define it, or add the file that does with --source");
}

std::string ModuleLowering::place_of(const llvm::Function& function) {
  read_body(function);
  const llvm::DISubprogram* source = function.getSubprogram();
  if (source == nullptr) return "";
  return name_file_(path_of(*source->getFile())) + ":" + std::to_string(source->getLine());
}

const llvm::Function& ModuleLowering::callee_for(const llvm::Function& used,
                                                 const llvm::Function* caller) {
  const std::string name = used.getName().str();
  const auto* real = llvm::dyn_cast_or_null<llvm::Function>(symbols_->definition_of(used));
  const llvm::Function* replacement = symbols_->replacement_of(name);
  if (replacement == nullptr || replacement == caller)
    return real != nullptr ? *real : *undefined_functions_.try_emplace(name, &used).first->second;
  if (!replaced_.contains(name))
    replaced_[name] = {place_of(*replacement), real != nullptr ? place_of(*real) : ""};
  return *replacement;
}

Address ModuleLowering::address_of(const llvm::Function& function, const Bindings& bindings) {
  const auto [known, added] =
      function_addresses_.try_emplace({&function, bindings}, function_address(functions_.size()));
  if (added) functions_.push_back(known->first);
  return known->second;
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
  // Linux only ever prints or compares the address of a label.
  if (llvm::isa<llvm::BlockAddress>(value))
    return Operand::constant(
        addresses_.try_emplace(&value, function_base - 1 - addresses_.size()).first->second);
  if (const auto* alias = llvm::dyn_cast<llvm::GlobalAlias>(&value)) {
    return constant(*alias->getAliasee());
  }
  if (const auto* function = llvm::dyn_cast<llvm::Function>(&value)) {
    return Operand::constant(address_of(callee_for(*function, nullptr)));
  }
  if (const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&value)) {
    return Operand::constant(address_of(*global));
  }
  if (const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(&value)) {
    return Operand::constant(evaluate(*expression) & low_bits(width_of(value.getType())));
  }
  throw NotUnderstood("a constant of a kind that is not modelled");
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
    known->second = file_numbers_.try_emplace(name, files.size()).first->second;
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

}  // namespace flushproof::front
