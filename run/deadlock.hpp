// Deadlock: some CPU has not returned, each such CPU is blocked or spins without changing
// anything, and nothing is on its way to any CPU. That a task could still move is no way out.
#pragma once

#include <flushproof/memory/cells.hpp>
#include <flushproof/op.hpp>
#include <set>
#include <unordered_set>
#include <vector>

#include "run/step.hpp"

namespace flushproof::props {

/// Whether an operation that gave `value` changed what another CPU could notice. `start` is the
/// world before the CPU began to spin, which nothing has changed since.
///
/// Masking IRQs or preemption is no change, as long as that lets nothing in.
template <class W>
bool is_change(const W& start, Cpu cpu, const Op<>& operation, std::uint64_t value) {
  if (const Changes changes = trait_of<&Traits::changes, Concrete>(operation);
      changes != Changes::by_value) {
    return changes == Changes::something;
  }
  return std::visit(
      Overloaded{[&](const op::Store<>& store) { return store.value != start.peek(store.at); },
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
                 [](const auto&) -> bool {
                   throw std::logic_error("an operation with Changes::by_value has no case here");
                 }},
      operation);
}

/// A polling loop may keep notes on its stack. That changes nothing, unless another CPU polls them.
class StackUse {
 public:
  /// Whether `statement` accesses a local of `cpu` itself. Another CPU's is noted as polled.
  bool note(Cpu cpu, const Statement& statement, bool changes) {
    if (statement.kind != Statement::Kind::operation) return false;
    const auto access = access_of<Concrete>(statement.op);
    if (!access || !in_stack(access->at.address)) return false;
    const StackSlot slot = StackSlot::of(access->at.address);
    const bool is_own = slot.cpu == statement.issue.task.value_or(cpu);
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
      const StepResult result = take_step(
          world, {cpu, Move::run, choice}, [&](const Statement& statement, std::uint64_t value) {
            const bool changes = statement.kind == Statement::Kind::operation &&
                                 is_change(start, cpu, statement.op, value);
            if (!stacks.note(cpu, statement, changes)) changed = changed || changes;
          });
      if (result.status == Status::blocked) {
        stacks.note(cpu, world.statement(cpu), false);
        continue;
      }
      if (result.status != Status::done || changed ||
          world.statement(cpu).stage != start.statement(cpu).stage ||
          !world.has_paging_and_requests_of(start) || can_be_reached(world, cpu)) {
        return false;
      }
      world.forget_pasts();
      if (seen.insert(world).second) pending.push_back(std::move(world));
    }
  }
  return true;
}

/// What is still in a window takes effect first, as a loop that stores never has an empty one for
/// long. And a loop that reads an old value will in the end read the latest.
template <class W>
bool is_deadlocked(const W& world) {
  for (Cpu cpu = 0; cpu < world.cpus(); ++cpu) {
    if (window_of(world, cpu).empty()) continue;
    W drained = world;
    return drain_all(drained) && is_deadlocked(drained);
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
