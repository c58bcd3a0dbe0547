#include "tests/support/process.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <sstream>

namespace flushproof::test {

namespace fs = std::filesystem;

namespace {

[[noreturn]] void become(Words command, const Launch& launch, const fs::path& logs) {
  const int out = creat((logs / "out").c_str(), 0600);
  const int err = creat((logs / "err").c_str(), 0600);
  if (out < 0 || err < 0) _exit(127);
  if (std::freopen(launch.input.c_str(), "r", stdin) == nullptr) _exit(127);
  dup2(out, STDOUT_FILENO);
  dup2(err, STDERR_FILENO);
  if (std::array<int, 2> ends{}; launch.closed_pipe && pipe(ends.data()) == 0) {
    close(ends[0]);
    dup2(ends[1], STDOUT_FILENO);
  }
  // An ignored signal would be inherited, and hide what the program does about it.
  std::signal(SIGPIPE, SIG_DFL);
  const rlimit limit{launch.address_space, launch.address_space};
  if (launch.address_space != 0) setrlimit(RLIMIT_AS, &limit);

  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  if (chdir(launch.folder.c_str()) == 0) execvp(arguments[0], arguments.data());
  _exit(127);
}

}  // namespace

Words words_of(const std::string& text, char separator) {
  Words words;
  std::istringstream stream(text);
  for (std::string word; std::getline(stream, word, separator);) words.push_back(word);
  return words;
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string read_file(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

Folder::Folder() {
  std::string name = fs::temp_directory_path() / "flushproof-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("can't make " + name);
  path_ = fs::canonical(name);
}

Folder::~Folder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string Folder::write(const std::string& name, const std::string& text) {
  const fs::path file = path_ / name;
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << text;
  return file;
}

Finished run_program(const Words& command, const Launch& launch) {
  const Folder logs;
  const pid_t child = fork();
  if (child < 0) throw std::runtime_error("can't start " + command.front());
  if (child == 0) become(command, launch, logs.path());

  int status = 0;
  bool to_interrupt = !launch.interrupt_after.empty();
  while (waitpid(child, &status, to_interrupt ? WNOHANG : 0) == 0) {
    usleep(10'000);
    to_interrupt = read_file(logs.path() / "err").find(launch.interrupt_after) == std::string::npos;
    if (!to_interrupt) kill(child, SIGINT);
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
          read_file(logs.path() / "out"), read_file(logs.path() / "err")};
}

}  // namespace flushproof::test
