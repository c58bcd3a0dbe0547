// --git: a series that is read from a repository, which is only ever read.
#pragma once

#include "front/patch/patch.hpp"

namespace flushproof::front {

class Commits {
 public:
  /// `range` is as for git log, or one commit, or `uncommitted`. `root` is anywhere in a work tree.
  /// Throws Refusal.
  Commits(Workspace& workspace, fs::path root, const std::string& range);

  [[nodiscard]] std::size_t size() const { return revisions_.size() - 1; }
  /// The same range, in a form that stays the same when branches move.
  [[nodiscard]] std::string range() const;
  /// The first `count`, each from the one before it.
  std::vector<Applied> patches(std::size_t count);
  /// Throws Refusal if Kbuild would run something that the commits have brought.
  void require_clean_build_system();
  /// Brings the workspace's view to where it is after them, and gives the files that it replaced.
  std::vector<fs::path> check_out(std::size_t count);

 private:
  std::string git(std::vector<std::string> arguments);
  std::vector<std::string> changed_files(const std::string& from, const std::string& to);
  std::optional<std::string> text_at(const std::string& revision, const std::string& file);

  Workspace* workspace_;
  fs::path root_;
  std::string source_;
  /// The base, and then each commit. An empty one is the work tree.
  std::vector<std::string> revisions_;
};

}  // namespace flushproof::front
