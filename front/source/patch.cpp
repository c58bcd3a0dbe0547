#include "front/source/patch.hpp"

#include <flushproof/refusal.hpp>
#include <map>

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

}  // namespace

std::vector<fs::path> apply_patch(Workspace& workspace, const fs::path& patch, const fs::path& root,
                                  const std::string& role) {
  const auto refusal = [&](const std::string& why) {
    return Refusal(role + " " + patch.string() + ": " + std::string(trim(why)));
  };
  const fs::path diff = workspace.scratch("patch");
  write_text(diff, as_for_clean_files(read_text(patch, role)));
  const fs::path stage = workspace.scratch("stage");
  fs::create_directory(stage);
  const auto git_apply = [&](std::vector<std::string> options) {
    options.insert(options.begin(), {"-C", stage, "apply", "-p1", "--whitespace=nowarn", diff});
    return workspace.run("git", options);
  };

  // Each record is "ADDED\tREMOVED\tPATH". In reverse, a renamed file has its old path.
  std::map<fs::path, std::string> before;
  for (const auto& listing :
       {git_apply({"--numstat", "-z"}), git_apply({"--numstat", "-z", "-R"})}) {
    if (!listing.succeeded) throw refusal("holds no diff that git can read\n" + listing.errors);
    for (const std::string_view record : split(listing.output, '\0')) {
      const fs::path name = record.substr(record.find('\t', record.find('\t') + 1) + 1);
      const fs::path path = (root / name).lexically_normal();
      if (!is_within(path, root)) throw refusal(name.string() + " is outside " + root.string());
      if (!before.try_emplace(path).second || !workspace.exists(path)) continue;
      write_text(stage / path.lexically_relative(root), before[path] = workspace.read(path));
    }
  }

  if (const Finished applied = git_apply({}); !applied.succeeded) {
    const bool reversible = git_apply({"--check", "-R"}).succeeded;
    throw refusal("does not apply to " + root.string() +
                  (reversible ? ", which has it already\n" : "\n") + applied.errors);
  }

  std::vector<fs::path> changed;
  for (const auto& [path, old] : before) {
    const fs::path staged = stage / path.lexically_relative(root);
    if (fs::is_symlink(staged)) throw refusal("makes a symbolic link, " + path.string());
    const std::string text =
        fs::exists(staged) ? read_text(staged) : "#error the patch removes this file\n";
    if (text == old) continue;
    workspace.replace(path, text);
    changed.push_back(path);
  }
  if (changed.empty()) throw refusal("holds no diff that changes a file");
  return changed;
}

}  // namespace flushproof::front
