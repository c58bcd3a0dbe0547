// Global variables: their addresses, and their first values.
#include <llvm/Support/SaveAndRestore.h>

#include <flushproof/memory/cells.hpp>

#include "front/lower/function.hpp"

namespace flushproof::front {
namespace {

const llvm::DIGlobalVariable* source_of(const llvm::GlobalVariable& global) {
  llvm::SmallVector<llvm::DIGlobalVariableExpression*> descriptions;
  global.getDebugInfo(descriptions);
  return descriptions.empty() ? nullptr : descriptions.front()->getVariable();
}

}  // namespace

Address ModuleLowering::next_variable() {
  if (globals_ == max_globals)
    throw NotUnderstood("over the limit of " + std::to_string(max_globals) + " variables");
  return global_address(globals_++);
}

/// Whole pages may be tables, so they lie where a walker can read them. A tree allocates its own.
Address ModuleLowering::place_for(const llvm::GlobalVariable& global) {
  if (symbols_->is_uninitialised(global)) return next_variable() + uninitialised_offset;
  if (is_for_tree() || global.getAlignment() < page_size || symbols_->is_per_cpu(global) ||
      symbols_->is_ghost(global) || layout().getTypeAllocSize(global.getValueType()) < page_size) {
    return next_variable();
  }
  if (static_pages_ == static_pages.count) {
    throw NotUnderstood("over the limit of " + std::to_string(static_pages.count) +
                        " variables that are aligned to a page");
  }
  return static_pages.at(static_pages_++);
}

void ModuleLowering::find_translated() {
  for (const llvm::GlobalVariable* range : symbols_->translated()) {
    const auto part = [&](unsigned i) {
      return constant(*range->getInitializer()->getAggregateElement(i)).value;
    };
    try {
      translated_.push_back({part(0), part(1)});
    } catch (const NotUnderstood& problem) {
      throw Refusal(std::string("FP_TRANSLATED: ") + problem.what());
    }
  }
}

void ModuleLowering::require_room_for_direct_map() const {
  const auto is_covered = [&](const Variable& it) {
    return program_.physical(it.extent.address) != it.extent.address;
  };
  if (program_.direct_map % page_size != 0 || std::ranges::any_of(program_.variables, is_covered)) {
    throw Refusal(
        "FP_DIRECT_MAP: the offset must be whole pages, and not put them where variables lie\n"
        "  help: one of 2^48 or more always fits");
  }
}

Address ModuleLowering::address_of(const llvm::GlobalVariable& used) {
  const llvm::GlobalValue* found = symbols_->definition_of(used);
  if (found == nullptr) return undefined_variable(used.getName().str());
  const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(found);
  if (global == nullptr) return constant(*found).value;
  if (!addresses_.contains(global)) {
    const Address address = place_for(*global);
    addresses_[global] = program_.mapped(address);
    const llvm::SaveAndRestore nested(initialiser_depth_, initialiser_depth_ + 1);
    try {
      if (initialiser_depth_ > max_call_depth) throw NotUnderstood("initialisers nest too deeply");
      define(*global, address);
    } catch (const NotUnderstood& problem) {
      not_understood_[global] = problem.what();
    }
  }
  if (not_understood_.contains(global)) throw NotUnderstood(not_understood_[global]);
  return addresses_[global];
}

Address ModuleLowering::variable_named(const std::string& name) {
  const llvm::GlobalValue* found = symbols_->find(name, true);
  return found != nullptr ? constant(*found).value : undefined_variable(name);
}

Address ModuleLowering::undefined_variable(const std::string& name) {
  // A linker script gives some symbols an address, and nothing else.
  if (const auto address = symbols_->setting("fp_address_of_" + name))
    return static_cast<Address>(*address);
  if (made_variables_.contains(name)) return made_variables_[name];
  // Macros define these, so no file seems to. With its key at 0, a tracepoint is off.
  if (is_for_tree() && name.starts_with("__tracepoint_")) {
    program_.variables.push_back(
        {.name = name, .extent = {next_variable(), page_size}, .is_constant = true});
    return made_variables_[name] = program_.variables.back().extent.address;
  }
  const Variable variable{
      .name = name, .extent = {next_variable(), max_object_size}, .is_undefined = true};
  program_.variables.push_back(variable);
  add_copies(variable, nullptr);
  return made_variables_[name] = variable.extent.address;
}

Address ModuleLowering::system_register(const std::string& name, bool is_known) {
  const std::string symbol = "fp_register_" + name;
  if (const auto* own =
          llvm::dyn_cast_or_null<llvm::GlobalVariable>(symbols_->find(symbol, false))) {
    if (!symbols_->is_per_cpu(*own)) throw NotUnderstood(symbol + " is not per-CPU");
    return address_of(*own);
  }
  if (!is_known) throw NotUnderstood("nothing defines " + symbol);
  if (made_variables_.contains(symbol)) return made_variables_[symbol];
  const Variable variable{.name = name, .extent = {next_variable(), word_size}, .is_ghost = true};
  add_copies(variable, nullptr);
  return made_variables_[symbol] = variable.extent.address;
}

void ModuleLowering::define(const llvm::GlobalVariable& global, Address address) {
  const llvm::DIGlobalVariable* source = source_of(global);
  const std::string name = (source != nullptr ? source->getName() : global.getName()).str();
  if (global.isThreadLocal()) throw NotUnderstood(name + " is thread-local: use DEFINE_PER_CPU");
  const std::uint64_t size = layout().getTypeAllocSize(global.getValueType());
  require_object_size(name, size);

  // What a tree allocates has no name but the scenario's pointers to it.
  const bool follows_pointers = is_for_tree() && !symbols_->is_from_tree(global);
  const Variable variable{
      name,
      {address, size},
      source != nullptr ? type_index(source->getType(), follows_pointers) : no_index,
      global.isConstant() && !in_pool(address),
      symbols_->is_ghost(global)};
  if (symbols_->is_per_cpu(global)) return add_copies(variable, global.getInitializer());
  write_constant(variable.is_constant ? program_.constants : program_.initial_values, address,
                 *global.getInitializer());
  program_.variables.push_back(variable);
}

/// One for each CPU.
void ModuleLowering::add_copies(Variable variable, const llvm::Constant* value) {
  const std::string name = variable.name;
  const Address base = variable.extent.address;
  for (Cpu cpu = 0; cpu < cpus_; ++cpu) {
    if (!variable.is_undefined) variable.name = "per_cpu(" + name + "," + std::to_string(cpu) + ")";
    variable.extent.address = base + per_cpu_offset(cpu);
    if (value != nullptr) {
      write_constant(variable.is_constant ? program_.constants : program_.initial_values,
                     variable.extent.address, *value);
    }
    program_.variables.push_back(variable);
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

}  // namespace flushproof::front
