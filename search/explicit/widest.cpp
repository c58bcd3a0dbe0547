#include "search/explicit/widest.hpp"

#include "run/reduction/subsumption.hpp"

namespace flushproof::props {
namespace {

bool has_wider_pasts(const State& wider, const State& narrower) {
  for (Cpu cpu = 0; cpu < wider.cpus(); ++cpu) {
    const Backlog<Concrete>& own = wider.backlog(cpu);
    const Backlog<Concrete>& other = narrower.backlog(cpu);
    if (&own != &other && !subsumes(own.past, other.past)) return false;
  }
  return true;
}

}  // namespace

Widest::Widest(const State& start) : cores_(start.pieces().all().size(), start.budget()) {}

std::optional<Id> Widest::find_or_add(const State& state, Id id) {
  State other = state;
  other.forget_pasts();
  const Id core = cores_.add(other.pieces().all(), other.fingerprint(), 0);
  first_.resize(cores_.size(), none);

  const auto earlier = [&](Id old) -> const State& {
    for (Cpu cpu = 0; cpu < state.cpus(); ++cpu)
      other.pieces().of(Piece::backlog, cpu) = backlogs_[(std::size_t{old} * state.cpus()) + cpu];
    return other;
  };
  for (Id old = first_[core]; old != none; old = next_[old]) {
    if (has_wider_pasts(earlier(old), state)) return old;
  }
  for (Id* link = &first_[core]; *link != none;) {
    const Id old = *link;
    outdone_[old] = has_wider_pasts(state, earlier(old));
    if (outdone_[old]) {
      *link = next_[old];
    } else {
      link = &next_[old];
    }
  }

  next_.resize(id, none);
  next_.push_back(std::exchange(first_[core], id));
  outdone_.resize(id + 1);
  backlogs_.resize(std::size_t{id} * state.cpus());
  const auto own = state.pieces().of(Piece::backlog);
  backlogs_.insert(backlogs_.end(), own.begin(), own.end());
  return std::nullopt;
}

}  // namespace flushproof::props
