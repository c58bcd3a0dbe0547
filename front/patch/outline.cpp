#include "front/patch/outline.hpp"

#include <algorithm>
#include <cctype>
#include <span>

namespace flushproof::front {
namespace {

using LineKind = SourceLine::Kind;
using Tokens = std::span<const std::string>;

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

bool is_identifier(const std::string& token) {
  return is_word_character(token[0]) && std::isdigit(static_cast<unsigned char>(token[0])) == 0;
}

bool is_any_of(std::string_view token, std::initializer_list<std::string_view> wanted) {
  return std::ranges::count(wanted, token) > 0;
}

/// Of the comment, literal, word or operator that `text` begins with.
std::size_t token_length(std::string_view text) {
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  std::size_t end = 1;
  const bool is_literal = text[0] == '"' || text[0] == '\'';
  if (is_literal || text.starts_with("//")) {
    while (end < text.size() && text[end] != '\n' && (!is_literal || text[end] != text[0]))
      end += text[end] == '\\' && (is_literal || text.substr(end).starts_with("\\\n")) ? 2U : 1U;
    return std::min(end + (end < text.size() && text[end] != '\n' ? 1 : 0), text.size());
  }
  if (text.starts_with("\\\n")) return 2;
  if (is_word_character(text[0]))
    return static_cast<std::size_t>(std::ranges::find_if_not(text, is_word_character) -
                                    text.begin());
  // "a - -b" is not "a--b".
  return text.size() > 1 && is_any_of(text.substr(0, 2), {"&&", "||", "++", "--", "==", "->"}) ? 2
                                                                                               : 1;
}

/// Gives each line its tokens, and each line of a directive its kind.
Outline tokenise(std::string_view text) {
  Outline lines(2);
  unsigned directive = 0;
  while (!text.empty()) {
    const std::string_view token = text.substr(0, token_length(text));
    text.remove_prefix(token.size());
    SourceLine& line = lines.back();
    if (token == "\n") directive = 0;
    if (token == "#" && directive == 0 && line.tokens.empty())
      directive = static_cast<unsigned>(lines.size() - 1);
    const bool is_space = std::isspace(static_cast<unsigned char>(token[0])) != 0;
    // Where a directive ends matters, so its backslashes count as tokens.
    if (!is_space && !token.starts_with("/*") && !token.starts_with("//")) {
      // "#define f(x)" is not "#define f (x)".
      const bool opens = directive != 0 && line.tokens.size() == 2 && text.starts_with('(');
      line.tokens.emplace_back(token);
      if (opens) line.tokens.emplace_back("#(");
      line.kind = directive != 0 ? LineKind::directive : LineKind::statement;
      line.begins = directive;
    }
    lines.resize(lines.size() + static_cast<std::size_t>(std::ranges::count(token, '\n')));
  }
  return lines;
}

/// "asid" in "unsigned long asid = 1;" and "DEFINE_PER_CPU(int, asid);"; "f" in "void f(int x);".
std::string declared_name(Tokens tokens) {
  std::string name;
  for (const std::string& token : tokens) {
    const bool is_macro = std::ranges::none_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
    if (is_any_of(token, {"=", "[", ":", ";", "{"}) || (token == "(" && !is_macro)) break;
    if (is_identifier(token) && (name.empty() || !token.starts_with("__"))) name = token;
  }
  return name;
}

bool is_frame(Tokens tokens) {
  if (std::ranges::all_of(tokens, [](const std::string& token) {
        return is_any_of(token, {"{", "}", "else", "do", ";"});
      })) {
    return true;
  }
  if (tokens.size() == 2 && tokens[1] == ":") return true;
  return tokens.size() >= 3 && tokens.back() == ";" && is_identifier(tokens[0]) &&
         !is_any_of(tokens[0], {"return", "goto", "else"}) &&
         std::all_of(tokens.begin(), tokens.end() - 1, [](const std::string& token) {
           return is_identifier(token) || token == "*" || token == ",";
         });
}

class Outliner {
 public:
  explicit Outliner(Outline& lines) : lines_(lines) {}

  void run() {
    for (now_ = 1; now_ < lines_.size(); ++now_) {
      SourceLine& line = lines_[now_];
      if (line.kind == LineKind::directive) read_directive(line);
      if (line.kind != LineKind::statement) continue;
      if (statement_ == 0) statement_ = now_;
      line.begins = statement_;
      if (nesting_.in_function) {
        if (line.begins == now_ && is_frame(line.tokens)) line.kind = LineKind::frame;
      } else {
        line.kind = LineKind::declaration;
        if (line.begins == now_ || nesting_.parentheses == 0)
          line.name = declared_name(line.tokens);
      }
      for (const std::string& token : line.tokens) read(token);
      // What follows "if (x)" or "else" is a statement of its own.
      const bool ends = is_any_of(previous_, {";", "{", "}", ")", "else", ":"});
      if (ends && nesting_.parentheses == 0) statement_ = 0;
    }
  }

 private:
  struct Nesting {
    int braces = 0;
    int parentheses = 0;
    bool in_function = false;
  };
  struct Conditional {
    Nesting at_start;
    std::vector<unsigned> lines;
  };

  void read(const std::string& token) {
    if (token == "(") ++nesting_.parentheses;
    if (token == ")" && nesting_.parentheses > 0) --nesting_.parentheses;
    if (token == "{" && nesting_.braces++ == 0 && previous_ == ")") begin_function();
    if (token == "}" && nesting_.braces > 0) --nesting_.braces;
    if (nesting_.braces == 0 && token == (nesting_.in_function ? "}" : ";")) end_item();
    previous_ = token;
  }

  void begin_function() {
    nesting_.in_function = true;
    for (unsigned number = item_; number <= now_; ++number) {
      if (lines_[number].kind == LineKind::declaration) lines_[number].kind = LineKind::head;
    }
  }

  void end_item() {
    for (unsigned number = item_; number <= now_; ++number) {
      if (lines_[number].kind != LineKind::conditional) lines_[number].within = {item_, now_};
    }
    item_ = now_ + 1;
    nesting_ = {};
  }

  void read_directive(SourceLine& line) {
    const std::vector<std::string>& first = lines_[line.begins].tokens;
    const std::string word = first.size() > 1 ? first[1] : "";
    if (is_any_of(word, {"define", "undef"}) && first.size() > 2) {
      line.kind = LineKind::macro;
      line.name = first[2];
    }
    if (!word.starts_with("if") && !word.starts_with("el") && word != "endif") return;
    line.kind = LineKind::conditional;
    if (line.begins == now_ && word.starts_with("if")) open_.push_back({nesting_, {}});
    if (open_.empty()) return;
    open_.back().lines.push_back(now_);
    // Both arms may open the same brace.
    if (word.starts_with("el")) nesting_ = open_.back().at_start;
    if (word != "endif") return;
    for (const unsigned number : open_.back().lines)
      lines_[number].within = {open_.back().lines.front(), now_};
    open_.pop_back();
  }

  Outline& lines_;  // NOLINT(cppcoreguidelines-avoid-const-or-ref-data-members)
  unsigned now_ = 0;
  /// The first lines of the open statement, and of the function or declaration with its comment.
  unsigned statement_ = 0;
  unsigned item_ = 1;
  std::string previous_;
  Nesting nesting_;
  std::vector<Conditional> open_;
};

}  // namespace

Outline outline_of(std::string_view text) {
  Outline lines = tokenise(text);
  Outliner(lines).run();
  return lines;
}

}  // namespace flushproof::front
