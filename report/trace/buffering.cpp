// Store buffers in a story. A store that lands at once reads like any other.
#include "report/trace/story.hpp"

namespace flushproof::report {

void BufferWatch::observe(std::vector<Moment>& moments, std::size_t index,
                          const Machine<>& machine) {
  if (machine.backlogs.empty()) return;
  Moment& moment = moments[index];
  std::vector<Issued> before = std::exchange(buffers_[moment.cpu], {});
  if (const auto* drain = moment.offer->as<op::Drain>()) {
    const auto store = std::ranges::find(before, drain->index, &Issued::place);
    moment.issued = store->moment;
    moments[store->moment].lands = index;
    before.erase(store);
  }
  // What is still there is in the same order. Some may have gone with their object.
  auto earlier = before.begin();
  const std::vector<Buffered>& buffer = machine.backlogs[moment.cpu].buffer;
  for (std::size_t place = 0; place < buffer.size(); ++place) {
    if (!buffer[place].is_write()) continue;
    earlier = std::ranges::find(earlier, before.end(), buffer[place].at, &Issued::at);
    const std::size_t issued = earlier == before.end() ? index : (earlier++)->moment;
    buffers_[moment.cpu].push_back({buffer[place].at, place, issued});
  }
  if (moment.offer->attached || moment.issued) return;
  for (const auto& row : buffers_) {
    for (const Issued& store : row.second) moments[store.moment].is_held |= store.moment != index;
  }
}

void BufferWatch::annotate(std::vector<Moment>& moments) {
  for (Moment& drain : moments) {
    if (!drain.issued) continue;
    Moment& store = moments[*drain.issued];
    drain.text = (store.at ? store.cell : "new code") + " reaches memory";
    if (!store.is_held) continue;
    // Other CPUs see the change only now.
    drain.weight = store.weight;
    drain.at = store.at;
    drain.cell = store.cell;
    drain.changes = store.changes;
  }
  for (Moment& moment : moments) {
    if (moment.offer->issue.age > 0) moment.text += " (OLD value)";
    if (!moment.is_held) continue;
    moment.text += " (BUFFERED)";
    moment.changes = false;
  }
}

}  // namespace flushproof::report
