// Operations under `tso` and `weak` (R7, R15 to R25). Their traits say which are barriers.
// Execution is in order: a store may take effect late (buffer.hpp), and a load early (past.hpp).
#pragma once

#include <optional>
#include <variant>

#include "flushproof/core/hart.hpp"
#include "flushproof/memory/buffer.hpp"
#include "flushproof/memory/past.hpp"
#include "flushproof/mmu/pages.hpp"
#include "flushproof/property/promise.hpp"
#include "flushproof/shootdown/flush.hpp"

namespace flushproof {

/// The load that an operation is, or is if it fails. R25: Linux's cmpxchg then orders nothing.
inline std::optional<op::Load> as_load(const Op<>& operation) {
  if (const auto* load = std::get_if<op::Load>(&operation)) return *load;
  const auto* swap = std::get_if<op::CompareExchange<>>(&operation);
  if (swap == nullptr) return std::nullopt;
  const bool keeps_order = swap->order == Order::acq_rel || swap->order == Order::seq_cst ||
                           swap->order == Order::annotated_acquire;
  return op::Load{swap->at, keeps_order ? swap->order : Order::relaxed};
}

/// Whether a load has a full barrier before it.
constexpr bool is_fenced(const op::Load& load, const Architecture& switches) {
  return load.order == Order::full ||
         (load.order == Order::seq_cst && !switches.has_one_way_accesses &&
          !switches.seq_cst_store_drains);
}

/// Whether a store is really a fully ordered exchange.
constexpr bool writes_through(const op::Store<>& store, const Architecture& switches) {
  return store.order == Order::full ||
         (store.order == Order::seq_cst && switches.seq_cst_store_drains);
}

/// R23: an acquire load also follows the hart's release stores, where those are marked.
inline Sources sources_for(const op::Load& load, Sources sources) {
  if (acquires(load.order)) sources.insert(sources.begin(), latest_release.address);
  return sources;
}

/// How many values besides the latest `operation` may return: the greatest Issue::age.
inline std::uint64_t old_values(const Backlog<Concrete>& backlog, const Architecture& switches,
                                const Op<>& operation, const Issue& issue = {}) {
  if (backlog.past.empty() || issue.at_once) return 0;
  const auto load = as_load(operation);
  if (!load || is_fenced(*load, switches)) return 0;
  return old_places(backlog, load->at, sources_for(*load, issue.sources)).size();
}

/// Whether it surely leaves the hart with no old value to load.
inline bool is_read_barrier(const Platform<>& platform, const Op<>& operation) {
  const auto* load = std::get_if<op::Load>(&operation);
  if (load == nullptr) return trait_of<&Traits::ordering, Concrete>(operation)(platform).refreshes;
  return load->order == Order::full ||
         (acquires(load->order) && load->order != Order::annotated_acquire &&
          !platform.switches().has_one_way_accesses);
}

/// Performs one operation of one hart, under `tso` or `weak`.
class BufferedHart {
 public:
  BufferedHart(Machine<>& machine, Cpu cpu, const Issue& issue)
      : machine_(&machine), cpu_(cpu), issue_(&issue), own_(&machine.backlogs[cpu]) {}

  template <class Operation>
  Effect<> operator()(const Operation& operation) {
    using namespace op;
    if constexpr (OneOf<Operation, Load, Store<>, Update<>, CompareExchange<>, Lock, WriteCode>) {
      return issue_->at_once ? plainly(operation) : access(operation);
    } else if constexpr (std::same_as<Operation, Drain>) {
      return drain(*machine_, cpu_, operation.index);
    } else {
      const Ordering ordering = traits(operation, Context{}).ordering(machine_->platform());
      if (ordering.drains && !own_->buffer.empty()) return blocked();
      const auto holdouts = machine_->requests.holdouts;
      const Effect<> effect = other(operation);
      if (effect.blocked) return effect;
      if (ordering.refreshes) refresh(*own_);
      for (const auto& row : holdouts) {
        if (!machine_->requests.holdouts.get(row.first)) pass_grace_period(row.first);
      }
      return effect;
    }
  }

 private:
  using Kind = Buffered::Kind;

  static Effect<> blocked(bool bounded = false) {
    Effect<> effect = blocked_while<Concrete>(true);
    effect.bounded = bounded;
    return effect;
  }

  [[nodiscard]] const Architecture& switches() const { return machine_->platform().switches(); }
  [[nodiscard]] MemoryModel memory() const { return machine_->platform().memory; }
  [[nodiscard]] Cpu task() const { return issue_->task.value_or(cpu_); }

  template <class Operation>
  Effect<> plainly(const Operation& operation) {
    return execute_as(*machine_, cpu_, task(), operation);
  }

  static Buffered write_to(Kind kind, const Extent& at) {
    Buffered write{};
    write.kind = kind;
    write.at = at;
    return write;
  }

  /// R23.
  [[nodiscard]] bool waits_for_release(Order order) const {
    return switches().has_one_way_accesses && acquires(order) &&
           std::ranges::any_of(own_->buffer, &Buffered::releases);
  }

  /// The place in the past that Issue::age names.
  [[nodiscard]] std::size_t place_of(const op::Load& load) const {
    if (issue_->age == 0) return own_->past.size();
    if (issue_->age > old_values(*own_, switches(), load, *issue_)) {
      throw Refusal("the load has no value that old");
    }
    return old_places(*own_, load.at, sources_for(load, issue_->sources))[issue_->age - 1];
  }

  Effect<> access(const op::Load& load) {
    const bool fenced = is_fenced(load, switches());
    if ((fenced && !own_->buffer.empty()) || waits_for_release(load.order)) return blocked();
    if (fenced) refresh(*own_);
    Effect<> effect = plainly(load);
    const std::size_t place = place_of(load);
    const Sources sources = sources_for(load, issue_->sources);
    effect.value = value_at(*own_, load.at, effect.value, place);
    effect.bounded = note_inexact(*own_, load.at, sources);

    const std::size_t earliest = earliest_like(*own_, load.at, sources, place);
    if (is_read_barrier(machine_->platform(), load)) {
      refresh(*own_);
    } else if (acquires(load.order)) {
      // Later loads follow this one, but may still overtake the earlier ones.
      effect.bounded = effect.bounded || own_->inexact.get(load.at);
      own_->past.erase(own_->past.begin(),
                       own_->past.begin() + static_cast<std::ptrdiff_t>(earliest));
      tidy(own_->past);
    } else {
      mark_seen(own_->past, load.at, earliest);
    }
    return effect;
  }

  Effect<> access(const op::Store<>& store) {
    if (writes_through(store, switches())) {
      return atomically(op::Store<>{store.at, store.value, Order::full});
    }
    const Effect<> effect = check_access(*machine_, store.at);
    if (effect.kind() != Violation::none) return effect;
    if (is_full(own_->buffer)) return blocked(true);

    Buffered write = write_to(Kind::store, store.at);
    write.value = store.value;
    const bool one_way = switches().has_one_way_accesses || store.order == Order::annotated_release;
    write.releases = releases(store.order) && one_way;
    if (releases(store.order) && !one_way) keep_order(Kind::write_barrier);
    own_->buffer.push_back(write);
    // A load that gets its value from this store depends on all that the store does.
    mark_seen(own_->past, store.at, horizon(own_->past, store.at, issue_->sources));
    pass_on_inexact(*own_, store.at, issue_->sources);
    if (is_page_store(write) && switches().sees_own_stores) refill(*machine_);  // R7
    return effect;
  }

  /// R14: every hart has the old code from now on. R15: none can drop it while memory holds it.
  Effect<> access(const op::WriteCode& code) {
    if (is_full(own_->buffer)) return blocked(true);
    const OldCode old{page_of(code.page), retired_by(task())};
    own_->buffer.push_back(write_to(Kind::code, {old.page, 1}));
    own_->buffer.back().old_code.insert(old);
    for (auto& mmu : machine_->paging.mmus) mmu.icache.insert(old);
    return check_access(*machine_, {code.page, 1});
  }

  Effect<> access(const op::CompareExchange<>& swap) {
    if (memory() == MemoryModel::tso) return atomically(swap);
    const op::Load load = as_load(swap).value();
    const std::uint64_t found = value_at(*own_, swap.at, peek(*machine_, swap.at), place_of(load));
    if (found != swap.expected) return access(load);
    return issue_->age == 0 ? atomically(swap) : blocked();
  }

  Effect<> access(const op::Update<>& update) { return atomically(update); }
  Effect<> access(const op::Lock& lock) { return atomically(lock); }

  /// R22: it acts on memory's latest value, when a store in its place could have left the buffer.
  template <class Operation>
  Effect<> atomically(const Operation& update) {
    Buffered write = write_to(Kind::store, update.at);
    write.releases = releases(update.order);
    if (waits_behind(own_->buffer, write, memory()) || waits_for_release(update.order)) {
      return blocked();
    }
    const std::uint64_t old = peek(*machine_, update.at);
    const Effect<> effect = plainly(update);
    if (effect.blocked) return effect;
    note_write(*machine_, cpu_, update.at, old);
    mark_seen(own_->past, update.at, own_->past.size());
    own_->inexact.set(update.at, false);
    if (write.releases) note_release(*machine_, cpu_);
    if (acquires(update.order)) refresh(*own_);
    return effect;
  }

  void keep_order(Kind barrier) {
    if (memory() == MemoryModel::weak) add_barrier(own_->buffer, barrier);
  }

  /// Whether some buffer holds back a request or an ack that `is_awaited`.
  template <class Predicate>
  [[nodiscard]] bool is_held_back(const Predicate& is_awaited) const {
    bool held = false;
    for_each_buffered(*machine_,
                      [&](Cpu, const Buffered& item) { held = held || is_awaited(item.call); });
    return held;
  }

  /// Stands for the end of `waiter`'s grace period, in acks.
  static Call end_of_grace_period(Cpu waiter) {
    Call end{};
    end.sender = waiter;
    end.delivery = Delivery::callback;
    return end;
  }

  [[nodiscard]] bool lacks_grace(Cpu waiter) const {
    return is_held_back([&](const Call& call) { return call == end_of_grace_period(waiter); });
  }

  /// A grace period is a full barrier on each CPU, as early as that CPU is no reader.
  void pass_grace_period(const Holdout& passed) {
    Backlog<Concrete>& reader = machine_->backlogs[passed.reader];
    add_ack(reader.buffer, end_of_grace_period(passed.waiter));
    refresh(reader);
  }

  template <class Request>
  Effect<> send(const Request& request) {
    if (!holds_requests(own_->buffer, memory())) return plainly(request);
    if (is_full(own_->buffer)) return blocked(true);
    auto& pending = machine_->requests.pending;
    auto earlier = std::exchange(pending, {});
    const Effect<> effect = plainly(request);
    for (const auto& row : std::exchange(pending, std::move(earlier))) {
      own_->buffer.push_back(write_to(Kind::request, {}));
      own_->buffer.back().call = row.first;
    }
    return effect;
  }

  template <class Operation>
  Effect<> begin_grace_period(const Operation& begin) {
    const auto earlier = machine_->requests.pending;
    const Effect<> effect = plainly(begin);
    Cpu waiter = cpu_;
    for (const auto& row : machine_->requests.pending) {
      if (!earlier.get(row.first)) waiter = row.first.sender;  // a callback is its own waiter
    }
    for (Cpu reader = 0; reader < machine_->cpus(); ++reader) {
      if (!is_rcu_reader(machine_->harts[reader])) pass_grace_period({waiter, reader});
    }
    return effect;
  }

  template <class Operation>
  Effect<> end_life(const Operation& end, const Extent& object) {
    Effect<> discarded{};
    discard(*machine_, cpu_, object, discarded);
    Effect<> effect = plainly(end);
    effect.overflow = effect.overflow || discarded.overflow;
    return effect;
  }

  Effect<> other(const op::Fence& fence) {
    if (fence.barrier == Barrier::device_write) {
      keep_order(Kind::device_barrier);
    } else if (fence.barrier != Barrier::read && fence.barrier != Barrier::acquire) {
      keep_order(Kind::write_barrier);
    }
    return {};
  }

  Effect<> other(const op::SendIpi& request) { return send(request); }
  Effect<> other(const op::FirmwareCall& request) { return send(request); }
  Effect<> other(const op::BeginGracePeriod& begin) { return begin_grace_period(begin); }
  Effect<> other(const op::CallAfterGracePeriod& defer) { return begin_grace_period(defer); }
  Effect<> other(const op::EndLocal& end) { return end_life(end, end.at); }
  Effect<> other(const op::Free& free) { return end_life(free, {free.page, page_size}); }

  Effect<> other(const op::AwaitCalls& await) {
    const auto awaited = [&](const Call& call) { return awaits(*machine_, cpu_, await, call); };
    return is_held_back(awaited) ? blocked() : plainly(await);
  }

  Effect<> other(const op::AwaitGracePeriod& await) {
    return lacks_grace(cpu_) ? blocked() : plainly(await);
  }

  Effect<> other(const op::Interrupt& taken) {
    const bool early = taken.call.delivery == Delivery::callback && lacks_grace(taken.call.sender);
    return early ? blocked() : plainly(taken);
  }

  /// R18: telling the sender that the handler is done is a release.
  Effect<> other(const op::ReturnFromInterrupt& from) {
    for (const auto& row : machine_->requests.running) {
      const Call& call = row.first;
      if (call.target == cpu_ && call.level == from.level) add_ack(own_->buffer, call);
    }
    return plainly(from);
  }

  template <class Operation>
  Effect<> other(const Operation& operation) {
    return plainly(operation);
  }

  Machine<>* machine_;
  Cpu cpu_;
  const Issue* issue_;
  Backlog<Concrete>* own_;
};

}  // namespace flushproof
