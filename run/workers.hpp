// Independent pieces of work on several threads, with the results of doing them in turn.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "ir/outcome.hpp"

namespace flushproof::props {

/// The cores that this process may run on, but no more threads than its address space has room for.
unsigned available_cores();

/// Calls `work` with each number below `count`, on at most `jobs` threads, of which the caller's is
/// one. Pieces that spread work of their own divide those threads among them.
///
/// `done` is called for one piece at a time, in order, and says whether later pieces are wanted. If
/// they are not, or a piece throws, their Budgets stop them. Only the first piece's exception that
/// a loop would have met is passed on.
void spread(std::size_t count, unsigned jobs, const std::function<void(std::size_t)>& work,
            const std::function<bool(std::size_t)>& done = {});

bool ran_out_of_memory(const Outcome& outcome);

/// Memory is measured for the whole process. So if a search runs out of it beside other pieces of
/// work, this waits for those to end or pause, and repeats the search alone.
Outcome with_room(const std::function<Outcome()>& search);

/// What a piece of work shares with those beside it.
struct Worker {
  /// Its part of the threads.
  unsigned jobs = 1;
  /// The process's memory before any of them began, unless it has the process to itself.
  std::optional<std::uint64_t> resident_before{};
  std::function<bool()> is_unwanted;

  /// The calling thread's. Null if nothing runs beside it.
  static std::shared_ptr<const Worker> current();
};

}  // namespace flushproof::props
