#include "front/litmus/scanner.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <flushproof/core/refusal.hpp>

namespace flushproof::front::litmus {
namespace {

bool is_in_word(char c) { return llvm::isAlnum(c) || c == '_' || c == '.'; }

std::size_t token_length(std::string_view text) {
  constexpr std::array<std::string_view, 6> pairs{"/\\", "\\/", "=>", "==", "!=", "<>"};
  if (text.empty()) return 0;
  if (std::ranges::count(pairs, text.substr(0, 2)) > 0) return 2;
  const auto word = std::ranges::find_if_not(text, is_in_word) - text.begin();
  return std::max(static_cast<std::size_t>(word), std::size_t{1});
}

}  // namespace

Scanner::Scanner(std::string path, std::string_view text) : path_(std::move(path)), rest_(text) {
  find_token();
}

bool Scanner::at_word() const { return length_ > 0 && is_in_word(rest_[0]) && !at_number(); }

bool Scanner::at_number() const {
  return length_ > 0 && (llvm::isDigit(rest_[0]) || rest_[0] == '-');
}

std::string_view Scanner::take() { return take(length_); }

bool Scanner::accept(std::string_view token) {
  if (peek() != token) return false;
  take();
  return true;
}

void Scanner::expect(std::string_view token) {
  if (!accept(token)) expected(quote(token));
}

std::string_view Scanner::word(std::string_view what) {
  if (!at_word()) expected(what);
  return take();
}

std::uint64_t Scanner::number() {
  const bool negative = accept("-");
  const bool is_hex = peek().starts_with("0x") || peek().starts_with("0X");
  const std::string_view digits = peek().substr(is_hex ? 2 : 0);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, is_hex ? 16 : 10);
  if (error != std::errc{} || end != digits.end() || (negative && value > 1UL << 63)) {
    expected("a number of at most 64 bits");
  }
  take();
  return negative ? 0 - value : value;
}

std::string_view Scanner::take_until(std::string_view ends) {
  return take(std::min(rest_.find_first_of(ends), rest_.size()));
}

void Scanner::take_string() {
  const std::size_t end = rest_.find('"', 1);
  if (end == std::string_view::npos) refuse("this string has no end", line_);
  take(end + 1);
}

void Scanner::refuse(const std::string& message, std::uint32_t line) const {
  throw Refusal(path_ + ":" + std::to_string(line) + ": " + message);
}

void Scanner::expected(std::string_view what) const {
  refuse("expected " + std::string(what) + ", but " +
             (peek().empty() ? "the file ends" : "found " + quote(peek())),
         line());
}

std::string_view Scanner::take(std::size_t length) {
  const std::string_view taken = rest_.substr(0, length);
  last_line_ = line();
  skip(length);
  find_token();
  return taken;
}

void Scanner::skip(std::size_t length) {
  line_ += static_cast<std::uint32_t>(std::ranges::count(rest_.substr(0, length), '\n'));
  rest_.remove_prefix(length);
}

void Scanner::skip_comment(std::string_view open, std::string_view close, bool nests) {
  const std::uint32_t first_line = line_;
  skip(open.size());
  for (std::size_t depth = 1; depth > 0;) {
    if (rest_.empty()) refuse("this comment has no end", first_line);
    if (rest_.starts_with(close)) {
      --depth;
      skip(close.size());
    } else if (nests && rest_.starts_with(open)) {
      ++depth;
      skip(open.size());
    } else {
      skip(1);
    }
  }
}

void Scanner::find_token() {
  while (!rest_.empty()) {
    if (llvm::isSpace(rest_[0])) {
      skip(1);
    } else if (rest_.starts_with("(*")) {
      skip_comment("(*", "*)", true);
    } else if (rest_.starts_with("/*")) {
      skip_comment("/*", "*/", false);
    } else if (rest_.starts_with("//")) {
      skip_comment("//", "\n", false);
    } else if (rest_.starts_with("<<")) {
      skip_comment("<<", ">>", false);  // hints for drawing executions
    } else {
      break;
    }
  }
  length_ = token_length(rest_);
}

std::string quote(std::string_view text) {
  constexpr std::size_t most_shown = 40;
  std::string shown;
  for (const char c : text.substr(0, most_shown)) {
    shown += llvm::isPrint(c) ? std::string{c} : "\\x" + llvm::toHex(llvm::StringRef(&c, 1));
  }
  return "\"" + shown + (text.size() > most_shown ? "...\"" : "\"");
}

}  // namespace flushproof::front::litmus
