// The words that a thread keeps for itself, in a race. races/sharing.hpp says which.
#include "ir/locals.hpp"
#include "run/interpreter/thread.hpp"
#include "run/races/sharing.hpp"

namespace flushproof::props {
namespace {

/// What memory holds after an access that found `old` there.
std::uint64_t value_after(const Op<>& access, std::uint64_t old) {
  return std::visit(Overloaded{[](const op::Store<>& store) { return store.value; },
                               [&](const op::Update<>& update) {
                                 return compute<Concrete>(update.operation, old, update.operand,
                                                          bits_in(update.at));
                               },
                               [&](const op::CompareExchange<>& swap) {
                                 return old == swap.expected ? swap.desired : old;
                               },
                               [](const op::Lock&) { return std::uint64_t{1}; },
                               [&](const auto&) { return old; }},
                    access);
}

}  // namespace

/// Of an access to a local that escapes.
bool Thread::keeps_local(const Extent& at, bool needs_machine) {
  const StackSlot slot = StackSlot::of(at.address);
  const auto local = static_cast<std::uint32_t>(slot.local);
  if (system_->sharing->shares_local(local)) return false;
  const bool is_own = is_live(at, kept_) && slot.depth >= context_floor();
  if (!is_own || needs_machine) system_->sharing->share_local(local);
  return true;
}

bool Thread::serves_itself(const Instruction& instruction, const Extent& at) {
  if (system_->sharing == nullptr || in_pool(at.address)) return false;
  const bool is_load = instruction.is(Primitive::load);
  const bool is_store = instruction.is(Primitive::store);
  const bool is_ghost = program().is_ghost(at.address);
  const auto order = static_cast<Order>(defined(instruction.operands[2]));
  const bool orders_nothing =
      (order == Order::relaxed || order == Order::no_return) &&
      (is_load || is_store || system_->platform.memory == MemoryModel::weak);
  const auto own_level = static_cast<Cpu>(level());
  Sharing::Use use{
      .context = static_cast<Sharing::Context>(
          own_level == 0 ? task_ : ((own_level + 1) * max_cpus) + cpu_),
      .reads = !is_store,
      .writes = !is_load,
      .counts = instruction.counts,
      .needs_machine = !orders_nothing && !is_ghost && system_->platform.memory != MemoryModel::sc};

  auto keeper = Sharing::Keeper::thread;
  std::uint64_t first = 0;
  if (program().local_at(at.address) != nullptr) {
    if (!keeps_local(at, use.needs_machine)) return false;
    first = poison & low_bits(bits_in(at));
  } else {
    // What a handler keeps would leave the CPU with its task.
    use.needs_machine |= !is_load && own_level != 0 && system_->uses(Primitive::migratable);
    keeper = system_->sharing->access(at, use);
    if (keeper == Sharing::Keeper::machine) return false;
    first = system_->sharing->first_value(at);
  }

  // Only the difference is kept, so a word that is back at its first value takes no room.
  const std::uint64_t old = read_cells(kept_, at) ^ first;
  if (old != 0 ? instruction.is(Primitive::lock) : order == Order::unlock) {
    use.needs_machine = true;
    in_stack(at.address) ? void(keeps_local(at, true)) : void(system_->sharing->access(at, use));
    return false;
  }
  if (!is_load && keeper == Sharing::Keeper::thread)
    write_cells(kept_, at, value_after(access_to(instruction, at), old) ^ first);
  if (!ledger_.accounts.empty())
    system_->profile->charge(ledger_, operation(access_to(instruction, at)), cpu_, context_floor());
  if (!is_ghost) has_stepped_ |= 1U << own_level;
  complete(is_load ? loaded_value<Concrete>(old, at) : Value<>::of(old),
           access_local_sources(instruction, at));
  return true;
}

}  // namespace flushproof::props
