#include "search/diagram/saturation.hpp"

namespace flushproof::props::diagram {

Saturation::Saturation(Layout& layout, Relations& relations, Forest& forest,
                       std::function<void()> poll)
    : layout_(&layout),
      relations_(&relations),
      forest_(&forest),
      poll_(std::move(poll)),
      places_(layout.levels().size()),
      saturated_(layout.blank().budget()),
      images_(layout.blank().budget()),
      fired_(layout.blank().budget()),
      answered_(layout.blank().budget()) {}

void Saturation::enqueue(Id shared, Node node) {
  if (shared >= reached_.size()) {
    reached_.resize(shared + 1);
    arrived_.resize(shared + 1);
  }
  arrived_[shared] = forest_->unite(arrived_[shared], node);
  waiting_.insert(shared);
}

/// The oldest shared part goes first, so that a later one gets all it can at once.
bool Saturation::advance() {
  if (waiting_.empty()) return false;
  shared_ = waiting_.extract(waiting_.begin()).value();
  const Node before = reached_[shared_];
  const Node arrived = std::exchange(arrived_[shared_], no_vectors);
  if (forest_->unite(before, arrived) == before) return true;
  const Node closed = saturate(arrived, 0, layout_->levels().size());
  reached_[shared_] = forest_->unite(before, closed);
  states_ = capped_sum(states_, forest_->count(reached_[shared_]) - forest_->count(before));
  for (const auto& [shared, node] : image(forest_->subtract(closed, before), 0, Mode::leave))
    enqueue(static_cast<Id>(shared), node);
  return true;
}

Node Saturation::saturate(Node node, std::size_t level, std::size_t closed_from) {
  if (level >= closed_from) return node;
  return saturated_[shared_].get({node}, [&] {
    std::vector<Edge> edges;
    for (const auto& [value, child] : forest_->edges(node)) {
      edges.push_back({value, saturate(child, level + 1, closed_from)});
    }
    return close(level, std::move(edges));
  });
}

/// The children are closed already, and a union of closed sets is closed.
Node Saturation::close(std::size_t level, std::vector<Edge> edges) {
  std::vector<std::uint32_t>& places = places_[level];
  const auto place_of = [&](Id value) -> std::uint32_t& {
    if (value >= places.size()) places.resize(2UL * (value + 1));
    return places[value];
  };
  for (std::uint32_t i = 0; i < edges.size(); ++i) place_of(edges[i].value) = i + 1;

  // The child that each edge had when it was last fired.
  std::vector<Node> fired(edges.size());
  std::vector<Branch> branches;
  for (bool changed = true; std::exchange(changed, false);) {
    for (std::size_t i = 0; i < edges.size(); ++i) {
      if (std::exchange(fired[i], edges[i].child) == edges[i].child) continue;
      changed = true;
      branches.clear();
      fire_all(level, Edge{edges[i]}, Mode::stay, branches);
      for (const auto& [tag, edge] : branches) {
        std::uint32_t& place = place_of(edge.value);
        if (place == 0) {
          edges.push_back(edge);
          fired.push_back(no_vectors);
          place = static_cast<std::uint32_t>(edges.size());
        }
        edges[place - 1].child = forest_->unite(edges[place - 1].child, edge.child);
      }
    }
  }
  for (const Edge& edge : edges) places[edge.value] = 0;
  std::ranges::sort(edges, {}, &Edge::value);
  return forest_->make(edges);
}

Saturation::Outcomes Saturation::step(Id shared, Node node, Cpu cpu) {
  shared_ = shared;
  stepping_ = cpu;
  return image(node, 0, Mode::step);
}

/// Where one transition leads, by shared part.
Saturation::Outcomes Saturation::image(Node node, std::size_t level, Mode mode) {
  if (node <= leaf || (mode == Mode::step && level > layout_->frame_level(stepping_))) return {};
  return images_[shared_].get({node, mode == Mode::step ? stepping_ + 1 : 0}, [&] {
    std::vector<Branch> branches;
    for (const Edge& edge : forest_->edges(node)) {
      for (const auto& [tag, child] : image(edge.child, level + 1, mode)) {
        branches.push_back({tag, {edge.value, child}});
      }
      fire_all(level, edge, mode, branches);
    }
    return assemble(branches, std::nullopt);
  });
}

bool Saturation::is_wanted(const Successor& next, Mode mode) const {
  return mode == Mode::step || (next.shared == shared_) == (mode == Mode::stay);
}

/// Fires on one edge all that has this level as its top.
void Saturation::fire_all(std::size_t level, const Edge& edge, Mode mode,
                          std::vector<Branch>& out) {
  poll_();
  const auto moves = [&](Cpu cpu) { return mode != Mode::step || cpu == stepping_; };
  const auto fire_if_top = [&](Id id) {
    const SyncEvent& event = relations_->event(id);
    if (event.top == level && moves(event.cpu) && (mode != Mode::leave || event.leaves))
      fire(id, edge, level, 0, mode, out);
  };
  if (const Submodel& here = layout_->levels()[level]; here.is_frame && moves(here.first)) {
    for (const Successor& next : relations_->alone(shared_, edge.value).all) {
      if (is_wanted(next, mode)) out.push_back({next.shared, {next.frame, edge.child}});
    }
    for (const Id own : relations_->events_of(edge.value)) fire_if_top(own);
    if (mode != Mode::leave) receive(level, edge, mode, out);
  }
  for (const Id event : reaching_up(edge.child, level + 1)) fire_if_top(event);
}

/// A broadcast's arrival changes only the frame and the MMU below it.
void Saturation::receive(std::size_t level, const Edge& edge, Mode mode, std::vector<Branch>& out) {
  for (const auto& [event, frame] : relations_->receipts(edge.value)) {
    const std::size_t closed_from = mode == Mode::stay ? relations_->event(event).bottom + 1 : 0;
    for (const Tagged& below : fire(event, edge.child, level + 1, 0, mode))
      out.push_back({shared_, {frame, saturate(below.node, level + 1, closed_from)}});
  }
}

Saturation::Outcomes Saturation::fire(Id event, Node node, std::size_t level,
                                      std::uint64_t gathered, Mode mode) {
  // Below its frame, an event only gets answers. The mode and most of the shared part don't matter.
  const bool is_below = level > layout_->frame_level(relations_->event(event).cpu);
  auto& cache = is_below ? answered_[relations_->context_of(shared_, event)] : fired_[shared_];
  return cache.get({node, event, is_below ? 0 : static_cast<Id>(mode), static_cast<Id>(gathered),
                    static_cast<Id>(gathered >> 32)},
                   [&] {
                     std::vector<Branch> branches;
                     for (const Edge& edge : forest_->edges(node))
                       fire(event, edge, level, gathered, mode, branches);
                     return assemble(branches, !is_below && mode == Mode::stay
                                                   ? std::optional(level)
                                                   : std::nullopt);
                   });
}

/// `gathered` is what the levels above have answered.
void Saturation::fire(Id id, const Edge& edge, std::size_t level, std::uint64_t gathered, Mode mode,
                      std::vector<Branch>& out) {
  const SyncEvent& event = relations_->event(id);
  const std::size_t own = layout_->frame_level(event.cpu);
  if (level < own && !std::ranges::binary_search(reaching_up(edge.child, level + 1), id)) return;
  if (level == own && std::ranges::count(relations_->events_of(edge.value), id) == 0) return;
  Answer answer{.next = edge.value};
  if (event.reach.levels[level]) answer = relations_->answer(shared_, id, level, edge.value);
  // What can go wrong never waits, so it does go wrong.
  if (answer.violated) throw Violated{};
  if (answer.blocked) return;

  const Tagged untouched{0, edge.child};
  const Outcomes below =
      level == event.bottom
          ? Outcomes(&untouched, 1)
          : fire(id, edge.child, level + 1, level < own ? gathered | answer.value : 0, mode);
  for (const auto& [tag, child] : below) {
    if (level != own) {
      out.push_back({level < own ? tag : tag | answer.value, {answer.next, child}});
      continue;
    }
    for (const Successor& next :
         relations_->after_event(shared_, edge.value, id, gathered | tag).all) {
      if (!is_wanted(next, mode)) continue;
      // Only now is it sure that these vectors can be reached, with this shared part.
      const Node rest = mode == Mode::stay ? saturate(child, level + 1, event.bottom + 1) : child;
      out.push_back({next.shared, {next.frame, rest}});
    }
  }
}

/// A node for each tag.
Saturation::Outcomes Saturation::assemble(std::vector<Branch>& branches,
                                          std::optional<std::size_t> close_level) {
  std::ranges::sort(branches, {},
                    [](const Branch& branch) { return std::pair{branch.tag, branch.edge.value}; });
  std::vector<Tagged> nodes;
  std::vector<Edge> edges;
  for (std::size_t i = 0; i < branches.size(); ++i) {
    const auto& [tag, edge] = branches[i];
    if (edges.empty() || edges.back().value != edge.value) edges.push_back(edge);
    edges.back().child = forest_->unite(edges.back().child, edge.child);
    if (i + 1 < branches.size() && branches[i + 1].tag == tag) continue;
    nodes.push_back({tag, close_level ? close(*close_level, edges) : forest_->make(edges)});
    edges.clear();
  }
  return outcomes_.keep(nodes);
}

/// The events that frames in `node` begin with, and that reach levels above it. Sorted.
std::span<const Id> Saturation::reaching_up(Node node, std::size_t level) {
  if (node == leaf) return {};
  if (node >= reaching_up_.size()) reaching_up_.resize(node + 1);
  if (const auto& known = reaching_up_[node]) return *known;
  std::vector<Id> events;
  for (const auto& [value, child] : forest_->edges(node)) {
    const auto below = reaching_up(child, level + 1);
    events.insert(events.end(), below.begin(), below.end());
    if (layout_->levels()[level].is_frame)
      std::ranges::copy(relations_->events_of(value), std::back_inserter(events));
  }
  std::erase_if(events, [&](Id id) { return relations_->event(id).top >= level; });
  std::ranges::sort(events);
  events.erase(std::ranges::unique(events).begin(), events.end());
  return reaching_up_[node].emplace(event_lists_.keep(events));
}

}  // namespace flushproof::props::diagram
