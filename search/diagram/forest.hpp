// Sets of equally long vectors, as multi-valued decision diagrams. Equal sets are one node.
#pragma once

#include <functional>
#include <span>

#include "search/diagram/cache.hpp"

namespace flushproof::props::diagram {

using Node = Id;
inline constexpr Node no_vectors = 0;
/// The set of the empty vector, in which every path ends.
inline constexpr Node leaf = 1;

struct Edge {
  Id value = 0;
  Node child = no_vectors;

  friend bool operator==(const Edge&, const Edge&) = default;
};

/// Counts stop at the largest number.
constexpr std::uint64_t capped_sum(std::uint64_t a, std::uint64_t b) {
  return a + b < a ? UINT64_MAX : a + b;
}

class Forest {
 public:
  explicit Forest(Budget& budget);

  /// `edges` are in order of their values, which differ.
  Node make(std::span<const Edge> edges);
  [[nodiscard]] std::span<const Edge> edges(Node node) const { return nodes_[node]; }

  Node single(std::span<const Id> values, Node rest = leaf);
  [[nodiscard]] bool contains(Node node, std::span<const Id> values) const;
  /// A vector that `is_wanted`. That says whether a set has such a vector, as `node` must.
  std::vector<Id> pick(Node node, const std::function<bool(Node)>& is_wanted);

  Node unite(Node a, Node b);
  Node subtract(Node a, Node b);
  std::uint64_t count(Node node);

  /// How many edges it has handled.
  [[nodiscard]] std::uint64_t work() const { return work_; }

 private:
  Node make_from_stack(std::size_t first);

  Budget* budget_;
  IdTable ids_;
  Arena<Edge> arena_;
  std::vector<std::span<const Edge>> nodes_;
  std::vector<Edge> stack_;
  Cache<2, Node> unions_;
  Cache<2, Node> differences_;
  /// By node, and 0 if not known.
  std::vector<std::uint64_t> counts_;
  std::uint64_t work_ = 0;
};

}  // namespace flushproof::props::diagram
