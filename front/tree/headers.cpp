#include "front/tree/headers.hpp"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <deque>

namespace flushproof::front {
namespace {

bool is_readable_text(const fs::path& file) {
  std::error_code unreadable;
  return fs::is_regular_file(file, unreadable) && fs::file_size(file, unreadable) <= max_file_size;
}

std::string macro_pattern(const std::string& name) {
  return "^#[ \t]*define[ \t]+" + name + "([ \t(]|$)";
}

}  // namespace

RealHeaders::RealHeaders(const Tree& tree, Arch arch, const Syntax& syntax)
    : root_(tree.root), arch_(arch) {
  std::set<fs::path> seen;
  std::deque<fs::path> pending;
  const auto add = [&](const std::optional<fs::path>& file) {
    if (file && is_readable_text(*file) && seen.insert(*file).second) pending.push_back(*file);
  };
  for (const auto& file : syntax.files) add(file.first);
  for (const Inclusion& inclusion : syntax.inclusions) add(resolve(inclusion.name));

  const llvm::Regex include("^#[ \t]*include[ \t]*([<\"])([^>\"]+)");
  for (; !pending.empty(); pending.pop_front()) {
    const fs::path& file = pending.front();
    for (const std::string_view line :
         split(files_.emplace_back(file, read_text(file)).second, '\n')) {
      llvm::SmallVector<llvm::StringRef> groups;
      if (!line.starts_with('#') || line.find("include") == std::string_view::npos ||
          !include.match(line, &groups))
        continue;
      add(groups[1] == "<" ? resolve(groups[2].str())
                           : (file.parent_path() / groups[2].str()).lexically_normal());
    }
  }
}

std::optional<fs::path> RealHeaders::resolve(const std::string& name) const {
  const fs::path own = root_ / "arch" / flushproof::name(arch_);
  const std::string generic = name.starts_with("asm/") ? "asm-generic" + name.substr(3) : name;
  for (const fs::path& file : {own / "include" / name, own / "include/uapi" / name,
                               root_ / "include" / generic, root_ / "include/uapi" / generic}) {
    if (is_within(file.lexically_normal(), root_) && is_readable_text(file))
      return file.lexically_normal();
  }
  return std::nullopt;
}

std::optional<Quotation> RealHeaders::find(const std::string& word, const std::string& pattern,
                                           const Place* after) const {
  const llvm::Regex wanted(pattern);
  // "#define f f" and "struct f;" only announce something.
  const llvm::Regex announcement("define[ \t]+" + word + "[ \t]+" + word +
                                 "$|^(struct|union|enum) " + word + ";");
  for (const auto& [file, text] : files_) {
    if ((after != nullptr && file != after->file) || text.find(word) == std::string::npos) continue;
    const auto lines = split(text, '\n');
    for (unsigned i = after == nullptr ? 0 : after->line; i < lines.size(); ++i) {
      if (after != nullptr && lines[i].starts_with('}')) break;
      if (lines[i].find(word) == std::string_view::npos || !wanted.match(lines[i]) ||
          announcement.match(lines[i]))
        continue;
      Quotation found{{file, i + 1}, std::string(trim(lines[i]))};
      // Parameters may go on over several lines.
      while (std::ranges::count(found.text, '(') > std::ranges::count(found.text, ')') &&
             found.text.ends_with(',') && ++i < lines.size()) {
        found.text.append(" ").append(trim(lines[i]));
      }
      std::ranges::replace(found.text, '\t', ' ');
      const auto extra =
          std::ranges::unique(found.text, [](char a, char b) { return a == ' ' && b == ' '; });
      found.text.erase(extra.begin(), extra.end());
      return found;
    }
  }
  return std::nullopt;
}

std::optional<Quotation> RealHeaders::find_macro(const std::string& name) const {
  return find(name, macro_pattern(name));
}

/// Linux's layout is regular enough: only an enumerator is indented.
std::optional<Quotation> RealHeaders::find_name(const std::string& name) const {
  const std::string declaration =
      "^([A-Za-z_}][^(=]*[ \t*]|typedef.*[ \t*])?" + name + "(\\(|( __[a-z_]+)*([;[]| =))";
  const std::string declared_by_macro =
      "^(static |extern )?(DECLARE|DEFINE)_[A-Z_]*\\((.*, *)?" + name + "[,)]";
  const std::string enumerator = "^\t" + name + "[ \t]*(,|=[^;]*$|/\\*|$)";
  return find(name,
              macro_pattern(name) + "|" + declaration + "|" + declared_by_macro + "|" + enumerator);
}

std::optional<Quotation> RealHeaders::find_record(const std::string& record) const {
  return find(record, "^(typedef )?" + record + " *\\{");
}

std::optional<Quotation> RealHeaders::find_field(const std::string& record,
                                                 const std::string& name) const {
  const auto start = find_record(record);
  if (!start) return std::nullopt;
  return find(name, "^[ \t]+[A-Za-z_}][^/]*[ \t*]" + name + "[ ;,:[)]", &*start);
}

}  // namespace flushproof::front
