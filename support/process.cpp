#include "support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <system_error>

namespace flushproof {
namespace {

std::vector<char*> c_strings(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::string contents_of(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

}  // namespace

Process::Process(ProcessSetup setup) : folder_(setup.folder) {
  std::filesystem::create_directory(folder_);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, setup.input.c_str(), O_RDONLY, 0);
  for (const auto& [descriptor, name] : {std::pair{STDOUT_FILENO, "out"}, {STDERR_FILENO, "err"}}) {
    posix_spawn_file_actions_addopen(&files, descriptor, (folder_ / name).c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
  }
  // After a fork, anything that allocates can hang beside other threads.
  const int error =
      posix_spawnp(&pid_, setup.program.c_str(), &files, nullptr, c_strings(setup.words).data(),
                   c_strings(setup.environment).data());
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error(error, std::generic_category());
  if (!setup.most_data_bytes) return;
  rlimit data{};
  getrlimit(RLIMIT_DATA, &data);
  data.rlim_cur = std::min<rlim_t>(data.rlim_cur, *setup.most_data_bytes);
  prlimit(pid_, RLIMIT_DATA, &data, nullptr);
}

Process::~Process() {
  if (pid_ != 0 && kill(pid_, SIGKILL) == 0) waitpid(pid_, nullptr, 0);
}

std::optional<ProcessEnd> Process::poll() {
  int status = 0;
  const pid_t ended = pid_ == 0 ? 0 : waitpid(pid_, &status, WNOHANG);
  if (ended == 0) return std::nullopt;
  pid_ = 0;
  if (ended < 0) throw std::system_error(errno, std::generic_category(), "waitpid");
  return ProcessEnd{WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
                    contents_of(folder_ / "out"), contents_of(folder_ / "err")};
}

void Process::send(int signal) const {
  if (pid_ != 0) kill(pid_, signal);
}

}  // namespace flushproof
