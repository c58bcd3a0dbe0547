// Loads, stores and atomics under `tso` and `weak`: each takes effect now, in the hart's past, or
// is left in its window.
#pragma once

#include <optional>

#include "flushproof/memory/annotation.hpp"
#include "flushproof/memory/buffer.hpp"
#include "flushproof/memory/past.hpp"
#include "flushproof/mmu/pages.hpp"

namespace flushproof {

/// Those of `names` whose reads are still in the window.
inline Sources still_buffered(const std::vector<Buffered>& buffer, Sources names) {
  std::erase_if(names, [&](Address name) {
    return std::ranges::none_of(
        buffer, [&](const Buffered& item) { return item.is_named && item.name == name; });
  });
  return names;
}

/// The item that stands for an access, or for one half of an atomic.
inline Buffered item_for(Buffered::Kind kind, const Extent& at, const Annotation& how,
                         const std::vector<Buffered>& buffer, const Issue& issue) {
  using enum Buffered::Kind;
  // R22: on arm64 a load barrier does not order an atomic that returns nothing.
  const bool reads = (kind == load || kind == atomic) && (how.has_result || !how.is_split);
  Buffered item =
      buffered(kind, (reads ? counts::read : 0) | (kind != load || !reads ? counts::write : 0), at);
  const bool is_half = how.is_split && kind != atomic;
  item.is_paired = is_half;
  item.acquires = how.acquires && (!is_half || kind == load);
  item.releases = how.releases && (!is_half || kind != load);
  item.is_rcsc = how.is_rcsc;
  item.tag = issue.tag;
  if (issue.task && in_pool(at.address)) item.visitor = *issue.task + 1;
  if (issue.pairing == Pairing::none) item.needs = issue.expected;
  if (kind != load) item.needs = united(item.needs, united(issue.data, issue.picks));
  item.needs = still_buffered(buffer, std::move(item.needs));
  if (issue.is_ghost) {
    item.is_ghost = true;
    item.counts_as = counts::note;
    for (const Buffered& earlier : buffer) {
      if (earlier.is_ghost && kind != load) item.needs = united(item.needs, earlier.needs);
    }
  }
  if (issue.timing == Timing::ahead) item.counts_as = 0;
  return item;
}

/// One access of one hart. If it is blocked, the hart's Backlog is for the caller to put back.
class ReorderedAccess {
 public:
  ReorderedAccess(Machine<>& machine, Cpu cpu, const Issue& issue)
      : machine_(&machine), cpu_(cpu), issue_(&issue), own_(&machine.backlogs[cpu]) {}

  Effect<> operator()(const op::Load& load) { return read({Shape::load, load.at, load.order}); }

  Effect<> operator()(const op::Store<>& store) {
    if (store.order == Order::unlock && latest(store.at) == 0) {
      Effect<> effect = check_access(*machine_, store.at);
      effect.report(Violation::assertion, true);
      return effect;
    }
    const Annotation how = annotate(asked_by(store, *issue_).value());
    add_barrier(*own_, how.before);
    Buffered write = item(Kind::store, store.at, how);
    write.value = store.value;
    note_dependencies(write);
    return finish(land_or_leave(write, issue_->timing == Timing::usual), how);
  }

  /// R14: every hart has the old code from now on. R15: none can drop it while memory holds it.
  Effect<> operator()(const op::WriteCode& code) {
    const Cpu task = issue_->task.value_or(cpu_);
    const OldCode old = old_code_of(*machine_, task, page_of(code.page));
    Buffered write = item(Kind::code, {old.page, 1}, {});
    if (issue_->timing == Timing::prompt && !is_held(write)) return execute(*machine_, task, code);
    write.old_code.insert(old);
    const Effect<> effect = leave(write);
    if (effect.blocked) return effect;
    for (auto& mmu : machine_->paging.mmus) mmu.icache.insert(old);
    show_window(*machine_, cpu_);
    return check_access(*machine_, {code.page, 1});
  }

  Effect<> operator()(const op::Update<>& update) {
    return modify({Shape::update, update.at, update.order}, update.operation, update.operand);
  }

  Effect<> operator()(const op::Lock& lock) {
    const Effect<> effect = check_access(*machine_, lock.at);
    if (effect.kind() != Violation::none) return effect;
    if (is_guessed() || latest(lock.at) != 0) return blocked();
    return modify({Shape::compare, lock.at, lock.order}, Alu::second, 1);
  }

  Effect<> operator()(const op::CompareExchange<>& swap) {
    if (issue_->pairing != Pairing::none) return store_conditionally(swap);
    const auto old = old_values_of(*own_, switches(), swap, *issue_);
    std::uint64_t found = is_guessed() ? issue_->guess : latest(swap.at);
    if (issue_->age > 0 && issue_->age <= old.size()) found = old[issue_->age - 1].value;
    if (found != swap.expected) return read({Shape::failed_compare, swap.at, swap.order});
    if (issue_->age > 0) return blocked();
    return modify({Shape::compare, swap.at, swap.order}, Alu::second, swap.desired);
  }

 private:
  using Kind = Buffered::Kind;

  static Effect<> blocked() { return blocked_while<Concrete>(true); }

  [[nodiscard]] const Architecture& switches() const { return machine_->platform().switches(); }
  [[nodiscard]] bool is_guessed() const { return issue_->timing == Timing::guessed; }
  [[nodiscard]] Address name(const Extent& at) const { return issue_->name.value_or(at.address); }

  [[nodiscard]] Annotation annotate(const Asked& asked) const {
    if (issue_->is_ghost) return {};
    return annotation_of(asked.shape, asked.order, switches(), machine_->platform().memory);
  }

  [[nodiscard]] Buffered item(Kind kind, const Extent& at, const Annotation& how) const {
    return item_for(kind, at, how, own_->buffer, *issue_);
  }

  [[nodiscard]] bool is_held(const Buffered& later) const {
    return held_by(own_->buffer, later, machine_->platform().memory, switches().arch).has_value();
  }

  [[nodiscard]] std::uint64_t latest(const Extent& at) const {
    return forwarded(own_->buffer, at, peek(*machine_, at));
  }

  Effect<> finish(const Effect<>& effect, const Annotation& how) {
    add_barrier(*own_, how.after);
    return effect;
  }

  Effect<> leave(const Buffered& later) {
    Effect<> effect{};
    effect.bounded = effect.blocked = !has_room(own_->buffer, later);
    effect.unsettled = later.is_named;
    own_->buffer.push_back(later);
    return effect;
  }

  /// The hart goes on with a guess at what `read` will find.
  Effect<> leave_guessed(Buffered read) {
    if (issue_->is_ghost || machine_->platform().memory != MemoryModel::weak) return blocked();
    read.is_named = true;
    read.name = name(read.at);
    read.guess = issue_->guess;
    Effect<> effect = leave(read);
    effect.value = issue_->guess;
    return effect;
  }

  Effect<> land_or_leave(const Buffered& write, bool is_late = false) {
    if (is_guessed()) return blocked();
    Effect<> effect = check_access(*machine_, write.at);
    if (effect.kind() != Violation::none) return effect;
    if (is_late || issue_->timing == Timing::late || is_held(write)) {
      Buffered left = write;
      if (left.counts_as == 0) left.counts_as = left.is_ghost ? counts::note : counts::write;
      return leave(left);
    }
    const bool is_noticed = issue_->timing != Timing::ahead;
    if (is_noticed && is_reserved(*machine_, cpu_, write.at)) return blocked();
    return land(*machine_, cpu_, write, is_noticed);
  }

  void note_dependencies(const Buffered& write, const Sources& more = {}) {
    if (write.is_ghost) return;
    const Sources all = united(united(issue_->sources, issue_->data), more);
    note_own_store(own_->past, write.at, place_of_reads(own_->past, all));
  }

  /// On arm64 a compare's read does not wait for the value that it is compared with.
  void doubt(Sources& expected) {
    for (Buffered& earlier : own_->buffer) {
      if (earlier.is_named && std::ranges::binary_search(expected, earlier.name))
        earlier.may_write = true;
    }
    expected.clear();
  }

  Effect<> read(const Asked& asked) {
    const Annotation how = annotate(asked);
    const Extent& at = asked.at;
    add_barrier(*own_, how.before);
    Buffered load = item(Kind::load, at, how);
    load.may_write = asked.shape == Shape::failed_compare;
    if (asked.order >= Order::no_return && switches().splits_atomics)
      load.counts_as = counts::write;
    if (asked.shape == Shape::failed_compare && switches().splits_atomics) doubt(load.needs);
    if (is_guessed()) return finish(leave_guessed(load), how);
    if (is_held(load)) return blocked();

    Effect<> effect = check_access(*machine_, at);
    effect.value = latest(at);
    if (issue_->is_ghost || (own_->past.empty() && issue_->age == 0)) return finish(effect, how);
    const bool in_part = switches().splits_forwarding;
    const std::size_t first = horizon(own_->past, at, how, issue_->sources, in_part);
    const bool has_later_part = first < horizon(own_->past, at, how, issue_->sources);
    const auto old = values_since(*own_, at, first, peek(*machine_, at));
    if (issue_->age > old.size()) throw Refusal("the load has no value that old");
    if (issue_->age > 0) effect.value = old[issue_->age - 1].value;
    const auto earlier = std::ranges::find(old, effect.value, &OldValue::value);
    note_read(*own_, at, earlier != old.end() ? earlier->place : place_of_latest(*own_, at, first),
              name(at), how.acquires);
    if (has_later_part) {
      note_read(*own_, {}, horizon(own_->past, at, how, {name(at)}), name(at), how.acquires);
    }
    return finish(effect, how);
  }

  /// R22: an atomic reads the very write that its own follows.
  void note_atomic_read(const Extent& at, const Annotation& how) {
    Annotation of_read = how;
    of_read.releases = false;
    const std::size_t first = horizon(own_->past, at, of_read, issue_->sources);
    note_read(*own_, at, how.reads_early ? place_of_latest(*own_, at, first) : own_->past.size(),
              name(at), how.acquires);
  }

  Effect<> modify(const Asked& asked, Alu operation, std::uint64_t operand) {
    const Annotation how = annotate(asked);
    add_barrier(*own_, how.before);
    Buffered whole = item(Kind::atomic, asked.at, how);
    whole.operation = operation;
    whole.value = operand;
    if (!how.has_result && asked.shape == Shape::update &&
        (issue_->timing == Timing::late || is_held(whole)))
      return finish(land_or_leave(whole), how);
    if (how.is_split) return finish(modify_apart(asked, how, whole), how);
    if (is_guessed()) return finish(leave_guessed(whole), how);
    if (is_held(whole) || issue_->timing == Timing::late) return blocked();
    if (!whole.is_ghost) note_atomic_read(asked.at, how);
    whole.acquires = whole.acquires && !how.reads_early;
    return finish(land_or_leave(whole), how);
  }

  Effect<> modify_apart(const Asked& asked, const Annotation& how, const Buffered& whole) {
    const Extent& at = asked.at;
    Buffered load = item(Kind::load, at, how);
    load.needs.clear();
    const std::uint64_t found = is_guessed() ? issue_->guess : latest(at);
    Buffered write = item(Kind::store, at, how);
    write.value = compute<Concrete>(whole.operation, found, whole.value, bits_in(at));
    // With both A and L, the write of one of arm64's own atomics is an acquire too.
    write.acquires = asked.order == Order::rcsc_acq_rel;
    const Sources own_read = whole.operation == Alu::second ? Sources{} : Sources{name(at)};

    if (is_guessed()) {
      const Effect<> effect = leave_guessed(load);
      if (effect.blocked) return effect;
      write.needs = united(write.needs, own_read);
      note_dependencies(write);
      own_->buffer.push_back(write);
      return effect;
    }
    if (is_held(load) || !may_reserve(*machine_, cpu_, at, own_->buffer)) return blocked();
    note_atomic_read(at, how);
    note_paired_write(write, {name(at)}, own_read);
    Effect<> effect = land_or_leave(write);
    effect.value = found;
    return effect;
  }

  void note_paired_write(const Buffered& write, const Sources& read, const Sources& made_from) {
    note_dependencies(write, made_from);
    put_mark(own_->past, place_of_reads(own_->past, read), Past::Kind::acquire_floor, write.at);
    tidy(own_->past);
  }

  /// It succeeds while memory has the value that was reserved. If that has been written again
  /// since, the reserving load counts as having read the later write.
  Effect<> store_conditionally(const op::CompareExchange<>& swap) {
    const Extent& at = swap.at;
    const Annotation how = annotate({Shape::conditional, at, swap.order});
    Buffered write = item(Kind::store, at, how);
    write.value = swap.desired;
    write.acquires = how.acquires;
    // On RISC-V what depends on its success follows it.
    write.is_named = !switches().splits_atomics;
    write.name = write.is_named ? name(at) : 0;

    auto& buffer = own_->buffer;
    const auto last = std::ranges::find_if(buffer.rbegin(), buffer.rend(),
                                           [&](const Buffered& it) { return it.at.overlaps(at); });
    const bool follows_late_load = last != buffer.rend() && last->kind == Kind::load &&
                                   last->at == at && last->guess == swap.expected;
    if (follows_late_load) {
      last->is_paired = true;
      note_dependencies(write);
    } else {
      Buffered load = buffered(Kind::load, 0, at);
      load.is_paired = true;
      if (is_held(load) || !may_reserve(*machine_, cpu_, at, buffer)) return blocked();
      if (latest(at) != swap.expected) {
        Effect<> failed = check_access(*machine_, at);
        failed.value = latest(at);
        return failed;
      }
      for (const Address reserving : issue_->expected) {
        note_read(*own_, at, place_of_latest(*own_, at, place_of_reads(own_->past, {reserving})),
                  reserving, issue_->pairing == Pairing::after_acquire);
      }
      note_paired_write(write, issue_->expected, {});
    }
    Effect<> effect = land_or_leave(write);
    if (write.is_named && !effect.unsettled && !effect.blocked)
      note_read(*own_, at, own_->past.size(), write.name, false);
    effect.value = swap.expected;
    return effect;
  }

  Machine<>* machine_;
  Cpu cpu_;
  const Issue* issue_;
  Backlog<Concrete>* own_;
};

}  // namespace flushproof
