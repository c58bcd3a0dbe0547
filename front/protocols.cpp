#include "front/protocols.hpp"

#include <algorithm>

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

}  // namespace

fs::path protocols_folder() { return FLUSHPROOF_PROTOCOLS; }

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

}  // namespace flushproof::front
