// Windows in a story. What drains at once reads like any other step.
#include <fmt/format.h>

#include "report/trace/story.hpp"

namespace flushproof::report {
namespace {

void pair_items_with_drains(std::vector<Moment>& moments) {
  // The next moment that is a step of its own, and no drain.
  std::size_t overtaking = moments.size();
  for (std::size_t index = moments.size(); index-- > 0;) {
    Moment& moment = moments[index];
    moment.is_held = overtaking < moment.event->buffered_until.value_or(0);
    moment.issued = moment.event->drains;
    if (moment.issued && !moments[*moment.issued].lands) moments[*moment.issued].lands = index;
    if (!moment.event->item && !moment.statement->attached) overtaking = index;
  }
}

std::string drain_words(const Moment& drain, const std::string& cell) {
  const Buffered& item = *drain.event->item;
  switch (item.kind) {
    case Buffered::Kind::code: return "new code reaches memory";
    case Buffered::Kind::flags: return "the walker's update reaches memory";
    case Buffered::Kind::load: return cell + " is read only now";
    case Buffered::Kind::request:
      return fmt::format("its request to CPU {} goes out", item.call.target);
    case Buffered::Kind::ack: return fmt::format("tells CPU {} that it is done", item.call.sender);
    case Buffered::Kind::quiescence: return "lets a grace period pass";
    default:
      return cell +
             (drain.statement->issue.timing == Timing::late ? " is read" : " reaches memory");
  }
}

}  // namespace

void annotate_buffering(std::vector<Moment>& moments) {
  pair_items_with_drains(moments);
  for (Moment& drain : moments) {
    if (!drain.event->item) continue;
    drain.text = drain_words(drain, drain.issued ? moments[*drain.issued].cell : "");
    if (!drain.issued || !moments[*drain.issued].is_held) continue;
    // Other CPUs see the change only now.
    const Moment& issue = moments[*drain.issued];
    drain.weight = issue.weight;
    drain.at = issue.at;
    drain.cell = issue.cell;
    drain.changes = issue.changes && drain.event->item->is_write();
  }
  for (Moment& moment : moments) {
    if (moment.statement->issue.age > 0) moment.text += " (OLD value)";
    if (!moment.is_held) continue;
    moment.text += moment.statement->issue.timing == Timing::guessed ? " (LATE)" : " (BUFFERED)";
    moment.changes = false;
  }
}

}  // namespace flushproof::report
