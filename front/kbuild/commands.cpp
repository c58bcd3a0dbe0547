#include "front/kbuild/commands.hpp"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/StringSaver.h>

#include <boost/algorithm/string/replace.hpp>

namespace flushproof::front {
namespace {

/// Warnings, optimisation, debug information and instrumentation.
bool is_for_output(llvm::StringRef flag) {
  return std::ranges::any_of(
      std::array{"-W", "-O", "-g", "-pg", "-fsanitize", "-fno-sanitize", "-flto", "-fsplit-lto",
                 "-fprofile", "-fcoverage", "-ftest-coverage", "-fverbose-asm"},
      [&](const char* start) { return flag.starts_with(start); });
}

/// Kbuild runs in the object tree.
std::string anchored(const std::string& path) {
  return path.starts_with('/') || path.starts_with('@') ? path : "@objtree/" + path;
}

}  // namespace

std::optional<Command> command_in(std::string_view line, const fs::path& view) {
  // These are programs of their own, which compile some of the kernel's files in another way.
  static const llvm::Regex apart("/(boot|kvm|pi|purgatory|realmode|tools|vdso[^/]*)/");
  const std::size_t first = line.find(" -Wp,-MMD,");
  if (first == std::string_view::npos) return std::nullopt;
  std::string text(line.substr(first, line.find(';', first) - first));
  boost::replace_all(text, view.string(), "@tree");

  llvm::BumpPtrAllocator memory;
  llvm::StringSaver strings(memory);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(text, strings, words);
  Command command;
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    const std::string word = words[i];
    if (word == "-o" && i + 2 < words.size()) {
      const fs::path source = fs::path(words[i + 2]).lexically_relative("@tree");
      if (source != fs::path(words[i + 1]).replace_extension(".c") || apart.match(words[i + 1]))
        break;
      command.source = source;
      return command;
    }
    if (word == "-mllvm") {
      ++i;
    } else if (word == "-I" || word == "-include" || word == "-isystem") {
      command.flags.insert(command.flags.end(), {word, anchored(words[++i])});
    } else if (word.starts_with("-I")) {
      command.flags.push_back("-I" + anchored(word.substr(2)));
    } else if (word != "-c" && word != "-S" && !is_for_output(word)) {
      command.flags.push_back(word);
    }
  }
  return std::nullopt;
}

}  // namespace flushproof::front
