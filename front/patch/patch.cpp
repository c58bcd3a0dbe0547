#include "front/patch/patch.hpp"

#include <llvm/ADT/Twine.h>
#include <flushproof/core/refusal.hpp>
#include <map>
#include <ranges>
#include <set>
#include <span>

#include "front/patch/diff.hpp"

namespace flushproof::front {
namespace {

/// read_text() removes a file's byte-order mark and adds its final newline, so a diff must speak
/// of neither.
std::string as_for_clean_files(const std::string& diff) {
  std::string clean;
  for (const std::string_view line : split(diff, '\n')) {
    if (line.starts_with("\\ ")) continue;
    std::string kept(line);
    if (kept.find("\xEF\xBB\xBF") == 1) kept.erase(1, 3);
    clean += kept + '\n';
  }
  return clean;
}

/// git names a hunk only by its file and first line.
std::string failed_hunk(const Patch& patch, const std::string& errors, bool undo,
                        bool is_prefixed) {
  std::map<std::string, unsigned> numbers;
  for (const Hunk& hunk : hunks_in(patch.diff)) {
    const std::string file = is_prefixed ? hunk.file.substr(hunk.file.find('/') + 1) : hunk.file;
    const std::string number = std::to_string(++numbers[file]);
    const std::string start = std::to_string(undo ? hunk.new_start : hunk.old_start);
    const llvm::StringRef name(file);
    if (errors.find(("patch failed: " + name + ":" + start + "\n").str()) == std::string::npos)
      continue;
    return (llvm::Twine("hunk ") + number + " of " + name + " (" + range_of(hunk) + ") ").str();
  }
  return "";
}

/// The files that the patches name, copied to where git may change them.
class Staging {
 public:
  Staging(Workspace& workspace, fs::path root)
      : workspace_(&workspace), root_(std::move(root)), folder_(workspace.scratch("stage")) {
    fs::create_directory(folder_);
  }

  /// Unset if it does not apply, and errors() then says why.
  std::optional<Applied> apply(const Patch& patch, bool undo) {
    write_text(diff_ = workspace_->scratch("patch"), as_for_clean_files(patch.diff));
    strip_ = is_prefixed(patch) ? "-p1" : "-p0";
    std::map<fs::path, std::string> old;
    for (const fs::path& path : paths()) old[path] = text_of(path);
    const Finished git =
        git_apply(undo ? std::vector<std::string>{"-R"} : std::vector<std::string>{});
    errors_ = git.errors;
    if (!git.succeeded) return std::nullopt;

    Applied applied{patch.title, {}};
    for (const auto& [path, text] : old) {
      Edit edit{path, text, text_of(path)};
      if (edit.before == edit.after) continue;
      if (undo) std::swap(edit.before, edit.after);
      applied.edits.push_back(std::move(edit));
    }
    return applied;
  }

  /// Whether its paths begin with a folder, such as "a/", that is not one of the root's.
  [[nodiscard]] bool is_prefixed(const Patch& patch) const {
    const std::vector<Hunk> hunks = hunks_in(patch.diff);
    const auto has_prefix = [&](const Hunk& hunk) {
      const std::size_t slash = hunk.file.find('/');
      if (slash == std::string::npos) return false;
      return hunk.file.starts_with("b/") || !fs::exists(root_ / hunk.file.substr(0, slash));
    };
    return std::ranges::all_of(hunks, has_prefix);
  }

  [[nodiscard]] const std::string& errors() const { return errors_; }

  void publish(const fs::path& path) {
    workspace_->replace(path,
                        fs::exists(copy_of(path)) ? text_of(path) : std::string(removed_file));
  }

 private:
  Finished git_apply(std::vector<std::string> options) {
    options.insert(options.begin(), {"-C", folder_, "apply", strip_, "--whitespace=nowarn", diff_});
    return workspace_->run("git", options);
  }

  /// Each record is "ADDED\tREMOVED\tPATH". In reverse, a renamed file has its old path.
  std::vector<fs::path> paths() {
    std::vector<fs::path> all;
    for (const auto& listing :
         {git_apply({"--numstat", "-z"}), git_apply({"--numstat", "-z", "-R"})}) {
      if (!listing.succeeded) throw Refusal("holds no diff that git can read\n" + listing.errors);
      for (const std::string_view record : split(listing.output, '\0')) {
        const fs::path name = record.substr(record.find('\t', record.find('\t') + 1) + 1);
        const fs::path& path = all.emplace_back((root_ / name).lexically_normal());
        if (!is_within(path, root_)) throw Refusal(name.string() + " is outside " + root_.string());
        if (copied_.insert(path).second && workspace_->exists(path))
          write_text(copy_of(path), workspace_->read(path));
      }
    }
    return all;
  }

  [[nodiscard]] fs::path copy_of(const fs::path& path) const {
    return folder_ / path.lexically_relative(root_);
  }

  [[nodiscard]] std::string text_of(const fs::path& path) const {
    if (fs::is_symlink(copy_of(path))) throw Refusal("makes a symbolic link, " + path.string());
    return fs::exists(copy_of(path)) ? read_text(copy_of(path)) : "";
  }

  Workspace* workspace_;
  fs::path root_;
  fs::path folder_;
  fs::path diff_;
  std::string strip_;
  std::set<fs::path> copied_;
  std::string errors_;
};

bool can_undo(Staging& stage, std::span<const Patch> patches) {
  return std::ranges::all_of(patches | std::views::reverse, [&](const Patch& patch) {
    return stage.apply(patch, true).has_value();
  });
}

}  // namespace

std::vector<Applied> apply_series(Workspace& workspace, const std::vector<Patch>& patches,
                                  const fs::path& root, const std::string& source, std::size_t upto,
                                  bool undo) {
  Staging stage(workspace, root);
  const auto refusal_of = [&](const Patch& patch) {
    const std::string errors = stage.errors();
    Staging fresh(workspace, root);
    if (!undo && (can_undo(fresh, patches) || can_undo(stage, {&patch, 1}))) {
      return Refusal("is already applied to " + root.string() +
                     "\n  help: review --reverse judges a patch that is merged");
    }
    return Refusal(failed_hunk(patch, errors, undo, stage.is_prefixed(patch)) + "does not apply " +
                   (undo ? "in reverse " : "") + "to " + root.string() + "\n" + errors);
  };

  std::vector<Applied> done;
  const std::size_t count = undo ? patches.size() - upto : upto;
  for (std::size_t i = 0; i < count; ++i) {
    const Patch& patch = patches[undo ? patches.size() - 1 - i : i];
    try {
      auto applied = stage.apply(patch, undo);
      if (!applied) throw refusal_of(patch);
      if (applied->edits.empty() && patches.size() == 1)
        throw Refusal("holds no diff that changes a file");
      done.insert(undo ? done.begin() : done.end(), std::move(*applied));
    } catch (const Refusal& refusal) {
      std::string message = source + ": ";
      if (patches.size() > 1) message += "\"" + patch.title + "\": ";
      throw Refusal(message.append(trim(refusal.what())));
    }
  }
  for (const Applied& applied : done) {
    for (const Edit& edit : applied.edits) stage.publish(edit.path);
  }
  return done;
}

}  // namespace flushproof::front
