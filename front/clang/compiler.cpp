#include "front/clang/compiler.hpp"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/SourceMgr.h>

#include <flushproof/core/refusal.hpp>
#include <future>

#include "front/clang/clang.hpp"
#include "front/clang/compile_commands.hpp"
#include "front/protocols.hpp"

namespace flushproof::front {
namespace {

/// Collects what LLVM would otherwise print before it exits.
void keep_diagnostic(const llvm::DiagnosticInfo* info, void* text) {
  llvm::raw_string_ostream stream(*static_cast<std::string*>(text));
  llvm::DiagnosticPrinterRawOStream printer(stream);
  info->print(printer);
}

/// Gives the file of its bitcode.
fs::path compile_plainly(Workspace& workspace, Arch arch, std::vector<std::string> flags,
                         const fs::path& unit, std::set<fs::path>& read) {
  fs::path bitcode = workspace.scratch("unit.bc");
  // A project's own dialect comes later, and so wins.
  for (const auto& more : {bitcode_flags(), plain_flags(arch)})
    flags.insert(flags.begin(), more.begin(), more.end());
  try {
    for (const fs::path& file : run_clang(workspace, flags, unit, bitcode)) read.insert(file);
  } catch (const Refusal& refusal) {
    const llvm::Regex wants_tree("'(linux|asm|arch|include|mm)/[^']*' file not found");
    if (!wants_tree.match(refusal.what())) throw;
    throw Refusal(refusal.what() +
                  std::string("\nhelp: a kernel's files and headers need --tree DIR"));
  }
  return bitcode;
}

fs::path runtime_bitcode(Workspace& workspace, Arch arch) {
  std::set<fs::path> read;
  return compile_plainly(workspace, arch, scenario_flags(1, {}),
                         runtime_folder() / "flushproof/runtime.c", read);
}

std::unique_ptr<llvm::Module> module_in(const fs::path& bitcode, llvm::LLVMContext& context) {
  llvm::SMDiagnostic problem;
  auto module = llvm::parseIRFile(bitcode.string(), problem, context);
  if (!module) throw std::logic_error("unreadable bitcode: " + problem.getMessage().str());
  return module;
}

std::vector<std::vector<std::string>> flags_by_unit(Workspace& workspace, const Input& input) {
  std::optional<CompileCommands> commands;
  if (input.flags.compile_commands) commands.emplace(*input.flags.compile_commands);
  std::vector<std::vector<std::string>> all;
  for (const Unit& unit : input.units) {
    std::vector<std::string>& flags = all.emplace_back(flags_for(workspace, unit, input));
    if (!commands) continue;
    const fs::path text =
        unit.file.filename() == ".unit.c" ? unit.home / input.scenario : unit.file;
    const auto own = commands->flags_for(unit.file, workspace.read(text),
                                         {input.flags.sources.begin(), input.flags.sources.end()});
    flags.insert(flags.begin(), own.begin(), own.end());
  }
  return all;
}

}  // namespace

std::vector<std::string> flags_for(Workspace& workspace, const Unit& unit, const Input& input) {
  std::vector<std::string> flags = scenario_flags(input.cpus, input.flags);
  std::ranges::copy(flags_to_keep(workspace, input.flags.defines), std::back_inserter(flags));
  if (unit.file.parent_path() != unit.home) flags.insert(flags.end(), {"-iquote", unit.home});
  return flags;
}

std::unique_ptr<llvm::Module> compile_runtime(Workspace& workspace, Arch arch,
                                              llvm::LLVMContext& context) {
  return module_in(runtime_bitcode(workspace, arch), context);
}

unsigned levels_in(const Symbols& symbols) {
  const std::int64_t levels = symbols.setting("fp_levels").value_or(2);
  if (levels < 1 || levels > max_levels) {
    throw Refusal("-D FP_LEVELS=" + std::to_string(levels) + ": expected 1 to " +
                  std::to_string(max_levels));
  }
  return static_cast<unsigned>(levels);
}

Linked compile_and_link(Workspace& workspace, const Input& input) {
  std::string link_error;
  llvm::LLVMContext context;
  context.setDiagnosticHandlerCallBack(keep_diagnostic, &link_error);
  Linked linked;
  std::unique_ptr<llvm::Module> all;
  const auto flags = flags_by_unit(workspace, input);
  // From here on the workspace is only read, so two compilers may run.
  auto runtime = std::async(input.flags.jobs > 1 ? std::launch::async : std::launch::deferred,
                            [&] { return runtime_bitcode(workspace, input.arch); });
  for (std::size_t i = 0; i < input.units.size(); ++i) {
    const Unit& unit = input.units[i];
    auto module = module_in(
        compile_plainly(workspace, input.arch, flags[i], unit.file, linked.files_read), context);
    if (!all) {
      all = std::move(module);
    } else if (llvm::Linker::linkModules(*all, std::move(module))) {
      throw Refusal(unit.file.string() + " does not link: " + link_error);
    }
  }
  Symbols symbols;
  symbols.add(std::move(all), false);
  symbols.add(module_in(runtime.get(), context), false);
  linked.levels = levels_in(symbols);
  ModuleLowering lowering(symbols, input.arch, input.cpus, input.name_file);
  linked.program = lowering.run(input.scenario);
  linked.replaced = lowering.replaced();
  return linked;
}

}  // namespace flushproof::front
