#include "report/html/markup.hpp"

#include <nlohmann/json.hpp>

#include "report/html/page.hpp"

namespace flushproof::report {
namespace {

constexpr const char* page_style =
#include "html/page.css.inc"
    ;
constexpr const char* page_script =
#include "html/page.js.inc"
    ;

std::string valid_utf8(std::string_view text) {
  using nlohmann::json;
  return json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace));
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : valid_utf8(text)) {
    if (c == '<') {
      safe += "&lt;";
    } else if (c == '>') {
      safe += "&gt;";
    } else if (c == '&') {
      safe += "&amp;";
    } else if (c == '"') {
      safe += "&quot;";
    } else if (c != '\r') {
      safe += std::iscntrl(static_cast<unsigned char>(c)) != 0 && c != '\n' && c != '\t' ? '?' : c;
    }
  }
  return safe;
}

std::string document(std::string_view title, const Html& body) {
  return html(R"({}
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>
{}</style>
</head>
<body>
<main>
{}</main>
<script>
{}</script>
</body>
</html>
)",
              Html{std::string(page_first_line)}, title, Html{page_style}, body, Html{page_script})
      .markup;
}

}  // namespace flushproof::report
