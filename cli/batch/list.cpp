#include "cli/batch/list.hpp"

#include <fmt/format.h>

#include <flushproof/core/refusal.hpp>

#include "cli/parse.hpp"
#include "cli/piped.hpp"
#include "cli/terminal.hpp"
#include "support/text.hpp"

namespace flushproof::cli {
namespace {

/// Splits text into commands and words by a POSIX shell's rules of quoting, and expands nothing.
class Splitter {
 public:
  /// `text` ends with a newline.
  explicit Splitter(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] std::size_t line() const { return line_; }

  /// The words up to the end of a line. Throws Refusal, and has then left that line.
  std::vector<std::string> command() {
    std::vector<std::string> words;
    bool in_word = false;
    for (char c = take(); c != '\n'; c = take()) {
      if (c == '#' && !in_word) {
        skip_line();
        break;
      }
      if (c == '\\' && rest_.starts_with('\n')) {
        take();
        continue;
      }
      const bool was_in_word = std::exchange(in_word, c != ' ' && c != '\t');
      if (!in_word) continue;
      if (!was_in_word) words.emplace_back();
      if (c == '\'' || c == '"') {
        words.back() += quoted(c);
      } else if (std::string_view("|&;<>").find(c) != std::string_view::npos) {
        skip_line();
        throw Refusal(fmt::format("no shell reads this list, so {} must be quoted", c));
      } else {
        words.back() += c == '\\' ? take() : c;
      }
    }
    return words;
  }

 private:
  char take() {
    if (rest_.empty()) return '\n';
    const char c = rest_.front();
    rest_.remove_prefix(1);
    if (c == '\n') ++line_;
    return c;
  }

  void skip_line() {
    while (take() != '\n') {
    }
  }

  std::string quoted(char quote) {
    std::string text;
    for (char c = take(); c != quote; c = take()) {
      if (c == '\n') throw Refusal(fmt::format("the quote {} is not closed", quote));
      const bool escapes = quote == '"' && c == '\\' && rest_.find_first_of("\"\\$`") == 0;
      text += escapes ? take() : c;
    }
    return text;
  }

  std::string_view rest_;
  std::size_t line_ = 1;
};

constexpr std::array<std::string_view, 6> listable_commands{"check",  "review", "assumptions",
                                                            "mutate", "replay", "litmus"};

/// So that a command can be pasted as the reports and the manual give it, or begin with its target.
std::vector<std::string> from_the_command_on(std::vector<std::string> words) {
  const auto is_command = [](const std::string& word) {
    static const std::vector<CommandInfo> all = commands();
    return std::ranges::count(all, word, &CommandInfo::name) > 0;
  };
  const std::string& first = words.front();
  if (first == "flushproof" || first == own_command() ||
      (words.size() > 1 && is_command(words[1]) &&
       (first.ends_with("/flushproof") || first.ends_with("scripts/run"))))
    words.erase(words.begin());
  if (words.empty() || !is_command(words.front())) words.insert(words.begin(), "check");
  return words;
}

void require_runnable(const std::vector<std::string>& words) {
  const std::string& command = words.front();
  if (std::ranges::count(listable_commands, command) == 0)
    throw Refusal(fmt::format("{} can't be part of a batch", command));
  const Invocation invocation = parse(words);
  if (!invocation.text.empty()) throw Refusal("--help and --version check nothing");
  if (options_from(invocation.given).expect && command != "check" && command != "replay")
    throw Refusal(fmt::format("--expect is for check: {} gives more than one verdict", command));
  const auto patch = target_from(invocation.subject(), invocation.given).patch;
  if (patch == "-" || patch == "/dev/stdin")
    throw Refusal(fmt::format("--patch {}: the checks of a batch have no standard input", *patch));
}

}  // namespace

std::vector<report::Listed> read_list(const std::string& path) {
  constexpr std::size_t most_shown = 20;
  const auto piped = read_if_piped("batch", path, std::nullopt);
  std::string text = piped ? clean_text(*piped) : read_text(path, "batch");
  std::ranges::replace(text, '\r', '\n');
  if (const std::size_t nul = text.find('\0'); nul != std::string::npos) {
    throw Refusal(fmt::format("{}:{}: a NUL byte: the list must be text, such as UTF-8", path,
                              std::ranges::count(text.substr(0, nul), '\n') + 1));
  }

  std::vector<report::Listed> list;
  std::vector<std::string> problems;
  for (Splitter splitter(text); !splitter.at_end() && problems.size() < most_shown;) {
    if (*terminal_hooks().interrupted) throw Refusal(path + ": reading it was interrupted");
    const std::size_t line = splitter.line();
    try {
      const std::vector<std::string> words = splitter.command();
      if (words.empty()) continue;
      list.push_back({line, from_the_command_on(words)});
      require_runnable(list.back().words);
    } catch (const Refusal& refusal) {
      const std::string_view why = refusal.what();
      problems.push_back(fmt::format("{}:{}: {}", path, line, why.substr(0, why.find('\n'))));
    }
  }
  if (!problems.empty())
    throw Refusal(fmt::format("{}\n  Nothing was run.", fmt::join(problems, "\n  ")));
  if (list.empty()) throw Refusal(path + ": it lists no check");
  return list;
}

}  // namespace flushproof::cli
