// The way to a violation. Saturation keeps no order among states, so this searches again, one
// transition at a time, and then walks back through the sets that it has kept.
#pragma once

#include <deque>

#include "search/diagram/inspector.hpp"
#include "search/diagram/saturation.hpp"

namespace flushproof::props::diagram {

struct Trail {
  Point start;
  std::vector<std::pair<Cpu, Point>> steps{};
};

class Tracer {
 public:
  Tracer(Layout& layout, Forest& forest, Saturation& saturation, Inspector& inspector)
      : layout_(&layout), forest_(&forest), saturation_(&saturation), inspector_(&inspector) {}

  /// To `culprit`, to a hazard, or to a state from which a transition goes wrong, whichever it
  /// comes to first.
  Trail trace(const std::vector<Point>& starts, const std::optional<Point>& culprit);

 private:
  /// All that one shared part had reached at some time, and where the latest of it came from.
  struct Layer {
    Node reached = no_vectors;
    Id from_shared = 0;
    Node from = no_vectors;
    Cpu cpu = 0;
  };

  std::optional<Point> run_turn(Id shared, Cpu cpu, const std::optional<Point>& culprit);
  void add(Id shared, Node node, Layer layer);
  [[nodiscard]] Node reached(Id shared) const { return layers_[shared].back().reached; }
  bool fails(Id shared, Node node, Cpu cpu);
  Trail walk_back(Point point);

  Layout* layout_;
  Forest* forest_;
  Saturation* saturation_;
  Inspector* inspector_;
  /// By shared part.
  std::vector<std::vector<Layer>> layers_;
  std::vector<bool> is_waiting_;
  std::deque<Id> waiting_;
};

}  // namespace flushproof::props::diagram
