#include "run/reduction/reordering.hpp"

namespace flushproof::props {
namespace {

/// Whether its drain shows others that what is before it in the window is late.
bool shows_lateness(const Buffered& item, std::uint64_t unobserved) {
  return item.kind == Buffered::Kind::request || (item.is_write() && (item.tag & unobserved) == 0);
}

bool may_be_early(const Annotation& how) {
  return how.reads_early && (how.before.after_reads & counts::read) == 0;
}

}  // namespace

Reordering::Notes Reordering::begin(const State& state, const Action& action) {
  Notes notes{state, action, {.from = state.position(action.cpu)}};
  if (runs(action.move)) notes.edge.orders_own.emplace();
  notes.edge.takes_time = !runs(action.move);
  return notes;
}

void Reordering::note(Notes& notes, const State& state, const Statement& statement,
                      std::uint64_t value) {
  if (system_->platform.memory == MemoryModel::weak) refuse_if_torn(notes, state, statement);
  note_exposure(notes.is_first ? notes.before : state, notes.action.cpu, statement);
  const bool could_overtake = std::exchange(notes.may_overtake, false);
  if (reduces() && statement.kind == Statement::Kind::operation && !statement.issue.at_once &&
      statement.as<op::Drain>() == nullptr) {
    if (const auto asked = asked_by(statement.op, statement.issue)) {
      note_access(notes, state, statement, *asked, value);
    } else {
      note_other(notes, state, statement);
    }
  }
  const Timing timing = statement.issue.timing;
  if (notes.may_overtake && timing != Timing::late && timing != Timing::guessed)
    notes.overtaken =
        std::ranges::count_if(window_of(state, notes.action.cpu), &Buffered::is_named);
  notes.may_overtake = notes.may_overtake || could_overtake;
  notes.is_first = false;
}

void Reordering::note_exposure(const State& state, Cpu cpu, const Statement& statement) {
  if (!known_.exposure) return;
  if (const auto at = known_.exposure->note(state, cpu, statement)) contacts_.add({*at, false});
}

/// Hardware may split a misaligned access into bytes, and the model does not.
void Reordering::refuse_if_torn(const Notes& notes, const State& state,
                                const Statement& statement) {
  const auto asked = reorderable(system_->platform, statement);
  if (!asked) return;
  const bool is_misaligned = asked->at.address % asked->at.size != 0;
  // Without the reduction, nothing has recorded the earlier accesses.
  if (is_misaligned && !reduces() && !std::exchange(known_.records_accesses, true))
    known_.claims.refute_all();
  if (!is_misaligned && !known_.records_accesses) return;
  const Sight sight =
      classifier_->sight_of(notes.is_first ? notes.before : state, notes.action.cpu, statement);
  if (!is_misaligned || sight != Sight::racy) return;
  const Program& program = *system_->program;
  throw refusal_at(program.describe(statement.where),
                   "a misaligned access races with another CPU's, and may be torn",
                   {program.functions[statement.function].name});
}

void Reordering::note_barrier(Notes& notes, const FenceSets& sets, bool follows_own) {
  Demand::Edge& edge = notes.edge;
  const bool is_tso = system_->platform.memory == MemoryModel::tso;
  if (!is_tso &&
      (sets.after_writes & ~(sets.after_reads | edge.orders.after_reads) & counts::read) != 0)
    known_.demand.note_read(notes.action.cpu, edge.from, word_for(Past::Kind::last_write),
                            Demand::placing);
  edge.orders = edge.orders | sets;
  if (edge.orders_own && follows_own) edge.orders_own = *edge.orders_own | sets;
  const bool holds_back = is_tso ? (sets.after_writes & ~counts::write) != 0
                                 : (sets.after_writes | (sets.after_reads & ~counts::read)) != 0;
  notes.holds_back = notes.holds_back || holds_back;
  notes.orders = notes.orders || (is_tso ? holds_back : sets.after_either() != 0);
}

/// The statement may pass earlier writes as `of_writes`, and earlier reads as `of_reads`.
void Reordering::note_passer(Notes& notes, Kinds of_writes, Kinds of_reads, Address cell) {
  const Demand::Edge& edge = notes.edge;
  if (system_->platform.memory == MemoryModel::tso) {
    of_writes &= static_cast<Kinds>(~counts::write);
    of_reads = 0;
  }
  const auto add = [&](const FenceSets& held, bool is_own) {
    known_.demand.note_passers(edge.from, Demand::writes,
                               Demand::Passers::of(of_writes, cell).without(held.after_writes),
                               is_own);
    known_.demand.note_passers(edge.from, Demand::reads,
                               Demand::Passers::of(of_reads, cell).without(held.after_reads),
                               is_own);
  };
  add(edge.orders, true);
  if (!notes.is_first && edge.orders_own) add(*edge.orders_own, false);
  notes.may_overtake = of_reads != 0;
}

/// What a read needs of its CPU's past, under `weak`.
void Reordering::note_needs(const Notes& notes, const Statement& statement, const Extent& at,
                            const Annotation& how, Sight sight) {
  const Cpu cpu = notes.action.cpu;
  Demand::Needs needs = may_be_early(how) ? Demand::floors : 0;
  const auto load = as_load(statement.op, statement.issue);
  if (load && sight == Sight::racy &&
      may_be_early(annotation_of(load->shape, load->order, system_->platform.switches(),
                                 MemoryModel::weak))) {
    needs = Demand::loading | Demand::floors;
  }
  for (Address word = word_of(at.address); word < at.address + at.size; word += word_size)
    known_.demand.note_read(cpu, notes.edge.from, word, needs & Demand::bytes_of(at, word));
  if (how.acquires && how.is_rcsc)
    known_.demand.note_read(cpu, notes.edge.from, word_for(Past::Kind::last_release),
                            Demand::placing);
}

void Reordering::note_access(Notes& notes, const State& state, const Statement& statement,
                             Asked asked, std::uint64_t value) {
  const Cpu cpu = notes.action.cpu;
  const Platform<>& platform = system_->platform;
  const Issue& issue = statement.issue;
  Sight sight = classifier_->sight_of(notes.is_first ? notes.before : state, cpu, statement);
  if (issue.timing == Timing::ahead) sight = Sight::unobserved;
  if (notes.is_first) notes.sight = sight;
  const bool is_seen = sight >= Sight::lifetime;
  if (issue.is_ghost) {
    if (is_seen) note_passer(notes, counts::note, counts::note, Demand::cell_of(asked.at));
    notes.edge.takes_time = notes.edge.takes_time || is_seen;
    return;
  }

  const auto* swap = statement.as<op::CompareExchange<>>();
  if (asked.shape == Shape::compare && swap != nullptr && swap->expected != value)
    asked.shape = Shape::failed_compare;
  const Annotation how =
      annotation_of(asked.shape, asked.order, platform.switches(), platform.memory);
  const bool reads = asked.shape != Shape::store;
  const bool writes = asked.shape != Shape::load && asked.shape != Shape::failed_compare;
  const bool is_weak = platform.memory == MemoryModel::weak;
  const bool is_weak_read = is_weak && reads;
  if (is_weak_read) note_needs(notes, statement, asked.at, how, sight);
  if (is_weak && is_seen && writes && notes.is_first)
    known_.guesses.note_write(cpu, asked.at.address, notes.before.peek(asked.at),
                              state.peek(asked.at));
  if (asked.shape != Shape::conditional || swap->expected == value) {
    notes.edge.at = statement.as<op::WriteCode>() == nullptr ? asked.at : Extent{};
    notes.edge.is_placed =
        is_weak_read && may_be_early(how) && (sight == Sight::racy || sight == Sight::lock);
  }

  note_barrier(notes, how.before, false);
  const Kinds as_write = writes && !how.releases ? counts::write : 0;
  if (is_seen)
    note_passer(notes, as_write | (reads ? counts::read : 0), as_write, Demand::cell_of(asked.at));
  const FenceSets after_acquire{how.acquires ? Kinds{counts::memory | counts::note} : Kinds{0}, 0};
  if (notes.edge.orders_own) notes.edge.orders_own = *notes.edge.orders_own | after_acquire;
  note_barrier(notes, ordered_across(platform, statement.op, issue, value), false);
  note_barrier(notes, how.after, true);

  // A late store or an acquire that comes earlier takes the loads after it along.
  const bool leads = !reads || (how.acquires && !writes) || !how.has_result;
  notes.edge.takes_time = notes.edge.takes_time || (is_seen && !leads);
  notes.holds_back = notes.holds_back || how.releases || (how.acquires && how.is_rcsc);
  notes.orders = notes.orders || how.releases || !how.reads_early;
  notes.writes = writes;
}

void Reordering::note_other(Notes& notes, const State& state, const Statement& statement) {
  const Cpu cpu = notes.action.cpu;
  const Platform<>& platform = system_->platform;
  if (statement.as<op::Free>() != nullptr || state.access(cpu, statement))
    classifier_->sight_of(state, cpu, statement);
  const auto* fence = statement.as<op::Fence>();
  const bool synchronises = (fence != nullptr && fence->barrier == Barrier::isb) ||
                            statement.as<op::Interrupt>() != nullptr ||
                            statement.as<op::ReturnFromInterrupt>() != nullptr ||
                            statement.as<op::EnterUser>() != nullptr;
  if (synchronises && platform.switches().has_isb && platform.memory == MemoryModel::weak)
    known_.demand.note_read(cpu, notes.edge.from, word_for(Past::Kind::last_control),
                            Demand::placing);

  const Buffering buffering = trait_of<&Traits::buffering, Concrete>(statement.op);
  const Mover mover = classifier_->movers().of<Concrete>(statement.op, true);
  const bool is_hidden = statement.as<op::EnterUser>() != nullptr || state.access(cpu, statement);
  notes.edge.takes_time = notes.edge.takes_time || (!mover.left && !mover.right && !is_hidden);
  if (buffering == Buffering::none) return;
  notes.orders =
      notes.orders || (buffering == Buffering::masks && classifier_->movers().uses_rcu());

  const FenceSets across = ordered_across(platform, statement.op, statement.issue, 0);
  if (fence == nullptr && across.after_writes == 0) {
    // A wait keeps later loads behind it, but not behind the reads before it.
    const Kinds kinds = counts_as(statement.op, platform.memory);
    note_passer(notes, kinds, kinds | across.after_reads, every);
    notes.edge.takes_time = notes.edge.takes_time || across.after_reads != 0;
    if (across.after_reads != 0) {
      notes.orders = notes.orders || platform.memory == MemoryModel::weak;
      notes.edge.orders.after_reads |= counts::read;
    }
    return;
  }
  note_barrier(notes, across, !notes.is_first);
}

/// While a statement waits, later loads may take place.
void Reordering::note_wait(const State& state, Cpu cpu) {
  const Statement& statement = state.statement(cpu);
  note_exposure(state, cpu, statement);
  const auto window = window_of(state, cpu);
  const auto holds_loads = [](const Buffered& item) {
    return (item.sets.after_either() & counts::read) != 0;
  };
  // A lock is an acquire, which later loads follow.
  if (!reduces() || (statement.as<op::Lock>() != nullptr && window.empty()) ||
      std::ranges::any_of(window, holds_loads)) {
    return;
  }
  known_.demand.note_step(cpu, {.from = state.position(cpu), .takes_time = true},
                          state.position(cpu));
}

Mover Reordering::finish(Notes& notes, State& state, StepResult& result) {
  const Cpu cpu = notes.action.cpu;
  if (notes.action.move == Move::drain && result.found) {
    const Buffered& item =
        window_of(notes.before, cpu)[drained_by(notes.before, notes.action).index];
    Guesses::Read read{cpu, item.at.address};
    if ((item.tag & probe) != 0) read.from = item.guess;
    if ((item.tag & other_guess) == 0) known_.guesses.note_found(read, *result.found);
  }
  if (result.status != Status::done) return moves::neither;
  if (!reduces()) {
    prune(state, notes.before);
    return moves::both;
  }
  if (runs(notes.action.move) || state.position(cpu) != notes.edge.from)
    known_.demand.note_step(cpu, notes.edge, state.position(cpu));
  // Demand is asked about no other places, but for those where the transition has begun.
  for (Cpu each = 0; each < state.cpus(); ++each) {
    if (!state.has_same(Piece::thread, each, notes.before))
      known_.claims.make(state.position(each));
  }
  mark_window(notes, state);
  tag_guess(notes, state);
  prune(state, notes.before);
  if (is_hopeless(state, cpu)) result.status = Status::refuted;
  return mover_of(notes, state);
}

/// Tags what the step has left in the window, and the reads there that it has passed.
void Reordering::mark_window(const Notes& notes, State& state) {
  const Cpu cpu = notes.action.cpu;
  const auto before = window_of(notes.before, cpu);
  const auto is_access = [](const Buffered& item) { return item.is_read() || item.is_write(); };
  const auto old = static_cast<std::uint64_t>(std::ranges::count_if(before, is_access));
  const auto window = window_of(state, cpu);
  const bool has_grown = static_cast<std::uint64_t>(std::ranges::count_if(window, is_access)) > old;
  if (in_handler(notes.before.hart(cpu)) && (has_grown || notes.may_overtake)) {
    known_.reordering_handlers |= cpu_or_every(cpu);
    if ((known_.reordering_handlers & known_.denied_handlers) != 0)
      known_.claims.refute(of_handlers);
    known_.denied_handlers &= ~known_.reordering_handlers;
  }
  if (window.empty()) return;
  for (const Buffered& item : window) {
    if (item.is_paired) known_.demand.note_keeper(cpu, word_of(item.at.address));
  }
  if (has_grown && notes.sight < Sight::lifetime) {
    state.edit_backlog(cpu, {tagging, old}, [&](Backlog<Concrete>& backlog) {
      std::uint64_t accesses = 0;
      for (Buffered& item : backlog.buffer) {
        if (is_access(item) && accesses++ >= old && !item.is_ghost) item.tag = unobserved_item;
      }
    });
  }

  auto passed = notes.overtaken;
  // One that no read barrier waits for is passed by loads that could not have been early instead.
  const auto asked = notes.action.move == Move::guess
                         ? reorderable(system_->platform, notes.before.statement(cpu))
                         : std::nullopt;
  if (asked && asked->order >= Order::no_return)
    passed = std::ranges::count_if(window, &Buffered::is_named);
  if (notes.action.move == Move::drain) {
    const std::size_t index = drained_by(notes.before, notes.action).index;
    if (shows_lateness(before[index], unobserved_item))
      passed = std::max(passed, std::ranges::count_if(before.first(index), &Buffered::is_named));
  }
  if (passed == 0) return;
  state.edit_backlog(cpu, {overtaking, static_cast<std::uint64_t>(passed)},
                     [&](Backlog<Concrete>& backlog) {
                       for (Buffered& item : backlog.buffer)
                         item.is_overtaken = item.is_overtaken || (item.is_named && passed-- > 0);
                     });
}

bool Reordering::handlers_reorder(Cpu cpu) {
  known_.claims.make(of_handlers);
  known_.denied_handlers |= cpu_or_every(cpu) & ~known_.reordering_handlers;
  return (known_.reordering_handlers & cpu_or_every(cpu)) != 0;
}

/// Of a guess that was just made. While no request has come, it could as well be made later.
bool Reordering::may_be_passed_by_handler(const State& state, Cpu cpu) {
  return options(state, cpu, Move::interrupt) > 0 && handlers_reorder(cpu);
}

/// A read that nothing has passed is of no use, or the CPU needs it before anything can pass it.
bool Reordering::is_hopeless(const State& state, Cpu cpu) {
  const auto window = window_of(state, cpu);
  for (std::size_t index = 0; index < window.size(); ++index) {
    if (!window[index].is_overtaken && is_unused(state, cpu, index) && may_drain(state, cpu, index))
      return true;
  }
  const Statement& statement = state.statement(cpu);
  if (statement.kind != Statement::Kind::stalled) return false;
  for (std::size_t place = window.size(); place-- > 0;) {
    const Buffered& item = window[place];
    if (item.is_guess() && std::ranges::binary_search(statement.issue.sources, item.name)) {
      return !item.is_overtaken &&
             !(classifier_->movers().is_interruptible(state.hart(cpu)) && handlers_reorder(cpu));
    }
    if (shows_lateness(item, unobserved_item) && !item.is_paired) return false;
  }
  return false;
}

/// The earlier a CPU orders or issues its own accesses, the more can still happen. But its handlers
/// share its backlog, and a grace period that begins while it is no reader waits for its window.
Mover Reordering::mover_of(const Notes& notes, const State& state) {
  const Cpu cpu = notes.action.cpu;
  const Movers& movers = classifier_->movers();
  const Hart<Concrete>& hart = notes.before.hart(cpu);
  const bool is_interruptible =
      movers.is_interruptible(hart) && movers.is_interruptible(state.hart(cpu));
  const Backlog<Concrete>& before = notes.before.backlog(cpu);
  const Backlog<Concrete>& after = state.backlog(cpu);
  if (after.buffer.size() > before.buffer.size() && notes.action.move != Move::drain) {
    const bool is_awaited = movers.uses_rcu() && !is_rcu_reader(hart);
    // A guess does nothing until it has been passed, so it can wait for what passes it.
    return {.left = !is_interruptible && !is_awaited,
            .right = notes.action.move == Move::guess && !notes.orders &&
                     !may_be_passed_by_handler(state, cpu)};
  }
  const Id position = state.position(cpu);
  const bool is_weak = system_->platform.memory == MemoryModel::weak;
  if (!notes.orders) {
    const bool is_mark =
        is_weak && notes.writes &&
        known_.demand.needs(position, word_for(Past::Kind::last_write), Demand::placing) &&
        known_.demand.needs_any_fresh(position);
    return is_mark ? moves::left : moves::both;
  }
  const bool is_loss = before.buffer != after.buffer || !before.past.empty();
  const bool is_early = is_weak && known_.demand.needs_any_fresh(position);
  return {.left = !(is_interruptible && is_loss),
          .right = before.buffer == after.buffer && !is_early &&
                   !(is_interruptible && notes.holds_back && handlers_reorder(cpu))};
}

void Reordering::withdraw_claims() {
  known_.demand.withdraw_claims();
  if (known_.exposure) known_.exposure->withdraw_claims();
  known_.guesses.withdraw_claims();
  known_.denied_handlers = 0;
  known_.claims.withdraw();
}

bool Reordering::knows_same_as(const Reordering& other) const {
  return known_.demand.knows_same_as(other.known_.demand) &&
         known_.exposure == other.known_.exposure && known_.guesses == other.known_.guesses &&
         known_.records_accesses == other.known_.records_accesses &&
         known_.reordering_handlers == other.known_.reordering_handlers &&
         known_.denied_handlers == other.known_.denied_handlers;
}

void Reordering::learn(const Knowledge& knowledge) {
  const Id version = known_.demand.version();
  known_ = knowledge;
  known_.demand.follow(version);
}

}  // namespace flushproof::props
