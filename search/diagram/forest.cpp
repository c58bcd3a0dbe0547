#include "search/diagram/forest.hpp"

#include <ranges>

namespace flushproof::props::diagram {

Forest::Forest(Budget& budget)
    : budget_(&budget), ids_(budget), nodes_(leaf + 1), unions_(budget), differences_(budget) {}

Node Forest::make(std::span<const Edge> edges) {
  if (edges.empty()) return no_vectors;
  budget_->poll();
  work_ += edges.size();
  std::uint64_t seed = 1;
  for (const Edge& edge : edges) seed = hash_mix(seed, join(edge.value, edge.child));
  const auto [id, added] = ids_.find_or_add(
      seed, [&](Id old) { return std::ranges::equal(nodes_[old + leaf + 1], edges); });
  if (added) nodes_.push_back(arena_.keep(edges));
  return id + leaf + 1;
}

Node Forest::make_from_stack(std::size_t first) {
  const Node node = make(std::span(stack_).subspan(first));
  stack_.resize(first);
  return node;
}

Node Forest::single(std::span<const Id> values, Node rest) {
  for (const Id value : values | std::views::reverse) rest = make(std::array{Edge{value, rest}});
  return rest;
}

bool Forest::contains(Node node, std::span<const Id> values) const {
  for (const Id value : values) {
    const auto edge = std::ranges::lower_bound(edges(node), value, {}, &Edge::value);
    if (edge == edges(node).end() || edge->value != value) return false;
    node = edge->child;
  }
  return true;
}

/// By halves, preferring low values: those were met first, so the way to them is short.
std::vector<Id> Forest::pick(Node node, const std::function<bool(Node)>& is_wanted) {
  std::vector<Id> values;
  while (node != leaf) {
    auto some = edges(node);
    while (some.size() > 1) {
      const auto half = some.first(some.size() / 2);
      some = is_wanted(single(values, make(half))) ? half : some.subspan(half.size());
    }
    values.push_back(some.front().value);
    node = some.front().child;
  }
  return values;
}

Node Forest::unite(Node a, Node b) {
  if (a > b) std::swap(a, b);
  if (a == b || a == no_vectors) return b;
  return unions_.get({a, b}, [&] {
    const std::size_t first = stack_.size();
    const auto others = edges(b);
    auto other = others.begin();
    for (Edge edge : edges(a)) {
      while (other != others.end() && other->value < edge.value) stack_.push_back(*other++);
      if (other != others.end() && other->value == edge.value) {
        edge.child = unite(edge.child, (other++)->child);
      }
      stack_.push_back(edge);
    }
    stack_.insert(stack_.end(), other, others.end());
    return make_from_stack(first);
  });
}

Node Forest::subtract(Node a, Node b) {
  if (a == b || a == no_vectors) return no_vectors;
  if (b == no_vectors) return a;
  return differences_.get({a, b}, [&] {
    const std::size_t first = stack_.size();
    const auto others = edges(b);
    auto other = others.begin();
    for (Edge edge : edges(a)) {
      while (other != others.end() && other->value < edge.value) ++other;
      if (other != others.end() && other->value == edge.value) {
        edge.child = subtract(edge.child, other->child);
      }
      if (edge.child != no_vectors) stack_.push_back(edge);
    }
    return make_from_stack(first);
  });
}

std::uint64_t Forest::count(Node node) {
  if (node <= leaf) return node;
  counts_.resize(nodes_.size());
  if (counts_[node] == 0) {
    for (const Edge& edge : edges(node))
      counts_[node] = capped_sum(counts_[node], count(edge.child));
  }
  return counts_[node];
}

}  // namespace flushproof::props::diagram
