#include "front/patch/diff.hpp"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <flushproof/core/refusal.hpp>

namespace flushproof::front {
namespace {

/// "+++ b/mm/gup.c\tDATE" gives "mm/gup.c".
std::string file_named_in(std::string_view line) {
  line = line.substr(0, line.find('\t')).substr(4);
  return std::string(line.substr(line.find('/') + 1));
}

}  // namespace

std::vector<Hunk> hunks_in(std::string_view diff) {
  const llvm::Regex header("^@@ -([0-9]+)(,([0-9]+))? \\+([0-9]+)(,([0-9]+))? @@");
  std::vector<Hunk> hunks;
  std::string file;
  long old_left = 0;
  long new_left = 0;
  for (const std::string_view line : split(diff, '\n')) {
    // Mailers strip the space of an empty line of context.
    const char mark = line.empty() ? ' ' : line.front();
    llvm::SmallVector<llvm::StringRef> groups;
    if ((old_left > 0 || new_left > 0) && (mark == ' ' || mark == '-' || mark == '+')) {
      hunks.back().lines.emplace_back(line.empty() ? " " : line);
      old_left -= mark == '+' ? 0 : 1;
      new_left -= mark == '-' ? 0 : 1;
    } else if (line.starts_with("--- ") || line.starts_with("+++ ")) {
      if (!line.substr(4).starts_with("/dev/null")) file = file_named_in(line);
    } else if (mark == '@' && header.match(line, &groups)) {
      const auto number = [&](std::size_t group) {
        unsigned value = 0;
        return groups[group].getAsInteger(10, value) ? 1 : value;
      };
      hunks.push_back({file, std::string(line), number(1), number(4)});
      old_left = number(3);
      new_left = number(6);
    }
  }
  return hunks;
}

std::vector<Hunk> hunks_between(Workspace& workspace, std::string_view before,
                                std::string_view after) {
  const fs::path folder = workspace.scratch("diff");
  write_text(folder / "before", before);
  write_text(folder / "after", after);
  // It fails whenever the two differ.
  const Finished git =
      workspace.run("git", {"-C", folder, "diff", "--no-index", "--text", "before", "after"});
  std::vector<Hunk> hunks = hunks_in(git.output);
  if (hunks.empty() && before != after) throw Refusal("git diff fails: " + git.errors);
  return hunks;
}

}  // namespace flushproof::front
