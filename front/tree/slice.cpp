#include "front/tree/slice.hpp"

#include <deque>

#include "front/patch/outline.hpp"

namespace flushproof::front {
namespace {

/// Keeps newlines and preprocessor directives, whose #if may close outside the range.
void blank(std::string& text, std::size_t begin, std::size_t end) {
  bool line_start = false;
  bool directive = false;
  bool comment = false;
  const std::string original = text.substr(begin, end - begin) + '\0';
  for (std::size_t i = 0; begin + i < end; ++i) {
    const char c = original[i];
    if (c == '/' && original[i + 1] == '*') comment = true;
    if (c == '*' && original[i + 1] == '/') comment = false;
    if (line_start && c == '#' && !comment) directive = true;
    if (c == '\n') {
      const std::string_view line = trim(std::string_view(original).substr(0, i));
      directive = directive && (comment || line.ends_with('\\') || line.ends_with("\\\r"));
    } else if (!directive) {
      text[begin + i] = ' ';
    }
    line_start = c == '\n' || (line_start && (c == ' ' || c == '\t'));
  }
}

/// The word before the parameters. It is none in "DEFINE_PER_CPU(int, x)" or "module_init(f)",
/// which are macros that may declare anything.
std::string function_named_in(const std::vector<std::string>& head) {
  std::string name;
  int depth = 0;
  for (std::size_t i = 1; i < head.size() && head[i] != "{"; ++i) {
    // An annotation such as __acquires(lock) follows the parameters.
    const bool trails = i >= 2 && head[i - 2] == ")" && head[i - 1].starts_with("__");
    if (head[i] == "(" && depth == 0 && (name.empty() || !trails)) name = i >= 2 ? head[i - 1] : "";
    if (head[i] == "(") ++depth;
    if (head[i] == ")") --depth;
  }
  return std::ranges::any_of(name, [](char c) { return c >= 'a' && c <= 'z'; }) ? name : "";
}

std::vector<std::size_t> line_offsets(std::string_view bytes) {
  std::vector<std::size_t> offsets{0, 0};
  for (const std::string_view line : split(bytes, '\n'))
    offsets.push_back(std::min(offsets.back() + line.size() + 1, bytes.size()));
  return offsets;
}

}  // namespace

Slice::Slice(Workspace& workspace, const std::vector<Unit>& units, Tree tree,
             const fs::path& empty_headers)
    : tree_(std::move(tree)) {
  for (const Unit& unit : units) {
    std::vector<std::string> flags = unit.flags;
    flags.insert(flags.end(), {"-ivfsoverlay", workspace.overlay()});
    syntax_.read(unit.file, flags, tree_);
  }
  make_empty_headers(empty_headers);
  for (const auto& file : syntax_.files) read_heads(file.first, workspace.read(file.first));
  find_reached();
  find_dead();

  std::map<fs::path, std::string> edited;
  for (const Stretch& dead : dead_) {
    const fs::path& file = dead.begin.file;
    blank(edited.try_emplace(file, syntax_.files.at(file)).first->second, dead.begin.offset,
          dead.end.offset);
  }
  for (const auto& [file, text] : edited) workspace.replace(file, text);
}

void Slice::make_empty_headers(const fs::path& folder) {
  for (const Inclusion& inclusion : syntax_.inclusions) {
    const fs::path header = (folder / inclusion.name).lexically_normal();
    if (!inclusion.file.empty() || !tree_.holds(inclusion.at.file) || !is_within(header, folder))
      continue;
    write_text(header, "");
    std::erase_if(syntax_.errors, [&](const CompileError& error) {
      return error.message.starts_with("'" + inclusion.name + "' file not found");
    });
  }
}

void Slice::read_heads(const fs::path& file, const std::string& text) {
  const Outline lines = outline_of(text);
  const std::vector<std::size_t> offsets = line_offsets(syntax_.files.at(file));
  const auto start_of = [&](unsigned line) {
    return Position{{file, line}, offsets[std::min<std::size_t>(line, offsets.size() - 1)]};
  };
  for (unsigned number = 1; number < lines.size(); ++number) {
    const SourceLine::Kind kind = lines[number].kind;
    if (kind != SourceLine::Kind::head && kind != SourceLine::Kind::declaration) continue;
    const unsigned last = std::max(number, lines[number].within.last);
    std::vector<std::string> tokens;
    unsigned last_of_head = number;
    for (unsigned line = number; line <= last; ++line) {
      if (lines[line].kind != kind) continue;
      tokens.insert(tokens.end(), lines[line].tokens.begin(), lines[line].tokens.end());
      last_of_head = line;
    }
    const bool has_body = kind == SourceLine::Kind::head;
    if (const std::string name = function_named_in(tokens);
        !name.empty() &&
        (has_body || std::ranges::count(tokens, "{") + std::ranges::count(tokens, "=") == 0)) {
      Position end = start_of(last + 1);
      --end.offset;
      heads_.push_back({{start_of(number), end}, name, last_of_head, has_body});
    }
    number = last;
  }
}

/// Breadth first and from the entry points first, so that each path is a short one from there.
void Slice::find_reached() {
  std::multimap<std::string, const Declaration*> by_name;
  std::vector<std::string> roots{"fp_main", "fp_setup", "fp_final"};
  for (const Declaration& declaration : syntax_.declarations) {
    by_name.emplace(declaration.name, &declaration);
    if (!tree_.holds(declaration.begin.file)) roots.push_back(declaration.name);
  }
  for (const std::string& root : roots) {
    if (!reached_from_.try_emplace(root).second) continue;
    for (std::deque pending{root}; !pending.empty(); pending.pop_front()) {
      for (auto [found, last] = by_name.equal_range(pending.front()); found != last; ++found) {
        for (const std::string& used : found->second->uses) {
          if (reached_from_.try_emplace(used, pending.front()).second) pending.push_back(used);
        }
      }
    }
  }
}

void Slice::find_dead() {
  for (const Declaration& declaration : syntax_.declarations) {
    if (!reached_from_.contains(declaration.name) && declaration.removable &&
        declaration.begin.file == declaration.end.file &&
        declaration.begin.offset < declaration.end.offset) {
      dead_.push_back(declaration);
    }
  }
  for (const Head& head : heads_) {
    if (std::ranges::any_of(syntax_.errors,
                            [&](const CompileError& error) { return head.begins_with(error.at); }))
      settle_garbled(head);
  }
}

/// A stand-in macro of the same name, or an unknown annotation, keeps clang from seeing a function.
/// It goes or stays as a whole, whatever clang took its pieces for.
void Slice::settle_garbled(const Head& head) {
  const auto macro = std::ranges::find_if(syntax_.macro_calls, [&](const MacroCall& call) {
    return call.name == head.name && head.begins_with(call.at);
  });
  const bool is_replaced = macro != syntax_.macro_calls.end();
  // A macro that calls another function gives this one that name.
  const bool shares_lines =
      std::ranges::any_of(syntax_.declarations, [&](const Declaration& other) {
        return other.name != head.name && other.has_body && head.contains(other.begin) &&
               (!is_replaced || other.begin.offset > macro->at.offset);
      });
  if (shares_lines || (!is_replaced && !head.has_body)) return;
  if (is_replaced || !reached_from_.contains(head.name)) {
    dead_.push_back(head);
  } else {
    std::erase_if(dead_, [&](const Stretch& piece) { return head.contains(piece.begin); });
  }
}

bool Slice::keeps(const Position& at) const {
  return std::ranges::none_of(dead_, [&](const Stretch& dead) { return dead.contains(at); });
}

std::vector<std::string> Slice::path_to(const Position& at) const {
  std::string name;
  for (const Declaration& declaration : syntax_.declarations) {
    if (declaration.contains(at)) name = declaration.name;
  }
  for (const Head& head : heads_) {
    if (head.contains(at) && !reached_from_.contains(name)) name = head.name;
  }
  std::vector<std::string> path;
  for (; reached_from_.contains(name); name = reached_from_.at(name))
    path.insert(path.begin(), name);
  return path;
}

std::multimap<std::string, fs::path> Slice::functions() const {
  std::multimap<std::string, fs::path> files;
  for (const Head& head : heads_) {
    if (head.has_body) files.emplace(head.name, head.begin.file);
  }
  return files;
}

std::map<std::string, Replacement> Slice::replacements() const {
  std::map<std::string, Place> functions;
  std::vector<const Declaration*> kept;
  for (const Declaration& declaration : syntax_.declarations) {
    if (!declaration.has_body) continue;
    if (!tree_.holds(declaration.begin.file)) {
      functions.emplace(declaration.name, declaration.begin);
    } else if (keeps(declaration.begin)) {
      kept.push_back(&declaration);
    }
  }

  std::map<std::string, Replacement> replaced;
  for (const Declaration* caller : kept) {
    for (const std::string& name : caller->named_by_tree) {
      if (functions.contains(name)) replaced[name].standin = functions.at(name);
    }
    for (const MacroCall& call : syntax_.macro_calls) {
      if (caller->contains(call.at)) replaced[call.name].standin = call.macro;
    }
  }
  // Whoever calls it: the scenario itself may be calling a macro where it means the real function.
  for (const Head& head : heads_) {
    const auto& standins =
        syntax_.standin_macros.contains(head.name) ? syntax_.standin_macros : functions;
    if (!head.has_body || !standins.contains(head.name)) continue;
    Replacement& replacement = replaced[head.name];
    if (!replacement.real) replacement = {standins.at(head.name), head.begin};
  }
  return replaced;
}

}  // namespace flushproof::front
