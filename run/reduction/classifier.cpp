#include "run/reduction/classifier.hpp"

namespace flushproof::props {
namespace {

bool is_unlock(const Statement& statement, const std::vector<Address>& held) {
  const auto* store = statement.as<op::Store<>>();
  return store != nullptr && store->value == 0 && releases(store->order) &&
         std::ranges::count(held, store->at.address) > 0;
}

/// A page's life is a cell too, in the gap after it. All pieces of a large one have the same.
Extent life_of(Address page) { return {allocation_of(page) + region_of(page).stride - 1, 1}; }

bool is_walked(const State& state, Address table) {
  const Machine<>& machine = state.machine();
  return std::ranges::any_of(machine.paging.mmus, [&](const Mmu<Concrete>& mmu) {
    return mmu.root == table || mmu.upper_root == table || !mmu.staged.empty() ||
           mmu.walk_cache.any([&](const Entry& link) { return link.target == table; });
  });
}

/// The room for large pages is so wide that plain data often seems to point into it.
bool is_frame(const State& state, Address address) {
  return small_pages.contains(address) || static_pages.contains(address) ||
         state.pool().large.any([&](const Extent& pages) { return pages.contains(address, 1); });
}

/// Whether a walker could make anything of a word that `statement` writes, before or after it.
bool may_be_entry(const State& state, const Statement& statement, const Extent& at) {
  const auto* store = statement.as<op::Store<>>();
  const Extent word{word_of(at.address), word_size};
  if (store == nullptr || !word.contains(at.address, at.size)) return true;
  const bool is_table =
      state.pool().live.get({page_of(at.address), true}) || static_pages.contains(at.address);
  const std::uint64_t old = state.peek(word);
  // Where no walker comes yet, a new entry can be as early as it likes. If it is late, that only
  // leaves less to cache.
  if (is_table && old == 0 && state.system().sharing != nullptr && !state.context().translates &&
      !is_walked(state, page_of(at.address)))
    return false;
  return std::ranges::any_of(
      std::array{old, overlay(word, old, at, store->value)}, [&](std::uint64_t value) {
        return is_table ? value % 2 != 0
                        : is_frame(state, pte_target(state.platform().arch, value));
      });
}

}  // namespace

bool is_blank(const State& state, Cpu cpu, const Extent& at) {
  const Extent word{word_of(at.address), word_size};
  return word.contains(at.address, at.size) && state.peek(word) == 0 &&
         std::ranges::none_of(window_of(state, cpu),
                              [&](const Buffered& it) { return it.at.overlaps(word); });
}

Mover Classifier::of(const State& state, Cpu cpu, const Statement& statement) {
  using moves::both, moves::neither;
  if (fusion_ == Fusion::none || statement.kind == Statement::Kind::end_of_run) return neither;
  const bool alone = state.is_alone();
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
  const bool learns = fusion_ == Fusion::optimistic;
  const bool locks = statement.as<op::Lock>() != nullptr;
  if (learns && (locks || is_unlock(statement, state.locks(cpu)))) {
    // A handler that finds the lock held may never let its holder go on.
    if (!privacy_.is_proper_lock(cpu, hart, access.at) || movers_.is_interruptible(hart)) {
      return moves::neither;
    }
    return locks ? moves::right : moves::left;
  }
  return learns && privacy_.is_private(cpu, hart, access, state.locks(cpu)) ? moves::both
                                                                            : moves::neither;
}

Mover Classifier::of_other(const State& state, Cpu cpu, const Statement& statement) {
  if (races_with_handler(state, cpu, statement)) return moves::neither;
  const Hart<Concrete>& hart = state.hart(cpu);
  const auto* enter = statement.as<op::EnterUser>();
  const bool switches = enter != nullptr && hart.user && hart.space != enter->root;
  return movers_.of<Concrete>(statement.op, switches);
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

Sight Classifier::sight_of(const State& state, Cpu cpu, const Statement& statement) {
  const std::vector<Address>& locks = state.locks(cpu);
  if (const auto* free = statement.as<op::Free>())
    privacy_.note_use(cpu, life_of(free->page), true, locks);
  const auto access = state.access(cpu, statement);
  if (!access) return Sight::racy;
  const Extent& at = access->at;
  if (in_pool(at.address)) return sight_in_page(state, cpu, statement, *access);
  if ((statement.as<op::Lock>() != nullptr || is_unlock(statement, locks)) &&
      privacy_.is_proper_lock(cpu, state.hart(cpu), at)) {
    return Sight::lock;
  }
  // A local begins and ends as a whole.
  const Extent cell = in_stack(at.address) ? Extent{StackSlot::of(at.address).address(), 1} : at;
  return privacy_.is_unobserved(cpu, cell, access->writes, locks) ? Sight::unobserved : Sight::racy;
}

Sight Classifier::sight_in_page(const State& state, Cpu cpu, const Statement& statement,
                                const Access& access) {
  constexpr Cpu walker = max_cpus;
  const std::vector<Address>& locks = state.locks(cpu);
  const Extent& at = access.at;
  if (access.writes && may_be_entry(state, statement, at)) privacy_.note_use(walker, at, false, {});
  const bool is_racy = !privacy_.is_unobserved(cpu, at, access.writes, locks);
  const bool outlives = privacy_.is_unobserved(cpu, life_of(at.address), false, locks);
  // A walker that translates writes entries too.
  if (is_racy || (movers_.context().translates && !access.writes && !is_blank(state, cpu, at)))
    return Sight::racy;
  return outlives ? Sight::unobserved : Sight::lifetime;
}

}  // namespace flushproof::props
