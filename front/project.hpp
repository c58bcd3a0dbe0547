// The front end's entry: from a target, its patches and perhaps a kernel tree, to a Program.
#pragma once

#include <flushproof/core/architecture.hpp>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "front/defaults.hpp"
#include "front/kbuild/tree.hpp"
#include "front/patch/diff.hpp"
#include "front/patch/patch.hpp"
#include "front/protocols.hpp"
#include "front/workspace.hpp"
#include "ir/program.hpp"
#include "request/target.hpp"

namespace flushproof::front {

struct Compiled {
  Program program;
  unsigned levels = 0;
  /// The text of each file that was read, as patched. Of a tree's, only those that have code in the
  /// program or are patched.
  std::map<std::string, std::string> sources;
  /// Those of the tree, relative to it.
  std::vector<std::string> tree_files;
  /// "FILE:LINE" of each model that takes the place of a function of the kernel.
  std::map<std::string, std::string> models;
  /// And of the real function, for those that a linked file defines.
  std::map<std::string, std::string> erased;
  /// The name and file of each function in the tree's .c files that were linked.
  std::set<std::pair<std::string, std::string>> tree_functions;
  /// The .config that the tree's Kconfig has settled on.
  std::string config;
  /// What the user gave that had no effect.
  std::vector<std::string> warnings;
  std::vector<std::string> unused_defines;
  bool is_patch_unread = false;
};

/// What one patch does to one file.
struct FileChange {
  /// As a Program names it.
  std::string name;
  std::string before;
  std::string after;
  std::vector<Hunk> hunks;
};

struct Change {
  std::string title;
  std::vector<FileChange> files;
};

/// Bad input is a Refusal.
class Project {
 public:
  /// Finds the files and applies the patches. With a tree, a target that is only to be asked for
  /// its changes() needs no name.
  Project(Target target, Poll poll, Say say = {});

  /// The same target, in a form that works from any folder.
  [[nodiscard]] const Target& target() const { return target_; }
  [[nodiscard]] const fs::path& folder() const { return folder_; }
  /// Empty without a tree.
  [[nodiscard]] const std::string& kernel_version() const { return kernel_version_; }

  [[nodiscard]] std::optional<Defaults> defaults() const;
  /// If the target is a known bug in another protocol, the options that it needs there.
  [[nodiscard]] std::string bug_options() const { return bug_ ? bug_->options : ""; }
  /// A text file of the folder as one line, if it has that file.
  [[nodiscard]] std::string note(const std::string& name) const;

  /// Each patch of --patch or --git, or else of the variant. `swapped` leads from after to before.
  std::vector<Change> changes(bool swapped);
  /// From the files on disk to those that are checked: the variant and all patches together.
  std::vector<Hunk> diff();
  /// What was passed over in the mail.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

  Compiled compile(Arch arch, Cpu cpus, const Flags& flags);

 private:
  void locate();
  void open_tree();
  void apply_patches();
  [[nodiscard]] std::size_t patches_wanted(std::size_t count, const std::string& source) const;
  void apply_commits();
  void apply_given_patch();
  void record(std::vector<Applied> applied);
  fs::path main_unit();
  [[nodiscard]] std::optional<Tree> tree() const;
  [[nodiscard]] std::string display_name(const fs::path& file) const;
  void account_for_inputs(const std::set<fs::path>& read, const Flags& flags,
                          Compiled& compiled) const;
  [[nodiscard]] std::set<fs::path> own_inputs(std::set<fs::path> read, const Flags& flags) const;

  Target target_;
  Workspace workspace_;
  fs::path folder_;
  fs::path scenario_;
  bool is_folder_ = false;
  std::optional<KnownBug> bug_;
  std::optional<fs::path> tree_;
  std::string kernel_version_;
  std::set<fs::path> patched_;
  std::vector<Applied> applied_;
  std::vector<std::string> notes_;
};

}  // namespace flushproof::front
