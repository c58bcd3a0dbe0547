// The words, numbers and signs of a litmus file. Spaces and comments between them are skipped.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace flushproof::front::litmus {

class Scanner {
 public:
  /// `text` must outlive it.
  Scanner(std::string path, std::string_view text);

  /// The next token. Empty at the end of the file.
  [[nodiscard]] std::string_view peek() const { return rest_.substr(0, length_); }
  [[nodiscard]] std::uint32_t line() const { return peek().empty() ? last_line_ : line_; }
  /// Of the token last taken.
  [[nodiscard]] std::uint32_t last_line() const { return last_line_; }
  [[nodiscard]] bool at_word() const;
  [[nodiscard]] bool at_number() const;

  std::string_view take();
  bool accept(std::string_view token);
  void expect(std::string_view token);
  /// `what` is for the error if there is none.
  std::string_view word(std::string_view what);
  /// Decimal or hexadecimal. A negative one wraps.
  std::uint64_t number();
  /// The text from the next token on, up to the first of `ends`.
  std::string_view take_until(std::string_view ends);
  /// From the quotation mark that is next, through the one that closes it.
  void take_string();

  [[noreturn]] void refuse(const std::string& message, std::uint32_t line) const;
  /// At the line of the token last taken.
  [[noreturn]] void refuse(const std::string& message) const { refuse(message, last_line_); }
  /// At the next token, which it names.
  [[noreturn]] void expected(std::string_view what) const;

 private:
  std::string_view take(std::size_t length);
  void skip(std::size_t length);
  void skip_comment(std::string_view open, std::string_view close, bool nests);
  void find_token();

  std::string path_;
  std::string_view rest_;
  std::size_t length_ = 0;
  std::uint32_t line_ = 1;
  std::uint32_t last_line_ = 1;
};

/// In quotes, shortened, and with no byte that a terminal would act on.
std::string quote(std::string_view text);

}  // namespace flushproof::front::litmus
