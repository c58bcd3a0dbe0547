#include "front/clang/compiler.hpp"

#include <llvm/ADT/StringRef.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/SourceMgr.h>

#include <boost/algorithm/string/replace.hpp>
#include <flushproof/core/refusal.hpp>

#include "front/patch/patch.hpp"
#include "front/protocols.hpp"
#include "front/tree/missing.hpp"

namespace flushproof::front {
namespace {

std::string triple_of(Arch arch) {
  constexpr std::array<const char*, 3> machines{"riscv64", "x86_64", "aarch64"};
  return machines.at(static_cast<std::size_t>(arch)) + std::string("-linux-gnu");
}

std::string checked_define(const std::string& define) {
  const std::string name = define.substr(0, define.find('='));
  if (!llvm::Regex("^[A-Za-z_][A-Za-z0-9_]*$").match(name) ||
      define.find_first_of(std::string_view("\n\r\0", 3)) != std::string::npos) {
    throw Refusal("-D " + define + ": expected NAME=VALUE, on one line");
  }
  if (name == "FP_CPUS") throw Refusal("-D " + define + ": use --cpus");
  return "-D" + define;
}

/// Collects what LLVM would otherwise print before it exits.
void keep_diagnostic(const llvm::DiagnosticInfo* info, void* text) {
  llvm::raw_string_ostream stream(*static_cast<std::string*>(text));
  llvm::DiagnosticPrinterRawOStream printer(stream);
  info->print(printer);
}

}  // namespace

Compiler::Compiler(Workspace& workspace, Arch arch, Cpu cpus, const Flags& flags,
                   std::optional<Tree> tree, NameFile name_file)
    : workspace_(&workspace),
      arch_(arch),
      cpus_(cpus),
      tree_(std::move(tree)),
      name_file_(std::move(name_file)),
      empty_headers_(workspace.scratch("empty")) {
  context_.setDiagnosticHandlerCallBack(keep_diagnostic, &link_error_);
  const fs::path include = runtime_folder();
  base_flags_ = {"--target=" + triple_of(arch),
                 "-xc",
                 "-std=gnu11",
                 "-fgnu89-inline",  // as in Linux: a plain `inline` function has a body
                 "-ffreestanding",
                 "-fno-strict-aliasing",
                 "-fwrapv",
                 "-fno-delete-null-pointer-checks",
                 "-w",
                 "-nostdinc",
                 "-isystem",
                 FLUSHPROOF_CLANG_INCLUDE,
                 "-I" + include.string(),
                 "-DFP_CPUS=" + std::to_string(cpus)};

  if (flags.for_solver) user_flags_.emplace_back("-DFP_SOLVER=1");
  for (const std::string& define : flags.defines) user_flags_.push_back(checked_define(define));
  for (const std::string& folder : flags.include_dirs) {
    std::error_code unreadable;
    if (!fs::is_directory(folder, unreadable)) throw Refusal("-I " + folder + ": no such folder");
    user_flags_.push_back("-I" + fs::canonical(folder).string());
  }
  if (tree_) {
    const fs::path standins = include / "standins";
    user_flags_.insert(user_flags_.end(),
                       {"-iquote", tree_->root, "-I" + (standins / name(arch)).string(),
                        "-I" + standins.string(), "-I" + empty_headers_.string()});
  }
}

void Compiler::add(const fs::path& unit, const fs::path& home) {
  std::vector<std::string> flags = base_flags_;
  if (unit.parent_path() != home) flags.insert(flags.end(), {"-iquote", home});
  flags.insert(flags.end(), user_flags_.begin(), user_flags_.end());
  units_.push_back({unit, std::move(flags)});
}

void Compiler::compile() {
  if (tree_) slice_.emplace(*workspace_, units_, *tree_, empty_headers_);
  for (const Unit& unit : units_) compile(unit.file, unit.flags);
}

std::map<std::string, Replacement> Compiler::replacements() const {
  return slice_ ? slice_->replacements() : std::map<std::string, Replacement>();
}

std::multimap<std::string, fs::path> Compiler::tree_functions() const {
  return slice_ ? slice_->functions() : std::multimap<std::string, fs::path>();
}

void Compiler::refuse(const std::string& errors) const {
  // Names that went with a removed file need no stand-in.
  const bool explains = slice_ && errors.find(trim(removed_file)) == std::string::npos;
  const std::string missing = explains ? explain_missing(*slice_, arch_, name_file_) : "";
  if (!missing.empty()) {
    throw Refusal("the C does not compile against the stand-ins (see docs/trees.md)" + missing);
  }
  constexpr std::size_t most_shown = 4000;
  std::string message(trim("the C does not compile\n" + errors.substr(0, most_shown)));
  if (!tree_ && llvm::Regex("'(linux|asm|arch|include|mm)/[^']*' file not found").match(errors))
    message += "\nhelp: a kernel's files, and the stand-ins for its headers, need --tree DIR";
  throw Refusal(message);
}

/// No LLVM pass runs, as some invent accesses and others merge them.
void Compiler::compile(const fs::path& unit, std::vector<std::string> flags) {
  const fs::path bitcode = workspace_->scratch("unit.bc");
  const fs::path headers = workspace_->scratch("headers");
  write_text(headers, "");
  flags.insert(
      flags.end(),
      {"-ivfsoverlay", workspace_->overlay(), "-g", "-fdebug-compilation-dir=/", "-O0", "-Xclang",
       "-disable-llvm-passes", "-Xclang", "-header-include-file", "-Xclang", headers,
       // Otherwise a constant division by zero would fold away.
       "-fsanitize=integer-divide-by-zero", "-fsanitize-trap=integer-divide-by-zero",
       "-ferror-limit=4", "-fno-crash-diagnostics", "-emit-llvm", "-c", "-o", bitcode, unit});
  if (const Finished clang = workspace_->run(FLUSHPROOF_CLANG, flags); !clang.succeeded) {
    refuse(clang.errors);
  }

  files_read_.insert(unit);
  const std::string listing = read_text(headers);
  for (const std::string_view line : split(listing, '\n')) {
    // clang writes each name as the inside of a string literal.
    std::string name = boost::replace_all_copy(std::string(line), "\\\"", "\"");
    boost::replace_all(name, "\\\\", "\\");
    if (workspace_->exists(name)) files_read_.insert(fs::path(name).lexically_normal());
  }

  llvm::SMDiagnostic problem;
  auto module = llvm::parseIRFile(bitcode.string(), problem, context_);
  if (!module) throw std::logic_error("unreadable bitcode: " + problem.getMessage().str());
  if (!module_) {
    read_levels(*module);
    module_ = std::move(module);
  } else if (llvm::Linker::linkModules(*module_, std::move(module))) {
    throw Refusal(unit.string() + " does not link: " + link_error_);
  }
}

void Compiler::read_levels(const llvm::Module& unit) {
  const auto* variable = unit.getNamedGlobal("fp_levels");
  if (variable == nullptr || !variable->hasInitializer()) return;
  const auto* number = llvm::dyn_cast<llvm::ConstantInt>(variable->getInitializer());
  const std::int64_t levels = number == nullptr ? 0 : number->getSExtValue();
  if (levels < 1 || levels > max_levels) {
    throw Refusal("-D FP_LEVELS=" + std::to_string(levels) + ": expected 1 to " +
                  std::to_string(max_levels));
  }
  levels_ = static_cast<unsigned>(levels);
}

Program Compiler::lower(const std::string& scenario) {
  compile(runtime_folder() / "flushproof/runtime.c", base_flags_);
  return ModuleLowering(*module_, arch_, cpus_, name_file_).run(scenario);
}

}  // namespace flushproof::front
