#include "front/clang/compile_commands.hpp"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/StringSaver.h>

#include <algorithm>
#include <flushproof/core/refusal.hpp>

#include "support/text.hpp"

namespace flushproof::front {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> words_of(const llvm::json::Object& entry) {
  std::vector<std::string> words;
  if (const llvm::json::Array* arguments = entry.getArray("arguments")) {
    for (const llvm::json::Value& word : *arguments)
      words.emplace_back(word.getAsString().value_or(""));
    return words;
  }
  llvm::BumpPtrAllocator room;
  llvm::StringSaver saver(room);
  llvm::SmallVector<const char*> tokens;
  llvm::cl::TokenizeGNUCommandLine(entry.getString("command").value_or(""), saver, tokens);
  return {tokens.begin(), tokens.end()};
}

/// `-Wp,-DA,-DB` passes its flags on to the preprocessor.
std::vector<std::string> unwrapped(const std::vector<std::string>& words) {
  std::vector<std::string> result;
  for (const std::string& word : words) {
    if (word.starts_with("-Wp,")) {
      for (const std::string_view part : split(std::string_view(word).substr(4), ','))
        result.emplace_back(part);
    } else if (word != "-Xclang" && word != "-Xpreprocessor") {
      result.push_back(word);
    }
  }
  return result;
}

/// The first word without which the C would mean something else, and that can't be followed.
std::string obstacle_in(const std::vector<std::string>& words) {
  static const llvm::Regex obstacle("^(@|-mx?32$|-m16$|-mabi=ilp32|-march=rv32|-mbig-endian$)");
  const auto found =
      std::ranges::find_if(words, [](const std::string& word) { return obstacle.match(word); });
  return found == words.end() ? "" : *found;
}

std::vector<std::string> meaningful(const std::vector<std::string>& words, const fs::path& folder) {
  static const llvm::Regex with_value(
      "^(-D|-U|-I|-isystem|-iquote|-idirafter|-include|-imacros)(.*)$");
  static const llvm::Regex of_dialect(
      "^(-std=[a-z0-9]+|-f(no-)?((un)?signed-char|short-enums|short-wchar|ms-extensions|common|"
      "pack-struct))$");
  std::vector<std::string> flags{"-iquote", folder};
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (of_dialect.match(words[i])) flags.push_back(words[i]);
    llvm::SmallVector<llvm::StringRef> parts;
    if (words[i] == "-include-pch" || !with_value.match(words[i], &parts)) continue;
    const std::string flag = parts[1].str();
    const std::string value =
        parts[2].empty() && i + 1 < words.size() ? words[++i] : parts[2].str();
    // A header that is not in the folder is looked for on the path. Joined to its flag, a value
    // can't be taken for a file of arguments.
    const bool is_header = flag == "-include" || flag == "-imacros";
    const bool is_path = flag != "-D" && flag != "-U" && (!is_header || fs::exists(folder / value));
    flags.push_back(flag + (is_path ? (folder / value).lexically_normal().string() : value));
  }
  return flags;
}

}  // namespace

CompileCommands::CompileCommands(const fs::path& file)
    : source_("--compile-commands " + file.string()) {
  auto parsed = llvm::json::parse(read_text(file, "--compile-commands"));
  if (!parsed) throw Refusal(source_ + ": not JSON: " + llvm::toString(parsed.takeError()));
  const llvm::json::Array* entries = parsed->getAsArray();
  if (entries == nullptr || entries->empty())
    throw Refusal(source_ + ": expected a list of commands");
  for (const llvm::json::Value& value : *entries) {
    const llvm::json::Object* entry = value.getAsObject();
    const auto name = entry != nullptr ? entry->getString("file") : std::nullopt;
    const auto words = name ? unwrapped(words_of(*entry)) : std::vector<std::string>{};
    if (!name || words.empty())
      throw Refusal(source_ + R"(: each command needs a "file", and "arguments" or a "command")");
    const fs::path folder = fs::weakly_canonical(fs::absolute(file).parent_path() /
                                                 entry->getString("directory").value_or("").str());
    commands_.push_back({fs::weakly_canonical(folder / name->str()), meaningful(words, folder),
                         obstacle_in(words)});
  }
}

std::vector<std::string> CompileCommands::flags_for(const fs::path& unit, const std::string& text,
                                                    const std::vector<fs::path>& others) const {
  std::vector<std::string> endings{fs::weakly_canonical(unit)};
  static const llvm::Regex inclusion(
      R"(^[[:blank:]]*#[[:blank:]]*include[[:blank:]]*["<](\.\.?/)*([^">]*\.c)[">])");
  for (const std::string_view line : split(text, '\n')) {
    llvm::SmallVector<llvm::StringRef> parts;
    if (inclusion.match(line, &parts)) endings.push_back(fs::path("/") / parts[2].str());
  }
  for (const fs::path& other : others) endings.push_back(fs::weakly_canonical(other));
  for (const std::string& ending : endings) {
    for (const Command& command : commands_) {
      if (!command.file.string().ends_with(ending)) continue;
      if (command.obstacle.empty()) return command.flags;
      throw Refusal(
          source_ + ": " + command.file.filename().string() + " is built with " + command.obstacle +
          ", but only 64-bit, little-endian code is checked, and no file of arguments is read");
    }
  }
  throw Refusal(source_ + " has no command for " + unit.filename().string() +
                ", for a file that it includes, or for a --source");
}

}  // namespace flushproof::front
