#include "analysis/results/reordered.hpp"

namespace flushproof {
namespace {

class Pairs {
 public:
  explicit Pairs(const Counterexample& run) : events_(events_of(run)) {
    for (const Step& step : run.steps)
      cpus_.resize(cpus_.size() + step.events.size(), step.action.cpu);
  }

  /// The minimiser has drained it as early as it could, so the last to pass it is the one that
  /// matters.
  [[nodiscard]] std::optional<Reordered> of_late(EventIndex late) const {
    std::optional<Reordered> found;
    const auto rank = [&](EventIndex each) {
      return std::pair{!events_[each]->statement.issue.is_ghost, effect_of(each)};
    };
    for (EventIndex other = late + 1; other < events_.size(); ++other) {
      if (std::ranges::count(events_[other]->overtakes, late) > 0 && has_place(other) &&
          (!found || rank(other) > rank(found->later))) {
        found = {cpus_[late], late, other};
      }
    }
    return found;
  }

  /// What it matters to have passed is a read of something newer than its own value, if there is
  /// one.
  [[nodiscard]] std::optional<Reordered> of_early(EventIndex early) const {
    const Event& load = *events_[early];
    const auto rank = [&](EventIndex each) {
      const Event& event = *events_[each];
      const bool is_news =
          event.reads_from && cpus_[*event.reads_from] != cpus_[each] &&
          effect_of(*event.reads_from) >= effect_of(load.overwritten_by.value_or(0));
      return std::tuple{!event.statement.issue.is_ghost, is_news, races(each),
                        event.statement.as<op::Load>() == nullptr, each};
    };
    std::optional<Reordered> found;
    for (const EventIndex other : load.overtakes) {
      if (!found || rank(other) > rank(found->earlier)) found = {cpus_[early], other, early, true};
    }
    return found;
  }

 private:
  [[nodiscard]] EventIndex effect_of(EventIndex event) const {
    return events_[event]->buffered_until.value_or(event);
  }
  [[nodiscard]] bool races(EventIndex event) const {
    const auto own = access_of<Concrete>(events_[event]->statement.op);
    for (EventIndex other = 0; own && other < events_.size(); ++other) {
      const auto rival = access_of<Concrete>(events_[other]->statement.op);
      if (cpus_[other] != cpus_[event] && rival && rival->at.overlaps(own->at) &&
          (own->writes || rival->writes)) {
        return true;
      }
    }
    return false;
  }
  [[nodiscard]] bool has_place(EventIndex event) const {
    return events_[event]->statement.function != no_index;
  }

  std::vector<const Event*> events_;
  std::vector<Cpu> cpus_;
};

}  // namespace

std::vector<const Event*> events_of(const Counterexample& run) {
  std::vector<const Event*> events;
  for (const Step& step : run.steps) {
    for (const Event& event : step.events) events.push_back(&event);
  }
  return events;
}

std::vector<Reordered> reorderings_in(const Counterexample& run) {
  const Pairs pairs(run);
  std::vector<Reordered> all;
  EventIndex first = 0;
  for (const Step& step : run.steps) {
    if (const Move move = step.action.move; move >= Move::late) {
      const auto pair = move == Move::early ? pairs.of_early(first) : pairs.of_late(first);
      if (pair) all.push_back(*pair);
    }
    first += step.events.size();
  }
  return all;
}

}  // namespace flushproof
