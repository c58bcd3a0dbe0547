#include "front/defaults.hpp"

#include <llvm/Support/Regex.h>

#include <flushproof/core/refusal.hpp>

#include "support/text.hpp"

namespace flushproof::front {
namespace {

/// A comment with something like our name, and then an option.
bool is_near_miss(std::string_view line) {
  constexpr unsigned most_typos = 2;
  static const llvm::Regex pattern(
      R"((^[ \t]*|(//|/\*|^[ \t]*\*)[/*! \t]*)(flush[ _-]proof|[a-z]+))"
      R"(([ _-]?(options?|defaults?|args|flags))?[ \t]*[:;=]?[ \t]*(--[a-z]|-[DI][ A-Z_]))",
      llvm::Regex::IgnoreCase);
  llvm::SmallVector<llvm::StringRef> groups;
  return line.find('-') != std::string_view::npos && pattern.match(line, &groups) &&
         groups[3].edit_distance_insensitive("flushproof") <= most_typos;
}

}  // namespace

std::optional<Defaults> defaults_in(const std::string& text, const std::string& file) {
  constexpr std::string_view keyword = "flushproof:";
  constexpr std::size_t longest_looked_at = 300;
  std::optional<Defaults> found;
  unsigned number = 0;
  for (const std::string_view line : split(text, '\n')) {
    const std::string where = file + ":" + std::to_string(++number);
    const std::string_view comment = trim(line).starts_with("//") ? trim(trim(line).substr(2)) : "";
    if (comment.starts_with(keyword)) {
      if (found) throw Refusal(where + ": a second line of defaults, after " + found->where);
      found = Defaults{std::string(comment.substr(keyword.size())), where};
    } else if (is_near_miss(line.substr(0, longest_looked_at))) {
      throw Refusal(where +
                    ": these options would have no effect\n"
                    "  help: a line of defaults stands alone, and begins \"// flushproof:\"");
    }
  }
  return found;
}

}  // namespace flushproof::front
