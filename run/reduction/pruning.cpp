// Keeps a search's pasts short, and finitely many.
#include "run/reduction/reordering.hpp"

namespace flushproof::props {
namespace {

/// Where one value has been overwritten more than `kept` times over, the earliest of those points
/// go, and the next is marked. A load may then find that value earlier than it could, but never
/// later.
void merge_repeats(std::vector<Past>& past, unsigned kept) {
  for (auto point = past.begin(); point != past.end();) {
    const auto is_alike = [&](const Past& other) {
      return !other.is_mark() && other.at == point->at && other.value == point->value;
    };
    if (point->is_mark() || std::count_if(point + 1, past.end(), is_alike) <= kept) {
      ++point;
      continue;
    }
    const auto next = std::find_if(point + 1, past.end(), is_alike);
    // Unless the word has had another value in between, nothing is lost.
    next->recurs = point->recurs ||
                   std::any_of(point + 1, next,
                               [&](const Past& other) {
                                 return !other.is_mark() &&
                                        word_of(other.at.address) == word_of(point->at.address);
                               }) ||
                   next->recurs;
    point = past.erase(point);
  }
}

/// Whether the latest overwrite has left an entry 0, as it was. No translation comes from that
/// before a later one.
bool ends_in_blank(const State& state, Cpu cpu) {
  const Past& last = state.backlog(cpu).past.back();
  return state.context().translates && !last.is_mark() && in_pool(last.at.address) &&
         last.value == 0 && state.peek({word_of(last.at.address), word_size}) == 0;
}

}  // namespace

void Reordering::prune(State& state, const State& before) {
  if (system_->platform.memory != MemoryModel::weak || fusion_ == Fusion::certain) return;
  for (Cpu cpu = 0; cpu < state.cpus(); ++cpu) {
    const bool has_moved = !state.has_same(Piece::thread, cpu, before);
    if ((!has_moved && state.has_same(Piece::backlog, cpu, before)) ||
        state.backlog(cpu).past.empty())
      continue;
    const Pruning how{!has_moved && before.backlog(cpu).past.empty(), ends_in_blank(state, cpu)};
    state.edit_backlog(cpu,
                       {join((how.is_fresh ? 1U : 0U) + (how.ends_in_blank ? 2U : 0U), pruning),
                        join(known_.demand.version(), state.thread(cpu))},
                       [&](Backlog<Concrete>& backlog) { prune(backlog, state, cpu, how); });
  }
}

void Reordering::prune(Backlog<Concrete>& backlog, const State& state, Cpu cpu, Pruning how) {
  std::vector<Past>& past = backlog.past;
  const Id position = state.position(cpu);
  const Extent blank = how.ends_in_blank ? past.back().at : Extent{};
  const auto is_needed = [&](const Past& point, Demand::Needs needs) {
    if (point.kind == Past::Kind::read)
      return std::ranges::binary_search(state.live_names(cpu), point.value);
    // A translated load follows the write of its entry.
    const bool is_blank = point.at == blank && point.value == 0;
    if (!reduces() || (state.context().translates && in_pool(point.at.address) && !is_blank))
      return true;
    if (point.kind > Past::Kind::read)
      return known_.demand.needs(position, word_for(point.kind), Demand::placing);
    return std::ranges::any_of(
        std::array{point.at.address, point.at.address + point.at.size - 1}, [&](Address byte) {
          return known_.demand.needs(position, word_of(byte),
                                     needs & Demand::bytes_of(point.at, word_of(byte)));
        });
  };
  // What comes before the first value that can be loaded places nothing.
  past.erase(past.begin(), std::ranges::find_if(past, [&](const Past& point) {
               return !point.is_mark() &&
                      is_needed(point, how.is_fresh ? Demand::fresh : Demand::loading);
             }));
  std::erase_if(past, [&](const Past& point) {
    return !is_needed(point, point.is_mark() ? Demand::floors : Demand::placing | Demand::loading);
  });
  // Of a value that no load returns, it matters only that reads of the latest come after it.
  for (Past& point : past) {
    point.tag = 0;
    if (!point.is_mark() && !is_needed(point, Demand::loading))
      point = {Past::Kind::floor, point.at, 0, false, 0};
  }
  merge_repeats(past, system_->repeats_kept);
  tidy(past);
  if (reduces() && !past.empty()) known_.demand.note_past(cpu, position);
}

}  // namespace flushproof::props
