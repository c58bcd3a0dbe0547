// From an LLVM module to a Program: symbols, constants and data. Only what the entry points refer
// to is looked at.
#pragma once

#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

#include <filesystem>
#include <flushproof/core/architecture.hpp>
#include <functional>
#include <map>
#include <set>
#include <stdexcept>
#include <string>

#include "ir/program.hpp"

namespace flushproof::front {

/// How traces and errors should name a file.
using NameFile = std::function<std::string(const std::filesystem::path&)>;

/// Code that has no meaning here. It is an error only if it is reachable.
class NotUnderstood : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class ModuleLowering {
 public:
  ModuleLowering(const llvm::Module& module, Arch arch, Cpu cpus, NameFile name_file);

  Program run(const std::string& scenario);

  [[nodiscard]] const llvm::DataLayout& layout() const { return module_->getDataLayout(); }
  [[nodiscard]] Arch arch() const { return arch_; }

  /// A scalar constant.
  Operand constant(const llvm::Constant& value);
  Address address_of(const llvm::Function& function);
  /// The function fp_runtime_NAME of runtime.c, or null.
  [[nodiscard]] const llvm::Function* runtime(const std::string& name) const;
  /// The function that FP_ASM gives as the meaning of a template, or null.
  [[nodiscard]] const llvm::Function* meaning_of(const std::string& assembly) const;

  Location location(const llvm::DIScope* scope, unsigned line);
  std::uint32_t add_local(Local local, const llvm::DIType* type);
  std::uint32_t add_message(std::string message);

 private:
  void read_annotations();
  std::optional<std::uint32_t> entry_point(const char* name);
  Address address_of(const llvm::GlobalVariable& global);
  void define(const llvm::GlobalVariable& global, Address address);
  void write_constant(Cells<Concrete>& cells, Address address, const llvm::Constant& value);
  std::uint64_t evaluate(const llvm::ConstantExpr& expression);
  std::uint32_t type_index(const llvm::DIType* type);

  const llvm::Module* module_;
  Arch arch_;
  Cpu cpus_;
  NameFile name_file_;
  Program program_;
  /// In the order of their indices. Lowering one may add more.
  std::vector<const llvm::Function*> functions_;
  std::map<const llvm::GlobalValue*, Address> addresses_;
  std::map<const llvm::GlobalValue*, std::string> not_understood_;
  std::uint64_t globals_ = 0;
  std::uint64_t initialiser_depth_ = 0;
  std::set<const llvm::Value*> ghosts_;
  std::set<const llvm::Value*> per_cpu_;
  std::map<std::string, const llvm::Function*> assembly_;
  std::map<const llvm::DIFile*, std::uint32_t> files_;
  std::map<const llvm::DIType*, std::uint32_t> types_;
};

/// Single spaces, none after a comma, and LLVM's $0 written as C's %0.
std::string normalise_assembly(std::string text);

}  // namespace flushproof::front
