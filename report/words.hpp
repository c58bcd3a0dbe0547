// Small pieces of prose. Reports are plain text of 72 columns, so they survive quoting in mail.
#pragma once

#include <cstdint>
#include <flushproof/core/effect.hpp>
#include <flushproof/core/platform.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace flushproof::report {

inline constexpr std::size_t page_width = 72;

/// Breaks at spaces, and inside a word only if it is wider than a line. Later lines are indented.
std::vector<std::string> wrap(std::string_view text, std::size_t width, std::size_t indent = 0);

/// Wrapped to the page, with a final newline.
std::string paragraph(std::string_view text, std::size_t indent = 0);

/// "1 state", "6,281 states".
std::string counted(std::uint64_t count, std::string_view noun);

/// "2 CPUs", "4 CPUs in cores 2,2".
std::string machine_words(const Platform<>& platform);

/// "a CPU can run stale code".
std::string_view harm_words(Violation kind);

/// One word, quoted if a shell would need that.
std::string shell_quoted(const std::string& word);

/// For pasting into a shell: quoted, indented, and continued with backslashes.
std::string command_line(const std::string& command, const std::vector<std::string>& arguments);

}  // namespace flushproof::report
