#include "front/source/slice.hpp"

#include <clang-c/Index.h>

#include <flushproof/refusal.hpp>
#include <map>
#include <memory>
#include <set>
#include <span>

namespace flushproof::front {
namespace {

std::string take(CXString text) {
  const char* characters = clang_getCString(text);
  std::string copy = characters == nullptr ? "" : characters;
  clang_disposeString(text);
  return copy;
}

/// `visit(cursor)` says whether to descend into it.
template <class Visit>
void visit_children(CXCursor parent, Visit visit) {
  const auto trampoline = [](CXCursor cursor, CXCursor, CXClientData data) {
    return (*static_cast<Visit*>(data))(cursor) ? CXChildVisit_Recurse : CXChildVisit_Continue;
  };
  clang_visitChildren(parent, trampoline, &visit);
}

struct Position {
  CXFile file = nullptr;
  unsigned offset = 0;

  explicit Position(CXSourceLocation location) {
    clang_getExpansionLocation(location, &file, nullptr, nullptr, &offset);
  }
  [[nodiscard]] fs::path path() const {
    return fs::path(take(clang_getFileName(file))).lexically_normal();
  }
};

bool is_function(CXCursor cursor) { return cursor.kind == CXCursor_FunctionDecl; }
bool is_symbol(CXCursor cursor) { return is_function(cursor) || cursor.kind == CXCursor_VarDecl; }

struct Declaration {
  std::string name;
  Position begin;
  Position end;
  std::set<std::string> uses{};
  /// A sound variable is left alone: it may share its declaration with others.
  bool removable = false;
};

/// clang drops the initialiser of a variable whose type it does not know, so this looks for one.
CXSourceRange extent_of(CXCursor cursor) {
  const CXSourceRange extent = clang_getCursorExtent(cursor);
  const Position end(clang_getRangeEnd(extent));
  if (is_function(cursor) || clang_isInvalidDeclaration(cursor) == 0 || end.file == nullptr)
    return extent;

  CXTranslationUnit unit = clang_Cursor_getTranslationUnit(cursor);
  std::size_t size = 0;
  const char* bytes = clang_getFileContents(unit, end.file, &size);
  const std::string_view rest = std::string_view(bytes, size).substr(end.offset);
  const std::size_t next = rest.find_first_of("=;\n");
  if (next == std::string_view::npos || rest[next] != '=') return extent;

  const auto at = [&](std::size_t offset) {
    return clang_getLocationForOffset(unit, end.file, static_cast<unsigned>(offset));
  };
  CXToken* tokens = nullptr;
  unsigned count = 0;
  clang_tokenize(unit, clang_getRange(at(end.offset), at(size)), &tokens, &count);
  const std::span all(tokens, count);
  const auto last = std::ranges::find_if(
      all, [&](CXToken token) { return take(clang_getTokenSpelling(unit, token)) == ";"; });
  const CXSourceRange whole =
      last == all.end()
          ? extent
          : clang_getRange(clang_getRangeStart(extent), clang_getTokenLocation(unit, *last));
  clang_disposeTokens(unit, tokens, count);
  return whole;
}

Declaration declaration_at(CXCursor cursor) {
  const CXSourceRange extent = extent_of(cursor);
  Declaration declaration{take(clang_getCursorSpelling(cursor)),
                          Position(clang_getRangeStart(extent)),
                          Position(clang_getRangeEnd(extent))};
  visit_children(cursor, [&](CXCursor inner) {
    const CXCursor used = clang_getCursorReferenced(inner);
    if (is_symbol(used) && clang_getCursorLinkage(used) != CXLinkage_NoLinkage) {
      declaration.uses.insert(take(clang_getCursorSpelling(used)));
    }
    return true;
  });
  declaration.removable =
      is_function(cursor) || clang_isInvalidDeclaration(cursor) != 0 || !declaration.uses.empty();
  return declaration;
}

std::set<std::string> reached_from_outside(const std::vector<Declaration>& declarations,
                                           const fs::path& tree) {
  std::multimap<std::string, const Declaration*> by_name;
  std::vector<std::string> pending;
  for (const Declaration& declaration : declarations) {
    by_name.emplace(declaration.name, &declaration);
    if (!is_within(declaration.begin.path(), tree)) pending.push_back(declaration.name);
  }
  std::set<std::string> reached;
  while (!pending.empty()) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    if (!reached.insert(name).second) continue;
    for (auto [found, last] = by_name.equal_range(name); found != last; ++found) {
      pending.insert(pending.end(), found->second->uses.begin(), found->second->uses.end());
    }
  }
  return reached;
}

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

}  // namespace

void slice(Workspace& workspace, const fs::path& unit, const std::vector<std::string>& flags,
           const fs::path& tree, const fs::path& empty_headers) {
  std::vector<const char*> arguments{"-ferror-limit=0"};
  for (const std::string& flag : flags) arguments.push_back(flag.c_str());
  const std::unique_ptr<void, void (*)(CXIndex)> index(clang_createIndex(0, 0), clang_disposeIndex);
  const std::unique_ptr<CXTranslationUnitImpl, void (*)(CXTranslationUnit)> parsed(
      clang_parseTranslationUnit(
          index.get(), unit.c_str(), arguments.data(), static_cast<int>(arguments.size()), nullptr,
          0, CXTranslationUnit_KeepGoing | CXTranslationUnit_DetailedPreprocessingRecord),
      clang_disposeTranslationUnit);
  if (!parsed) throw Refusal(unit.string() + ": libclang can't parse it");

  std::vector<Declaration> declarations;
  visit_children(clang_getTranslationUnitCursor(parsed.get()), [&](CXCursor cursor) {
    if (is_symbol(cursor)) declarations.push_back(declaration_at(cursor));
    if (cursor.kind == CXCursor_InclusionDirective && clang_getIncludedFile(cursor) == nullptr &&
        is_within(Position(clang_getCursorLocation(cursor)).path(), tree)) {
      const auto header =
          (empty_headers / take(clang_getCursorSpelling(cursor))).lexically_normal();
      if (is_within(header, empty_headers)) write_text(header, "");
    }
    return false;
  });

  const std::set<std::string> reached = reached_from_outside(declarations, tree);
  std::map<fs::path, std::string> edited;
  for (const Declaration& dead : declarations) {
    if (reached.contains(dead.name) || !dead.removable) continue;
    if (dead.begin.file != dead.end.file || dead.begin.offset >= dead.end.offset) continue;
    const auto [text, first] = edited.try_emplace(dead.begin.path());
    if (first) {
      // The offsets are into the bytes as clang read them.
      std::size_t size = 0;
      const char* bytes = clang_getFileContents(parsed.get(), dead.begin.file, &size);
      text->second.assign(bytes, size);
    }
    blank(text->second, dead.begin.offset, dead.end.offset);
  }
  for (const auto& [path, text] : edited) workspace.replace(path, text);
}

}  // namespace flushproof::front
