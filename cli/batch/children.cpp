#include "cli/batch/children.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "support/inputs.hpp"
#include "support/text.hpp"

namespace flushproof::cli {
namespace {

constexpr std::string_view batch_variable = "FLUSHPROOF_BATCH";
constexpr std::string_view inputs_name = "inputs";

/// Its temporary files go in `folder`, as one that is killed can't remove them.
std::vector<std::string> child_environment(const std::filesystem::path& folder) {
  std::vector<std::string> variables{
      "TMPDIR=" + folder.string(), std::string(batch_variable) + "=" + std::to_string(getpid()),
      std::string(inputs_variable) + "=" + (folder / inputs_name).string()};
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view variable = *each;
    if (!variable.starts_with("TMPDIR=") && !variable.starts_with(batch_variable) &&
        !variable.starts_with(inputs_variable))
      variables.emplace_back(variable);
  }
  return variables;
}

}  // namespace

std::filesystem::path Children::folder_of(std::size_t index) const {
  return scratch_.path() / std::to_string(index);
}

void Children::start(const Task& task) {
  // The line's own --jobs comes later, and wins.
  std::vector<std::string> words = task.words;
  const std::size_t threads = jobs_ / std::min<std::size_t>(jobs_, task.of);
  words.insert(words.begin() + 1, {"--jobs", std::to_string(threads)});
  words.insert(words.begin(), "flushproof");
  Child& child = running_.emplace_back();
  child.index = task.index;
  const std::filesystem::path folder = folder_of(task.index);
  try {
    // This very program, even if its file has been replaced since.
    child.process.emplace(ProcessSetup{.program = "/proc/self/exe",
                                       .words = words,
                                       .environment = child_environment(folder),
                                       .folder = folder});
  } catch (const std::system_error& error) {
    child.problem = "it could not be started: " + error.code().message();
  }
}

std::optional<Done> Children::reap() {
  for (auto child = running_.begin(); child != running_.end(); ++child) {
    std::optional<ProcessEnd> end =
        child->process ? child->process->poll()
                       : ProcessEnd{report::Ending::not_started, "", child->problem};
    if (!end) continue;
    Done done{child->index,
              {.exit = end->status,
               .seconds = std::chrono::duration<double>(Clock::now() - child->began).count(),
               .out = std::move(end->output),
               .err = std::move(end->errors),
               .interrupted = child->interrupted.has_value()}};
    std::error_code ignored;
    if (const fs::path list = folder_of(child->index) / inputs_name; fs::exists(list, ignored))
      done.ending.inputs = read_bytes(list, "list of inputs");
    std::filesystem::remove_all(folder_of(child->index), ignored);
    running_.erase(child);
    return done;
  }
  return std::nullopt;
}

void Children::interrupt() {
  constexpr std::chrono::seconds patience{5};
  for (Child& child : running_) {
    if (!child.process) continue;
    if (!child.interrupted) {
      child.interrupted = Clock::now();
      child.process->send(SIGINT);
    } else if (Clock::now() - *child.interrupted > patience) {
      child.process->send(SIGKILL);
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
