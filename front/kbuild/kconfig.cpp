#include "front/kbuild/kconfig.hpp"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

namespace flushproof::front {
namespace {

/// Kconfig passes over characters that it does not know, so a line is judged by its first word.
bool is_active(std::string_view line) {
  static const llvm::Regex sources("^[^[:alnum:]_]*source([^[:alnum:]_]|$)");
  static const llvm::Regex tests(
      "^[ \t]*(bool|def_bool|def_tristate|default|depends|if|imply|prompt|range|select|tristate)[ "
      "\t]");
  const auto has = [&](char c) { return line.find(c) != std::string_view::npos; };
  return has('$') || has('\0') || has('\r') || sources.match(line) ||
         (has('=') && !tests.match(line));
}

std::vector<std::string_view> active_lines(std::string_view text) {
  std::vector<std::string_view> lines = split(text, '\n');
  std::erase_if(lines, [](std::string_view line) { return !is_active(line); });
  return lines;
}

}  // namespace

bool is_kconfig_file(const fs::path& file) {
  return file.filename().string().starts_with("Kconfig") && !is_within(file, "scripts");
}

bool is_build_file(const fs::path& file) {
  const std::string name = file.filename();
  return name.starts_with("Makefile") || name.starts_with("Kbuild") ||
         name.starts_with("Kconfig") || is_within(file, "scripts") ||
         (is_within(file, "arch") && file.string().find("/tools/") != std::string::npos);
}

bool may_be_code(const fs::path& file) {
  const std::string name = file.filename();
  const std::string extension = file.extension();
  const bool is_prose = is_within(file, "Documentation") || extension == ".rst" ||
                        extension == ".md" || name == "MAINTAINERS" || name == "CREDITS" ||
                        name == ".mailmap" || name.starts_with("README");
  return !is_prose || is_build_file(file);
}

bool expands_alike(std::string_view before, std::string_view after) {
  return active_lines(before) == active_lines(after);
}

Settings settings_in(std::string_view config) {
  Settings settings;
  for (const std::string_view line : split(config, '\n')) {
    const auto [name, value] = llvm::StringRef(line).split('=');
    if (name.starts_with("CONFIG_") && value != "n") settings[name.str()] = value.trim();
  }
  return settings;
}

bool adds_only_plain_values(const Settings& before, const Settings& after) {
  static const llvm::Regex plain("^(y|m|-?[0-9]+|0x[0-9a-fA-F]+)$");
  return std::ranges::all_of(after, [&](const auto& setting) {
    const auto old = before.find(setting.first);
    return (old != before.end() && old->second == setting.second) || plain.match(setting.second);
  });
}

}  // namespace flushproof::front
