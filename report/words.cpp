#include "report/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace flushproof::report {

std::string shell_quoted(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("-_./=,:+@").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

std::vector<std::string> wrap(std::string_view text, std::size_t width, std::size_t indent) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    std::string line(lines.empty() ? 0 : indent, ' ');
    const std::size_t room = width - line.size();
    std::size_t end = text.size() <= room ? text.size() : text.rfind(' ', room);
    if (end == std::string_view::npos || end == 0) end = room;
    // A name from the user's source must not be able to steer the terminal.
    for (const char c : text.substr(0, end))
      line += std::iscntrl(static_cast<unsigned char>(c)) != 0 ? '?' : c;
    lines.push_back(std::move(line));
    text.remove_prefix(std::min(text.find_first_not_of(' ', end), text.size()));
  }
  return lines;
}

std::string paragraph(std::string_view text, std::size_t indent) {
  return fmt::format("{}\n", fmt::join(wrap(text, page_width, indent), "\n"));
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

std::string machine_words(const Platform<>& platform) {
  std::string cpus = counted(platform.cpus(), "CPU");
  if (platform.cores.size() == platform.cpus()) return cpus;
  return fmt::format("{} in cores {}", cpus, fmt::join(platform.cores, ","));
}

std::string_view harm_words(Violation kind) {
  switch (kind) {
    case Violation::stale_tlb: return "a CPU can use a stale translation";
    case Violation::stale_icache: return "a CPU can run stale code";
    case Violation::foreign_tlb: return "a CPU can use another process's translation";
    case Violation::freed_table: return "a CPU can walk a freed page table";
    case Violation::freed_page: return "a CPU can reach a freed page";
    case Violation::break_before_make: return "a CPU can cache conflicting translations";
    case Violation::deadlock: return "the CPUs can deadlock";
    case Violation::assertion: return "an assertion can fail";
    default: return "the code can fault";
  }
}

std::string command_line(const std::string& command, const std::vector<std::string>& arguments) {
  // An option stays on one line with its value.
  std::vector<std::string> phrases;
  bool after_option = false;
  for (const std::string& argument : arguments) {
    const bool is_option = argument.starts_with('-');
    if (after_option && !is_option) {
      phrases.back() += " " + shell_quoted(argument);
    } else {
      phrases.push_back(shell_quoted(argument));
    }
    after_option = is_option;
  }
  std::string text;
  std::string line = "  " + shell_quoted(command);
  for (const std::string& phrase : phrases) {
    if (line.size() + phrase.size() + 3 > page_width) text += std::exchange(line, "   ") + " \\\n";
    line += " " + phrase;
  }
  return text + line + "\n";
}

}  // namespace flushproof::report
