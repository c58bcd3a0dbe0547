// Runs clang on each unit, and links the results.
#pragma once

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include <flushproof/architecture.hpp>
#include <flushproof/program.hpp>
#include <memory>
#include <optional>
#include <set>

#include "front/lower/module.hpp"
#include "front/source/workspace.hpp"
#include "front/sources.hpp"

namespace flushproof::front {

class Compiler {
 public:
  Compiler(Workspace& workspace, Arch arch, Cpu cpus, const Flags& flags,
           std::optional<fs::path> tree);

  /// The scenario's unit comes first. Its quoted includes are in `home`.
  void add(const fs::path& unit, const fs::path& home);

  [[nodiscard]] const std::set<fs::path>& files_read() const { return files_read_; }
  /// The scenario's FP_LEVELS.
  [[nodiscard]] unsigned levels() const { return levels_; }

  Program lower(const std::string& scenario, const NameFile& name_file);

 private:
  void compile(const fs::path& unit, std::vector<std::string> flags);
  void read_levels(const llvm::Module& unit);

  Workspace* workspace_;
  Arch arch_;
  Cpu cpus_;
  std::optional<fs::path> tree_;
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
