#include "run/reduction/classifier.hpp"

#include <flushproof/memory/ordering.hpp>

namespace flushproof::props {
namespace {

/// Whether a private access still shows under tso or weak, by what it does to the others around it.
bool orders_others(const Statement& statement) {
  if (statement.issue.at_once) return false;
  if (const auto* load = statement.as<op::Load>()) return load->order != Order::relaxed;
  if (const auto* store = statement.as<op::Store<>>()) return store->order != Order::relaxed;
  return statement.as<op::BeginLocal>() == nullptr && statement.as<op::EndLocal>() == nullptr;
}

bool is_unlock(const Statement& statement, const std::vector<Address>& held) {
  const auto* store = statement.as<op::Store<>>();
  return store != nullptr && store->value == 0 && releases(store->order) &&
         std::ranges::count(held, store->at.address) > 0;
}

}  // namespace

Mover Classifier::of(const State& state, Cpu cpu, const Statement& statement) {
  using moves::both, moves::neither;
  if (fusion_ == Fusion::none || statement.kind == Statement::Kind::end_of_run) return neither;
  // Set-up and fp_final come before and after all the rest, so their accesses race with nothing.
  const Stage stage = state.statement(0).stage;
  const bool alone = stage == Stage::setup || stage == Stage::final;
  if (alone && cpu == 0 && !in_handler(state.hart(cpu))) return neither;
  if (statement.kind == Statement::Kind::begin && statement.stage == Stage::returned)
    return neither;
  if (statement.kind != Statement::Kind::operation) return alone ? neither : both;

  const auto access = state.access(cpu, statement);
  const Mover result =
      access ? of_access(state, cpu, statement, *access) : of_other(state, cpu, statement);
  return alone ? neither : result;
}

Mover Classifier::of_access(const State& state, Cpu cpu, const Statement& statement,
                            const Access& access) {
  const Hart<Concrete>& hart = state.hart(cpu);
  const bool buffers = state.platform().memory != MemoryModel::sc;
  const bool learns = fusion_ == Fusion::optimistic;
  const bool locks = statement.as<op::Lock>() != nullptr;
  if (learns && (locks || is_unlock(statement, state.locks(cpu)))) {
    // A handler that finds the lock held may never let its holder go on.
    if (!privacy_.is_proper_lock(cpu, hart, access.at) || movers_.is_interruptible(hart)) {
      return moves::neither;
    }
    if (!locks) return moves::left;
    return buffers ? moves::neither : moves::right;
  }
  if (learns && privacy_.is_private(cpu, hart, access, state.locks(cpu))) {
    return buffers && orders_others(statement) ? movers_.of_ordering(hart) : moves::both;
  }
  // Only the CPU itself can tell that a store is in its buffer. R7: so can its walker.
  const auto* store = statement.as<op::Store<>>();
  const bool is_buffered = buffers && store != nullptr && !statement.issue.at_once &&
                           !in_pool(access.at.address) && !in_stack(access.at.address) &&
                           !writes_through(*store, state.platform().switches());
  return is_buffered ? movers_.of_buffering(hart) : moves::neither;
}

Mover Classifier::of_other(const State& state, Cpu cpu, const Statement& statement) {
  if (races_with_handler(state, cpu, statement)) return moves::neither;
  const Hart<Concrete>& hart = state.hart(cpu);
  const auto* enter = statement.as<op::EnterUser>();
  const bool switches = enter != nullptr && hart.user && hart.space != enter->root;
  const Mover result = movers_.of<Concrete>(statement.op, switches);
  if (state.platform().memory == MemoryModel::sc) return result;
  return result & movers_.when_buffered(statement.op, hart);
}

/// A CPU's mode and its posted requests are its own, but its handlers can race with it for them.
/// Each then counts as a cell, at an address that no object has.
bool Classifier::races_with_handler(const State& state, Cpu cpu, const Statement& statement) {
  if (fusion_ != Fusion::optimistic) return false;
  const HandlerRace race = trait_of<&Traits::handler_race, Concrete>(statement.op);
  if (race == HandlerRace::none) return false;
  const Extent cell{((2UL * cpu) + (race == HandlerRace::for_mode ? 0 : 1)) * word_size, word_size};
  return !privacy_.is_private(cpu, state.hart(cpu), {cell, true});
}

bool Classifier::is_unobserved(Cpu cpu, const Buffered& write) {
  return write.kind == Buffered::Kind::store && privacy_.is_unobserved(cpu, write.at);
}

}  // namespace flushproof::props
