// From a scenario's C to a Program, without a tree.
#pragma once

#include <set>

#include "front/lower/module.hpp"
#include "front/workspace.hpp"

namespace flushproof::front {

struct Unit {
  fs::path file;
  /// Where its quoted includes are.
  fs::path home;
};

struct Input {
  /// The scenario's comes first.
  std::vector<Unit> units;
  /// The scenario, as messages name it.
  std::string scenario;
  Arch arch = Arch::riscv;
  Cpu cpus = 0;
  Flags flags;
  NameFile name_file;
};

struct Linked {
  Program program;
  /// The scenario's FP_LEVELS.
  unsigned levels = 0;
  std::set<fs::path> files_read{};
  std::map<std::string, Replacement> replaced{};
};

Linked compile_and_link(Workspace& workspace, const Input& input);

// For another way to link.
std::vector<std::string> flags_for(Workspace& workspace, const Unit& unit, const Input& input);
/// runtime.c, which is part of every program.
std::unique_ptr<llvm::Module> compile_runtime(Workspace& workspace, Arch arch,
                                              llvm::LLVMContext& context);
unsigned levels_in(const Symbols& symbols);

}  // namespace flushproof::front
