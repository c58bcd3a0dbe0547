#include "front/patch/diff.hpp"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <span>

#include <flushproof/core/refusal.hpp>

namespace flushproof::front {
namespace {

/// "+++ b/mm/gup.c\tDATE" gives "b/mm/gup.c".
std::string file_named_in(std::string_view line) {
  return std::string(line.substr(0, line.find('\t')).substr(4));
}

/// Whether the lines go on as a hunk's do, and change something. A signature's rule, a list's
/// footer and the next file's header do not.
bool changes_more(std::span<const std::string_view> lines) {
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string_view line = lines[i];
    if (line.empty() || line[0] == ' ' || line[0] == '\\') continue;
    const bool is_rule =
        line.starts_with("--") && line.find_first_not_of("- ") == std::string_view::npos;
    const bool is_header =
        line.starts_with("--- ") && i + 1 < lines.size() && lines[i + 1].starts_with("+++ ");
    return (line[0] == '+' || line[0] == '-') && !is_rule && !is_header &&
           !line.starts_with("-----");
  }
  return false;
}

/// What is wrong with a line outside every hunk, if it is part of another kind of diff.
std::string_view other_format(std::string_view line, std::string_view next) {
  constexpr std::size_t enough = 200;
  static const std::array<std::pair<llvm::Regex, std::string_view>, 5> formats{
      {{llvm::Regex("^\x1b\\[[0-9;]*m(@@ -|diff |--- |\\+\\+\\+ )"),
        "has colour codes\n  help: make it with --no-color"},
       {llvm::Regex(R"(^\*\*\* [0-9]+(,[0-9]+)? \*\*\*\*$)"),
        "has a context diff\n  help: make it with diff -u"},
       {llvm::Regex("^@@@+ -[0-9]"),
        "has a merge's combined diff\n  help: diff it against one parent"},
       {llvm::Regex("^([ \t]+|<[^@]*>)@@ -[0-9]+(,[0-9]+)? \\+[0-9]"),
        "has a diff that is indented, or is HTML"},
       {llvm::Regex("^begin(-base64)? [0-7]{3,4} [^ ]+$"), "has a uuencoded file"}}};
  static const llvm::Regex command("^[0-9]+(,[0-9]+)?[acd][0-9]+(,[0-9]+)?$");
  for (const auto& [pattern, problem] : formats) {
    if (pattern.match(line.substr(0, enough))) return problem;
  }
  const bool is_normal = (next.starts_with('<') || next.starts_with('>')) && command.match(line);
  return is_normal ? "has a diff without context\n  help: make it with diff -u" : "";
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

void require_readable(std::string_view text) {
  const std::vector<std::string_view> lines = split(text, '\n');
  const std::vector<Hunk> hunks = hunks_in(text);
  auto hunk = hunks.begin();
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (hunk == hunks.end() || lines[i] != hunk->header) {
      const auto problem = other_format(lines[i], i + 1 < lines.size() ? lines[i + 1] : "");
      if (!problem.empty()) throw Refusal(std::string(problem));
      continue;
    }
    for (std::size_t left = hunk->lines.size(); left > 0;) {
      if (!lines[++i].starts_with('\\')) --left;
    }
    if (changes_more(std::span(lines).subspan(i + 1))) {
      throw Refusal("a hunk of " + hunk->file + " (" + range_of(*hunk) +
                    ") is miscounted: more changed lines follow it\n"
                    "  help: make the diff again, or mend it with recountdiff");
    }
    ++hunk;
  }
}

std::string range_of(const Hunk& hunk) {
  return hunk.header.substr(0, hunk.header.find("@@", 2) + 2);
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
