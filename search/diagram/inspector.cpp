#include "search/diagram/inspector.hpp"

namespace flushproof::props::diagram {

Inspector::Inspector(Layout& layout, Relations& relations, Forest& forest)
    : layout_(&layout),
      relations_(&relations),
      forest_(&forest),
      hazards_(layout.blank().budget()),
      standstills_(layout.blank().budget()),
      traits_(layout.blank().budget()) {}

bool Inspector::has_hazard(Id shared, Node root) {
  for (Cpu cpu = 0; cpu < layout_->blank().cpus(); ++cpu) {
    if (has_hazard(layout_->shared(shared).tables, root, 0, cpu, 0)) return true;
  }
  return false;
}

/// A CPU's hazards depend on the tables, on its hart, and on the MMU level below that.
bool Inspector::has_hazard(Id tables, Node node, std::size_t level, Cpu cpu, Id hart) {
  return hazards_[tables].get({node, cpu, hart}, [&] {
    return std::ranges::any_of(forest_->edges(node), [&](const Edge& edge) {
      if (level < layout_->mmu_level(cpu)) {
        const bool is_own = level == layout_->frame_level(cpu);
        return has_hazard(tables, edge.child, level + 1, cpu,
                          is_own ? layout_->frame(edge.value).hart : hart);
      }
      State state = layout_->blank();
      state.pieces().of(SharedPiece::tables) = tables;
      state.pieces().of(Piece::hart, cpu) = hart;
      layout_->add(state, level, edge.value);
      return state.hazard(cpu) != Violation::none;
    });
  });
}

std::optional<State> Inspector::find_standstill(
    const std::vector<Node>& reached, const Cycles& cycles,
    const std::function<bool(const State&)>& is_wanted) {
  cycles_ = &cycles;
  for (Id shared = 0; shared < reached.size(); ++shared) {
    relations_->for_each_after_event(shared, [&](Id frame, const Successors& next) {
      after_events_.emplace(std::pair{shared, frame}, next);
    });
  }
  for (Id shared = 0; shared < reached.size(); ++shared) {
    auto found = enumerate(shared, reached[shared], 0, 0, layout_->with_shared(shared), is_wanted);
    if (found) return found;
  }
  return std::nullopt;
}

/// Nothing if the frame's CPU can surely get on.
std::optional<Id> Inspector::traits_if_stuck(Id shared, Id frame) {
  return traits_[shared].get({frame}, [&]() -> std::optional<Id> {
    const State state = relations_->state_of(shared, frame);
    const Cpu cpu = layout_->frame(frame).cpu;
    // It would be stuck just as well with its window drained.
    if (!window_of(state, cpu).empty()) return std::nullopt;
    const Id awaited = state.requests(cpu) != Requests<Concrete>{} ? is_awaited : 0;
    const Id trapped = cycles_->may_be_trapped(state, cpu) ? may_be_trapped : 0;
    if (!may_be_stuck(shared, frame)) {
      if (!cycles_->is_busy(state.thread(cpu)) || can_be_reached(state, cpu)) return std::nullopt;
      if (!in_handler(state.hart(cpu)) && leaves_loop_alone(shared, frame)) return std::nullopt;
      if (!state.tasks(cpu).rests()) return goes_round | trapped | unfinished | awaited;
      return in_handler(state.hart(cpu)) ? std::nullopt : std::optional(goes_round | awaited);
    }
    const Statement& statement = state.statement(cpu);
    const bool is_wait = trait_of<&Traits::waits, Concrete>(statement.op) == Waits::for_requests;
    // It is stuck only while what it waits for is outstanding.
    const bool waits = is_wait && !relations_->events_of(frame).empty() && !may_spin(shared, frame);
    return (statement.kind != Statement::Kind::idle ? unfinished : 0) | (waits ? awaits : 0) |
           trapped | awaited;
  });
}

/// Such as one that counts in memory. In doubt it says no.
bool Inspector::leaves_loop_alone(Id shared, Id frame) {
  const Cpu cpu = layout_->frame(frame).cpu;
  std::vector<bool*> path;
  bool leaves = false;
  while (!leaves) {
    const auto [known, added] = leaves_loop_.try_emplace({shared, frame}, false);
    leaves = known->second;
    if (!added) break;
    path.push_back(&known->second);
    const Successors alone = relations_->alone(shared, frame);
    const auto next = std::ranges::find(alone.all, false, &Successor::is_detour);
    if (next == alone.all.end()) break;
    std::tie(shared, frame) = std::pair{next->shared, next->frame};
    const State state = relations_->state_of(shared, frame);
    leaves = !cycles_->is_busy(state.thread(cpu)) && !in_handler(state.hart(cpu));
  }
  for (bool* known : path) *known = leaves;
  return leaves;
}

/// Whether the CPU idles, waits, or may go round a loop that changes nothing. In doubt it says yes.
bool Inspector::may_be_stuck(Id shared, Id frame) {
  constexpr unsigned deepest = 1000;
  const auto [known, added] = stuck_.try_emplace({shared, frame}, true);
  if (!added || depth_ == deepest) return known->second;
  const Cpu cpu = layout_->frame(frame).cpu;
  const State state = relations_->state_of(shared, frame);
  const bool may_wait =
      !relations_->events_of(frame).empty() && can_block<Concrete>(state.statement(cpu).op);
  ++depth_;
  known->second = !can_be_reached(state, cpu) && (may_wait || may_spin(shared, frame));
  --depth_;
  return known->second;
}

/// Whether all of its next transitions may change nothing, and leave it stuck.
bool Inspector::may_spin(Id shared, Id frame) {
  const Cpu cpu = layout_->frame(frame).cpu;
  const State state = relations_->state_of(shared, frame);
  const auto stays = [&](const Successors& next) {
    return !next.ends && std::ranges::all_of(next.all, [&](const Successor& each) {
      if (each.is_detour) return true;
      const State after = relations_->state_of(each.shared, each.frame);
      return is_quiet(state, cpu, after) &&
             (!window_of(after, cpu).empty() || may_be_stuck(each.shared, each.frame));
    });
  };
  const Successors alone = relations_->alone(shared, frame);
  if (relations_->events_of(frame).empty() ||
      !std::ranges::all_of(alone.all, &Successor::is_detour)) {
    return stays(alone);
  }
  const auto [first, last] = after_events_.equal_range({shared, frame});
  return std::any_of(first, last, [&](const auto& row) { return stays(row.second); });
}

/// A polling loop may keep notes on its stack.
bool Inspector::is_quiet(const State& before, Cpu cpu, const State& after) const {
  const auto is_change = [&](const Buffered& item) {
    const Ownership& ownership = layout_->ownership().current();
    const Address word = word_of(item.at.address);
    return item.kind == Buffered::Kind::store && !in_stack(word) &&
           ownership.owned_bits(word) == ownership.bits_of(word, cpu) &&
           item.value != before.peek(item.at);
  };
  const auto variables = [](const State& state) {
    Cells<Concrete> cells = state.shared_memory().cells;
    cells.erase_if([](Address word) { return word >= StackSlot::base; });
    return cells;
  };
  return after.has_paging_and_requests_of(before) &&
         std::ranges::none_of(window_of(after, cpu), is_change) &&
         after.pieces().of(Piece::owned, cpu) == before.pieces().of(Piece::owned, cpu) &&
         after.hart(cpu).user == before.hart(cpu).user &&
         after.statement(cpu).stage == before.statement(cpu).stage &&
         variables(after) == variables(before);
}

bool Inspector::has_standstill(Id shared, Node node, std::size_t level, Id traits) {
  if (node == leaf) {
    const auto has = [&](Trait trait) { return (traits & trait) != 0; };
    return has(unfinished) && (!has(awaits) || has(is_awaited)) &&
           (!has(goes_round) || has(may_be_trapped));
  }
  return standstills_[shared].get({node, traits}, [&] {
    return std::ranges::any_of(forest_->edges(node), [&](const Edge& edge) {
      const auto own = layout_->levels()[level].is_frame ? traits_if_stuck(shared, edge.value) : 0;
      return own && has_standstill(shared, edge.child, level + 1, traits | *own);
    });
  });
}

std::optional<State> Inspector::enumerate(Id shared, Node node, std::size_t level, Id traits,
                                          const State& state,
                                          const std::function<bool(const State&)>& is_wanted) {
  if (node == no_vectors || !has_standstill(shared, node, level, traits)) return std::nullopt;
  if (node == leaf) return is_wanted(state) ? std::optional(state) : std::nullopt;
  for (const auto& [value, child] : forest_->edges(node)) {
    const auto own = layout_->levels()[level].is_frame ? traits_if_stuck(shared, value) : 0;
    if (!own || !has_standstill(shared, child, level + 1, traits | *own)) continue;
    State longer = state;
    layout_->add(longer, level, value);
    if (auto found = enumerate(shared, child, level + 1, traits | *own, longer, is_wanted))
      return found;
  }
  return std::nullopt;
}

}  // namespace flushproof::props::diagram
