#include "front/kbuild/index.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "support/text.hpp"

namespace flushproof::front {
namespace {

std::vector<llvm::StringRef> identifiers_in(llvm::StringRef text) {
  const auto is_part = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  std::vector<llvm::StringRef> found;
  while (!(text = text.drop_until(is_part)).empty())
    text = text.drop_front(found.emplace_back(text.take_while(is_part)).size());
  return found;
}

}  // namespace

/// In Linux's style a definition begins in the first column, and little else does.
void Index::add(const std::string& file, std::string_view text) {
  for (const llvm::StringRef line : split(text, '\n')) {
    if (line.empty() || (!llvm::isAlpha(line[0]) && line[0] != '_') ||
        line.starts_with("extern ") || line.ends_with(":") || line.starts_with("EXPORT_")) {
      continue;
    }
    const llvm::StringRef head = line.take_until([](char c) { return c == '=' || c == '['; });
    std::vector<llvm::StringRef> names = identifiers_in(head.split('(').first);
    if (names.empty()) continue;
    const bool is_macro = names.back().starts_with("DEFINE_") ||
                          names.back().starts_with("DECLARE_") || names.back().ends_with("_HEAD");
    const bool is_function = !is_macro && head.contains('(') && !line.contains('=');
    if (is_function && line.ends_with(";")) continue;
    if (is_function) {
      names = {names.back()};
      functions_[file].push_back(names.back().str());
    } else {
      names = identifiers_in(head);
    }
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (i > 0 && names[i - 1] == "struct") continue;
      mentions_.emplace(
          names[i], Mention{file, line.starts_with("static "), line.contains("weak"), is_function});
    }
  }
}

std::vector<Index::Mention> Index::definitions_of(const std::string& name) const {
  std::vector<Mention> found;
  const auto [first, last] = mentions_.equal_range(name);
  for (auto row = first; row != last; ++row) found.push_back(row->second);
  std::ranges::sort(found, {},
                    [](const Mention& it) { return std::tie(it.is_static, it.is_weak, it.file); });
  return found;
}

}  // namespace flushproof::front
