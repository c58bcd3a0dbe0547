#include "front/tree/syntax.hpp"

#include <clang-c/Index.h>

#include <flushproof/core/refusal.hpp>
#include <memory>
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

struct Spot {
  CXFile file = nullptr;
  unsigned line = 0;
  unsigned offset = 0;

  explicit Spot(CXSourceLocation location,
                decltype(&clang_getExpansionLocation) resolve = clang_getExpansionLocation) {
    resolve(location, &file, &line, nullptr, &offset);
  }
};

bool is_function(CXCursor cursor) { return cursor.kind == CXCursor_FunctionDecl; }
bool is_record(CXCursor cursor) {
  return (cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_UnionDecl) &&
         clang_isCursorDefinition(cursor) != 0;
}
bool is_symbol(CXCursor cursor) { return is_function(cursor) || cursor.kind == CXCursor_VarDecl; }

/// clang drops the initialiser of a variable whose type it does not know, so this looks for one.
CXSourceRange extent_of(CXCursor cursor) {
  const CXSourceRange extent = clang_getCursorExtent(cursor);
  const Spot end(clang_getRangeEnd(extent));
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

class SyntaxReader {
 public:
  SyntaxReader(CXTranslationUnit unit, const Tree& tree, Syntax& syntax)
      : unit_(unit), tree_(&tree), syntax_(&syntax) {}

  void run() {
    visit_children(clang_getTranslationUnitCursor(unit_), [&](CXCursor cursor) {
      if (is_symbol(cursor)) add_declaration(cursor);
      if (is_record(cursor)) add_record(cursor);
      if (cursor.kind == CXCursor_InclusionDirective) add_inclusion(cursor);
      if (cursor.kind == CXCursor_MacroDefinition) add_macro(cursor);
      if (cursor.kind == CXCursor_MacroExpansion) add_expansion(cursor);
      return false;
    });
    for (unsigned i = 0; i < clang_getNumDiagnostics(unit_); ++i) {
      const std::unique_ptr<void, void (*)(CXDiagnostic)> diagnostic(clang_getDiagnostic(unit_, i),
                                                                     clang_disposeDiagnostic);
      if (clang_getDiagnosticSeverity(diagnostic.get()) >= CXDiagnostic_Error)
        add_error(diagnostic.get());
    }
  }

 private:
  struct File {
    fs::path path;
    bool is_trees = false;
    std::string_view bytes{};
  };

  const File& file_of(CXFile file) {
    const auto [found, first] = files_.try_emplace(file);
    File& known = found->second;
    if (!first) return known;
    // Only -D defines a name in no file.
    known.path = file == nullptr ? "<command line>"
                                 : fs::path(take(clang_getFileName(file))).lexically_normal();
    known.is_trees = tree_->holds(known.path);
    if (!known.is_trees) return known;
    std::size_t size = 0;
    const char* bytes = clang_getFileContents(unit_, file, &size);
    known.bytes = syntax_->files.try_emplace(known.path, bytes, size).first->second;
    return known;
  }

  Position position_of(CXSourceLocation location) {
    const Spot spot(location);
    return {{file_of(spot.file).path, spot.line}, spot.offset};
  }

  Place place_of(CXSourceLocation location) {
    const Position position = position_of(location);
    return {position.file, position.line};
  }

  bool is_trees_text(CXCursor cursor) {
    return file_of(Spot(clang_getCursorLocation(cursor), clang_getSpellingLocation).file).is_trees;
  }

  std::vector<std::string> tokens_of(CXCursor cursor) {
    CXToken* tokens = nullptr;
    unsigned count = 0;
    clang_tokenize(unit_, clang_getCursorExtent(cursor), &tokens, &count);
    std::vector<std::string> words;
    for (const CXToken token : std::span(tokens, count))
      words.push_back(take(clang_getTokenSpelling(unit_, token)));
    clang_disposeTokens(unit_, tokens, count);
    return words;
  }

  void add_declaration(CXCursor cursor) {
    const CXSourceRange extent = extent_of(cursor);
    Declaration declaration{
        {position_of(clang_getRangeStart(extent)), position_of(clang_getRangeEnd(extent))},
        take(clang_getCursorSpelling(cursor)),
        is_function(cursor) && clang_isCursorDefinition(cursor) != 0};
    visit_children(cursor, [&](CXCursor inner) {
      const CXCursor used = clang_getCursorReferenced(inner);
      if (is_symbol(used) && clang_getCursorLinkage(used) != CXLinkage_NoLinkage) {
        const std::string name = take(clang_getCursorSpelling(used));
        declaration.uses.insert(name);
        if (inner.kind == CXCursor_DeclRefExpr && is_trees_text(inner))
          declaration.named_by_tree.insert(name);
      }
      return true;
    });
    declaration.removable =
        is_function(cursor) || clang_isInvalidDeclaration(cursor) != 0 || !declaration.uses.empty();
    syntax_->declarations.push_back(std::move(declaration));
  }

  void add_record(CXCursor cursor) {
    syntax_->records.emplace(take(clang_getTypeSpelling(clang_getCursorType(cursor))),
                             place_of(clang_getCursorLocation(cursor)));
  }

  void add_inclusion(CXCursor cursor) {
    CXFile file = clang_getIncludedFile(cursor);
    syntax_->inclusions.push_back({take(clang_getCursorSpelling(cursor)),
                                   place_of(clang_getCursorLocation(cursor)),
                                   file == nullptr ? fs::path() : file_of(file).path});
  }

  void add_macro(CXCursor cursor) {
    const std::string name = take(clang_getCursorSpelling(cursor));
    syntax_->macros.insert(name);
    macros_[name] = cursor;
    if (!is_trees_text(cursor) && tokens_of(cursor) != std::vector{name, name})
      syntax_->standin_macros[name] = place_of(clang_getCursorLocation(cursor));
  }

  void add_expansion(CXCursor cursor) {
    const CXSourceLocation location = clang_getCursorLocation(cursor);
    const File& file = file_of(Spot(location).file);
    if (!file.is_trees) return;
    const Position at = position_of(location);
    const std::string name = take(clang_getCursorSpelling(cursor));
    const std::size_t next = file.bytes.find_first_not_of(" \t\r\n", at.offset + name.size());
    std::set<std::string> seen;
    expand(name, next != std::string_view::npos && file.bytes[next] == '(', at, seen);
  }

  /// clang records only the outermost macro, so this follows the names in the tree's own.
  void expand(const std::string& name, bool is_called, const Position& at,
              std::set<std::string>& seen) {
    const auto macro = macros_.find(name);
    if (macro == macros_.end() || !seen.insert(name).second) return;
    if (!is_trees_text(macro->second)) {
      const auto standin = syntax_->standin_macros.find(name);
      if (is_called && standin != syntax_->standin_macros.end())
        syntax_->macro_calls.push_back({name, at, standin->second});
      return;
    }
    const std::vector<std::string> words = tokens_of(macro->second);
    for (std::size_t i = 1; i < words.size(); ++i)
      expand(words[i], i + 1 < words.size() ? words[i + 1] == "(" : is_called && i == 1, at, seen);
  }

  void add_error(CXDiagnostic diagnostic) {
    CompileError error{take(clang_getDiagnosticSpelling(diagnostic)),
                       position_of(clang_getDiagnosticLocation(diagnostic))};
    CXDiagnosticSet notes = clang_getChildDiagnostics(diagnostic);
    for (unsigned i = 0; i < clang_getNumDiagnosticsInSet(notes) && error.noted.line == 0; ++i) {
      CXDiagnostic note = clang_getDiagnosticInSet(notes, i);
      const std::string text = take(clang_getDiagnosticSpelling(note));
      if (text.starts_with("previous ") || text.ends_with(" here"))
        error.noted = place_of(clang_getDiagnosticLocation(note));
    }
    syntax_->errors.push_back(std::move(error));
  }

  CXTranslationUnit unit_;
  const Tree* tree_;
  Syntax* syntax_;
  std::map<CXFile, File> files_;
  /// The latest definition of each.
  std::map<std::string, CXCursor> macros_;
};

}  // namespace

void Syntax::read(const fs::path& unit, const std::vector<std::string>& flags, const Tree& tree) {
  std::vector<const char*> arguments{"-ferror-limit=0"};
  for (const std::string& flag : flags) arguments.push_back(flag.c_str());
  const std::unique_ptr<void, void (*)(CXIndex)> index(clang_createIndex(0, 0), clang_disposeIndex);
  const std::unique_ptr<CXTranslationUnitImpl, void (*)(CXTranslationUnit)> parsed(
      clang_parseTranslationUnit(
          index.get(), unit.c_str(), arguments.data(), static_cast<int>(arguments.size()), nullptr,
          0, CXTranslationUnit_KeepGoing | CXTranslationUnit_DetailedPreprocessingRecord),
      clang_disposeTranslationUnit);
  if (!parsed) throw Refusal(unit.string() + ": libclang can't parse it");
  SyntaxReader(parsed.get(), tree, *this).run();
}

}  // namespace flushproof::front
