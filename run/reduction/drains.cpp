// The drains that a search tries.
#include "run/reduction/reordering.hpp"

namespace flushproof::props {

/// A load whose value goes nowhere gains nothing by being late, unless its object may be gone by
/// then.
bool Reordering::is_unused(const State& state, Cpu cpu, std::size_t index) {
  const auto later = window_of(state, cpu).subspan(index + 1);
  const Buffered& load = window_of(state, cpu)[index];
  if (load.kind != Buffered::Kind::load || load.is_paired ||
      std::ranges::binary_search(state.live_names(cpu), load.name) ||
      std::ranges::any_of(later, [&](const Buffered& item) {
        return std::ranges::binary_search(item.needs, load.name);
      })) {
    return false;
  }
  return !(in_pool(load.at.address) || in_stack(load.at.address)) ||
         std::ranges::count(later, load.at, &Buffered::at) > 0;
}

std::optional<Action> Reordering::due_drain(const State& state, Cpu cpu) const {
  const auto window = window_of(state, cpu);
  const auto moves_left = [&](const Buffered& item) {
    if (item.is_guess() && !item.is_overtaken) return false;
    return item.kind >= Buffered::Kind::request || item.is_ghost ||
           (item.tag & unobserved_item) != 0 ||
           is_unused(state, cpu, static_cast<std::size_t>(&item - window.data()));
  };
  if (!reduces() || std::ranges::none_of(window, moves_left)) return std::nullopt;
  std::optional<Action> due;
  std::uint64_t choice = 0;
  for_each_drainable(state, cpu, [&](const Drainable& each) {
    if (!due && !each.in_part && moves_left(window[each.index])) due = {cpu, Move::drain, choice};
    ++choice;
  });
  return due;
}

/// A store that is held may join the window instead.
bool Reordering::has_to_wait(const State& state, Cpu cpu) {
  return state.is_held(cpu) &&
         (state.statement(cpu).as<op::Store<>>() == nullptr || !is_worth_queueing(state, cpu));
}

/// Whether an access to the word of that hidden store may have to wait for it.
bool Reordering::is_awaited_alone(const State& state, Cpu cpu, std::size_t index) {
  const auto window = window_of(state, cpu);
  const Extent word{word_of(window[index].at.address), word_size};
  const auto next = reorderable(state.platform(), state.statement(cpu));
  return (next && next->at.overlaps(word) && has_to_wait(state, cpu)) ||
         std::ranges::any_of(window.subspan(index + 1), [&](const Buffered& later) {
           return later.at.overlaps(word) && !is_hidden(later);
         });
}

/// Whether the CPU has anything to gain from draining its hidden stores now. After a barrier its
/// loads can be as early as its last write.
bool Reordering::are_stores_awaited(const State& state, Cpu cpu) {
  const auto is_offered = [&](Move move) { return options(state, cpu, move) > 0; };
  return state.statement(cpu).kind != Statement::Kind::operation || !held_up(state, cpu).empty() ||
         std::ranges::any_of(std::array{Move::interrupt, Move::migrate, Move::arrive},
                             is_offered) ||
         known_.demand.needs(state.position(cpu), word_for(Past::Kind::last_write),
                             Demand::placing);
}

std::optional<Action> Reordering::oldest_hidden_drain(const State& state, Cpu cpu) {
  std::optional<Action> oldest;
  std::uint64_t choice = 0;
  for_each_drainable(state, cpu, [&](const Drainable& each) {
    if (!oldest && is_hidden(window_of(state, cpu)[each.index]))
      oldest = {cpu, Move::drain, choice};
    ++choice;
  });
  return oldest;
}

/// A row for each thing that has to wait, but for hidden stores.
std::vector<FenceSets> Reordering::held_up(const State& state, Cpu cpu) {
  const std::vector<Buffered>& window = state.backlog(cpu).buffer;
  std::vector<FenceSets> rows(has_to_wait(state, cpu) ? 1 : 0);
  for (std::size_t index = 0; index < window.size(); ++index) {
    if (!is_hidden(window[index]) && !may_drain(state, cpu, index))
      rows.push_back(window[index].sets);
  }
  return rows;
}

std::optional<Action> Reordering::further_drain(const State& before, const Action& drain,
                                                const State& state) {
  if (!known_.exposure || oldest_hidden_drain(before, drain.cpu) != drain ||
      held_up(before, drain.cpu) != held_up(state, drain.cpu)) {
    return std::nullopt;
  }
  return oldest_hidden_drain(state, drain.cpu);
}

Offers Reordering::of_window(const State& state, Cpu cpu) {
  if (const auto due = due_drain(state, cpu)) return {*due, 1};
  if (!reduces()) return {{cpu, Move::drain, 0}, options(state, cpu, Move::drain)};
  const auto window = window_of(state, cpu);
  Offers offers;
  std::uint64_t choice = 0;
  bool is_oldest = true;
  for_each_drainable(state, cpu, [&](const Drainable& each) {
    const Buffered& item = window[each.index];
    if (is_hidden(item)) {
      // What waits for more than its own word waits for all stores up to some point.
      if ((std::exchange(is_oldest, false) && are_stores_awaited(state, cpu)) ||
          is_awaited_alone(state, cpu, each.index)) {
        offers.add({cpu, Move::drain, choice});
      }
      return void(++choice);
    }
    const auto next = reorderable(state.platform(), state.statement(cpu));
    // A read that nothing has passed might as well have been issued only now.
    if (each.in_part ? next && next->at.overlaps(item.at) : !item.is_guess() || item.is_overtaken)
      offers.add({cpu, Move::drain, choice});
    ++choice;
  });
  return offers;
}

}  // namespace flushproof::props
