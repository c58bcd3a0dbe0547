#include "front/protocols.hpp"

#include <llvm/Support/FileSystem.h>

#include <algorithm>
#include <flushproof/core/refusal.hpp>

#include "support/text.hpp"

namespace flushproof::front {
namespace {

/// The first line of the scenario's opening comment.
std::string summary_of(const fs::path& scenario) {
  const std::string text = read_text(scenario);
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(" * ")) return std::string(line.substr(3));
  }
  return "";
}

/// An installed program has its own copy, wherever the prefix has been moved to. Any other uses
/// the checkout that it was built from.
fs::path find_data() {
  const fs::path home = fs::path(llvm::sys::fs::getMainExecutable("", nullptr)).parent_path();
  const fs::path installed = (home / FLUSHPROOF_INSTALLED_DATA).lexically_normal();
  std::error_code unreadable;
  if (!fs::equivalent(home, FLUSHPROOF_BUILD_FOLDER, unreadable) &&
      fs::is_directory(installed / "protocols", unreadable)) {
    return fs::canonical(installed);
  }
  if (fs::is_directory(FLUSHPROOF_CHECKOUT "/protocols", unreadable)) return FLUSHPROOF_CHECKOUT;
  throw Refusal("the protocols and headers are missing from " + installed.string() +
                "\n  help: install with cmake --install, and move the prefix only as a whole");
}

const fs::path& data_folder() {
  static const fs::path folder = find_data();
  return folder;
}

fs::path known_bugs_folder() { return protocols_folder() / "known-bugs"; }

}  // namespace

fs::path protocols_folder() { return data_folder() / "protocols"; }
fs::path runtime_folder() { return data_folder() / "runtime"; }

std::optional<fs::path> built_in_folder(const std::string& name) {
  for (const fs::path& parent : {protocols_folder(), known_bugs_folder()}) {
    if (std::error_code unreadable; fs::exists(parent / name / "scenario.c", unreadable))
      return parent / name;
  }
  return std::nullopt;
}

std::vector<Described> variants_in(const fs::path& folder) {
  std::vector<Described> variants;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    if (file.extension() != ".patch") continue;
    const std::string text = read_text(file);
    variants.push_back({file.stem(), text.substr(0, text.find('\n'))});
  }
  std::ranges::sort(variants, {}, &Described::name);
  return variants;
}

std::vector<Protocol> built_in_protocols() {
  std::vector<Protocol> protocols;
  for (const fs::path& folder : fs::directory_iterator(protocols_folder())) {
    if (!fs::exists(folder / "scenario.c")) continue;
    protocols.push_back({{folder.filename(), summary_of(folder / "scenario.c")},
                         variants_in(folder),
                         fs::exists(folder / "tree.c"),
                         !fs::exists(folder / "kernel.c")});
  }
  std::ranges::sort(protocols, {}, &Protocol::name);
  return protocols;
}

std::vector<KnownBug> known_bugs() {
  std::vector<KnownBug> bugs;
  const fs::path table = known_bugs_folder() / "index.tsv";
  const std::string text = read_text(table);
  const auto lines = split(text, '\n');
  for (std::size_t row = 1; row < lines.size(); ++row) {
    if (lines[row].empty()) continue;
    const auto cells = split(lines[row], '\t');
    if (cells.size() != 5) {
      throw Refusal(table.string() + ":" + std::to_string(row + 1) +
                    ": expected name, protocol, variant, options and summary");
    }
    const auto cell = [&](std::size_t column) { return std::string(cells[column]); };
    bugs.push_back({{cell(0), cell(4)}, cell(1), cell(2), cell(3)});
  }
  std::ranges::sort(bugs, {}, &KnownBug::name);
  return bugs;
}

std::vector<Protocol> main_protocols() {
  std::vector<Protocol> protocols = built_in_protocols();
  for (const KnownBug& bug : known_bugs()) {
    const auto host = std::ranges::find(protocols, bug.protocol, &Protocol::name);
    if (host == protocols.end()) continue;
    std::erase_if(host->variants, [&](const Described& each) { return each.name == bug.variant; });
  }
  return protocols;
}

}  // namespace flushproof::front
