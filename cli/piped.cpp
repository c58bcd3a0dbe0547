#include "cli/piped.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <flushproof/core/refusal.hpp>

#include "cli/terminal.hpp"
#include "support/base64.hpp"
#include "support/text.hpp"

namespace flushproof::cli {
namespace {

/// Waits in slices, as the writer may be slower than --timeout or the user's patience.
std::string drain(int descriptor, props::Budget& budget) {
  constexpr int slice_ms = 50;
  std::string text;
  for (std::array<char, BUFSIZ> block{};; budget.check()) {
    if (pollfd input{descriptor, POLLIN, 0}; poll(&input, 1, slice_ms) <= 0) continue;
    const ssize_t count = read(descriptor, block.data(), block.size());
    if (count == 0) return text;
    if (count < 0) throw props::Stopped(std::generic_category().message(errno));
    text.append(block.data(), static_cast<std::size_t>(count));
    if (text.size() > max_file_size)
      throw props::Stopped("the limit of " + std::to_string(max_file_size >> 20) + " MiB");
  }
}

}  // namespace

std::optional<std::string> read_if_piped(const std::string& role, const std::string& path,
                                         std::optional<double> timeout) {
  const bool is_input = path == "-" || path == "/dev/stdin";
  std::error_code unreadable;
  if (!is_input && !std::filesystem::is_fifo(path, unreadable)) return std::nullopt;

  props::Budget budget({timeout, {}, terminal_hooks().interrupted});
  try {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-vararg): only open() can decline to block
    const int descriptor =
        is_input ? STDIN_FILENO : open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) throw props::Stopped(std::generic_category().message(errno));
    return drain(descriptor, budget);
  } catch (const props::Stopped& stopped) {
    throw Refusal(role + " " + path + ": reading it was stopped by: " + stopped.what());
  }
}

Invocation with_piped_patch(Invocation invocation) {
  const Target target = target_from(invocation.subject(), invocation.given);
  if (!target.patch || target.patch_base64) return invocation;
  const auto timeout = options_from(invocation.given).timeout;
  if (const auto text = read_if_piped("--patch", *target.patch, timeout))
    invocation.given["--patch-base64"] = {to_base64(*text)};
  return invocation;
}

}  // namespace flushproof::cli
