// A project's own flags, from the compile_commands.json that its build has written.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace flushproof::front {

class CompileCommands {
 public:
  /// Throws Refusal.
  explicit CompileCommands(const std::filesystem::path& file);

  /// Those that say what the C means: macros, folders and the dialect. Nothing else of a command is
  /// passed on, or run. A unit that has no command takes that of the first file that its `text`
  /// includes, or else of the first of `others` that has one.
  [[nodiscard]] std::vector<std::string> flags_for(
      const std::filesystem::path& unit, const std::string& text,
      const std::vector<std::filesystem::path>& others) const;

 private:
  struct Command {
    std::filesystem::path file;
    std::vector<std::string> flags;
    std::string obstacle;
  };

  std::string source_;
  std::vector<Command> commands_;
};

}  // namespace flushproof::front
