// A scratch folder, and the edited copies that stand in for the user's files.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "request/target.hpp"
#include "support/temporary.hpp"
#include "support/text.hpp"

namespace flushproof::front {

struct Finished {
  bool succeeded = false;
  std::string output;
  std::string errors;
};

/// The user's files are never written. The compiler sees edits through a virtual file system, so
/// includes and messages keep the real paths.
class Workspace {
 public:
  explicit Workspace(Poll poll) : poll_(std::move(poll)) {}

  /// A path in the scratch folder that has not been given out before.
  fs::path scratch(const std::string& name);

  /// `path` is absolute.
  [[nodiscard]] bool exists(const fs::path& path) const;
  [[nodiscard]] std::string read(const fs::path& path) const;
  void replace(const fs::path& path, std::string_view text);

  /// The file for clang's -ivfsoverlay.
  fs::path overlay();

  /// Runs a program with no shell, no input but that file, and none of the user's environment.
  Finished run(const std::string& program, const std::vector<std::string>& arguments,
               const fs::path& input = "/dev/null");

 private:
  Poll poll_;
  TemporaryFolder folder_{"flushproof"};
  unsigned scratch_files_ = 0;
  std::map<fs::path, fs::path> copies_;
};

}  // namespace flushproof::front
