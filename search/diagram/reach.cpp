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

/// What becomes of the value that an access reads.
enum class Use : std::uint8_t { by_thread, none, as_whole };

std::vector<bool> reach_of_access(const Layout& layout, const State& state, Cpu cpu,
                                  const Statement& statement, const Extent& at, Use use) {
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
  if (statement.as<op::Lock>() != nullptr) guess.share(word);
  if (others != every) {
    if (at.address != word || !is_bitwise(statement) ||
        (use == Use::as_whole && statement.as<op::Load>() == nullptr)) {
      guess.share(word);
    }
    const std::uint64_t width = low_bits(bits_in(at));
    if (keeps(statement, width & ~own) &&
        (use == Use::by_thread ? ignores(state, cpu, width & others) : use == Use::none)) {
      return reaches;
    }
  }
  for (Cpu other = 0; other < state.cpus(); ++other) {
    reaches[layout.frame_level(other)] = other != cpu && ownership.bits_of(word, other) != 0;
  }
  return reaches;
}

/// Adds the CPUs that may keep the old value of what is written, or have it reserved.
void reach_keepers(const Layout& layout, Reordering& reordering, const State& state, Cpu cpu,
                   const Access& access, bool may_reserve, Reach& reach) {
  const Ownership& ownership = layout.ownership().current();
  const CpuSet others = low_bits(state.cpus()) & ~cpu_or_every(cpu);
  const Extent& at = access.at;
  CpuSet reached = 0;
  for (Address word = word_of(at.address); word < at.address + at.size; word += word_size) {
    const CpuSet keepers = reordering.keepers(word) & others;
    reached |= keepers;
    for (Cpu other = 0; other < state.cpus(); ++other) {
      // Its frame answers alone, so the old value must be all its own, or else come with the event.
      const std::uint64_t owned = in_stack(word) ? 0 : ownership.owned_bits(word);
      if ((keepers >> other & 1) != 0 && ownership.bits_of(word, other) != owned &&
          ownership.bits_of(word, cpu) != owned) {
        layout.ownership().share(word);
      }
    }
  }
  for (const Buffered& item : window_of(state, cpu)) {
    if (may_reserve && item.is_write()) reached |= reordering.keepers(word_of(item.at.address));
  }
  for (Cpu other = 0; other < state.cpus(); ++other) {
    if (((reached & others) >> other & 1) == 0) continue;
    reach.levels[layout.frame_level(other)] = true;
    reach.announces = at;
  }
}

}  // namespace

Reach reach_of(const Layout& layout, Reordering& reordering, const State& state,
               const Action& action, const Statement& statement) {
  const Cpu cpu = action.cpu;
  Reach reach{std::vector<bool>(layout.levels().size())};
  if (statement.kind != Statement::Kind::operation) return reach;
  // An unlock looks at its lock, even if it is only left in the window.
  if (const auto* store = statement.as<op::Store<>>();
      store != nullptr && store->order == Order::unlock && !in_stack(store->at.address) &&
      layout.ownership().current().owned_bits(word_of(store->at.address)) != 0) {
    layout.ownership().share(word_of(store->at.address));
  }
  Statement effective = statement;
  Footprint parts = footprint(statement.op, MemoryModel::sc, state.context());
  Use use = Use::by_thread;
  bool may_reserve = statement.as<op::Load>() == nullptr && statement.as<op::Store<>>() == nullptr;
  if (const auto* drain = statement.as<op::Drain>()) {
    const Buffered& item = window_of(state, cpu)[drain->index];
    effective.op = operation_of(item).value_or(op::ReadCpu{});
    parts = footprint(effective.op, MemoryModel::sc, state.context());
    may_reserve =
        item.is_read() || std::ranges::any_of(window_of(state, cpu), &Buffered::is_paired);
    use = item.is_guess() || statement.issue.timing == Timing::late ? Use::as_whole : Use::none;
  } else if (only_fills_window(action, statement)) {
    return reach;
  } else if (action.move == Move::late || !window_of(state, cpu).empty()) {
    // An atomic that has to wait leaves a store of all that it has read.
    const auto* update = statement.as<op::Update<>>();
    if (update != nullptr && update->order < Order::no_return &&
        state.platform().switches().splits_atomics)
      use = Use::as_whole;
  }

  if (parts.access && parts.memory) {
    reach.levels = reach_of_access(layout, state, cpu, effective, parts.access->at, use);
    if (std::ranges::count(reach.levels, true) > 0) reach.gathers = parts.access->at;
  } else {
    const Whose frames = parts.harts | parts.requests | parts.broadcasts;
    for (Cpu other = 0; other < state.cpus(); ++other) {
      if (other != cpu && frames.includes(other, cpu))
        reach.levels[layout.frame_level(other)] = true;
      if (parts.mmus.includes(other, cpu)) reach.levels[layout.mmu_level(other)] = true;
    }
  }
  const bool is_seen =
      action.move != Move::ahead && reorderable(state.platform(), effective) && parts.access;
  if (is_seen && (parts.access->writes || may_reserve))
    reach_keepers(layout, reordering, state, cpu, *parts.access, may_reserve, reach);
  return reach;
}

}  // namespace flushproof::props::diagram
