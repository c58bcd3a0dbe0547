#include "search/diagram/reach.hpp"

#include <flushproof/core/refusal.hpp>

namespace flushproof::props::diagram {
namespace {

/// Whether each bit of the result depends on that bit of memory alone.
bool is_bitwise(const Statement& statement) {
  if (const auto* update = statement.as<op::Update<>>()) {
    return update->operation == Alu::second ||
           (update->operation >= Alu::bit_and && update->operation <= Alu::nand);
  }
  return statement.as<op::Load>() != nullptr || statement.as<op::Store<>>() != nullptr;
}

bool keeps(const Statement& statement, std::uint64_t bits) {
  const auto* update = statement.as<op::Update<>>();
  if (update == nullptr) return statement.as<op::Load>() != nullptr;
  const auto after = [&](std::uint64_t before) {
    return compute<Concrete>(update->operation, before, update->operand, bits_in(update->at)) &
           bits;
  };
  return after(0) == 0 && after(bits) == bits;
}

/// Whether the thread comes to the same point whatever those bits of a mask are.
bool ignores(const State& state, Cpu cpu, std::uint64_t bits) {
  // Two ways to one point may still cost differently.
  if (const Profile* profile = state.system().profile; profile != nullptr && profile->measures())
    return false;
  try {
    for (const std::uint64_t own : {0UL, 1UL << cpu}) {
      const Packed with_none = state.imagine(cpu, own);
      for (std::uint64_t set = bits; set != 0; set = (set - 1) & bits) {
        if (state.imagine(cpu, own | set) != with_none) return false;
      }
    }
  } catch (const Refusal&) {
    return false;  // that value may never be there
  }
  return true;
}

std::vector<bool> reach_of_access(const Layout& layout, const State& state, Cpu cpu,
                                  const Extent& at) {
  std::vector<bool> reaches(layout.levels().size());
  if (in_stack(at.address)) return reaches;
  OwnershipGuess& guess = layout.ownership();
  const Ownership& ownership = guess.current();
  const Address word = word_of(at.address);
  if (const Address last = word_of(at.address + at.size - 1); last != word) {
    for (const Address each : {word, last}) {
      if (ownership.owned_bits(each) != 0) guess.share(each);
    }
  }
  const std::uint64_t own = ownership.bits_of(word, cpu);
  const std::uint64_t others = ownership.owned_bits(word) & ~own;
  if (others == 0) return reaches;
  const Statement& statement = state.statement(cpu);
  if (statement.as<op::Lock>() != nullptr) guess.share(word);
  if (others != every) {
    if (at.address != word || !is_bitwise(statement)) guess.share(word);
    const std::uint64_t width = low_bits(bits_in(at));
    if (keeps(statement, width & ~own) && ignores(state, cpu, width & others)) return reaches;
  }
  for (Cpu other = 0; other < state.cpus(); ++other) {
    reaches[layout.frame_level(other)] = other != cpu && ownership.bits_of(word, other) != 0;
  }
  return reaches;
}

}  // namespace

std::vector<bool> reach_of(const Layout& layout, const State& state, Cpu cpu,
                           const Statement& statement) {
  std::vector<bool> reaches(layout.levels().size());
  if (statement.kind != Statement::Kind::operation) return reaches;
  const Footprint parts = footprint(statement.op, MemoryModel::sc, state.context());
  if (parts.access && parts.memory) return reach_of_access(layout, state, cpu, parts.access->at);
  const Whose frames = parts.harts | parts.requests | parts.broadcasts;
  for (Cpu other = 0; other < state.cpus(); ++other) {
    if (other != cpu && frames.includes(other, cpu)) reaches[layout.frame_level(other)] = true;
    if (parts.mmus.includes(other, cpu)) reaches[layout.mmu_level(other)] = true;
  }
  return reaches;
}

}  // namespace flushproof::props::diagram
