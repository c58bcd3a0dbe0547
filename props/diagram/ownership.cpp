#include "props/diagram/ownership.hpp"

namespace flushproof::props::diagram {
namespace {

Address bare(Address word) { return in_stack(word) ? word : word % per_cpu_offset(0); }

}  // namespace

std::uint64_t Ownership::bits_of(Address word, Cpu cpu) const {
  if (!dealt_.contains(bare(word))) return 0;
  if (word == bare(word)) return 1UL << cpu;
  return word == bare(word) + per_cpu_offset(cpu) ? every : 0;
}

std::uint64_t Ownership::owned_bits(Address word) const {
  std::uint64_t bits = 0;
  for (Cpu cpu = 0; cpu < cpus_; ++cpu) bits |= bits_of(word, cpu);
  return bits;
}

void Ownership::learn_from(const Cells<Concrete>& a, const Cells<Concrete>& b) {
  const std::size_t known = dealt_.size();
  for (const auto* cells : {&a, &b}) {
    for (const auto& [word, value] : *cells) {
      if (a.get(word) != b.get(word) && can_deal(word)) dealt_.insert(bare(word));
    }
  }
  if (dealt_.size() > known) throw OwnershipChanged{};
}

void Ownership::require_no_spare_bits(const Cells<Concrete>& cells) {
  for (const auto& [word, value] : cells) {
    if (const std::uint64_t owned = owned_bits(word); owned != 0 && (value & ~owned) != 0)
      share(word);
  }
}

void Ownership::share(Address word) {
  dealt_.erase(bare(word));
  shared_.insert(bare(word));
  throw OwnershipChanged{};
}

/// A ghost stays shared, as its accesses are part of other steps.
bool Ownership::can_deal(Address word) const {
  // Whether a thread cares about the others' bits is found by trying them all.
  constexpr Cpu widest_mask = 12;
  const Variable* variable = program_->variable_at(word);
  if (variable == nullptr || variable->is_ghost || shared_.contains(bare(word))) return false;
  return word != bare(word) ||
         (cpus_ <= widest_mask && begins_mask(variable->type, word - variable->extent.address));
}

bool Ownership::begins_mask(std::uint32_t type, std::uint64_t offset) const {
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
