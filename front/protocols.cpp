#include "front/protocols.hpp"

#include <llvm/Support/FileSystem.h>

#include <algorithm>
#include <flushproof/refusal.hpp>

#include "front/source/text.hpp"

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
fs::path find_protocols() {
  const fs::path home = fs::path(llvm::sys::fs::getMainExecutable("", nullptr)).parent_path();
  const fs::path installed = (home / FLUSHPROOF_INSTALLED_PROTOCOLS).lexically_normal();
  std::error_code unreadable;
  if (!fs::equivalent(home, FLUSHPROOF_BUILD_FOLDER, unreadable) &&
      fs::is_directory(installed, unreadable)) {
    return fs::canonical(installed);
  }
  if (fs::is_directory(FLUSHPROOF_CHECKOUT_PROTOCOLS, unreadable))
    return FLUSHPROOF_CHECKOUT_PROTOCOLS;
  throw Refusal("the protocols and headers are missing from " + installed.string() +
                "\n  help: install with cmake --install, and move the prefix only as a whole");
}

}  // namespace

fs::path protocols_folder() {
  static const fs::path folder = find_protocols();
  return folder;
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
                         fs::exists(folder / "tree.c")});
  }
  std::ranges::sort(protocols, {}, &Protocol::name);
  return protocols;
}

std::vector<KnownBug> known_bugs() {
  std::vector<KnownBug> bugs;
  for (const fs::path& folder : fs::directory_iterator(protocols_folder())) {
    const fs::path table = folder / "known-bugs.tsv";
    if (!fs::exists(table)) continue;
    const std::string text = read_text(table);
    const auto lines = split(text, '\n');
    for (std::size_t row = 1; row < lines.size(); ++row) {
      if (lines[row].empty()) continue;
      const auto cells = split(lines[row], '\t');
      if (cells.size() != 4) {
        throw Refusal(table.string() + ":" + std::to_string(row + 1) +
                      ": expected name, variant, options and summary");
      }
      const auto cell = [&](std::size_t column) { return std::string(cells[column]); };
      bugs.push_back({{cell(0), cell(3)}, folder.filename(), cell(1), cell(2)});
    }
  }
  std::ranges::sort(bugs, {}, &KnownBug::name);
  return bugs;
}

std::vector<Protocol> main_protocols() {
  std::vector<Protocol> protocols = built_in_protocols();
  for (const KnownBug& bug : known_bugs()) {
    std::erase_if(protocols, [&](const Protocol& protocol) { return protocol.name == bug.name; });
    const auto host = std::ranges::find(protocols, bug.protocol, &Protocol::name);
    if (host == protocols.end()) continue;
    std::erase_if(host->variants, [&](const Described& each) { return each.name == bug.variant; });
  }
  return protocols;
}

}  // namespace flushproof::front
