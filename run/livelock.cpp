#include "run/livelock.hpp"

namespace flushproof::props {
namespace {

/// Kosaraju's strongly connected components, of the threads that are `kept` and their own steps.
/// One that is in no cycle gets `no_index`.
std::vector<Id> components_of(const ThreadGraph& graph, const std::vector<bool>& kept) {
  std::vector<std::vector<Id>> sources(graph.size());
  std::vector<Id> finished;
  std::vector<bool> seen(graph.size());
  for (Id root = 0; root < graph.size(); ++root) {
    if (!kept[root] || seen[root]) continue;
    seen[root] = true;
    for (std::vector<std::pair<Id, std::size_t>> stack{{root, 0}}; !stack.empty();) {
      const auto [id, index] = stack.back();
      if (index == graph[id].next.size()) {
        finished.push_back(id);
        stack.pop_back();
        continue;
      }
      ++stack.back().second;
      const auto [next, link] = graph[id].next[index];
      if (link == Link::detour || !kept[next]) continue;
      sources[next].push_back(id);
      if (!seen[next]) stack.emplace_back(next, 0);
      seen[next] = true;
    }
  }

  std::vector<Id> components(graph.size(), no_index);
  for (const Id root : finished | std::views::reverse) {
    if (!seen[root]) continue;
    // The root gets its number only if the way back leads to it.
    for (std::vector<Id> pending{root}; !pending.empty();) {
      const Id id = pending.back();
      pending.pop_back();
      for (const Id source : sources[id]) {
        if (!seen[source]) continue;
        seen[source] = false;
        components[source] = root;
        pending.push_back(source);
      }
    }
    seen[root] = false;
  }
  return components;
}

}  // namespace

Cycles::Cycles(const ThreadGraph& graph) : busy_(graph.size()) {
  std::vector<bool> kept;
  kept.reserve(graph.size());
  for (const ThreadNode& node : graph) kept.push_back(node.tasks.loop == InLoop::with_exit);
  for (bool has_cut = true; std::exchange(has_cut, false);) {
    cycles_ = components_of(graph, kept);
    for (Id id = 0; id < graph.size(); ++id) {
      const auto leaves = [&](const std::pair<Id, Link>& next) {
        return next.second != Link::detour && cycles_[next.first] != cycles_[id];
      };
      kept[id] = cycles_[id] != no_index;
      if (kept[id] && graph[id].statement->kind == Statement::Kind::choice &&
          std::ranges::any_of(graph[id].next, leaves)) {
        kept[id] = false;
        has_cut = true;
      }
    }
  }

  std::set<Id> changing;
  for (Id id = 0; id < graph.size(); ++id) {
    for (const auto& [next, link] : graph[id].next) {
      if (link == Link::change && kept[id] && cycles_[next] == cycles_[id])
        changing.insert(cycles_[id]);
    }
  }
  for (Id id = 0; id < graph.size(); ++id)
    busy_[id] = changing.contains(cycles_[id]) || graph[id].tasks.loop == InLoop::endless;
}

bool Cycles::may_be_trapped(const State& state, Cpu cpu) const {
  return !state.tasks(cpu).rests() &&
         (cycle_of(state.thread(cpu)) != no_index || can_block<Concrete>(state.statement(cpu).op));
}

bool Cycles::is_livelock(const State& state) const {
  bool has_busy = false;
  bool has_waiter = false;
  for (Cpu cpu = 0; cpu < state.cpus(); ++cpu) {
    has_busy = has_busy || is_busy(state.thread(cpu));
    if (state.tasks(cpu).rests() || !can_run(state, cpu)) continue;
    has_waiter = true;
    if (!may_be_trapped(state, cpu)) return false;
  }
  for (Cpu cpu = 0; has_busy && has_waiter && cpu < state.cpus(); ++cpu) {
    if (can_be_reached(state, cpu)) return false;
  }
  // If it gets out of where it is and then stuck elsewhere, that is another state's business.
  const auto gets_out = [&](const State& later, Cpu cpu) {
    const Id from = state.thread(cpu);
    const Id now = later.thread(cpu);
    return now != from && (cycle_of(from) == no_index || cycle_of(now) != cycle_of(from)) &&
           later.hart(cpu).in_ipi <= state.hart(cpu).in_ipi &&
           later.hart(cpu).in_firmware <= state.hart(cpu).in_firmware;
  };
  return has_busy && has_waiter && is_trapped(state, gets_out) && is_stuck_for_good(state);
}

}  // namespace flushproof::props
