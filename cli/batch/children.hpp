// The checks that are running on this machine. Each is a process, so that it can only lose itself.
#pragma once

#include <chrono>
#include <filesystem>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "report/batch.hpp"
#include "support/process.hpp"
#include "support/temporary.hpp"

namespace flushproof::cli {

struct Task {
  /// Its place in the list.
  std::size_t index = 0;
  /// From the command on.
  std::vector<std::string> words{};
  /// How many the list has.
  std::size_t of = 0;
};

struct Done {
  std::size_t index = 0;
  report::Ending ending{};
};

/// Those that are left when it ends are killed.
class Children {
 public:
  /// Throws Refusal if there is no place for temporary files.
  explicit Children(unsigned jobs) : jobs_(jobs) {}

  [[nodiscard]] unsigned jobs() const { return jobs_; }
  [[nodiscard]] bool empty() const { return running_.empty(); }

  void start(const Task& task);
  /// One that has ended, or could not be started. It does not wait.
  std::optional<Done> reap();
  /// Asks them all to stop, and kills those that take too long about it. Call it until they have.
  void interrupt();

 private:
  using Clock = std::chrono::steady_clock;
  struct Child {
    std::size_t index = 0;
    /// Empty if it could not be started, for the reason in `problem`.
    std::optional<Process> process{};
    std::string problem{};
    Clock::time_point began = Clock::now();
    std::optional<Clock::time_point> interrupted{};
  };

  [[nodiscard]] std::filesystem::path folder_of(std::size_t index) const;

  unsigned jobs_;
  TemporaryFolder scratch_{"flushproof-batch"};
  std::list<Child> running_;
};

/// If a batch has started this process, ties its life to that of the batch.
void follow_batch();

}  // namespace flushproof::cli
