// HTML, in which all that is not ours is text.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace flushproof::report {

struct Html {
  std::string markup;

  Html& operator+=(const Html& more) {
    markup += more.markup;
    return *this;
  }
  friend bool operator==(const Html&, const Html&) = default;
};

/// Valid UTF-8 that is safe in an element, or in a quoted attribute.
std::string escaped(std::string_view text);

inline std::string as_markup(const Html& part) { return part.markup; }
std::string as_markup(const auto& part) { return escaped(fmt::format("{}", part)); }

/// Fills each {} of `pattern`. Every part that is not Html already is escaped.
template <class... Parts>
Html html(fmt::format_string<decltype(as_markup(std::declval<Parts>()))...> pattern,
          const Parts&... parts) {
  return {fmt::format(pattern, as_markup(parts)...)};
}

/// A whole page, with its style and script inside it.
std::string document(std::string_view title, const Html& body);

}  // namespace flushproof::report
