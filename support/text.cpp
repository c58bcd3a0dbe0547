#include "support/text.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <flushproof/core/refusal.hpp>
#include <fstream>
#include <iterator>

namespace flushproof {

void require_file(const fs::path& path, std::string_view role) {
  const auto refuse = [&](const std::string& why) {
    throw Refusal(std::string(role) + " " + path.string() + ": " + why);
  };
  std::error_code error;
  const auto status = fs::status(path, error);
  if (error) refuse(error.message());
  if (!fs::is_regular_file(status)) refuse("not a regular file");
  if (fs::file_size(path) > max_file_size) {
    refuse("larger than the limit of " + std::to_string(max_file_size >> 20) + " MiB");
  }
  if (!std::ifstream(path)) refuse("can't be read");
}

std::string read_bytes(const fs::path& path, std::string_view role) {
  require_file(path, role);
  std::string text(fs::file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text));
  return text;
}

std::string read_text(const fs::path& path, std::string_view role) {
  return clean_text(read_bytes(path, role));
}

std::string clean_text(std::string text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  boost::replace_all(text, text.find('\n') == std::string::npos ? "\r" : "\r\n", "\n");
  if (text.ends_with('\r')) text.pop_back();
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  return text;
}

void write_text(const fs::path& path, std::string_view text) {
  fs::create_directories(path.parent_path());
  if (!(std::ofstream(path, std::ios::binary) << text << std::flush)) {
    throw Refusal("can't write " + path.string());
  }
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(separator), text.size());
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\n") - first + 1);
}

bool is_within(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

}  // namespace flushproof
