#include "run/workers.hpp"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <utility>

#include "run/budget.hpp"

namespace flushproof::props {
namespace {

// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables): they stand for the process
/// Each running piece holds it shared, and a search that needs all the memory holds it alone.
std::shared_mutex room;
thread_local std::shared_ptr<const Worker> this_worker;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

/// Makes the thread another worker, or none, for a while. It holds `room` as that worker requires.
class WorkerScope {
 public:
  explicit WorkerScope(std::shared_ptr<const Worker> worker) : previous_(take(std::move(worker))) {}
  ~WorkerScope() { take(std::move(previous_)); }
  WorkerScope(const WorkerScope&) = delete;
  WorkerScope& operator=(const WorkerScope&) = delete;
  WorkerScope(WorkerScope&&) = delete;
  WorkerScope& operator=(WorkerScope&&) = delete;

 private:
  static std::shared_ptr<const Worker> take(std::shared_ptr<const Worker> worker) {
    if (this_worker) this_worker->resident_before ? room.unlock_shared() : room.unlock();
    if (worker) worker->resident_before ? room.lock_shared() : room.lock();
    return std::exchange(this_worker, std::move(worker));
  }

  std::shared_ptr<const Worker> previous_;
};

/// A thread reserves a stack and a heap of its own, of some 100 MiB together.
unsigned most_threads() {
  constexpr rlim_t per_thread = 512UL << 20;
  rlimit space{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &space);
  return static_cast<unsigned>(std::clamp<rlim_t>(space.rlim_cur / per_thread, 1, UINT32_MAX));
}

/// A container may see all of its host's cores, and be allowed the time of only a few.
unsigned cores_in_quota() {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period;
  return quota > 0 && period > 0 ? static_cast<unsigned>((quota + period - 1) / period)
                                 : UINT32_MAX;
}

class ThreadPool {
 public:
  ThreadPool(std::size_t count, const std::function<void(std::size_t)>& work,
             const std::function<bool(std::size_t)>& done)
      : work_(&work), done_(&done), end_(std::make_shared<std::atomic<std::size_t>>(count)) {}

  void run(unsigned threads, unsigned jobs) {
    const WorkerScope waiting(nullptr);
    {
      std::vector<std::jthread> others;
      try {
        while (others.size() + 1 < threads) others.emplace_back([&] { serve(jobs / threads); });
      } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do
      }
      serve(jobs / threads);
    }
    if (error_) std::rethrow_exception(error_);
  }

 private:
  void serve(unsigned jobs) {
    for (std::size_t index = next_++; index < *end_; index = next_++) {
      std::exception_ptr error;
      try {
        const auto is_unwanted = [end = end_, outer = outer_, index] {
          return index >= *end || (outer && outer->is_unwanted());
        };
        const WorkerScope scope(
            std::make_shared<Worker>(Worker{jobs, resident_before_, is_unwanted}));
        (*work_)(index);
      } catch (...) {
        error = std::current_exception();
      }
      finish(index, error);
    }
  }

  void finish(std::size_t index, const std::exception_ptr& error) {
    const std::scoped_lock lock(mutex_);
    errors_[index] = error;
    if (error) *end_ = std::min(end_->load(), index + 1);
    for (; reported_ < *end_ && errors_.contains(reported_); ++reported_) {
      error_ = errors_.extract(reported_).mapped();
      try {
        if (!error_ && (!*done_ || (*done_)(reported_))) continue;
      } catch (...) {
        error_ = std::current_exception();
      }
      *end_ = reported_ + 1;
    }
  }

  const std::function<void(std::size_t)>* work_;
  const std::function<bool(std::size_t)>* done_;
  std::shared_ptr<const Worker> outer_ = this_worker;
  std::uint64_t resident_before_ = outer_ ? *outer_->resident_before : resident_after_trim();
  std::atomic<std::size_t> next_ = 0;
  /// Pieces from here on are unwanted. A Budget may outlive the pool, and still ask.
  std::shared_ptr<std::atomic<std::size_t>> end_;
  std::mutex mutex_;
  /// Of each piece that has ended, and waits for earlier ones.
  std::map<std::size_t, std::exception_ptr> errors_;
  std::size_t reported_ = 0;
  std::exception_ptr error_;
};

}  // namespace

std::shared_ptr<const Worker> Worker::current() { return this_worker; }

unsigned available_cores() {
  cpu_set_t allowed;
  const unsigned cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                             ? static_cast<unsigned>(CPU_COUNT(&allowed))
                             : std::thread::hardware_concurrency();
  return std::clamp(cores, 1U, std::min(cores_in_quota(), most_threads()));
}

void spread(std::size_t count, unsigned jobs, const std::function<void(std::size_t)>& work,
            const std::function<bool(std::size_t)>& done) {
  jobs = std::min({jobs, this_worker ? this_worker->jobs : jobs, most_threads()});
  if (const auto threads = static_cast<unsigned>(std::min<std::size_t>(jobs, count)); threads > 1)
    return ThreadPool(count, work, done).run(threads, jobs);
  for (std::size_t index = 0; index < count; ++index) {
    work(index);
    if (done && !done(index)) return;
  }
}

bool ran_out_of_memory(const Outcome& outcome) {
  const std::string cause = outcome.stopped_by.value_or("");
  return cause.starts_with(memory_limit_name) || cause == lack_of_memory;
}

Outcome with_room(const std::function<Outcome()>& search) {
  Outcome outcome = search();
  const bool is_crowded = this_worker && this_worker->resident_before;
  if (!is_crowded || !ran_out_of_memory(outcome)) return outcome;
  const WorkerScope alone(
      std::make_shared<Worker>(Worker{1, std::nullopt, this_worker->is_unwanted}));
  return search();
}

}  // namespace flushproof::props
