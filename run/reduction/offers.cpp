// The ways in which a search runs an access.
#include <ranges>

#include "run/reduction/reordering.hpp"

namespace flushproof::props {
namespace {

std::uint64_t latest_value(const State& state, Cpu cpu, const Extent& at) {
  return forwarded(window_of(state, cpu), at, state.peek(at));
}

/// An atomic that leaves its bytes as they are has no write that could be seen to be late.
bool is_silent(const Statement& statement, std::uint64_t found) {
  if (const auto* update = statement.as<op::Update<>>())
    return compute<Concrete>(update->operation, found, update->operand, bits_in(update->at)) ==
           found;
  const auto* swap = statement.as<op::CompareExchange<>>();
  return swap != nullptr && (found != swap->expected || found == swap->desired);
}

bool is_never_late(const State& state, Cpu cpu) {
  return state.system().never_late.contains(state.statement(cpu).where);
}

void offer_early(const State& state, Cpu cpu, const Extent& at, Offers& offers) {
  if (state.system().never_early.contains(state.statement(cpu).where)) return;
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
  const bool is_prompt = is_never_late(state, cpu);
  // A store that is held would be left in the window.
  if (!is_prompt || !state.is_held(cpu)) offers.add({cpu, Move::run, 0});
  if (!is_prompt && may_be_late(state.platform(), asked)) offers.add({cpu, Move::late, 0});
  offer_early(state, cpu, asked.at, offers);
  if (may_guess_) offer_guesses(state, cpu, asked.at, offers);
}

/// Whether the CPU has a value that it would not have had in order.
bool Reordering::is_ahead_of_memory(const State& state, Cpu cpu) {
  const auto window = window_of(state, cpu);
  for (std::size_t index = 0; index < window.size(); ++index) {
    const Buffered& read = window[index];
    const auto changes_it = [&](const Buffered& earlier) {
      return earlier.kind == Buffered::Kind::atomic && earlier.at.overlaps(read.at);
    };
    if (read.is_guess() &&
        ((read.tag & probe) == 0 || std::ranges::any_of(window.first(index), changes_it))) {
      return true;
    }
  }
  return false;
}

/// Waiting for the window is no loss, unless something later could pass what is in it. After a
/// guess that only such a thing can make true, there is no other way to learn what comes later.
bool Reordering::is_worth_queueing(const State& state, Cpu cpu) {
  if (is_ahead_of_memory(state, cpu)) return true;
  Kinds free = counts::anything;
  Kinds pending = 0;
  for (const Buffered& item : window_of(state, cpu)) {
    free &= static_cast<Kinds>(~item.sets.after_either());
    pending |= item.counts_as;
  }
  const Id position = state.position(cpu);
  return known_.demand.has_passer(position, Demand::writes, free) ||
         ((pending & counts::read) != 0 && known_.demand.has_passer(position, Demand::reads, free));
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
  // There too one of a row will do.
  const bool is_link = std::ranges::any_of(window, &Buffered::is_read) &&
                       (window.back().kind != Buffered::Kind::store || window.back().is_ghost);
  if (sight == Sight::unobserved && system_->repeats_kept == 0 && asked.shape == Shape::store &&
      asked.order == Order::relaxed && !is_link) {
    if (!window.empty()) classifier_->privacy().note_short_cut();
    return offers.add({cpu, Move::ahead, 0});
  }
  if (state.is_held(cpu)) {
    if (!is_never_late(state, cpu) && is_worth_queueing(state, cpu)) {
      offers.add({cpu, Move::late, 0});
    } else {
      note_wait(state, cpu);
    }
    return;
  }
  const bool is_late = sight >= Sight::lifetime && !is_never_late(state, cpu) &&
                       known_.demand.has_passer(state.position(cpu), Demand::writes,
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
  if (is_never_late(state, cpu)) return;
  if (sight >= Sight::lifetime && may_be_late(state.platform(), asked) &&
      known_.demand.has_passer(position, Demand::writes, counts::anything, cell) &&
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
      known_.demand.has_passer(position,
                               asked.order >= Order::no_return ? Demand::writes : Demand::reads,
                               counts::anything, cell);
  if ((may_be_passed || (state.is_held(cpu) && is_worth_queueing(state, cpu))) &&
      (asked.shape != Shape::load || !is_needed_at_once(state, cpu, asked.at)))
    offer_guesses(state, cpu, asked.at, offers);
}

/// A compare's way depends on its guess, so no one value leads to all that it could find.
bool Reordering::has_own_probe(const Statement& statement) const {
  return reduces() && statement.as<op::CompareExchange<>>() == nullptr;
}

void Reordering::offer_guesses(const State& state, Cpu cpu, const Extent& at, Offers& offers) {
  const Statement& statement = state.statement(cpu);
  if (!may_be_guessed(state.platform(), statement) || is_never_late(state, cpu)) return;
  const std::uint64_t latest = latest_value(state, cpu, at);
  Guesses::Read read{cpu, at.address};
  if (has_own_probe(statement)) read.from = latest;
  std::set<std::uint64_t> values;
  for (const std::uint64_t value : known_.guesses.for_read(read, latest))
    values.insert(value & low_bits(bits_in(at)));
  // A compare goes on in two ways.
  if (const auto* swap = statement.as<op::CompareExchange<>>()) {
    values.insert(swap->expected);
    if (values.size() == 1) values.insert(swap->expected ^ 1);
  }
  for (const std::uint64_t value : values) offers.add({cpu, Move::guess, value});
}

void Reordering::tag_guess(const Notes& notes, State& state) {
  const Cpu cpu = notes.action.cpu;
  const Statement& statement = notes.before.statement(cpu);
  const auto access = notes.before.access(cpu, statement);
  if (notes.action.move != Move::guess || !access || !has_own_probe(statement)) return;
  const Tag tag =
      notes.action.choice == latest_value(notes.before, cpu, access->at) ? probe : other_guess;
  state.edit_backlog(cpu, {guessing, tag}, [&](Backlog<Concrete>& backlog) {
    std::ranges::find_if(backlog.buffer | std::views::reverse, &Buffered::is_guess)->tag |= tag;
  });
}

/// Most loads go straight into a branch or an address, and only a handler could pass those.
bool Reordering::is_needed_at_once(const State& state, Cpu cpu, const Extent& at) {
  if (may_be_passed_by_handler(state, cpu)) return false;
  State next = state;
  next.resume(cpu, latest_value(state, cpu, at), true);
  const std::optional<Address>& name = state.statement(cpu).issue.name;
  const Statement& after = next.statement(cpu);
  return after.kind == Statement::Kind::stalled && name &&
         std::ranges::binary_search(after.issue.sources, *name);
}

}  // namespace flushproof::props
