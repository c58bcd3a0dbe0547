// A scratch folder, and the edited copies that stand in for the user's files.
#pragma once

#include <atomic>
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
  explicit Workspace(Poll poll, Say say = {}) : poll_(std::move(poll)), say_(std::move(say)) {}

  void poll() const { poll_(); }
  /// Tells the user of work that takes a while.
  void say(const std::string& doing) const {
    if (say_) say_(doing);
  }

  /// A path in the scratch folder that has not been given out before.
  fs::path scratch(const std::string& name);

  /// `path` is absolute.
  [[nodiscard]] bool exists(const fs::path& path) const;
  [[nodiscard]] std::string read(const fs::path& path) const;
  /// The file itself, or its edited copy.
  [[nodiscard]] fs::path locate(const fs::path& path) const;
  void replace(const fs::path& path, std::string_view text);

  /// The file for clang's -ivfsoverlay.
  fs::path overlay();

  /// Runs a program with no shell, no input but that file, and none of the user's environment, but
  /// for PATH if it `runs_others`. Any thread may call it.
  Finished run(const std::string& program, const std::vector<std::string>& arguments,
               const fs::path& input = "/dev/null", bool runs_others = false);

 private:
  Poll poll_;
  Say say_;
  TemporaryFolder folder_{"flushproof"};
  std::atomic<unsigned> scratch_files_ = 0;
  std::map<std::string, fs::path> copies_;
};

}  // namespace flushproof::front
