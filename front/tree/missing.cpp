#include "front/tree/missing.hpp"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include "front/patch/outline.hpp"
#include "front/protocols.hpp"
#include "front/tree/headers.hpp"

namespace flushproof::front {
namespace {

/// The pattern's groups, or none if it does not match.
std::vector<std::string> groups_in(const std::string& message, const std::string& pattern) {
  llvm::SmallVector<llvm::StringRef> groups;
  if (!llvm::Regex(pattern).match(message, &groups)) return {};
  return {groups.begin(), groups.end()};
}

struct Lack {
  /// Such as "undeclared function f".
  std::string what;
  std::optional<Quotation> real;
  std::string help;
};

class Explainer {
 public:
  Explainer(const Slice& slice, Arch arch, std::function<std::string(const fs::path&)> name_file)
      : slice_(&slice),
        headers_(slice.tree(), arch, slice.syntax()),
        name_file_(std::move(name_file)) {}

  std::string run() {
    constexpr std::size_t most_shown = 12;
    std::set<std::string> known;
    std::set<std::string> lines;
    std::string text;
    const CompileError* other = nullptr;
    for (const CompileError& error : slice_->syntax().errors) {
      if (!slice_->keeps(error.at)) continue;
      const std::optional<Lack> lack = lack_behind(error);
      if (!lack && other == nullptr) other = &error;
      // A function or local whose declaration has failed is undeclared too.
      if (!lack || (lack->real ? lines.contains(where(*lack->real))
                               : !lines.empty() && lack->what.starts_with("undeclared name")))
        continue;
      lines.insert(where(error.at));
      if (known.insert(lack->what).second && known.size() <= most_shown)
        text += entry(error, *lack);
      // Without a file, most of what follows is noise.
      if (lack->what.starts_with("missing ") || known.size() > most_shown) break;
    }
    if (known.size() > most_shown) text += "\n\nThere are more.";
    // Other errors mostly follow from a missing name.
    if (text.empty() && other != nullptr && slice_->tree().holds(other->at.file)) {
      text = entry(
          *other,
          {other->message, {}, "see whether a stand-in on that line differs from the real thing"});
    }
    return text;
  }

 private:
  [[nodiscard]] std::string where(const Place& place) const {
    return name_file_(place.file) + ":" + std::to_string(place.line);
  }

  [[nodiscard]] bool is_users(const fs::path& file) const {
    return !slice_->tree().holds(file) && !is_within(file, runtime_folder());
  }

  /// The #include lines that lead to a place, from the last one in a file of the user's.
  [[nodiscard]] std::vector<Place> inclusions_of(const Place& place) const {
    const auto& all = slice_->syntax().inclusions;
    std::vector<Place> chain{place};
    while (!is_users(chain.front().file) && chain.size() <= all.size()) {
      const auto first = std::ranges::find(all, chain.front().file, &Inclusion::file);
      if (first == all.end()) break;
      chain.insert(chain.begin(), first->at);
    }
    return chain;
  }

  [[nodiscard]] std::string entry(const CompileError& error, const Lack& lack) const {
    std::vector<std::string> path = slice_->path_to(error.at);
    if (path.empty()) {
      for (const Place& place : inclusions_of(error.at)) path.push_back(where(place));
    }
    std::string text =
        "\n\n" + where(error.at) + ": " + lack.what + "\n  reached by: " + llvm::join(path, " > ");
    if (lack.real)
      text += "\n  the tree has it at " + where(*lack.real) + ":\n    " + lack.real->text;
    return text + "\n  help: " + lack.help;
  }

  /// `standin` is the C to write.
  [[nodiscard]] Lack to_define(const CompileError& error, const std::string& what,
                               const std::optional<Quotation>& real,
                               const std::string& standin) const {
    const Place first = inclusions_of(error.at).front();
    std::string help = !is_users(first.file)
                           ? "include this file from one of your own, and above that write"
                           : "above " + where(first) + ", write";
    help += "\n    " + standin;
    if (real && slice_->syntax().files.contains(real->file)) {
      help +=
          "\n  That file is read, but too late or with this line under a false #if. So better\n  "
          "include it sooner, or define the option.";
    } else if (real) {
      help +=
          "\n  or, if that header needs little else, #include \"" + name_file_(real->file) + "\"";
    }
    return {what, real, help};
  }

  /// A stand-in of the real one's shape, or else `guess`.
  static std::string outline_like(const std::optional<Quotation>& real, const std::string& name,
                                  const std::string& guess) {
    if (!real) return guess;
    const std::string& text = real->text;
    if (const auto macro = groups_in(text, "^# *define " + name + "(\\([^)]*\\))?"); !macro.empty())
      return "#define " + name + macro[1] + " ...";
    if (const auto function = groups_in(
            text, "^(extern |static |inline |__always_inline )*(.*" + name + "\\([^{;]*\\))");
        !function.empty())
      return "static inline " + std::string(function[2].starts_with(name + "(") ? "TYPE " : "") +
             function[2] + " { ... }";
    if (text.starts_with("typedef ") || text.starts_with('}')) return "typedef ... " + name + ";";
    if (text.starts_with("extern ")) return text.substr(text.find(' ') + 1);
    if (text.starts_with("DECLARE_")) return "DEFINE_" + text.substr(text.find('_') + 1);
    return guess;
  }

  [[nodiscard]] Lack undeclared(const CompileError& error, const std::string& kind,
                                const std::string& name, const std::string& guess) const {
    const auto real = headers_.find_name(name);
    const bool is_macro = real && real->text.starts_with('#');
    return to_define(error, (is_macro ? "undefined macro " : kind) + name, real,
                     outline_like(real, name, guess));
  }

  [[nodiscard]] Lack missing_header(const std::string& name) const {
    if (const auto real = headers_.resolve(name)) {
      return {"missing stand-in for <" + name + ">",
              {},
              "write #include \"" + name_file_(*real) + "\" for the real one, or create DIR/" +
                  name + " and give -I DIR"};
    }
    return {"missing file " + name,
            {},
            "this tree has no such file. If it has moved, include it by its new path in the\n  "
            "tree, in quotes; __has_include() tells versions apart"};
  }

  [[nodiscard]] Lack missing_field(const std::string& record, const std::string& name) const {
    const auto real = headers_.find_field(record, name);
    const std::string field =
        real ? real->text.substr(0, real->text.find(';')) + ";" : "TYPE " + name + ";";
    const auto& records = slice_->syntax().records;
    const auto found = records.find(record);
    std::string help = "add this to " + record;
    if (found != records.end()) help += ", at " + where(found->second);
    help += "\n    " + field;
    if (found != records.end() && slice_->tree().holds(found->second.file)) {
      help = record + " is the tree's own, at " + where(found->second) +
             ". Define the option that gives it this field";
    } else if (found != records.end()) {
      const auto& all = slice_->syntax().inclusions;
      const auto header = std::ranges::find(all, found->second.file, &Inclusion::file);
      if (header != all.end() && is_within(header->file, runtime_folder() / "standins"))
        help += "\n  in a copy: copy " + header->file.string() + "\n  to DIR/" + header->name +
                ", and give -I DIR";
    }
    return {"no field " + name + " in " + record, real, help};
  }

  /// An unknown annotation or declaring macro is to clang only bad syntax.
  [[nodiscard]] std::optional<Lack> unknown_macro(const CompileError& error) const {
    const auto file = slice_->syntax().files.find(error.at.file);
    if (file == slice_->syntax().files.end()) return std::nullopt;
    const auto lines = split(file->second, '\n');
    if (error.at.line == 0 || error.at.line > lines.size()) return std::nullopt;
    const Outline outline = outline_of(lines[error.at.line - 1]);
    for (const std::string& word : outline.at(1).tokens) {
      // Linux also has macros named as keywords and locals are, such as inline and current.
      if (slice_->syntax().macros.contains(word) ||
          groups_in(word, "^[A-Za-z0-9]*_[A-Za-z0-9_]*$|^no[a-z]+$").empty() ||
          std::ranges::count(slice_->syntax().declarations, true,
                             [&](const Declaration& declaration) {
                               return declaration.has_body && declaration.name == word;
                             }) > 0) {
        continue;
      }
      if (const auto real = headers_.find_macro(word))
        return to_define(error, "undefined macro " + word, real, outline_like(real, word, ""));
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Lack> lack_behind(const CompileError& error) const {
    const std::string word = "([A-Za-z_][A-Za-z0-9_]*)";
    const std::string record =
        "'(const |volatile )*((struct|union|enum) " + word + "|" + word + ")'";
    std::vector<std::string> said;
    const auto says = [&](const std::string& pattern) {
      return !(said = groups_in(error.message, pattern)).empty();
    };

    if (says("^'(.*)' file not found")) return missing_header(said[1]);
    if (says("^call to undeclared (library )?function '" + word))
      return undeclared(error, "undeclared function ", said[2], "#define " + said[2] + "(...) ...");
    if (says("^use of undeclared identifier '" + word))
      return undeclared(error, "undeclared name ", said[1], "#define " + said[1] + " ...");
    if (says("^unknown type name '" + word))
      return undeclared(error, "unknown type ", said[1], "typedef ... " + said[1] + ";");
    if (says("^(no member named|field designator) '" + word + "'[^']* " + record))
      return missing_field(said[4], said[2]);
    if (says("incomplete [^']*" + record) && !said[3].empty())
      return to_define(error, "undefined type " + said[2], headers_.find_record(said[2]),
                       said[2] + " { ... };");

    const bool notes_standin = error.noted.line > 0 && !slice_->tree().holds(error.noted.file) &&
                               slice_->tree().holds(error.at.file);
    if (notes_standin &&
        says("^(redefinition of|conflicting types for|(non-)?static declaration of) '" + word)) {
      return Lack{"the tree and a stand-in both declare " + said[3],
                  {},
                  "remove the stand-in at " + where(error.noted) +
                      ", or make it match. To replace a\n  function that these files define, use a "
                      "macro of its name"};
    }
    if (notes_standin && says("^too (many|few) arguments"))
      return Lack{error.message,
                  {},
                  "give the stand-in at " + where(error.noted) + " this tree's parameters"};
    return unknown_macro(error);
  }

  const Slice* slice_;
  RealHeaders headers_;
  std::function<std::string(const fs::path&)> name_file_;
};

}  // namespace

std::string explain_missing(const Slice& slice, Arch arch,
                            const std::function<std::string(const fs::path&)>& name_file) {
  return Explainer(slice, arch, name_file).run();
}

}  // namespace flushproof::front
