// Operations under `tso` and `weak` (R7, R15 to R25). Memory stays sequentially consistent, and
// each hart reorders its own operations: some take effect late (buffer.hpp), and some loads early
// (past.hpp). The accesses are in issue.hpp, and here is how all the rest are ordered among them.
#pragma once

#include <optional>
#include <variant>

#include "flushproof/core/hart.hpp"
#include "flushproof/memory/issue.hpp"
#include "flushproof/memory/translation.hpp"
#include "flushproof/property/promise.hpp"
#include "flushproof/shootdown/flush.hpp"

namespace flushproof {

/// An operation that is no access, as ordering.hpp sees it.
inline Buffered item_for(const Platform<>& platform, const Op<>& operation) {
  using enum Buffered::Kind;
  Buffered item = buffered(other, counts_as(operation, platform.memory));
  if (platform.switches().sees_own_stores) {
    if (std::holds_alternative<op::FlushTlb>(operation) ||
        std::holds_alternative<op::OrderInvalidations>(operation))
      item.kind = table_fence;
    if (std::holds_alternative<op::FlushIcache>(operation)) item.kind = fetch_fence;
  }
  if (platform.switches().serialising_drains && std::holds_alternative<op::Translate>(operation))
    item.kind = translation;
  if (const auto* end = std::get_if<op::EndLocal>(&operation)) item.at = end->at;
  if (const auto* free = std::get_if<op::Free>(&operation)) item.at = extent_of(*free);
  if (item.at.size > 0) item.kind = end_of_life;
  return item;
}

/// The place of an item in the window that keeps the operation from taking effect as a whole now.
/// A CompareExchange counts as one that stores.
inline std::optional<std::size_t> in_the_way(const Platform<>& platform, Backlog<Concrete> backlog,
                                             const Op<>& operation, const Issue& issue) {
  std::vector<Buffered>& buffer = backlog.buffer;
  if (buffer.empty() || issue.at_once) return std::nullopt;
  const std::size_t size = buffer.size();
  Buffered later = item_for(platform, operation);
  if (const auto asked = asked_by(operation, issue)) {
    const Annotation how = issue.is_ghost ? Annotation{}
                                          : annotation_of(asked->shape, asked->order,
                                                          platform.switches(), platform.memory);
    add_barrier(backlog, how.before);
    Buffered::Kind kind =
        asked->shape == Shape::load ? Buffered::Kind::load : Buffered::Kind::atomic;
    if (asked->shape == Shape::store) kind = Buffered::Kind::store;
    if (std::holds_alternative<op::WriteCode>(operation)) kind = Buffered::Kind::code;
    later = item_for(kind, asked->at, how, buffer, issue);
  } else if (const auto* fence = std::get_if<op::Fence>(&operation)) {
    // One that nothing at all may pass holds up the hart.
    const FenceSets sets = sets_of(fence->barrier, platform.switches());
    if (sets.after_either() != counts::anything) return std::nullopt;
    add_barrier(backlog, sets);
    later.counts_as = counts::anything;
    if (buffer.back().kind != Buffered::Kind::barrier ||
        buffer.back().sets.after_either() != counts::anything) {
      return std::nullopt;
    }
  } else if (trait_of<&Traits::ordering, Concrete>(operation)(platform).drains) {
    return 0;
  } else if (trait_of<&Traits::waits, Concrete>(operation) == Waits::for_requests) {
    const auto request = std::ranges::find(buffer, Buffered::Kind::request, &Buffered::kind);
    if (request != buffer.end()) return request - buffer.begin();
  }
  const auto place = held_by(buffer, later, platform.memory, platform.arch);
  if (!place) return std::nullopt;
  return std::min(first_to_drain(buffer, *place, platform.memory, platform.arch), size - 1);
}

/// Performs one operation of one hart, under `tso` or `weak`.
class ReorderingHart {
 public:
  ReorderingHart(Machine<>& machine, Cpu cpu, const Issue& issue)
      : machine_(&machine), cpu_(cpu), issue_(&issue), own_(&machine.backlogs[cpu]) {}

  template <class Operation>
  Effect<> operator()(const Operation& operation) {
    using namespace op;
    const Traits its = traits(operation, Context{});
    if constexpr (std::same_as<Operation, Drain>) {
      return drain(*machine_, cpu_, operation.index, issue_->timing == Timing::late);
    }
    if (its.buffering == Buffering::none || (its.buffering == Buffering::access && issue_->at_once))
      return plainly(operation);

    const Backlog<Concrete> before = *own_;
    if (!issue_->control.empty()) {
      put_mark(own_->past, place_of_reads(own_->past, issue_->control), Past::Kind::last_control);
      tidy(own_->past);
    }
    Effect<> effect{};
    if constexpr (OneOf<Operation, Load, Store<>, Update<>, CompareExchange<>, Lock, WriteCode>) {
      effect = ReorderedAccess{*machine_, cpu_, *issue_}(operation);
    } else {
      effect = among_accesses(operation, its);
    }
    if (effect.blocked) *own_ = before;
    return effect;
  }

 private:
  using Kind = Buffered::Kind;

  [[nodiscard]] const Platform<>& platform() const { return machine_->platform(); }

  template <class Operation>
  Effect<> plainly(const Operation& operation) {
    return execute_as(*machine_, cpu_, issue_->task.value_or(cpu_), operation);
  }

  template <class Operation>
  Effect<> among_accesses(const Operation& operation, const Traits& its) {
    const Ordering ordering = its.ordering(platform());
    const bool may_queue = its.buffering == Buffering::request && !ordering.drains;
    if (!may_queue && in_the_way(platform(), *own_, operation, {}))
      return blocked_while<Concrete>(true);
    const auto holdouts = machine_->requests.holdouts;
    const Effect<> effect = other(operation);
    if (effect.blocked) return effect;
    if (ordering.refreshes) own_->past.clear();
    if (OneOf<Operation, op::Interrupt, op::ReturnFromInterrupt, op::EnterUser>) synchronise();
    for (const auto& row : holdouts) {
      if (!machine_->requests.holdouts.get(row.first)) pass_grace_period(cpu_, row.first);
    }
    return effect;
  }

  /// R17: later loads follow the reads that any earlier branch or address depended on.
  void synchronise() {
    if (platform().switches().has_isb)
      forget_before(own_->past, place_of_mark(own_->past, Past::Kind::last_control));
  }

  /// A release that tells another hart something. False if nothing holds it back.
  bool leave_release(Cpu cpu, Buffered release) {
    std::vector<Buffered>& buffer = machine_->backlogs[cpu].buffer;
    release.releases = true;
    if (std::ranges::count(buffer, release) > 0) return true;
    if (!held_by(buffer, release, platform().memory, platform().arch)) return false;
    buffer.push_back(std::move(release));
    return true;
  }

  /// R21: a grace period is a full barrier on each CPU, as early as that CPU is no reader.
  void pass_grace_period(Cpu cpu, const Holdout& passed) {
    Buffered quiescence = buffered(Kind::quiescence);
    quiescence.holdout = passed;
    const std::vector<Buffered>& buffer = machine_->backlogs[cpu].buffer;
    const auto is_it = [&](const Buffered& item) {
      return item.kind == Kind::quiescence && item.holdout == passed;
    };
    if (std::ranges::none_of(buffer, is_it)) machine_->backlogs[cpu].past.clear();
    if (leave_release(cpu, quiescence)) machine_->requests.holdouts.insert(passed);
  }

  template <class Request>
  Effect<> send(const Request& request) {
    Buffered held = item_for(platform(), request);
    if (!held_by(own_->buffer, held, platform().memory, platform().arch)) return plainly(request);
    held.kind = Kind::request;
    held.tag = issue_->tag;
    auto& pending = machine_->requests.pending;
    auto earlier = std::exchange(pending, {});
    Effect<> effect = plainly(request);
    for (const auto& row : std::exchange(pending, std::move(earlier))) {
      held.call = row.first;
      effect.bounded = effect.blocked = effect.blocked || !has_room(own_->buffer, held);
      own_->buffer.push_back(held);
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
      if (!is_rcu_reader(machine_->harts[reader]))
        pass_grace_period(reader, {waiter, reader, false});
    }
    return effect;
  }

  Effect<> other(const op::Fence& fence) {
    if (fence.barrier == Barrier::isb) synchronise();
    add_barrier(*own_, sets_of(fence.barrier, platform().switches()));
    return plainly(fence);
  }

  Effect<> other(const op::SendIpi& request) { return send(request); }
  Effect<> other(const op::FirmwareCall& request) { return send(request); }
  Effect<> other(const op::BeginGracePeriod& begin) { return begin_grace_period(begin); }
  Effect<> other(const op::CallAfterGracePeriod& defer) { return begin_grace_period(defer); }

  Effect<> other(const op::EndLocal& end) {
    discard(*machine_, cpu_, end.at);
    return plainly(end);
  }

  Effect<> other(const op::Free& free) {
    discard(*machine_, cpu_, extent_of(free));
    return plainly(free);
  }

  /// R7: sfence.vma shows the walker the hart's stores within its scope. For one address those are
  /// the ones to a leaf entry in that address's place.
  void show_stores(std::uint64_t asid, Address va) {
    const auto is_link = [&](std::uint64_t pte) {
      const auto decoded = decode_pte(platform().arch, pte, 1);
      return decoded && !decoded->is_large;
    };
    for (Buffered& item : own_->buffer) {
      if (!platform().switches().sees_own_stores || !is_page_store(item)) continue;
      const Address slot = word_of(item.at.address);
      bool is_in_place = slot == slot_of(page_of(slot), 0, va);
      for_each_start(*machine_, cpu_, [&](const Entry& link, bool) {
        is_in_place = is_in_place || slot == slot_of(link.target, link.level - 1, va);
      });
      if (va == every ||
          (is_in_place && !is_link(item.value) && !is_link(peek(*machine_, item.at))))
        item.shown_in.insert(asid);
    }
    show_window(*machine_, cpu_);
  }

  Effect<> other(const op::FlushTlb& flush) {
    show_stores(flush.asid, flush.va);
    return plainly(flush);
  }

  /// SINVAL.VMA is still to drop the holes that those stores fill.
  Effect<> other(const op::OrderInvalidations& order) {
    for (const Buffered& item : own_->buffer) {
      if (!platform().translates || !is_page_store(item) || !item.shown_in.empty()) continue;
      Machine<> landed = *machine_;
      note_hole(landed, word_of(item.at.address), peek(landed, item.at), item.value, true);
      machine_->paging.mmus[cpu_].holes = landed.paging.mmus[cpu_].holes;
    }
    show_stores(every, every);
    return plainly(order);
  }

  Effect<> other(const op::Translate& access) {
    return ReorderedTranslation{*machine_, cpu_, *issue_}(access);
  }

  /// R18: telling the sender that the handler is done is a release.
  Effect<> other(const op::ReturnFromInterrupt& from) {
    const auto running = machine_->requests.running;
    const Effect<> effect = plainly(from);
    for (const auto& row : running) {
      Buffered ack = buffered(Kind::ack, counts::write);
      ack.call = row.first;
      if (!machine_->requests.running.get(ack.call) && leave_release(cpu_, ack))
        machine_->requests.running.insert(ack.call);
    }
    return effect;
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
