// Threads that make transitions for an explicit search, with the very results of its own explorer.
//
// What an explorer fuses depends on what it has learned. So each member works with a copy of what
// the leading explorer knows, and a piece of work counts only if no member has learned anything in
// it. Otherwise the leader does that piece itself.
#pragma once

#include <memory>

#include "run/observations.hpp"
#include "run/reduction/explorer.hpp"

namespace flushproof::props {

class Team {
 public:
  /// The calling thread is one of the `members`.
  Team(const Explorer& leader, unsigned members);

  /// Calls `work(explorer, number)` for each number below `count`. False if the results don't
  /// count, as a call has said so, thrown, or learned something.
  bool run(std::size_t count, const std::function<bool(Explorer&, std::size_t)>& work);

 private:
  /// Explorers write to all of these.
  struct Member {
    explicit Member(const Explorer& leader);

    Observations observations;
    Budget budget;
    Outcome outcome;
    Explorer explorer;
  };

  const Explorer* leader_;
  std::vector<std::unique_ptr<Member>> members_;
};

}  // namespace flushproof::props
