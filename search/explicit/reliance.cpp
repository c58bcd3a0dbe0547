#include "search/explicit/reliance.hpp"

namespace flushproof::props {

void Reliance::note(const Relied& relied) {
  if (relied.thread >= topics_.size()) topics_.resize(relied.thread + 1);
  std::vector<Topic>& known = topics_[relied.thread];
  const auto place = std::ranges::lower_bound(known, relied.topic);
  if (place == known.end() || *place != relied.topic) known.insert(place, relied.topic);
}

std::vector<Id> Reliance::take_affected(Id end, const std::function<State(Id)>& state_of) {
  const auto is_refuted = [refuted = std::exchange(refuted_, {})](Topic topic) {
    return refuted.contains(topic);
  };
  std::vector<std::optional<bool>> by_thread(topics_.size());
  const auto is_affected = [&](const State& state, Cpu cpu) {
    const Id thread = state.thread(cpu);
    // Any CPU's transition may ask about the place where another stands.
    if (thread >= topics_.size()) return is_refuted(state.position(cpu));
    std::optional<bool>& is = by_thread[thread];
    if (!is)
      is = is_refuted(state.position(cpu)) ||
           std::ranges::any_of(topics_[thread], std::ref(is_refuted));
    return *is;
  };
  std::vector<Id> affected;
  for (Id id = 0; id < end; ++id) {
    const State state = state_of(id);
    Cpu cpu = 0;
    while (cpu < state.cpus() && !is_affected(state, cpu)) ++cpu;
    if (cpu < state.cpus()) affected.push_back(id);
  }
  return affected;
}

}  // namespace flushproof::props
