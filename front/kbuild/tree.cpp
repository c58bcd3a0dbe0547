#include "front/kbuild/tree.hpp"

#include <algorithm>

namespace flushproof::front {
namespace {

bool is_made_by_build(const fs::path& relative) {
  const fs::path name = relative.filename();
  return name.string().starts_with('.') || relative == "include/config" ||
         (name == "generated" && relative.parent_path().filename() == "include");
}

void mirror(const fs::path& tree, const fs::path& view, const fs::path& folder,
            const std::vector<fs::path>& opened) {
  fs::create_directories(view / folder);
  for (const fs::path& real : fs::directory_iterator(tree / folder)) {
    const fs::path relative = folder / real.filename();
    if (is_made_by_build(relative)) continue;
    const auto is_below = [&](const fs::path& path) { return is_within(path, relative); };
    if (std::ranges::none_of(opened, is_below)) {
      fs::create_symlink(real, view / relative);
    } else if (fs::is_directory(real)) {
      mirror(tree, view, relative, opened);
    }
  }
}

}  // namespace

bool Tree::holds(const fs::path& file) const {
  return is_within(file, root) && std::ranges::none_of(guests, [&](const fs::path& guest) {
           return is_within(file, guest) && !is_within(root, guest);
         });
}

std::vector<fs::path> source_files(const fs::path& tree, const fs::path& folder) {
  std::vector<std::string> names;
  const std::size_t prefix = tree.native().size() + 1;
  std::error_code absent;
  for (fs::recursive_directory_iterator file(tree / folder, absent), end; file != end; ++file) {
    std::string relative = file->path().native().substr(prefix);
    if (is_made_by_build(relative)) {
      file.disable_recursion_pending();
    } else if (!file->is_directory(absent)) {
      names.push_back(std::move(relative));
    }
  }
  std::ranges::sort(names);
  return {names.begin(), names.end()};
}

void make_view(const fs::path& tree, const fs::path& view, const std::string& arch,
               const std::map<fs::path, std::string>& edits) {
  std::vector<fs::path> opened{"include", fs::path("arch") / arch / "include"};
  for (const auto& [file, text] : edits) opened.push_back(file);
  mirror(tree, view, "", opened);
  for (const auto& [file, text] : edits) write_text(view / file, text);
}

}  // namespace flushproof::front
