#include "front/source/workspace.hpp"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/VirtualFileSystem.h>
#include <llvm/Support/raw_ostream.h>
#include <sys/resource.h>

#include <chrono>
#include <csignal>
#include <flushproof/refusal.hpp>
#include <thread>

namespace flushproof::front {
namespace {

/// Stops a compiler that a macro or an include has sent into endless growth.
constexpr unsigned child_memory_mib = 2048;

std::string captured(const std::string& path) {
  const auto buffer = llvm::MemoryBuffer::getFile(path);
  return buffer ? (*buffer)->getBuffer().str() : "";
}

}  // namespace

Workspace::Workspace(Poll poll) : poll_(std::move(poll)) {
  llvm::SmallString<128> made;
  if (const auto error = llvm::sys::fs::createUniqueDirectory("flushproof", made)) {
    throw Refusal("can't make a temporary folder (see TMPDIR): " + error.message());
  }
  folder_ = fs::canonical(made.str().str());
}

Workspace::~Workspace() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

fs::path Workspace::scratch(const std::string& name) {
  return folder_ / (std::to_string(scratch_files_++) + "-" + name);
}

bool Workspace::exists(const fs::path& path) const {
  std::error_code unreadable;
  return copies_.contains(path) || fs::exists(path, unreadable);
}

std::string Workspace::read(const fs::path& path) const {
  const auto copy = copies_.find(path);
  return read_text(copy == copies_.end() ? path : copy->second);
}

void Workspace::replace(const fs::path& path, std::string_view text) {
  write_text(copies_[path] = scratch("copy"), text);
}

fs::path Workspace::overlay() {
  llvm::vfs::YAMLVFSWriter writer;
  writer.setUseExternalNames(false);
  for (const auto& [path, copy] : copies_) writer.addFileMapping(path.string(), copy.string());
  std::string text;
  llvm::raw_string_ostream stream(text);
  writer.write(stream);
  fs::path file = scratch("overlay.yaml");
  write_text(file, text);
  return file;
}

Finished Workspace::run(const std::string& program, const std::vector<std::string>& arguments,
                        const std::string& input) {
  const auto path = llvm::sys::findProgramByName(program);
  if (!path) throw Refusal(program + " is needed, but is not installed");

  std::vector<llvm::StringRef> words{program};
  words.insert(words.end(), arguments.begin(), arguments.end());
  // Inside some repository's subfolder, git apply would skip every file and succeed.
  const std::string ceiling = "GIT_CEILING_DIRECTORIES=" + folder_.string();
  const std::vector<llvm::StringRef> environment{"LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", ceiling};
  const std::string output = scratch("output");
  const std::string errors = scratch("errors");
  const std::vector<std::optional<llvm::StringRef>> redirects{input, output, errors};

  std::string problem;
  // Given a limit, LLVM forks and then allocates, which can hang beside other threads.
  const auto child = llvm::sys::ExecuteNoWait(*path, words, environment, redirects, 0, &problem);
  if (child.Pid == 0) throw Refusal("can't run " + program + ": " + problem);
  rlimit data{};
  getrlimit(RLIMIT_DATA, &data);
  data.rlim_cur = std::min(data.rlim_cur, rlim_t{child_memory_mib} << 20);
  prlimit(child.Pid, RLIMIT_DATA, &data, nullptr);

  llvm::sys::ProcessInfo state;
  while ((state = llvm::sys::Wait(child, 0, &problem)).Pid == 0) {
    try {
      poll_();
    } catch (...) {
      kill(child.Pid, SIGKILL);
      llvm::sys::Wait(child, std::nullopt);
      throw;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  poll_();  // A terminal's SIGINT ends the child too, which is no error of the user's.
  return {state.ReturnCode == 0, captured(output), captured(errors) + problem};
}

}  // namespace flushproof::front
