// Runs clang on each unit, and links the results.
#pragma once

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include <flushproof/core/architecture.hpp>
#include <memory>
#include <optional>
#include <set>

#include "front/lower/module.hpp"
#include "front/tree/slice.hpp"
#include "front/workspace.hpp"
#include "ir/program.hpp"
#include "request/target.hpp"

namespace flushproof::front {

class Compiler {
 public:
  Compiler(Workspace& workspace, Arch arch, Cpu cpus, const Flags& flags, std::optional<Tree> tree,
           NameFile name_file);

  /// The scenario's unit comes first. Its quoted includes are in `home`.
  void add(const fs::path& unit, const fs::path& home);
  /// Compiles what was added. A tree is sliced for all units at once, as they call each other.
  void compile();

  [[nodiscard]] const std::set<fs::path>& files_read() const { return files_read_; }
  /// The scenario's FP_LEVELS.
  [[nodiscard]] unsigned levels() const { return levels_; }
  /// Empty without a tree.
  [[nodiscard]] std::map<std::string, Replacement> replacements() const;
  [[nodiscard]] std::multimap<std::string, fs::path> tree_functions() const;

  Program lower(const std::string& scenario);

 private:
  void compile(const fs::path& unit, std::vector<std::string> flags);
  [[noreturn]] void refuse(const std::string& errors) const;
  void read_levels(const llvm::Module& unit);

  Workspace* workspace_;
  Arch arch_;
  Cpu cpus_;
  std::optional<Tree> tree_;
  NameFile name_file_;
  std::vector<Unit> units_;
  std::optional<Slice> slice_;
  fs::path empty_headers_;
  std::vector<std::string> base_flags_;
  std::vector<std::string> user_flags_;
  std::set<fs::path> files_read_;
  unsigned levels_ = 2;
  std::string link_error_;
  llvm::LLVMContext context_;
  std::unique_ptr<llvm::Module> module_;
};

}  // namespace flushproof::front
