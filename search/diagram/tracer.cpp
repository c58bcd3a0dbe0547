#include "search/diagram/tracer.hpp"

namespace flushproof::props::diagram {

/// Most bugs need few switches between CPUs, and long turns keep the diagrams small.
Trail Tracer::trace(const std::vector<Point>& starts, const std::optional<Point>& culprit) {
  for (const auto& [shared, values] : starts) add(shared, forest_->single(values), {});
  for (; !waiting_.empty(); waiting_.pop_front()) {
    const Id shared = waiting_.front();
    is_waiting_[shared] = false;
    for (Cpu cpu = 0; cpu < layout_->blank().cpus(); ++cpu) {
      if (const auto goal = run_turn(shared, cpu, culprit)) return walk_back(*goal);
    }
  }
  throw GiveUp("it lost the way to a violation");
}

std::optional<Point> Tracer::run_turn(Id shared, Cpu cpu, const std::optional<Point>& culprit) {
  constexpr unsigned longest_turn = 64;
  const auto has_hazard = [&](Node some) { return inspector_->has_hazard(shared, some); };
  const auto goes_wrong = [&](Node some) { return fails(shared, some, cpu); };
  for (unsigned count = 0; count < longest_turn; ++count) {
    const Node from = reached(shared);
    if (culprit && culprit->shared == shared && forest_->contains(from, culprit->values))
      return culprit;
    if (has_hazard(from)) return Point{shared, forest_->pick(from, has_hazard)};
    if (goes_wrong(from)) return Point{shared, forest_->pick(from, goes_wrong)};
    for (const auto& [to, node] : saturation_->step(shared, from, cpu))
      add(static_cast<Id>(to), node, {.from_shared = shared, .from = from, .cpu = cpu});
    if (reached(shared) == from) break;
  }
  return std::nullopt;
}

void Tracer::add(Id shared, Node node, Layer layer) {
  if (shared >= layers_.size()) {
    layers_.resize(shared + 1, {Layer{}});
    is_waiting_.resize(shared + 1);
  }
  layer.reached = forest_->unite(reached(shared), node);
  if (layer.reached == reached(shared)) return;
  layers_[shared].push_back(layer);
  if (!is_waiting_[shared]) waiting_.push_back(shared);
  is_waiting_[shared] = true;
}

bool Tracer::fails(Id shared, Node node, Cpu cpu) {
  try {
    saturation_->step(shared, node, cpu);
    return false;
  } catch (const Violated&) {
    return true;
  }
}

Trail Tracer::walk_back(Point point) {
  Trail trail;
  for (;;) {
    const Layer& first = *std::ranges::partition_point(layers_[point.shared], [&](const Layer& at) {
      return !forest_->contains(at.reached, point.values);
    });
    if (first.from == no_vectors) break;
    const auto leads_there = [&](Node some) {
      return std::ranges::any_of(
          saturation_->step(first.from_shared, some, first.cpu), [&](const auto& next) {
            return next.tag == point.shared && forest_->contains(next.node, point.values);
          });
    };
    trail.steps.emplace_back(first.cpu, point);
    point = {first.from_shared, forest_->pick(first.from, leads_there)};
  }
  trail.start = point;
  std::ranges::reverse(trail.steps);
  return trail;
}

}  // namespace flushproof::props::diagram
