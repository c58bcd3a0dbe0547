#include "run/budget.hpp"

#include <malloc.h>
#include <unistd.h>

#include <fstream>
#include <sstream>
#include <string>

#include "run/workers.hpp"

namespace flushproof::props {
namespace {

std::uint64_t bytes_in(std::int64_t pages) {
  return static_cast<std::uint64_t>(pages * sysconf(_SC_PAGESIZE));
}

std::uint64_t resident_bytes() {
  std::int64_t size = 0;
  std::int64_t resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return bytes_in(resident);
}

}  // namespace

Budget::Budget(const Limits& limits, std::function<void(const Progress&)> on_progress)
    : limits_(limits), on_progress_(std::move(on_progress)) {}

std::uint64_t resident_after_trim() {
#ifdef __GLIBC__
  // What an earlier search has freed would otherwise be this one's, on top of its limit.
  malloc_trim(0);
#endif
  return resident_bytes();
}

void Budget::begin_search() {
  worker_ = Worker::current();
  // Searches side by side have one limit between them.
  resident_before_ = worker_ ? worker_->resident_before : std::nullopt;
  if (!resident_before_) resident_before_ = resident_after_trim();
}

unsigned Budget::jobs() const {
  const auto worker = Worker::current();
  return std::max(1U, worker ? std::min(limits_.jobs, worker->jobs) : limits_.jobs);
}

void Budget::note(std::uint64_t count, const char* unit, std::optional<std::uint64_t> effort) {
  progress_ = {0, count, unit};
  if (effort.value_or(count) > cap_)
    throw Stopped("a limit of " + std::to_string(cap_) + " " + unit);
}

double Budget::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

bool Budget::is_out_of_time() const {
  return (limits_.interrupted != nullptr && *limits_.interrupted) ||
         (limits_.seconds && seconds() > *limits_.seconds);
}

void Budget::require(std::uint64_t bytes) const {
  if (!resident_before_) return;
  const std::uint64_t limit =
      limits_.mebibytes.value_or(bytes_in(sysconf(_SC_PHYS_PAGES)) / 2 >> 20);
  const std::uint64_t most = *resident_before_ + (limit << 20);
  if (resident_bytes() + bytes > most && resident_after_trim() + bytes > most)
    throw Stopped(std::string(memory_limit_name) + " " + std::to_string(limit));
}

Budget Budget::without_progress() const {
  Budget copy = *this;
  copy.on_progress_ = {};
  return copy;
}

void Budget::check(std::uint64_t bytes) {
  if (limits_.interrupted != nullptr && *limits_.interrupted)
    throw Stopped("an interrupt (SIGINT)");
  if (worker_ && worker_->is_unwanted()) throw Stopped("the result of an earlier check");
  const double now = seconds();
  if (limits_.seconds && now > *limits_.seconds) {
    std::ostringstream text;
    text << "--timeout " << *limits_.seconds;
    throw Stopped(text.str());
  }
  if (!resident_before_ || (bytes == 0 && now < next_measure_)) return;

  constexpr double measuring_interval = 0.005;
  next_measure_ = now + measuring_interval;
  require(bytes);
  progress_.seconds = now;
  if (on_progress_) on_progress_(progress_);
}

}  // namespace flushproof::props
