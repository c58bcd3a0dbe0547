#include "front/workspace.hpp"

#include <llvm/Support/VirtualFileSystem.h>
#include <llvm/Support/raw_ostream.h>

#include <chrono>
#include <cstring>
#include <flushproof/core/refusal.hpp>
#include <thread>

#include "support/process.hpp"

namespace flushproof::front {

fs::path Workspace::scratch(const std::string& name) {
  return folder_.path() / (std::to_string(scratch_files_++) + "-" + name);
}

bool Workspace::exists(const fs::path& path) const {
  std::error_code unreadable;
  return copies_.contains(path) || fs::exists(path, unreadable);
}

fs::path Workspace::locate(const fs::path& path) const {
  const auto copy = copies_.find(path.native());
  return copy == copies_.end() ? path : copy->second;
}

std::string Workspace::read(const fs::path& path) const { return read_text(locate(path)); }

void Workspace::replace(const fs::path& path, std::string_view text) {
  write_text(copies_[path] = scratch("copy"), text);
}

fs::path Workspace::overlay() {
  llvm::vfs::YAMLVFSWriter writer;
  writer.setUseExternalNames(false);
  for (const auto& [path, copy] : copies_) writer.addFileMapping(path, copy.string());
  std::string text;
  llvm::raw_string_ostream stream(text);
  writer.write(stream);
  fs::path file = scratch("overlay.yaml");
  write_text(file, text);
  return file;
}

Finished Workspace::run(const std::string& program, const std::vector<std::string>& arguments,
                        const fs::path& input, bool runs_others) {
  // Stops a compiler that a macro or an include has sent into endless growth.
  constexpr std::uint64_t most_data_bytes = 2048UL << 20;
  // Inside some repository's subfolder, git apply would skip every file and succeed.
  const std::string ceiling = "GIT_CEILING_DIRECTORIES=" + folder_.path().string();
  ProcessSetup setup{program, {program},      {"LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", ceiling},
                     input,   scratch("run"), most_data_bytes};
  const char* path = std::getenv("PATH");  // NOLINT(concurrency-mt-unsafe)
  if (runs_others && path != nullptr) setup.environment.push_back(std::string("PATH=") + path);
  setup.words.insert(setup.words.end(), arguments.begin(), arguments.end());

  std::optional<Process> child;
  try {
    child.emplace(std::move(setup));
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::no_such_file_or_directory)
      throw Refusal(program + " is needed, but is not installed");
    throw Refusal("can't run " + program + ": " + error.code().message());
  }
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    std::optional<ProcessEnd> end = child->poll();
    poll_();  // A terminal's SIGINT ends the child too, which is no error of the user's.
    if (!end) continue;
    if (end->status < 0) end->errors += strsignal(-end->status);  // NOLINT(concurrency-mt-unsafe)
    return {end->status == 0, std::move(end->output), std::move(end->errors)};
  }
}

}  // namespace flushproof::front
