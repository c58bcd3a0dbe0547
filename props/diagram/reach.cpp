#include "props/diagram/reach.hpp"

#include <flushproof/refusal.hpp>

namespace flushproof::props::diagram {
namespace {

/// Whether each bit of the result depends on that bit of memory alone.
bool is_bitwise(const Offer& offer) {
  if (const auto* update = offer.as<op::Update<>>()) {
    return update->operation == Alu::second ||
           (update->operation >= Alu::bit_and && update->operation <= Alu::nand);
  }
  return offer.as<op::Load>() != nullptr || offer.as<op::Store<>>() != nullptr;
}

bool keeps(const Offer& offer, std::uint64_t bits) {
  const auto* update = offer.as<op::Update<>>();
  if (update == nullptr) return offer.as<op::Load>() != nullptr;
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
  Ownership& ownership = layout.ownership();
  const Address word = word_of(at.address);
  if (const Address last = word_of(at.address + at.size - 1); last != word) {
    for (const Address each : {word, last}) {
      if (ownership.owned_bits(each) != 0) ownership.share(each);
    }
  }
  const std::uint64_t own = ownership.bits_of(word, cpu);
  const std::uint64_t others = ownership.owned_bits(word) & ~own;
  if (others == 0) return reaches;
  const Offer& offer = state.offer(cpu);
  if (offer.as<op::Lock>() != nullptr) ownership.share(word);
  if (others != every) {
    if (at.address != word || !is_bitwise(offer)) ownership.share(word);
    const std::uint64_t width = low_bits(bits_in(at));
    if (keeps(offer, width & ~own) && ignores(state, cpu, width & others)) return reaches;
  }
  for (Cpu other = 0; other < state.cpus(); ++other) {
    reaches[layout.frame_level(other)] = other != cpu && ownership.bits_of(word, other) != 0;
  }
  return reaches;
}

bool reaches_frame(const Op<>& operation, Cpu other) {
  return std::visit(
      [&]<class T>(const T& which) {
        using namespace op;
        if constexpr (OneOf<T, SendIpi, AwaitPosted>) {
          return which.target == other || which.target == every;
        } else if constexpr (OneOf<T, FirmwareCall>) {
          return (which.targets >> other & 1) != 0;
        } else if constexpr (OneOf<T, FlushTlb, FlushIcache>) {
          return (which.how & how::broadcast) != 0;
        } else {
          return OneOf<T, AwaitCalls, AwaitGracePeriod, AwaitBroadcasts> ||
                 footprint<Concrete>(operation).other_harts;
        }
      },
      operation);
}

bool reaches_mmu(const Op<>& operation, const System& system, bool is_own) {
  return std::visit(
      [&]<class T>(const T&) {
        using namespace op;
        if (OneOf<T, ReturnFromInterrupt>) {
          return is_own && system.platform.switches().serialising_drops_code &&
                 system.program->uses(Primitive::write_code);
        }
        if (OneOf<T, FlushIcache, LoadRoot, FlushTlb, Receive>) return is_own;
        return footprint<Concrete>(operation).paging && !OneOf<T, Load, AwaitBroadcasts>;
      },
      operation);
}

}  // namespace

std::vector<bool> reach_of(const Layout& layout, const State& state, Cpu cpu, const Offer& offer) {
  std::vector<bool> reaches(layout.levels().size());
  if (offer.kind != Offer::Kind::operation) return reaches;
  const auto access = access_of<Concrete>(offer.op);
  if (access && !in_pool(access->at.address))
    return reach_of_access(layout, state, cpu, access->at);
  for (Cpu other = 0; other < state.cpus(); ++other) {
    if (other != cpu && reaches_frame(offer.op, other)) reaches[layout.frame_level(other)] = true;
    if (reaches_mmu(offer.op, state.system(), other == cpu))
      reaches[layout.mmu_level(other)] = true;
  }
  return reaches;
}

}  // namespace flushproof::props::diagram
