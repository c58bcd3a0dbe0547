// Each primitive is either done on the spot, or becomes an offer.
#include <flushproof/cells.hpp>
#include <flushproof/pte.hpp>

#include "props/run/thread.hpp"

namespace flushproof::props {
namespace {

constexpr bool attached = true;

Offer labelled(Offer offer, Address label) {
  offer.label = label;
  return offer;
}

Offer covering(Offer offer, const Instruction& instruction) {
  offer.cover = instruction.target;
  return offer;
}

}  // namespace

template <class Enum>
Enum Thread::enumerator(const Operand& operand, Enum last) const {
  const std::uint64_t number = defined(operand);
  if (number > static_cast<std::uint64_t>(last)) refuse("a builtin is given an unknown constant");
  return static_cast<Enum>(number);
}

std::optional<Offer> Thread::give(std::uint64_t result) {
  complete({result, 0});
  return std::nullopt;
}

std::optional<Offer> Thread::primitive(const Instruction& instruction) {
  const auto& operands = instruction.operands;
  const auto arg = [&](std::size_t i) { return defined(operands[i]); };
  const auto flags = [&](std::size_t i) { return static_cast<std::uint32_t>(arg(i)); };
  const auto page = [&](std::size_t i) {
    if (arg(i) % page_size != 0 || arg(i) >> 48 != 0) refuse("what is mapped must be a whole page");
    return arg(i);
  };
  const Platform<>& platform = system_->platform;

  using enum Primitive;
  switch (instruction.primitive) {
    case load:
    case store:
    case update:
    case compare_exchange:
    case lock: return access(instruction);
    case fence: return operation(op::Fence{enumerator(operands[0], Barrier::device_write)});

    case choose:
      if (arg(0) == 0) refuse("fp_choose(0) has no answer");
      return Offer{.kind = Offer::Kind::choice, .options = arg(0)};
    case Primitive::repeat: return this->repeat();
    case relax: return Offer{.kind = Offer::Kind::pause};
    case assume:
      if (arg(0) != 0) return give(0);
      return Offer{.kind = Offer::Kind::end_of_run, .attached = attached};
    case check: return arg(0) != 0 ? give(0) : fault(Violation::assertion, "fails an assertion");
    case cover: return covering({.kind = Offer::Kind::cover, .attached = attached}, instruction);

    case cpu: return give(cpu_);
    case core: return give(platform.core_of(arg(0)));
    case assumed: {
      const std::string name = program().string_at(arg(0)).value_or("");
      const auto assumption = find_assumption(name);
      if (!assumption) refuse("fp_assumed(\"" + name + "\"): no such assumption");
      return operation(op::ReadAssumption{*assumption}, attached);
    }

    case alloc_page: return labelled(operation(op::AllocatePage{false}), arg(0));
    case alloc_table: return labelled(operation(op::AllocatePage{true}), arg(0));
    case free_page: return covering(operation(op::Free{arg(0)}), instruction);
    case pte: return give(encode_pte(platform.arch, page(0), flags(1)));
    case pte_page: return give(pte_target(platform.arch, arg(0)));
    case slot:
      if (arg(1) >= platform.levels) refuse("fp_slot() is given a level above the root's");
      return give(slot_of(arg(0), flags(1), arg(2)));
    case Primitive::map:
      if (stage_ != Stage::setup) refuse("fp_map() is for fp_setup() only: store to the slot");
      return operation(op::Map{arg(0), arg(1), page(2), flags(3)});

    case load_root: return operation(op::LoadRoot{arg(0), arg(1), flags(2)});
    case flush_tlb: return operation(op::FlushTlb{arg(0), arg(1), flags(2)});
    case flush_icache: return operation(op::FlushIcache{flags(0)});
    case flush_wait: return operation(op::AwaitBroadcasts{});
    case write_code: return operation(op::WriteCode{arg(0)});
    case send_ipi:
      return operation(op::SendIpi{arg(0), arg(1), value(operands[2]).bits,
                                   enumerator(operands[3], Delivery::awaited)});
    case firmware_send: return operation(op::FirmwareCall{arg(0), arg(1), value(operands[2]).bits});
    case await_calls: return operation(op::AwaitCalls{enumerator(operands[0], Level::firmware)});
    case await_posted: return operation(op::AwaitPosted{arg(0)});

    case set_irqs: return operation(op::SetIrqs{arg(0) != 0});
    case read_irqs: return operation(op::ReadIrqs{}, attached);
    // Turning preemption off is a step, as a grace period may begin just before it.
    case set_preemption: return operation(op::SetPreemption{arg(0) != 0}, arg(0) == 0);
    case read_preemption: return operation(op::ReadPreemption{}, attached);
    case begin_grace_period: return operation(op::BeginGracePeriod{});
    case await_grace_period: return operation(op::AwaitGracePeriod{});

    case enter_user: return operation(op::EnterUser{arg(0)});
    case leave_user: return operation(op::LeaveUser{});
    case retire: return operation(op::Retire{arg(0), arg(1)});
    case promise: return covering(operation(op::Promise{arg(0)}), instruction);
  }
  throw std::logic_error("unknown primitive");
}

Offer Thread::repeat() {
  const bool bounded = system_->unwind && rounds_.get(site()) >= *system_->unwind;
  return {.kind = Offer::Kind::choice, .bounded = bounded, .options = bounded ? 1U : 2U};
}

std::optional<Offer> Thread::local(const Instruction& instruction) {
  const Local& local = program().locals[instruction.target];
  const Extent at{StackSlot{cpu_, frames_.size() - 1, instruction.target}.address(), local.size};
  const bool begins = instruction.opcode == Opcode::begin_local;
  if (local.escapes) {
    return begins ? operation(op::BeginLocal{at}, attached) : operation(op::EndLocal{at}, attached);
  }
  if (!begins) {
    clear_cells(cells_, at);
    clear_cells(initialised_, at);
  }
  return give(at.address);
}

std::optional<Offer> Thread::access(const Instruction& instruction) {
  const auto& operands = instruction.operands;
  const Extent at{defined(operands[0]), defined(operands[1])};
  if (at.size == 0 || at.size > word_size) refuse("an atomic access wider than 8 bytes");
  const Order order = enumerator(operands[2], Order::full);
  const std::uint64_t mask = low_bits(bits_in(at));

  const Local* local = program().local_at(at.address);
  if (local != nullptr && !local->escapes) return private_access(instruction, at);
  const Variable* variable = program().variable_at(at.address);
  if (instruction.is(Primitive::load) && variable != nullptr && variable->is_constant &&
      variable->extent.contains(at.address, at.size)) {
    return give(read_cells(program().constants, at));
  }

  const bool ghost = program().is_ghost(at.address);
  const auto data = [&](std::size_t i) { return defined(operands[i]) & mask; };
  switch (instruction.primitive) {
    case Primitive::load: return operation(op::Load{at, order}, ghost);
    case Primitive::store: {
      // Padding and unset fields get copied. In shared memory they read as 0.
      const Value stored = value(operands[3]);
      const bool is_copy = (~stored.undefined & mask) != 0 || local != nullptr ||
                           program().functions[frames_.back().function].is_library;
      return operation(op::Store<>{at, is_copy ? stored.bits & mask : data(3), order}, ghost);
    }
    case Primitive::update:
      return operation(op::Update<>{at, enumerator(operands[3], Alu::smax), data(4), order}, ghost);
    case Primitive::compare_exchange:
      return operation(op::CompareExchange<>{at, data(3), data(4), order}, ghost);
    default: return operation(op::Lock{at, order});
  }
}

std::optional<Offer> Thread::private_access(const Instruction& instruction, const Extent& at) {
  const StackSlot slot = StackSlot::of(at.address);
  const Local& local = program().locals[slot.local];
  if (slot.cpu != cpu_ || slot.depth >= frames_.size() ||
      frames_[slot.depth].function != local.function ||
      !Extent{slot.address(), local.size}.contains(at.address, at.size)) {
    Offer outside = fault(Violation::bad_access, "accesses memory outside every object");
    outside.label = at.address;
    return outside;
  }

  const auto& operands = instruction.operands;
  const std::uint64_t mask = low_bits(bits_in(at));
  const Value old{read_cells(cells_, at), ~read_cells(initialised_, at) & mask};
  Value now = old;
  if (instruction.is(Primitive::store)) now = value(operands[3]);
  if (instruction.is(Primitive::update)) {
    const Alu alu = enumerator(operands[3], Alu::smax);
    now.bits = compute<Concrete>(alu, old.bits, defined(operands[4]) & mask, bits_in(at));
    if (alu == Alu::second) now.undefined = 0;
  }
  if (instruction.is(Primitive::compare_exchange) && old.bits == (defined(operands[3]) & mask)) {
    now.bits = defined(operands[4]);
  }
  write_cells(cells_, at, now.bits & ~now.undefined);
  write_cells(initialised_, at, ~now.undefined);
  complete(old);
  return std::nullopt;
}

}  // namespace flushproof::props
