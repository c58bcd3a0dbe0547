#include "cli/batch/children.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <flushproof/refusal.hpp>
#include <fstream>
#include <sstream>

namespace flushproof::cli {
namespace {

constexpr std::string_view batch_variable = "FLUSHPROOF_BATCH";

std::vector<char*> c_strings(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Its temporary files go in `folder`, as one that is killed can't remove them.
std::vector<std::string> child_environment(const std::filesystem::path& folder) {
  std::vector<std::string> variables{"TMPDIR=" + folder.string(),
                                     std::string(batch_variable) + "=" + std::to_string(getpid())};
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view variable = *each;
    if (!variable.starts_with("TMPDIR=") && !variable.starts_with(batch_variable))
      variables.emplace_back(variable);
  }
  return variables;
}

/// Runs this very program, even if its file has been replaced since. Throws std::system_error.
pid_t spawn_self(std::vector<std::string> words, const std::filesystem::path& folder) {
  std::filesystem::create_directory(folder);
  words.insert(words.begin(), "flushproof");
  std::vector<std::string> environment = child_environment(folder);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (const auto& [descriptor, name] : {std::pair{STDOUT_FILENO, "out"}, {STDERR_FILENO, "err"}}) {
    posix_spawn_file_actions_addopen(&files, descriptor, (folder / name).c_str(),
                                     O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  }
  pid_t pid = 0;
  const int error = posix_spawn(&pid, "/proc/self/exe", &files, nullptr, c_strings(words).data(),
                                c_strings(environment).data());
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error(error, std::generic_category());
  return pid;
}

std::string contents_of(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

}  // namespace

Children::Children(unsigned jobs) : jobs_(jobs) {
  std::error_code error;
  std::string name = std::filesystem::temp_directory_path(error) / "flushproof-batch-XXXXXX";
  if (!error && mkdtemp(name.data()) == nullptr) error = {errno, std::generic_category()};
  if (error) throw Refusal("can't make a temporary folder (see TMPDIR): " + error.message());
  scratch_ = name;
  // If whoever started us ignores it, the children's statuses would be thrown away.
  std::ignore = std::signal(SIGCHLD, SIG_DFL);
}

Children::~Children() {
  for (const Child& child : running_) {
    if (child.pid != 0 && kill(child.pid, SIGKILL) == 0) waitpid(child.pid, nullptr, 0);
  }
  std::error_code ignored;
  std::filesystem::remove_all(scratch_, ignored);
}

std::filesystem::path Children::folder_of(std::size_t index) const {
  return scratch_ / std::to_string(index);
}

void Children::start(const Task& task) {
  // The line's own --jobs comes later, and wins.
  std::vector<std::string> words = task.words;
  const std::size_t threads = jobs_ / std::min<std::size_t>(jobs_, task.of);
  words.insert(words.begin() + 1, {"--jobs", std::to_string(threads)});
  Child& child = running_.emplace_back(Child{task.index});
  try {
    child.pid = spawn_self(words, folder_of(task.index));
  } catch (const std::system_error& error) {
    child.problem = "it could not be started: " + error.code().message();
  }
}

std::optional<Done> Children::reap() {
  for (auto child = running_.begin(); child != running_.end(); ++child) {
    int status = 0;
    if (child->pid != 0 && waitpid(child->pid, &status, WNOHANG) != child->pid) continue;
    const std::filesystem::path folder = folder_of(child->index);
    Done done{child->index,
              {.exit = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
               .seconds = std::chrono::duration<double>(Clock::now() - child->began).count(),
               .out = contents_of(folder / "out"),
               .err = contents_of(folder / "err") + child->problem,
               .interrupted = child->interrupted.has_value()}};
    if (child->pid == 0) done.ending.exit = report::Ending::not_started;
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
    running_.erase(child);
    return done;
  }
  return std::nullopt;
}

void Children::interrupt() {
  constexpr std::chrono::seconds patience{5};
  for (Child& child : running_) {
    if (child.pid == 0) continue;
    if (!child.interrupted) {
      child.interrupted = Clock::now();
      kill(child.pid, SIGINT);
    } else if (Clock::now() - *child.interrupted > patience) {
      kill(child.pid, SIGKILL);
    }
  }
}

void follow_batch() {
  const char* batch = std::getenv(std::string(batch_variable).c_str());  // NOLINT(*-mt-unsafe)
  if (batch == nullptr) return;
  prctl(PR_SET_NAME, "flushproof");  // else top would show "exe"
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (batch != std::to_string(getppid())) std::ignore = raise(SIGKILL);  // it has died already
}

}  // namespace flushproof::cli
