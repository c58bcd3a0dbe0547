// Deadlock: some CPU has not returned, each such CPU is blocked or spins without changing
// anything, and nothing is on its way to any CPU. That a task could still move is no way out.
#pragma once

#include <flushproof/cells.hpp>
#include <flushproof/footprint.hpp>
#include <set>
#include <unordered_set>
#include <vector>

#include "props/run/step.hpp"

namespace flushproof::props {

/// A State's equal parts are one object, which makes this quick.
template <class Part>
bool same_part(const Part& a, const Part& b) {
  return &a == &b || a == b;
}

/// Whether an operation that gave `value` changed what another CPU could notice. `start` is the
/// world before the CPU began to spin, which nothing has changed since.
///
/// Masking IRQs or preemption is no change, as long as that lets nothing in.
template <class W>
bool is_change(const W& start, Cpu cpu, const Op<>& operation, std::uint64_t value) {
  const auto held = [&](const Extent& at) {
    return read_cells(in_pool(at.address) ? start.paging().pool.cells : start.memory().cells, at);
  };
  return std::visit(
      Overloaded{[&](const op::Store<>& store) { return store.value != held(store.at); },
                 [&](const op::Update<>& update) {
                   return compute<Concrete>(update.operation, value, update.operand,
                                            bits_in(update.at)) != value;
                 },
                 [&](const op::CompareExchange<>& swap) {
                   return value == swap.expected && value != swap.desired;
                 },
                 [&](const op::EnterUser& enter) {
                   return !start.hart(cpu).user || start.hart(cpu).space != enter.root;
                 },
                 [&](const op::LeaveUser&) { return start.hart(cpu).user; },
                 []<class T>(const T&) {
                   return OneOf<T, op::Lock, op::EndLocal, op::ReturnFromInterrupt, op::SwitchTask>;
                 }},
      operation);
}

/// A polling loop may keep notes on its stack. That changes nothing, unless another CPU polls them.
class StackUse {
 public:
  /// Whether `offer` accesses a local of `cpu` itself. Another CPU's is noted as polled.
  bool note(Cpu cpu, const Offer& offer, bool changes) {
    if (offer.kind != Offer::Kind::operation) return false;
    const auto access = access_of<Concrete>(offer.op);
    if (!access || !in_stack(access->at.address)) return false;
    const StackSlot slot = StackSlot::of(access->at.address);
    const bool is_own = slot.cpu == offer.issue.task.value_or(cpu);
    if (!is_own) polled_.insert(slot.address());
    if (is_own && changes) changed_.insert(slot.address());
    return is_own;
  }

  [[nodiscard]] bool is_noticed() const {
    return std::ranges::any_of(changed_, [&](Address local) { return polled_.contains(local); });
  }

 private:
  std::set<Address> changed_;
  std::set<Address> polled_;
};

/// Whether `cpu`, running alone and whatever it chooses, can never return, or change anything but
/// its own stack.
template <class W>
bool is_stuck(const W& start, Cpu cpu, StackUse& stacks) {
  std::unordered_set<W, Fingerprint> seen;
  for (std::vector<W> pending{start}; !pending.empty();) {
    const W from = std::move(pending.back());
    pending.pop_back();
    // A scheduler would give the task beneath it a turn.
    if (from.tasks(cpu).preempts && is_preemptible(from.hart(cpu))) return false;
    for (std::uint64_t choice = 0; choice < options(from, cpu, Move::run); ++choice) {
      start.budget().poll();
      W world = from;
      bool changed = false;
      const StepResult result =
          take_step(world, {cpu, Move::run, choice}, [&](const Offer& offer, std::uint64_t value) {
            const bool changes =
                offer.kind == Offer::Kind::operation && is_change(start, cpu, offer.op, value);
            if (!stacks.note(cpu, offer, changes)) changed = changed || changes;
          });
      if (result.status == Status::blocked) {
        stacks.note(cpu, world.offer(cpu), false);
        continue;
      }
      if (result.status != Status::done || changed ||
          drain_all(world, cpu).status != Status::done ||
          world.offer(cpu).stage != start.offer(cpu).stage ||
          !same_part(world.requests(), start.requests()) ||
          !same_part(world.paging(), start.paging()) || can_be_reached(world, cpu)) {
        return false;
      }
      if (seen.insert(world).second) pending.push_back(std::move(world));
    }
  }
  return true;
}

/// Stores that are still buffered land first: a loop that stores never has an empty buffer for
/// long.
template <class W>
bool is_deadlocked(const W& world) {
  for (Cpu cpu = 0; cpu < world.cpus(); ++cpu) {
    if (options(world, cpu, Move::drain) == 0) continue;
    W drained = world;
    return drain_all(drained, cpu).status == Status::done && is_deadlocked(drained);
  }
  bool unfinished = false;
  for (Cpu cpu = 0; cpu < world.cpus(); ++cpu) {
    if (can_be_reached(world, cpu) || world.tasks(cpu).departed > 0) return false;
    unfinished = unfinished || can_run(world, cpu);
  }
  StackUse stacks;
  for (Cpu cpu = 0; unfinished && cpu < world.cpus(); ++cpu) {
    if (can_run(world, cpu) && !is_stuck(world, cpu, stacks)) return false;
  }
  return unfinished && !stacks.is_noticed();
}

}  // namespace flushproof::props
