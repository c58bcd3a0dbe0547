#include "search/diagram/ownership_guess.hpp"

namespace flushproof::props::diagram {

void OwnershipGuess::learn_from(const Cells<Concrete>& a, const Cells<Concrete>& b) {
  bool has_learned = false;
  for (const auto* cells : {&a, &b}) {
    for (const auto& [word, value] : *cells) {
      if (a.get(word) != b.get(word) && can_be_owned(word)) has_learned |= current_.add(word);
    }
  }
  if (has_learned) throw OwnershipChanged{};
}

void OwnershipGuess::require_no_spare_bits(const Cells<Concrete>& cells) {
  for (const auto& [word, value] : cells) {
    if (const std::uint64_t owned = current_.owned_bits(word); owned != 0 && (value & ~owned) != 0)
      share(word);
  }
}

void OwnershipGuess::share(Address word) {
  current_.remove(word);
  shared_.insert(Ownership::base_of(word));
  throw OwnershipChanged{};
}

/// A ghost stays shared, as its accesses are part of other steps.
bool OwnershipGuess::can_be_owned(Address word) const {
  // Whether a thread cares about the others' bits is found by trying them all.
  constexpr Cpu widest_mask = 12;
  const Variable* variable = program_->variable_at(word);
  if (variable == nullptr || variable->is_ghost || shared_.contains(Ownership::base_of(word)))
    return false;
  return word != Ownership::base_of(word) ||
         (current_.cpus() <= widest_mask &&
          begins_mask(variable->type, word - variable->extent.address));
}

bool OwnershipGuess::begins_mask(std::uint32_t type, std::uint64_t offset) const {
  if (type == no_index) return false;
  const Type& outer = program_->types[type];
  if (outer.kind == Type::Kind::cpumask) return offset == 0;
  return std::ranges::any_of(outer.fields, [&](const Type::Field& field) {
    const std::uint64_t size = field.type == no_index ? 0 : program_->types[field.type].size;
    if (outer.kind == Type::Kind::array) return size != 0 && begins_mask(field.type, offset % size);
    return offset - field.offset < size && begins_mask(field.type, offset - field.offset);
  });
}

}  // namespace flushproof::props::diagram
