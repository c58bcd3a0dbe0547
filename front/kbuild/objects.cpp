#include "front/kbuild/objects.hpp"

#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Regex.h>

#include <flushproof/core/refusal.hpp>

#include "front/clang/clang.hpp"

namespace flushproof::front {
namespace {

constexpr const char* output_name = "output";

/// The names and values that `pattern` finds, a line at a time.
std::map<std::string, std::string> pairs_in(const std::string& text, const llvm::Regex& pattern) {
  std::map<std::string, std::string> pairs;
  for (const std::string_view line : split(text, '\n')) {
    llvm::SmallVector<llvm::StringRef> groups;
    if (pattern.match(line, &groups)) pairs.emplace(groups[1], groups[2]);
  }
  return pairs;
}

/// The folders of its own that a unit may find headers in. A new one there may hide another.
void add_header_names(std::vector<std::string>& key, const fs::path& unit,
                      const std::vector<std::string>& flags, const Configuration& configuration,
                      const fs::path& tree) {
  std::set<fs::path> folders{unit.parent_path()};
  for (const std::string& flag : flags) {
    if (!flag.starts_with("-I/")) continue;
    const fs::path searched = flag.substr(2);
    const bool is_listed = is_within(searched, configuration.objtree()) ||
                           (is_within(searched, tree) &&
                            flag.find("/include", tree.native().size()) != std::string::npos);
    if (!is_listed) folders.insert(searched);
  }
  std::set<std::string> names;
  for (const fs::path& folder : folders) {
    std::error_code absent;
    for (const fs::directory_entry& file : fs::directory_iterator(folder, absent)) {
      if (file.path().extension() == ".h") names.insert(file.path());
    }
  }
  key.insert(key.end(), names.begin(), names.end());
}

}  // namespace

Objects::Objects(Workspace& workspace, Cache& cache, const BuildRequest& request,
                 const Configuration& configuration)
    : workspace_(&workspace),
      cache_(&cache),
      request_(&request),
      configuration_(&configuration),
      key_{clang_identity(), configuration.header_names} {
  for (const fs::path& file : request.patched) {
    if (file.extension() == ".h" && !fs::exists(file)) key_.push_back(file);
  }
  for (const auto& [source, flags] : configuration.offsets) renew_offsets(source, flags);
}

Cache::Entry Objects::compile(const fs::path& unit, const std::vector<std::string>& flags) {
  std::vector<std::string> key = key_;
  key.push_back(unit);
  key.insert(key.end(), flags.begin(), flags.end());
  add_header_names(key, unit, flags, *configuration_, request_->tree);
  return cache_->get(
      key, [&](const fs::path& file) { return workspace_->locate(file); },
      [&](const fs::path& folder) {
        workspace_->say("compiling " + (is_within(unit, request_->tree)
                                            ? unit.lexically_relative(request_->tree).string()
                                            : std::string("the scenario")));
        return run_clang(*workspace_, flags, unit, folder / output_name);
      });
}

/// Kbuild compiles such a file to assembly, and makes a #define of each "->NAME VALUE" in that.
void Objects::renew_offsets(const std::string& source, std::vector<std::string> flags) {
  static const llvm::Regex marked(R"(\.ascii.*"->([[:alnum:]_]+) [$#]?([^ ]+))");
  static const llvm::Regex defined("^#define ([[:alnum:]_]+) ([^ ]+)");
  const fs::path header = configuration_->objtree() / "include/generated" /
                          fs::path(source).filename().replace_extension(".h");
  if (!fs::exists(header)) return;
  flags.insert(flags.end(), {"-O2", "-S"});
  const Cache::Entry entry = compile(request_->tree / source, flags);
  const auto values = pairs_in(read_text(entry.folder / output_name), marked);
  if (values == pairs_in(read_text(header), defined)) return;
  std::string text;
  for (const auto& [name, value] : values)
    text.append("#define ").append(name).append(" ").append(value) += '\n';
  workspace_->replace(header, text);
}

Object Objects::bitcode_of(const fs::path& unit, std::vector<std::string> flags) {
  const std::vector<std::string> more = bitcode_flags();
  flags.insert(flags.end(), more.begin(), more.end());
  Cache::Entry entry = compile(unit, flags);
  const auto bytes = llvm::MemoryBuffer::getFile((entry.folder / output_name).string());
  if (!bytes) throw Refusal("the cache is damaged\n  help: remove " + entry.folder.string());
  return {(*bytes)->getBuffer().str(), std::move(entry.inputs)};
}

Object Objects::of_file(const std::string& file) {
  return bitcode_of(request_->tree / file, configuration_->commands.at(file));
}

Object Objects::of_unit(const fs::path& unit, const std::vector<std::string>& more) {
  const auto& commands = configuration_->commands;
  const auto model = commands.lower_bound("mm/memory.c");
  std::vector<std::string> flags = (model != commands.end() ? *model : *commands.rbegin()).second;
  flags.insert(flags.end(), {"-iquote", request_->tree, "-DFP_TREE=1"});
  flags.insert(flags.end(), more.begin(), more.end());
  return bitcode_of(unit, flags);
}

}  // namespace flushproof::front
