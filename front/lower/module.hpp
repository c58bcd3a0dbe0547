// From LLVM modules to a Program: symbols, constants and data. Only what the entry points refer to
// is looked at.
#pragma once

#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include <filesystem>
#include <flushproof/core/architecture.hpp>
#include <functional>
#include <map>
#include <string>
#include <unordered_map>

#include "front/isa/assembler.hpp"
#include "front/lower/builder.hpp"
#include "front/lower/immediates.hpp"
#include "front/lower/symbols.hpp"

namespace flushproof::front {

/// How traces and errors should name a file.
using NameFile = std::function<std::string(const std::filesystem::path&)>;
/// Tells the kernel's files from the scenario's.
using IsInTree = std::function<bool(const std::filesystem::path&)>;

/// A function that FP_REPLACES has put in another's place.
struct Replacement {
  /// "FILE:LINE".
  std::string by;
  /// Likewise, if a linked file has the real one.
  std::string real{};
};

class ModuleLowering {
 public:
  /// With a tree, what is undefined matters only to a run that reaches it.
  ModuleLowering(const Symbols& symbols, Arch arch, Cpu cpus, NameFile name_file,
                 IsInTree is_in_tree = {});

  Program run(const std::string& scenario);
  /// By name, those that the program's code calls.
  [[nodiscard]] const std::map<std::string, Replacement>& replaced() const { return replaced_; }

  [[nodiscard]] const llvm::DataLayout& layout() const { return symbols_->layout(); }
  [[nodiscard]] const Symbols& symbols() const { return *symbols_; }
  [[nodiscard]] Arch arch() const { return arch_; }
  [[nodiscard]] bool is_for_tree() const { return static_cast<bool>(is_in_tree_); }
  isa::Assembler& assembler();
  Immediates& immediates() { return immediates_; }
  std::vector<std::string>& messages() { return program_.messages; }

  [[nodiscard]] const std::vector<Extent>& translated() const { return translated_; }

  /// A scalar constant.
  Operand constant(const llvm::Constant& value);
  /// What a call of `used` runs: its replacement, its definition, or else a declaration. Within its
  /// replacement, a function is itself.
  const llvm::Function& callee_for(const llvm::Function& used, const llvm::Function* caller);
  Address address_of(const llvm::Function& function, const Bindings& bindings = {});
  [[nodiscard]] bool is_undefined(const llvm::Function& function) const {
    return symbols_->definition_of(function) == nullptr;
  }
  /// Null if there is none.
  [[nodiscard]] const llvm::Function* function_named(const std::string& name) const;
  [[nodiscard]] std::string missing_function(const std::string& name) const;
  Address variable_named(const std::string& name);
  /// The per-CPU variable fp_register_NAME. One that `is_known` is made if the program has none.
  Address system_register(const std::string& name, bool is_known);

  Location location(const llvm::DIScope* scope, unsigned line);
  std::uint32_t add_local(Local local, const llvm::DIType* type);

 private:
  using Instance = std::pair<const llvm::Function*, Bindings>;

  std::optional<std::uint32_t> entry_point(const char* name);
  void classify(Function& lowered, const llvm::Function& source);
  void synchronise_on_return();
  std::string place_of(const llvm::Function& function);
  std::uint64_t evaluate(const llvm::ConstantExpr& expression);

  // variables.cpp.
  Address address_of(const llvm::GlobalVariable& used);
  Address next_variable();
  Address place_for(const llvm::GlobalVariable& global);
  void find_translated();
  void require_room_for_direct_map() const;
  Address undefined_variable(const std::string& name);
  void define(const llvm::GlobalVariable& global, Address address);
  void add_copies(Variable variable, const llvm::Constant* value);
  void write_constant(Cells<Concrete>& cells, Address address, const llvm::Constant& value);

  // types.cpp.
  std::uint32_t type_index(const llvm::DIType* type, bool follows_pointers = false);
  void follow_pointers();

  const Symbols* symbols_;
  Arch arch_;
  Cpu cpus_;
  NameFile name_file_;
  IsInTree is_in_tree_;
  Program program_;
  std::optional<isa::Assembler> assembler_;
  Immediates immediates_;
  /// In the order of their indices. Lowering one may add more.
  std::vector<Instance> functions_;
  std::map<Instance, Address> function_addresses_;
  std::map<std::string, const llvm::Function*> undefined_functions_;
  std::map<std::string, Replacement> replaced_;
  std::unordered_map<const llvm::Value*, Address> addresses_;
  /// Those that no module defines.
  std::map<std::string, Address> made_variables_;
  std::map<const llvm::GlobalValue*, std::string> not_understood_;
  std::vector<Extent> translated_;
  std::uint64_t globals_ = 0;
  std::uint64_t static_pages_ = 0;
  std::uint64_t initialiser_depth_ = 0;
  std::unordered_map<const llvm::DIFile*, std::uint32_t> files_;
  std::unordered_map<std::string, std::uint32_t> file_numbers_;
  /// Whether a file's functions are library, and from the tree.
  std::unordered_map<const llvm::DIFile*, std::pair<bool, bool>> origins_;
  std::map<std::pair<const llvm::DIType*, bool>, std::uint32_t> types_;
  std::vector<std::pair<std::uint32_t, const llvm::DIType*>> pointees_;
};

}  // namespace flushproof::front
