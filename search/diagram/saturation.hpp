// The reachable states, by saturation: a node is closed under all the transitions that stay within
// its levels before any node above it is. A transition that changes the shared part leads to
// another diagram, and is fired only once its own is closed.
#pragma once

#include <functional>
#include <set>

#include "search/diagram/forest.hpp"
#include "search/diagram/relations.hpp"

namespace flushproof::props::diagram {

class Saturation {
 public:
  /// Vectors, with what firing an event on them came to. Below the event's frame that is the value
  /// gathered, and from there up the shared part.
  struct Tagged {
    std::uint64_t tag = 0;
    Node node = no_vectors;
  };
  using Outcomes = std::span<const Tagged>;

  /// `poll` is called often, and may throw.
  Saturation(Layout& layout, Relations& relations, Forest& forest, std::function<void()> poll);

  void add(const Point& point) { enqueue(point.shared, forest_->single(point.values)); }
  /// Closes one diagram. False if none had anything new.
  bool advance();

  /// Where one transition of `cpu` leads, by shared part.
  Outcomes step(Id shared, Node node, Cpu cpu);

  /// By shared part.
  [[nodiscard]] const std::vector<Node>& reached() const { return reached_; }
  [[nodiscard]] std::uint64_t states() const { return states_; }

 private:
  struct Branch {
    std::uint64_t tag = 0;
    Edge edge{};
  };
  /// Which transitions are wanted: those that keep the shared part, the others, or all of
  /// one CPU.
  enum class Mode : std::uint8_t { stay, leave, step };

  void enqueue(Id shared, Node node);
  Node saturate(Node node, std::size_t level, std::size_t closed_from);
  Node close(std::size_t level, std::vector<Edge> edges);
  Outcomes image(Node node, std::size_t level, Mode mode);
  [[nodiscard]] bool is_wanted(const Successor& next, Mode mode) const;
  void fire_all(std::size_t level, const Edge& edge, Mode mode, std::vector<Branch>& out);
  void receive(std::size_t level, const Edge& edge, Mode mode, std::vector<Branch>& out);
  Outcomes fire(Id event, Node node, std::size_t level, std::uint64_t gathered, Mode mode);
  void fire(Id id, const Edge& edge, std::size_t level, std::uint64_t gathered, Mode mode,
            std::vector<Branch>& out);
  Outcomes assemble(std::vector<Branch>& branches, std::optional<std::size_t> close_level);
  std::span<const Id> reaching_up(Node node, std::size_t level);

  Layout* layout_;
  Relations* relations_;
  Forest* forest_;
  std::function<void()> poll_;

  std::vector<Node> reached_;
  std::vector<Node> arrived_;
  std::set<Id> waiting_;
  std::uint64_t states_ = 0;
  /// The one whose diagram is being closed.
  Id shared_ = 0;
  Cpu stepping_ = 0;

  /// For close(): by level and value, where its edge is, counting from 1.
  std::vector<std::vector<std::uint32_t>> places_;
  Arena<Tagged> outcomes_;
  Arena<Id> event_lists_;
  Caches<1, Node> saturated_;
  Caches<2, Outcomes> images_;
  Caches<5, Outcomes> fired_;
  /// By Relations::context_of().
  Caches<5, Outcomes> answered_;
  std::vector<std::optional<std::span<const Id>>> reaching_up_;
};

}  // namespace flushproof::props::diagram
