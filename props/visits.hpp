// Roughly how often earlier random runs were in each state.
#pragma once

#include <array>
#include <vector>

#include "run/state/state.hpp"

namespace flushproof::props {

/// States that hash alike share a count, which steers later runs. So the hash is part of what a
/// seed means, and must not depend on how a State is divided among CPUs. It numbers the Machine's
/// paging, requests and backlogs each as a whole, in the order in which operations make them.
class Visits {
 public:
  explicit Visits(const State& start);

  /// Must be told of each state that an operation leaves with one of those three changed.
  void meet(const State& state) { numbers_of(state); }

  /// Where a state is counted.
  std::size_t place_of(const State& state);
  [[nodiscard]] unsigned count(std::size_t place) const { return counts_[place]; }
  void note(std::size_t place) { this_run_.push_back(place); }

  /// Only a run that passed counts, and none once one has failed. So while RapidCheck shrinks, the
  /// same choices give the same run.
  void end_run(bool failed);

 private:
  static constexpr std::size_t size = 1 << 22;

  /// Numbers hashes in order of arrival.
  struct Numbering {
    IdTable ids;
    std::vector<std::uint64_t> hashes{};
    Id latest = 0;

    Id of(std::uint64_t code);
  };
  struct InboxHashes {
    std::uint64_t requests = 0;
    std::uint64_t broadcasts = 0;
  };

  std::array<Id, 3> numbers_of(const State& state);

  Numbering pagings_;
  Numbering requests_;
  Numbering backlogs_;
  /// By id, and 0 if not known.
  std::vector<InboxHashes> inboxes_;
  std::vector<std::uint16_t> counts_ = std::vector<std::uint16_t>(size);
  std::vector<std::size_t> this_run_;
  bool frozen_ = false;
};

}  // namespace flushproof::props
