#include "front/patch/commits.hpp"

#include <flushproof/core/refusal.hpp>

#include "front/kbuild/kconfig.hpp"

namespace flushproof::front {
namespace {

constexpr std::size_t max_changed_files = 2000;

std::vector<std::string> records_in(const std::string& text, char separator) {
  const auto records = split(text, separator);
  return {records.begin(), records.end()};
}

}  // namespace

Commits::Commits(Workspace& workspace, fs::path root, const std::string& range)
    : workspace_(&workspace),
      root_(std::move(root)),
      source_(range == uncommitted ? "the uncommitted changes of " + root_.string()
                                   : "--git " + range) {
  const auto commit = [&](const std::string& name) {
    return std::string(
        trim(git({"rev-parse", "--verify", "--end-of-options", name + "^{commit}"})));
  };
  if (range == uncommitted) {
    revisions_ = {commit("HEAD"), ""};
    if (changed_files(revisions_[0], "").empty())
      throw Refusal(source_ + ": there are none\n  help: give --patch FILE, or --git RANGE");
    return;
  }
  // A merge counts as one patch, with all that it brings in.
  revisions_ =
      range.find("..") == std::string::npos && !range.ends_with("^!")
          ? std::vector{commit(range)}
          : records_in(git({"rev-list", "--reverse", "--first-parent", "--max-count",
                            std::to_string(max_mails + 1), "--end-of-options", range, "--"}),
                       '\n');
  if (revisions_.empty()) throw Refusal(source_ + ": it has no commits");
  if (revisions_.size() > max_mails)
    throw Refusal(source_ + ": it has more than the limit of " + std::to_string(max_mails) +
                  " commits");
  revisions_.insert(revisions_.begin(), commit(revisions_.front() + "^"));
  for (std::size_t i = 2; range.find("...") != std::string::npos && i < revisions_.size(); ++i) {
    if (commit(revisions_[i] + "^") != revisions_[i - 1])
      throw Refusal(source_ + ": its commits are not in one line\n  help: give BASE..TIP");
  }
}

/// A repository's own settings could start other programs, or refresh its index.
std::string Commits::git(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   {"-C", root_, "--no-optional-locks", "--literal-pathspecs", "-c",
                    "core.fsmonitor=false", "-c", "diff.autoRefreshIndex=false"});
  Finished finished = workspace_->run("git", arguments);
  if (!finished.succeeded) throw Refusal(source_ + ": " + std::string(trim(finished.errors)));
  return std::move(finished.output);
}

std::string Commits::range() const {
  constexpr std::size_t digits = 12;
  if (revisions_.back().empty()) return std::string(uncommitted);
  return revisions_.front().substr(0, digits) + ".." + revisions_.back().substr(0, digits);
}

std::vector<std::string> Commits::changed_files(const std::string& from, const std::string& to) {
  if (from == to) return {};
  std::vector<std::string> arguments{to.empty() ? "diff-index" : "diff-tree",
                                     "-r",
                                     "-z",
                                     "--name-only",
                                     "--relative",
                                     "--ignore-submodules",
                                     from};
  if (!to.empty()) arguments.push_back(to);
  std::vector<std::string> files = records_in(git(arguments), '\0');
  if (to.empty()) {
    // The index may only be out of date.
    std::erase_if(files, [&](const std::string& file) {
      return files.size() <= max_changed_files && text_at(from, file) == text_at("", file);
    });
  }
  if (to.empty() && revisions_.back().empty()) {
    for (const std::string& file :
         records_in(git({"ls-files", "-z", "--others", "--exclude-standard"}), '\0')) {
      if (file.ends_with(".c") || file.ends_with(".h") || file.ends_with(".S") ||
          is_build_file(file))
        files.push_back(file);
    }
  }
  if (files.size() > max_changed_files) {
    throw Refusal(source_ + ": more than the limit of " + std::to_string(max_changed_files) +
                  " files differ\n  help: check out a commit that is in the range, or near it");
  }
  return files;
}

std::optional<std::string> Commits::text_at(const std::string& revision, const std::string& file) {
  if (revision.empty()) {
    if (fs::is_symlink(root_ / file)) return clean_text(fs::read_symlink(root_ / file));
    return fs::is_regular_file(root_ / file) ? std::optional(read_text(root_ / file))
                                             : std::nullopt;
  }
  const std::string entry = git({"ls-tree", revision, "--", file});
  if (entry.find(" blob ") == std::string::npos) return std::nullopt;
  return clean_text(git({"cat-file", "blob", revision + ":./" + file}));
}

std::vector<Applied> Commits::patches(std::size_t count) {
  std::vector<Applied> all;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string& from = revisions_[i];
    const std::string& to = revisions_[i + 1];
    Applied& patch = all.emplace_back(Applied{"the uncommitted changes", {}});
    if (!to.empty())
      patch.title = trim(git({"rev-list", "-1", "--no-commit-header", "--format=%s", to}));
    for (const std::string& file : changed_files(from, to)) {
      Edit edit{root_ / file, text_at(from, file).value_or(""), text_at(to, file).value_or("")};
      if (edit.before != edit.after) patch.edits.push_back(std::move(edit));
    }
  }
  return all;
}

void Commits::require_clean_build_system() {
  for (std::size_t i = 0; i < size(); ++i) {
    for (const std::string& file : changed_files(revisions_[i], revisions_[i + 1])) {
      if (!is_build_file(file)) continue;
      const std::string base = text_at(revisions_.front(), file).value_or("");
      const std::string now = text_at("", file).value_or("");
      if (is_kconfig_file(file) ? expands_alike(base, now) : base == now) continue;
      throw Refusal(source_ + ": the tree has a change to " + file +
                    ", which building it would run\n  help: check out the commit before the "
                    "changes, and give them with --git or --patch");
    }
  }
}

std::vector<fs::path> Commits::check_out(std::size_t count) {
  std::vector<fs::path> replaced;
  for (const std::string& file : changed_files(revisions_[count], "")) {
    workspace_->replace(replaced.emplace_back(root_ / file),
                        text_at(revisions_[count], file).value_or(std::string(removed_file)));
  }
  return replaced;
}

}  // namespace flushproof::front
