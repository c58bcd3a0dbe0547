#include "search/diagram/layout.hpp"

namespace flushproof::props::diagram {

Layout::Layout(const State& start, OwnershipGuess& ownership, MmuValues& mmu_values, bool pools)
    : ownership_(&ownership),
      mmu_values_(&mmu_values),
      blank_(start),
      pooled_(start.budget()),
      frames_(start.budget()),
      shareds_(start.budget()) {
  const Platform<>& platform = start.platform();
  blank_.edit_machine([](Machine<>& machine) { machine = Machine<>{machine.platform()}; });
  for (Cpu cpu = 0, first = 0; cpu < start.cpus(); ++cpu) {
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
    // A search prefers low values, so nothing cached comes first.
    value_of(blank_, levels_.size() - 1);
  }
  pools_ = pools && platform.cores.size() < platform.cpus() &&
           platform.assumes(Assumption::smt_shared_hits) &&
           platform.assumes(Assumption::smt_shared_tlb);
}

Point Layout::point_of(const State& state) {
  Point point{shared_of(state)};
  for (std::size_t level = 0; level < levels_.size(); ++level)
    point.values.push_back(value_of(state, level));
  return point;
}

Id Layout::shared_of(const State& state) {
  const PieceIds& ids = state.pieces();
  bool is_new = false;
  const Id shared = shareds_.intern({ids.of(SharedPiece::memory), ids.of(SharedPiece::tables)},
                                    [&] { is_new = true; });
  if (!is_new) return shared;
  const Cells<Concrete> cells = state.shared_memory().cells;
  ownership_->require_no_spare_bits(cells);
  if (!first_cells_) first_cells_ = cells;
  ownership_->learn_from(*first_cells_, cells);
  return shared;
}

Id Layout::value_of(const State& state, std::size_t level) {
  const PieceIds& ids = state.pieces();
  const auto [is_frame, cpu, end] = levels_[level];
  if (is_frame) {
    return frames_.intern({cpu, ids.of(Piece::thread, cpu), ids.of(Piece::hart, cpu),
                           ids.of(Piece::inbox, cpu), ids.of(Piece::backlog, cpu),
                           ids.of(Piece::owned, cpu)});
  }
  const Id own = own_value_of(state, levels_[level]);
  return pools_ && end > cpu + 1 ? pooled_.get({own}, [&] { return pooled(own, level); }) : own;
}

Id Layout::own_value_of(const State& state, const Submodel& core) {
  const auto mmus = state.pieces().of(Piece::mmu).subspan(core.first, core.end - core.first);
  std::vector<Id> value(mmus.begin(), mmus.end());
  value.push_back(core.first);
  return mmu_values_->intern(value);
}

/// Which sibling has filled an entry then makes no difference. Where it would, this allows more.
Id Layout::pooled(Id value, std::size_t level) {
  const Submodel& core = levels_[level];
  State state = blank_;
  add(state, level, value);
  state.edit_machine([&](Machine<>& machine) {
    const auto siblings = std::span(machine.paging.mmus).first(core.end).subspan(core.first);
    for (const auto cache : {&Mmu<Concrete>::tlb, &Mmu<Concrete>::walk_cache}) {
      Set<Concrete, Entry> all;
      for (const auto& mmu : siblings) all.combine(mmu.*cache, std::logical_or{});
      for (auto& mmu : siblings) mmu.*cache = all;
    }
  });
  return own_value_of(state, core);
}

State Layout::with_shared(Id shared) const {
  State state = blank_;
  state.pieces().of(SharedPiece::memory) = shareds_[shared].memory;
  state.pieces().of(SharedPiece::tables) = shareds_[shared].tables;
  return state;
}

void Layout::add(State& state, std::size_t level, Id value) const {
  PieceIds& ids = state.pieces();
  const auto [is_frame, first, end] = levels_[level];
  if (!is_frame) {
    for (Cpu cpu = first; cpu < end; ++cpu)
      ids.of(Piece::mmu, cpu) = (*mmu_values_)[value][cpu - first];
    return;
  }
  const Frame& frame = frames_[value];
  ids.of(Piece::thread, first) = frame.thread;
  ids.of(Piece::hart, first) = frame.hart;
  ids.of(Piece::inbox, first) = frame.inbox;
  ids.of(Piece::backlog, first) = frame.backlog;
  ids.of(Piece::owned, first) = frame.owned;
}

}  // namespace flushproof::props::diagram
