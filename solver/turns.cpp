#include "solver/turns.hpp"

#include <flushproof/memory/cells.hpp>

namespace flushproof::solver {

Resource resource::cell(Address address) {
  return in_stack(address) ? StackSlot::of(address).address() : word_of(address);
}

void Turns::begin_round() { rounds_.push_back(turns_.size()); }

void Turns::begin_turn(bool starts_afresh) {
  turns_.emplace_back().is_dependent = rounds_.size() == 1;
  starts_afresh_ = starts_afresh;
}

void Turns::note_step(const Truth& happens) {
  if (!turns_.empty()) turns_.back().has_step = turns_.back().has_step || happens;
}

void Turns::note_use(Resource resource, bool writes, const Truth& happens,
                     const Truth& in_first_block) {
  if (turns_.empty()) return;
  Turn& turn = turns_.back();
  if (rounds_.size() > 1 && !is_zero(in_first_block)) {
    turn.is_dependent =
        turn.is_dependent || (happens && in_first_block && conflicts(resource, writes));
  }
  Truth& used = (writes ? turn.writes : turn.reads)[resource];
  used = used || happens;
}

Truth Turns::conflicts(Resource resource, bool writes) const {
  const std::size_t threads = rounds_[1];
  const std::size_t now = turns_.size() - 1;
  Truth conflict;
  for (std::size_t i = now - threads + (starts_afresh_ ? 0 : 1); i < now; ++i) {
    if (resource == resource::time) conflict = conflict || turns_[i].has_step;
    for (const auto* uses : {&turns_[i].writes, writes ? &turns_[i].reads : nullptr}) {
      if (uses != nullptr && uses->contains(resource)) conflict = conflict || uses->at(resource);
    }
  }
  return conflict;
}

Truth Turns::needs_latest_round() const {
  Truth arranged = true;
  Truth has_step;
  for (std::size_t i = 0; i < turns_.size(); ++i) {
    arranged = arranged && (!turns_[i].has_step || turns_[i].is_dependent);
    if (i >= rounds_.back()) has_step = has_step || turns_[i].has_step;
  }
  return arranged && has_step;
}

}  // namespace flushproof::solver
