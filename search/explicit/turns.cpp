#include "search/explicit/turns.hpp"

namespace flushproof::props {
namespace {

template <class Visit>
void for_each_index(PieceSet pieces, const Visit& visit) {
  for (; pieces != 0; pieces &= pieces - 1)
    visit(static_cast<std::size_t>(std::countr_zero(pieces)));
}

std::uint64_t hash_of(const State& state, Cpu cpu, PieceSet seen) {
  std::uint64_t code = hash_mix(1, join(cpu, seen));
  for_each_index(seen,
                 [&](std::size_t index) { code = hash_mix(code, state.pieces().all()[index]); });
  return code;
}

}  // namespace

Turns::Turns(Explorer& explorer, Paths& paths)
    : explorer_(&explorer), paths_(&paths), table_(explorer.start().budget()) {}

bool Turns::can_serve(const State& state) {
  return state.pieces().all().size() <= std::numeric_limits<PieceSet>::digits;
}

bool Turns::fits(const Turn& turn, const State& state, Cpu cpu, PieceSet seen) const {
  if (turn.seen != seen || turn.cpu != cpu || turn.is_alone != state.is_alone()) return false;
  std::size_t place = turn.first_id;
  bool is_same = true;
  for_each_index(
      seen, [&](std::size_t index) { is_same &= ids_[place++] == state.pieces().all()[index]; });
  return is_same;
}

std::optional<Id> Turns::recall(const State& state, Cpu cpu, Harvest& harvest) {
  const Id thread = state.thread(cpu);
  if (thread >= views_.size()) return std::nullopt;
  for (const PieceSet seen : views_[thread]) {
    const auto known = table_.find(hash_of(state, cpu, seen),
                                   [&](Id id) { return fits(turns_[id], state, cpu, seen); });
    if (!known) continue;
    const Turn& turn = turns_[*known];
    std::size_t place = turn.first_id + static_cast<std::size_t>(std::popcount(seen));
    PieceIds next = state.pieces();
    for (unsigned count = 0; count < turn.successors; ++count) {
      const Id path = ids_[place++];
      const bool is_detour = ids_[place++] != 0;
      for_each_index(seen, [&](std::size_t index) { next.all()[index] = ids_[place++]; });
      harvest.add(next, path, is_detour);
    }
    for (const Contact& contact : std::span(contacts_).subspan(turn.first_contact, turn.contacts))
      explorer_->note_contact(state, cpu, contact);
    return turn.transitions;
  }
  return std::nullopt;
}

void Turns::keep(const State& state, Cpu cpu, const Harvest& harvest, std::size_t first,
                 Id transitions) {
  constexpr std::size_t most_views = 8;
  constexpr std::size_t most_ids = 16 << 20;
  const std::vector<Contact>& contacts = explorer_->contacts();
  if (transitions > UINT8_MAX || contacts.size() > UINT8_MAX) return;
  if (ids_.size() > most_ids) *this = {*explorer_, *paths_};

  PieceSet seen = explorer_->pieces_seen();
  views_.resize(std::max<std::size_t>(views_.size(), state.thread(cpu) + 1));
  std::vector<PieceSet>& views = views_[state.thread(cpu)];
  if (std::ranges::count(views, seen) == 0) {
    // The last view stands for all further ones.
    if (views.size() < most_views) views.push_back(seen);
    seen = views.back() |= seen;
  }
  table_.find_or_add(hash_of(state, cpu, seen), [](Id) { return false; });
  turns_.push_back({seen, static_cast<Id>(ids_.size()), static_cast<Id>(contacts_.size()), cpu,
                    static_cast<std::uint8_t>(harvest.size() - first),
                    static_cast<std::uint8_t>(transitions),
                    static_cast<std::uint8_t>(contacts.size()), state.is_alone()});
  contacts_.insert(contacts_.end(), contacts.begin(), contacts.end());
  const auto own = state.pieces().all();
  for_each_index(seen, [&](std::size_t index) { ids_.push_back(own[index]); });
  for (std::size_t i = first; i < harvest.size(); ++i) {
    const auto next = harvest.ids_of(i);
    ids_.insert(ids_.end(), {harvest.path_of(i, *paths_), harvest[i].is_detour ? 1U : 0U});
    for (std::size_t index = 0; index < own.size(); ++index) {
      if ((seen >> index & 1) != 0) {
        ids_.push_back(next[index]);
      } else if (next[index] != own[index]) {
        throw std::logic_error("a transition has changed a piece that it has not seen");
      }
    }
  }
}

}  // namespace flushproof::props
