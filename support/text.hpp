// Reading and writing source text.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace flushproof {

namespace fs = std::filesystem;

inline constexpr std::size_t max_file_size = 16UL << 20;

/// Refuses what is missing, no regular file, or too large. `role` says who asked for it.
void require_file(const fs::path& path, std::string_view role);

/// With LF line ends, a final newline and no byte-order mark.
std::string clean_text(std::string text);
std::string read_bytes(const fs::path& path, std::string_view role);
/// Cleans it too.
std::string read_text(const fs::path& path, std::string_view role = "file");

void write_text(const fs::path& path, std::string_view text);

std::vector<std::string_view> split(std::string_view text, char separator);

std::string_view trim(std::string_view text);

bool is_within(const fs::path& path, const fs::path& folder);

}  // namespace flushproof
