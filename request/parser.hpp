// Splits command lines by the option table. Only parser.cpp sees CLI11, which is slow to compile.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "request/option_table.hpp"

namespace flushproof {

/// Each option's values in the order given, by its name, such as "--cpus".
using Given = std::map<std::string, std::vector<std::string>>;

using OptionFilter = bool (*)(const OptionInfo&);

/// The program, or one of its commands.
struct CommandInfo {
  std::string name;
  std::string help;
  OptionFilter takes;
  /// What --help calls its operand, if it has one.
  std::string operand{};
  std::string operand_help{};
  bool has_many_operands = false;
  /// By default, the program's.
  std::string footer{};
};

struct CommandLine {
  /// Empty if none was named.
  std::string command{};
  std::vector<std::string> operands{};
  Given given{};
  /// Set for --help and --version: print it, and do nothing else.
  std::string text{};
};

/// Making one takes milliseconds, so it is kept for further lines.
class CommandLineParser {
 public:
  CommandLineParser(const CommandInfo& program, const std::string& version,
                    std::span<const CommandInfo> commands);

  /// Throws Refusal.
  CommandLine parse(const std::vector<std::string>& arguments);

 private:
  struct Impl;
  std::shared_ptr<Impl> impl_;
};

/// Throws Refusal.
Given parse_options(const std::string& line, OptionFilter takes);

}  // namespace flushproof
