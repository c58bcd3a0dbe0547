// The ways in which a search runs an access, and the drains that it tries.
#include <flushproof/memory/reorder.hpp>

#include "run/reduction/reordering.hpp"

namespace flushproof::props {
namespace {

std::uint64_t latest_value(const State& state, Cpu cpu, const Extent& at) {
  return forwarded(window_of(state, cpu), at, state.peek(at));
}

bool is_held(const State& state, Cpu cpu) {
  const Statement& statement = state.statement(cpu);
  return !window_of(state, cpu).empty() &&
         in_the_way(state.platform(), state.backlog(cpu), statement.op, statement.issue);
}

/// An atomic that leaves its bytes as they are has no write that could be seen to be late.
bool is_silent(const Statement& statement, std::uint64_t found) {
  if (const auto* update = statement.as<op::Update<>>())
    return compute<Concrete>(update->operation, found, update->operand, bits_in(update->at)) ==
           found;
  const auto* swap = statement.as<op::CompareExchange<>>();
  return swap != nullptr && (found != swap->expected || found == swap->desired);
}

void offer_early(const State& state, Cpu cpu, const Extent& at, Offers& offers) {
  for (const OldValue& old : early_values(state, cpu)) {
    if (old.value != latest_value(state, cpu, at)) offers.add({cpu, Move::early, old.value});
  }
}

}  // namespace

Offers Reordering::of_statement(const State& state, Cpu cpu) {
  if (due_drain(state, cpu)) return {};
  const Statement& statement = state.statement(cpu);
  const auto asked = reorderable(state.platform(), statement);
  if (!asked) return {{cpu, Move::run, 0}, options(state, cpu, Move::run)};
  Offers offers;
  if (!reduces()) {
    offer_all(state, cpu, *asked, offers);
    return offers;
  }
  const Sight sight = classifier_->sight_of(state, cpu, statement);
  if (asked->shape == Shape::store ||
      (asked->shape == Shape::update && asked->order >= Order::no_return &&
       may_be_late(state.platform(), *asked))) {
    offer_write(state, cpu, *asked, sight, offers);
  } else {
    offer_read(state, cpu, *asked, sight, offers);
  }
  return offers;
}

void Reordering::offer_all(const State& state, Cpu cpu, const Asked& asked, Offers& offers) {
  offers.add({cpu, Move::run, 0});
  if (may_be_late(state.platform(), asked)) offers.add({cpu, Move::late, 0});
  offer_early(state, cpu, asked.at, offers);
  if (may_guess_) offer_guesses(state, cpu, asked.at, offers);
}

/// Waiting for the window is no loss, unless something later could pass what is in it.
bool Reordering::is_worth_queueing(const State& state, Cpu cpu) {
  Kinds free = counts::anything;
  Kinds pending = 0;
  for (const Buffered& item : window_of(state, cpu)) {
    free &= static_cast<Kinds>(~item.sets.after_either());
    pending |= item.counts_as;
  }
  const Id position = state.position(cpu);
  return demand_.has_passer(position, Demand::writes, free) ||
         ((pending & counts::read) != 0 && demand_.has_passer(position, Demand::reads, free));
}

/// A late write that drains at once is a prompt one, so only one of the two is offered.
void Reordering::offer_write(const State& state, Cpu cpu, const Asked& asked, Sight sight,
                             Offers& offers) {
  const auto window = window_of(state, cpu);
  // To show that a store can outlive its page, one of a row of them will do.
  if (sight == Sight::lifetime && !window.empty() && window.back().kind == Buffered::Kind::store &&
      page_of(window.back().at.address) == page_of(asked.at.address)) {
    sight = Sight::unobserved;
  }
  // Behind a read it may be a link in a chain of barriers, each of which orders only some kinds.
  if (sight == Sight::unobserved && system_->repeats_kept == 0 && asked.shape == Shape::store &&
      asked.order == Order::relaxed && std::ranges::none_of(window, &Buffered::is_read)) {
    return offers.add({cpu, Move::ahead, 0});
  }
  if (is_held(state, cpu)) {
    if (is_worth_queueing(state, cpu)) {
      offers.add({cpu, Move::late, 0});
    } else {
      note_wait(state, cpu);
    }
    return;
  }
  const bool is_late =
      sight >= Sight::lifetime && demand_.has_passer(state.position(cpu), Demand::writes,
                                                     counts::anything, Demand::cell_of(asked.at));
  offers.add({cpu, is_late ? Move::late : Move::run, 0});
}

void Reordering::offer_read(const State& state, Cpu cpu, const Asked& asked, Sight sight,
                            Offers& offers) {
  const Statement& statement = state.statement(cpu);
  const Id position = state.position(cpu);
  const Address cell = Demand::cell_of(asked.at);
  offers.add({cpu, Move::run, 0});
  if (sight == Sight::racy) offer_early(state, cpu, asked.at, offers);
  if (sight >= Sight::lifetime && may_be_late(state.platform(), asked) &&
      demand_.has_passer(position, Demand::writes, counts::anything, cell) &&
      !is_silent(statement, latest_value(state, cpu, asked.at))) {
    offers.add({cpu, Move::late, 0});
  }
  if (!may_be_guessed(state.platform(), statement)) return;

  const bool stands_for_page =
      sight == Sight::lifetime && std::ranges::any_of(window_of(state, cpu), [&](const auto& item) {
        return item.is_guess() && page_of(item.at.address) == page_of(asked.at.address);
      });
  const bool may_be_passed =
      sight >= Sight::lifetime && !stands_for_page &&
      demand_.has_passer(position, asked.order >= Order::no_return ? Demand::writes : Demand::reads,
                         counts::anything, cell);
  if ((may_be_passed || (is_held(state, cpu) && is_worth_queueing(state, cpu))) &&
      (asked.shape != Shape::load || !is_needed_at_once(state, cpu, asked.at)))
    offer_guesses(state, cpu, asked.at, offers);
}

Reordering::Guesses& Reordering::guesses_for(Cpu cpu, Address address, std::uint64_t value) {
  const auto [row, is_new] = guesses_.try_emplace({cpu, address});
  if (is_new) row->second = {{value}, value, !reduces()};
  return row->second;
}

void Reordering::note_found(Cpu cpu, Address address, std::uint64_t value) {
  Guesses& known = guesses_for(cpu, address, value);
  if (known.found.insert(value).second && known.is_passed && known.is_offered) claim_broken_ = true;
}

/// Nothing that depends on a guess can take effect, so any one of them leads to all that the read
/// could find. A wrong one teaches that.
void Reordering::offer_guesses(const State& state, Cpu cpu, const Extent& at, Offers& offers) {
  const Statement& statement = state.statement(cpu);
  if (!may_be_guessed(state.platform(), statement)) return;
  Guesses& known = guesses_for(cpu, at.address, latest_value(state, cpu, at));
  known.is_offered = true;
  std::set<std::uint64_t> values{known.first & low_bits(bits_in(at))};
  for (const std::uint64_t value : known.found) {
    if (known.is_passed) values.insert(value & low_bits(bits_in(at)));
  }
  // A compare goes on in two ways.
  if (const auto* swap = statement.as<op::CompareExchange<>>()) {
    values.insert(swap->expected);
    if (values.size() == 1) values.insert(swap->expected ^ 1);
  }
  for (const std::uint64_t value : values) offers.add({cpu, Move::guess, value});
}

/// Most loads go straight into a branch or an address, and only a handler could pass those.
bool Reordering::is_needed_at_once(const State& state, Cpu cpu, const Extent& at) {
  if (may_be_passed_by_handler(state, cpu)) return false;
  const Guesses& known = guesses_for(cpu, at.address, latest_value(state, cpu, at));
  State next = state;
  next.resume(cpu, known.first & low_bits(bits_in(at)), true);
  const std::optional<Address>& name = state.statement(cpu).issue.name;
  const Statement& after = next.statement(cpu);
  return after.kind == Statement::Kind::stalled && name &&
         std::ranges::binary_search(after.issue.sources, *name);
}

/// A load whose value goes nowhere gains nothing by being late, unless its object may be gone by
/// then.
bool Reordering::is_unused(const State& state, Cpu cpu, std::size_t index) {
  const auto later = window_of(state, cpu).subspan(index + 1);
  const Buffered& load = window_of(state, cpu)[index];
  if (load.kind != Buffered::Kind::load || load.is_paired ||
      std::ranges::binary_search(state.live_names(cpu), load.name) ||
      std::ranges::any_of(later, [&](const Buffered& item) {
        return std::ranges::binary_search(item.needs, load.name);
      })) {
    return false;
  }
  return !(in_pool(load.at.address) || in_stack(load.at.address)) ||
         std::ranges::count(later, load.at, &Buffered::at) > 0;
}

std::optional<Action> Reordering::due_drain(const State& state, Cpu cpu) const {
  const auto window = window_of(state, cpu);
  const auto moves_left = [&](const Buffered& item) {
    if (item.is_guess() && !item.is_overtaken) return false;
    return item.kind >= Buffered::Kind::request || item.is_ghost || item.tag == unobserved_item ||
           is_unused(state, cpu, static_cast<std::size_t>(&item - window.data()));
  };
  if (!reduces() || std::ranges::none_of(window, moves_left)) return std::nullopt;
  std::optional<Action> due;
  std::uint64_t choice = 0;
  for_each_drainable(state, cpu, [&](const Drainable& each) {
    if (!due && !each.in_part && moves_left(window[each.index])) due = {cpu, Move::drain, choice};
    ++choice;
  });
  return due;
}

/// A store that is held may join the window instead.
bool Reordering::has_to_wait(const State& state, Cpu cpu) {
  return is_held(state, cpu) &&
         !(state.statement(cpu).as<op::Store<>>() != nullptr && is_worth_queueing(state, cpu));
}

/// Whether an access to the word of that hidden store may have to wait for it.
bool Reordering::is_awaited_alone(const State& state, Cpu cpu, std::size_t index) {
  const auto window = window_of(state, cpu);
  const Extent word{word_of(window[index].at.address), word_size};
  const auto next = reorderable(state.platform(), state.statement(cpu));
  return (next && next->at.overlaps(word) && has_to_wait(state, cpu)) ||
         std::ranges::any_of(window.subspan(index + 1), [&](const Buffered& later) {
           return later.at.overlaps(word) && !is_hidden(later);
         });
}

/// Whether the CPU has anything to gain from draining its hidden stores now. After a barrier its
/// loads can be as early as its last write.
bool Reordering::are_stores_awaited(const State& state, Cpu cpu) {
  const auto is_offered = [&](Move move) { return options(state, cpu, move) > 0; };
  return state.statement(cpu).kind != Statement::Kind::operation || !held_up(state, cpu).empty() ||
         std::ranges::any_of(std::array{Move::interrupt, Move::migrate, Move::arrive},
                             is_offered) ||
         demand_.needs(state.position(cpu), word_for(Past::Kind::last_write), Demand::placing);
}

std::optional<Action> Reordering::oldest_hidden_drain(const State& state, Cpu cpu) {
  std::optional<Action> oldest;
  std::uint64_t choice = 0;
  for_each_drainable(state, cpu, [&](const Drainable& each) {
    if (!oldest && is_hidden(window_of(state, cpu)[each.index]))
      oldest = {cpu, Move::drain, choice};
    ++choice;
  });
  return oldest;
}

/// A row for each thing that has to wait, but for hidden stores.
std::vector<FenceSets> Reordering::held_up(const State& state, Cpu cpu) {
  const std::vector<Buffered>& window = state.backlog(cpu).buffer;
  std::vector<FenceSets> rows(has_to_wait(state, cpu) ? 1 : 0);
  for (std::size_t index = 0; index < window.size(); ++index) {
    if (!is_hidden(window[index]) &&
        !can_drain(window, index, MemoryModel::weak, state.platform().arch)) {
      rows.push_back(window[index].sets);
    }
  }
  return rows;
}

std::optional<Action> Reordering::further_drain(const State& before, const Action& drain,
                                                const State& state) {
  if (!exposure_ || oldest_hidden_drain(before, drain.cpu) != drain ||
      held_up(before, drain.cpu) != held_up(state, drain.cpu)) {
    return std::nullopt;
  }
  return oldest_hidden_drain(state, drain.cpu);
}

Offers Reordering::of_window(const State& state, Cpu cpu) {
  if (const auto due = due_drain(state, cpu)) return {*due, 1};
  if (!reduces()) return {{cpu, Move::drain, 0}, options(state, cpu, Move::drain)};
  const auto window = window_of(state, cpu);
  Offers offers;
  std::uint64_t choice = 0;
  bool is_oldest = true;
  for_each_drainable(state, cpu, [&](const Drainable& each) {
    const Buffered& item = window[each.index];
    if (is_hidden(item)) {
      // What waits for more than its own word waits for all stores up to some point.
      if ((std::exchange(is_oldest, false) && are_stores_awaited(state, cpu)) ||
          is_awaited_alone(state, cpu, each.index)) {
        offers.add({cpu, Move::drain, choice});
      }
      return void(++choice);
    }
    const auto next = reorderable(state.platform(), state.statement(cpu));
    // A read that nothing has passed might as well have been issued only now.
    if (each.in_part ? next && next->at.overlaps(item.at) : !item.is_guess() || item.is_overtaken)
      offers.add({cpu, Move::drain, choice});
    ++choice;
  });
  return offers;
}

}  // namespace flushproof::props
