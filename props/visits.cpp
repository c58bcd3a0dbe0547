#include "props/visits.hpp"

namespace flushproof::props {

Visits::Visits(const State& start)
    : pagings_{IdTable(start.budget())},
      requests_{IdTable(start.budget())},
      backlogs_{IdTable(start.budget())} {
  meet(start);
}

Id Visits::Numbering::of(std::uint64_t code) {
  if (!hashes.empty() && hashes[latest] == code) return latest;
  const auto [id, added] = ids.find_or_add(code, [&](Id old) { return hashes[old] == code; });
  if (added) hashes.push_back(code);
  return latest = id;
}

std::array<Id, 3> Visits::numbers_of(const State& state) {
  const PieceIds& ids = state.pieces();
  std::uint64_t paging = hash_mix(1, ids.of(SharedPiece::tables));
  std::uint64_t requests = 1;
  std::uint64_t backlogs = 1;
  for (Cpu cpu = 0; cpu < state.cpus(); ++cpu) {
    const Id id = ids.of(Piece::inbox, cpu);
    if (id >= inboxes_.size()) inboxes_.resize(id + 1);
    InboxHashes& inbox = inboxes_[id];
    if (inbox.requests == 0) inbox = {hash(state.requests(cpu), 2), hash(state.broadcasts(cpu), 2)};
    paging = hash_mix(paging, inbox.broadcasts + ids.of(Piece::mmu, cpu));
    requests = hash_mix(requests, inbox.requests);
  }
  for (const Id backlog : ids.of(Piece::backlog)) backlogs = hash_mix(backlogs, join(1, backlog));
  return {pagings_.of(paging), requests_.of(requests), backlogs_.of(backlogs)};
}

std::size_t Visits::place_of(const State& state) {
  const PieceIds& ids = state.pieces();
  const auto [paging, requests, backlogs] = numbers_of(state);
  std::uint64_t seed = hash_mix(1, join(ids.of(SharedPiece::memory), paging));
  seed = hash_mix(seed, join(requests, backlogs));
  for (Cpu cpu = 0; cpu < state.cpus(); ++cpu)
    seed = hash_mix(seed, join(ids.of(Piece::hart, cpu), state.thread(cpu)));
  return seed % size;
}

void Visits::end_run(bool failed) {
  frozen_ = frozen_ || failed;
  for (const std::size_t place : this_run_) {
    if (!frozen_ && counts_[place] < UINT16_MAX) ++counts_[place];
  }
  this_run_.clear();
}

}  // namespace flushproof::props
