// Store buffers in a story. A store that lands at once reads like any other.
#include "report/trace/story.hpp"

namespace flushproof::report {

namespace {

void pair_stores_with_drains(std::vector<Moment>& moments) {
  // The next moment that is a step of its own, and no drain.
  std::size_t overtaking = moments.size();
  for (std::size_t index = moments.size(); index-- > 0;) {
    Moment& moment = moments[index];
    moment.is_held = overtaking < moment.event->buffered_until.value_or(0);
    moment.issued = moment.event->drains;
    if (moment.issued) {
      moments[*moment.issued].lands = index;
    } else if (!moment.statement->attached) {
      overtaking = index;
    }
  }
}

}  // namespace

void annotate_buffering(std::vector<Moment>& moments) {
  pair_stores_with_drains(moments);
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
    if (moment.statement->issue.age > 0) moment.text += " (OLD value)";
    if (!moment.is_held) continue;
    moment.text += " (BUFFERED)";
    moment.changes = false;
  }
}

}  // namespace flushproof::report
