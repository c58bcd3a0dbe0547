#include "cli/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <flushproof/core/refusal.hpp>

namespace flushproof::cli {
namespace {

// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables): a process has one terminal
std::atomic<bool> interrupted = false;
/// The signal that is to end the process, once its temporary files are gone.
std::atomic<int> fatal_signal = 0;
std::atomic<bool> progress_shown = false;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

bool write_to(std::FILE* stream, std::string_view text) {
  if (fatal_signal != 0) return true;
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
         std::fflush(stream) == 0;
}

void stop_for_good(int signal) {
  constexpr unsigned patience_in_seconds = 10;
  fatal_signal = signal;
  interrupted = true;
  std::ignore = std::signal(SIGALRM, [](int) { die_if_signalled(); });
  alarm(patience_in_seconds);
}

void clear_progress() {
  if (progress_shown.exchange(false)) write_to(stderr, "\r\x1b[K");
}

}  // namespace

void interrupt_on(int signal) {
  std::ignore = std::signal(signal, [](int) { interrupted = true; });
}

void handle_signals() {
  interrupt_on(SIGINT);
  for (const int signal : {SIGTERM, SIGHUP}) {
    // As under nohup.
    if (std::signal(signal, stop_for_good) == SIG_IGN) std::ignore = std::signal(signal, SIG_IGN);
  }
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  // If whoever started us ignores it, our children's statuses would be thrown away.
  std::ignore = std::signal(SIGCHLD, SIG_DFL);
}

void die_if_signalled() {
  if (fatal_signal == 0) return;
  std::ignore = std::signal(fatal_signal, SIG_DFL);
  std::ignore = std::raise(fatal_signal);
}

analysis::Hooks terminal_hooks() {
  analysis::Hooks hooks{&interrupted};
  const bool is_terminal = isatty(STDERR_FILENO) != 0;
  hooks.on_build = [is_terminal](const std::string& doing) {
    progress_shown = is_terminal;
    // A log is spared a line for each file.
    if (is_terminal) write_to(stderr, fmt::format("\r{}\x1b[K", doing));
    if (!is_terminal && !doing.starts_with("compiling"))
      write_to(stderr, fmt::format("flushproof: {}\n", doing));
  };
  if (!is_terminal) return hooks;
  hooks.on_progress = [next = 1.0](const props::Progress& progress) mutable {
    constexpr double interval = 0.2;
    if (progress.seconds < next) return;
    next = progress.seconds + interval;
    progress_shown = true;
    write_to(stderr,
             fmt::format("\rsearching: {} {} in {:.0f} s\x1b[K", fmt::group_digits(progress.count),
                         progress.unit, progress.seconds));
  };
  return hooks;
}

void print(std::string_view text) {
  clear_progress();
  // A reader that has seen enough is no error, but a full disk is.
  if (!write_to(stdout, text) && errno != EPIPE && errno != EBADF) {
    throw Refusal("can't write to standard output: " + std::generic_category().message(errno));
  }
}

void print_aside(std::string_view text) {
  clear_progress();
  write_to(stderr, text);
}

void complain(std::string_view severity, std::string_view message) {
  print_aside(fmt::format("flushproof: {}: {}\n", severity, message));
}

std::string own_command() {
  const char* command = std::getenv("FLUSHPROOF_COMMAND");  // NOLINT(concurrency-mt-unsafe)
  return command != nullptr ? command : "flushproof";
}

}  // namespace flushproof::cli
