#include "front/clang/clang.hpp"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <boost/algorithm/string/replace.hpp>
#include <flushproof/core/refusal.hpp>
#include <set>

#include "front/protocols.hpp"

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

constexpr const char* keeps_macros = "-Werror=final-macro";

Refusal refusal_for(std::string errors) {
  llvm::SmallVector<llvm::StringRef> groups;
  if (llvm::Regex("^(.*:[0-9]+):[0-9]+: error: macro '([^']*)' has been marked as final",
                  llvm::Regex::Newline)
          .match(errors, &groups)) {
    return Refusal{"-D " + groups[2].str() + " has no effect, as " + groups[1].str() +
                   " overrides it\n  help: put #ifndef " + groups[2].str() + " around that line"};
  }
  if (const std::size_t first = errors.find("error: "); errors.find("warning: ") < first)
    errors.erase(0, errors.rfind('\n', first) + 1);
  constexpr std::size_t most_shown = 4000;
  return Refusal{std::string(trim("the C does not compile\n" + errors.substr(0, most_shown)))};
}

}  // namespace

std::vector<std::string> flags_to_keep(Workspace& workspace,
                                       const std::vector<std::string>& defines) {
  if (defines.empty()) return {};
  std::string text;
  for (const std::string& define : defines) {
    checked_define(define);
    text += "#pragma clang final(" + define.substr(0, define.find('=')) + ")\n";
  }
  // It has the same name in every run, so that the cache can know it.
  const fs::path header = runtime_folder() / ".defines.h";
  workspace.replace(header, text);
  return {"-include", header, keeps_macros};
}

std::string clang_identity() {
  std::error_code absent;
  const auto changed = fs::last_write_time(FLUSHPROOF_CLANG, absent);
  return FLUSHPROOF_CLANG " " + std::to_string(changed.time_since_epoch().count());
}

std::vector<std::string> plain_flags(Arch arch) {
  return {"--target=" + triple_of(arch),
          "-xc",
          "-std=gnu11",
          "-fgnu89-inline",  // as in Linux: a plain `inline` function has a body
          "-ffreestanding",
          "-fno-strict-aliasing",
          "-fwrapv",
          "-fstrict-flex-arrays=1",  // a struct's last array has its length, if that is over 1
          "-fno-delete-null-pointer-checks",
          "-nostdinc",
          "-isystem",
          FLUSHPROOF_CLANG_INCLUDE};
}

std::vector<std::string> scenario_flags(Cpu cpus, const Flags& flags) {
  std::vector<std::string> all{"-I" + runtime_folder().string(),
                               "-DFP_CPUS=" + std::to_string(cpus)};
  if (flags.for_solver) all.emplace_back("-DFP_SOLVER=1");
  for (const std::string& define : flags.defines) all.push_back(checked_define(define));
  for (const std::string& folder : flags.include_dirs) {
    std::error_code unreadable;
    if (!fs::is_directory(folder, unreadable)) throw Refusal("-I " + folder + ": no such folder");
    all.push_back("-I" + fs::canonical(folder).string());
  }
  return all;
}

std::vector<std::string> bitcode_flags() {
  return {"-g", "-fdebug-compilation-dir=/", "-O0", "-Xclang", "-disable-llvm-passes",
          // Otherwise a constant division by zero would fold away.
          "-fsanitize=integer-divide-by-zero,array-bounds",
          "-fsanitize-trap=integer-divide-by-zero,array-bounds", "-emit-llvm", "-c"};
}

std::vector<fs::path> run_clang(Workspace& workspace, std::vector<std::string> flags,
                                const fs::path& unit, const fs::path& output) {
  const fs::path headers = workspace.scratch("headers");
  write_text(headers, "");
  flags.insert(flags.end(), {"-ivfsoverlay", workspace.overlay(), "-Xclang", "-header-include-file",
                             "-Xclang", headers, "-Xclang", "-sys-header-deps", "-ferror-limit=4",
                             "-fno-crash-diagnostics", "-o", output});
  if (std::ranges::count(flags, keeps_macros) == 0) flags.emplace_back("-w");
  // The driver looks for its input outside the overlay. It also passes on the file's bare name,
  // which with an @ would be a list of arguments.
  const std::vector<std::string> input =
      fs::exists(unit) && !unit.filename().string().starts_with('@')
          ? std::vector<std::string>{unit}
          : std::vector<std::string>{"-include", unit, "-x", "c", "/dev/null"};
  flags.insert(flags.end(), input.begin(), input.end());
  if (const Finished clang = workspace.run(FLUSHPROOF_CLANG, flags); !clang.succeeded) {
    throw refusal_for(clang.errors);
  }

  std::set<std::string> names{unit};
  const std::string listing = read_text(headers);
  for (const std::string_view line : split(listing, '\n')) {
    // clang writes each name as the inside of a string literal.
    std::string name = boost::replace_all_copy(std::string(line), "\\\"", "\"");
    boost::replace_all(name, "\\\\", "\\");
    names.insert(fs::path(name).lexically_normal());
  }
  std::vector<fs::path> files;
  for (const std::string& name : names) {
    if (workspace.exists(name)) files.emplace_back(name);
  }
  return files;
}

}  // namespace flushproof::front
