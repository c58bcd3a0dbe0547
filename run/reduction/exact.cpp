#include "run/reduction/exact.hpp"

#include "run/livelock.hpp"

namespace flushproof::props {
namespace {

std::ptrdiff_t count_alike(std::span<const Buffered> items, const Buffered& item) {
  return std::ranges::count_if(items, [&](const Buffered& other) {
    return other.kind == item.kind && other.at == item.at && other.call == item.call &&
           other.holdout == item.holdout;
  });
}

/// The first drain for which `is_wanted(item, in_part, how many alike are from there on)`.
template <class Predicate>
std::optional<Action> find_drain(const State& state, Cpu cpu, const Predicate& is_wanted) {
  const auto window = window_of(state, cpu);
  std::optional<Action> found;
  std::uint64_t choice = 0;
  for_each_drainable(state, cpu, [&](const Drainable& each) {
    const Buffered& item = window[each.index];
    if (!found && is_wanted(item, each.in_part, count_alike(window.subspan(each.index), item)))
      found = {cpu, Move::drain, choice};
    ++choice;
  });
  return found;
}

/// Those that went ahead come before any others alike, so items are told apart from the end.
std::optional<Action> counterpart(const State& searched, const State& exact, Action action) {
  if (action.move == Move::ahead) action.move = Move::run;
  if (action.move != Move::drain)
    return is_possible(exact, action) ? std::optional(action) : std::nullopt;
  const Drainable drained = drained_by(searched, action);
  const auto rest = window_of(searched, action.cpu).subspan(drained.index);
  return find_drain(exact, action.cpu, [&](const Buffered& item, bool in_part, auto alike) {
    return in_part == drained.in_part && count_alike(rest.first(1), item) == 1 &&
           alike == count_alike(rest, item);
  });
}

}  // namespace

std::optional<Schedule> without_short_cuts(const State& start, const Schedule& path,
                                           Violation kind) {
  if (start.platform().memory == MemoryModel::sc) return path;
  State searched = start;
  State exact = start;
  Schedule schedule;
  for (const Action& action : path) {
    if (!is_possible(searched, action)) return std::nullopt;
    std::optional<Action> next = counterpart(searched, exact, action);
    if (!next) return std::nullopt;
    take_step(searched, action);
    while (next) {
      schedule.push_back(*next);
      const StepResult result = take_step(exact, *next);
      if (result.violation == kind) return schedule;
      if (result.status != Status::done) return std::nullopt;
      next = find_drain(exact, action.cpu, [&](const Buffered& item, bool in_part, auto alike) {
        return !in_part && alike > count_alike(window_of(searched, action.cpu), item);
      });
    }
  }
  if (kind == Violation::deadlock && is_stuck_for_good(exact)) return schedule;
  return std::nullopt;
}

}  // namespace flushproof::props
