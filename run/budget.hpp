// What may stop a check early: the clock, memory and SIGINT.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string_view>

namespace flushproof::props {

/// Its text names the limit.
class Stopped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// How `stopped_by` begins if memory was the cause.
inline constexpr std::string_view memory_limit_name = "--max-memory";
inline constexpr std::string_view lack_of_memory = "a lack of memory";

/// The memory that the process uses, once it has given back what it has freed.
std::uint64_t resident_after_trim();

struct Worker;

struct Limits {
  std::optional<double> seconds{};
  /// Growth of the process during a search. By default, half of the machine's memory.
  std::optional<std::uint64_t> mebibytes{};
  /// Set by a signal handler.
  const std::atomic<bool>* interrupted = nullptr;
  /// The seconds count from here, so that several checks can share them. By default, from now.
  std::optional<std::chrono::steady_clock::time_point> since{};
  /// The threads that a check may use. With more than one, any of them may report progress.
  unsigned jobs = 1;
};

struct Progress {
  double seconds = 0;
  std::uint64_t count = 0;
  const char* unit = "";
};

class Budget {
 public:
  explicit Budget(const Limits& limits = {}, std::function<void(const Progress&)> on_progress = {});

  /// Memory is counted from here.
  void begin_search();

  /// Cheap enough for inner loops. Throws Stopped.
  void poll() {
    if (++polls_ % polls_per_check == 0) check();
  }
  /// Also stops if `bytes` more would be too much.
  void check(std::uint64_t bytes = 0);

  /// That part of check() alone, which any thread may call.
  void require(std::uint64_t bytes) const;
  /// A copy for another thread.
  [[nodiscard]] Budget without_progress() const;

  /// Throws Stopped if `count` is past the cap, or if given `effort`, which is what it has cost.
  void note(std::uint64_t count, const char* unit, std::optional<std::uint64_t> effort = {});
  /// A limit in states or runs, which unlike one in seconds is the same on every machine.
  void cap(std::uint64_t count) { cap_ = count; }
  [[nodiscard]] double seconds() const;
  /// By the clock or a signal.
  [[nodiscard]] bool is_out_of_time() const;
  /// The threads that this check may use: within spread(), only its own part of them.
  [[nodiscard]] unsigned jobs() const;

 private:
  static constexpr std::uint32_t polls_per_check = 64;

  Limits limits_;
  std::function<void(const Progress&)> on_progress_;
  std::chrono::steady_clock::time_point start_ =
      limits_.since.value_or(std::chrono::steady_clock::now());
  std::optional<std::uint64_t> resident_before_;
  std::shared_ptr<const Worker> worker_;
  double next_measure_ = 0;
  Progress progress_;
  std::uint64_t cap_ = UINT64_MAX;
  std::uint32_t polls_ = 0;
};

}  // namespace flushproof::props
