#include "props/diagram/layout.hpp"

namespace flushproof::props::diagram {

Layout::Layout(const State& start, Ownership& ownership)
    : ownership_(&ownership),
      blank_(start),
      frames_(start.budget()),
      shareds_(start.budget()),
      split_(start.budget()),
      joined_(start.budget()) {
  const Platform<>& platform = start.platform();
  const Machine<> empty{platform};
  blank_.set(empty.memory);
  blank_.set(empty.paging);
  blank_.set(empty.requests);
  for (Cpu cpu = 0, first = 0; cpu < start.cpus(); ++cpu) {
    blank_.set(cpu, empty.harts[cpu]);
    blank_.edit_threads(cpu, cpu, [](Thread& thread, Thread&) { thread.halt(); });
    frame_levels_.push_back(levels_.size());
    levels_.push_back({true, cpu, cpu + 1});
    if (platform.core_of(cpu) == platform.core_of(cpu + 1) &&
        (platform.assumes(Assumption::smt_shared_hits) ||
         platform.assumes(Assumption::smt_shared_tlb))) {
      continue;
    }
    mmu_levels_.resize(cpu + 1, levels_.size());
    levels_.push_back({false, std::exchange(first, cpu + 1), cpu + 1});
  }
}

Point Layout::point_of(const State& state) {
  Point point{shared_of(state)};
  for (std::size_t level = 0; level < levels_.size(); ++level)
    point.values.push_back(value_of(state, level));
  return point;
}

Id Layout::shared_of(const State& state) {
  return shareds_.intern({memory_of(state, std::nullopt), paging_of(state, std::nullopt)});
}

Id Layout::value_of(const State& state, std::size_t level) {
  if (!levels_[level].is_frame) return paging_of(state, level);
  const Cpu cpu = levels_[level].first;
  return frames_.intern({cpu, state.thread(cpu), state.id(State::hart_part(cpu)),
                         memory_of(state, cpu), broadcasts_of(state, cpu),
                         requests_of(state, cpu)});
}

Id Layout::memory_of(const State& state, std::optional<Cpu> owner) {
  return split_.get({State::memory_part, state.id(State::memory_part), owner.value_or(~0U)}, [&] {
    Memory<Concrete> part{};
    if (!owner) part.locals = state.memory().locals;
    for (const auto& [word, value] : state.memory().cells) {
      part.cells.set(word, value & (owner ? ownership_->bits_of(word, *owner)
                                          : ~ownership_->owned_bits(word)));
    }
    if (!owner) {
      ownership_->require_no_spare_bits(part.cells);
      if (!first_cells_) first_cells_ = part.cells;
      ownership_->learn_from(*first_cells_, part.cells);
    }
    return State(blank_).set(part);
  });
}

Id Layout::paging_of(const State& state, std::optional<std::size_t> level) {
  const Id which = level ? static_cast<Id>(*level) : ~0U;
  return split_.get({State::paging_part, state.id(State::paging_part), which}, [&] {
    Paging<Concrete> part = level ? blank_.paging() : state.paging();
    part.broadcasts = {};
    for (Cpu cpu = 0; cpu < state.cpus(); ++cpu) {
      part.mmus[cpu] = (mmu_levels_[cpu] == level ? state : blank_).paging().mmus[cpu];
    }
    return State(blank_).set(part);
  });
}

Id Layout::broadcasts_of(const State& state, Cpu cpu) {
  if (state.paging().broadcasts.empty()) return blank_.id(State::paging_part);
  Paging<Concrete> part = blank_.paging();
  part.broadcasts = state.paging().broadcasts;
  part.broadcasts.erase_if([&](const Broadcast& message) { return message.target != cpu; });
  return State(blank_).set(part);
}

Id Layout::requests_of(const State& state, Cpu cpu) {
  return split_.get({State::requests_part, state.id(State::requests_part), cpu}, [&] {
    Requests<Concrete> part = state.requests();
    part.pending.erase_if([&](const Call& call) { return call.target != cpu; });
    part.running.erase_if([&](const Call& call) { return call.target != cpu; });
    part.holdouts.erase_if([&](const Holdout& holdout) { return holdout.reader != cpu; });
    return State(blank_).set(part);
  });
}

State Layout::with_shared(Id shared) const {
  State state = blank_;
  state.id(State::memory_part) = shareds_[shared].memory;
  state.id(State::paging_part) = shareds_[shared].paging;
  return state;
}

void Layout::add(State& state, std::size_t level, Id value) {
  // `join(other)` gives the id of the state's part together with that of `other`.
  const auto add_part = [&](State::Part part, Id id, const auto& join) {
    Id& own = state.id(part);
    if (id == blank_.id(part)) return;
    own = own == blank_.id(part) ? id : joined_.get({part, own, id}, [&] {
      State other = blank_;
      other.id(part) = id;
      return join(other);
    });
  };
  const auto either = [](auto a, auto b) { return static_cast<decltype(a)>(a | b); };
  const bool is_frame = levels_[level].is_frame;
  add_part(State::paging_part, is_frame ? frames_[value].broadcasts : value, [&](State& other) {
    Paging<Concrete> both = state.paging();
    both.broadcasts.combine(other.paging().broadcasts, either);
    for (Cpu cpu = 0; cpu < state.cpus(); ++cpu) {
      const auto& mmu = other.paging().mmus[cpu];
      if (mmu != blank_.paging().mmus[cpu]) both.mmus[cpu] = mmu;
    }
    return other.set(both);
  });
  if (!is_frame) return;
  const Frame& frame = frames_[value];
  state.id(State::thread_part(frame.cpu)) = frame.thread;
  state.id(State::hart_part(frame.cpu)) = frame.hart;
  add_part(State::memory_part, frame.memory, [&](State& other) {
    Memory<Concrete> both = state.memory();
    both.cells.combine(other.memory().cells, either);
    return other.set(both);
  });
  add_part(State::requests_part, frame.requests, [&](State& other) {
    Requests<Concrete> both = state.requests();
    for_each_field([&](const char*, auto& set, const auto& more) { set.combine(more, either); },
                   both, other.requests());
    return other.set(both);
  });
}

}  // namespace flushproof::props::diagram
