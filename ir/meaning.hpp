// What each primitive of a Program asks of the machine. Every engine goes through here.
#pragma once

#include <optional>
#include <span>

#include <flushproof/core/platform.hpp>
#include <flushproof/core/refusal.hpp>
#include <flushproof/mmu/pte.hpp>

#include "ir/trace.hpp"

namespace flushproof {

inline Statement operation(const Op<>& op, bool attached = false) {
  return {.kind = Statement::Kind::operation, .attached = attached, .op = op};
}

inline Statement fault(Violation kind, std::string_view reason) {
  return {.kind = Statement::Kind::fault, .attached = true, .fault = kind, .reason = reason};
}

template <class Enum>
Enum enumerator(std::uint64_t number, Enum last) {
  if (number > static_cast<std::uint64_t>(last))
    throw Refusal("a builtin is given an unknown constant");
  return static_cast<Enum>(number);
}

/// The operation of an access primitive on `at`. `plain(i)` and `data(i)` give its operands.
template <Domain D, class Plain, class Data>
Op<D> access_operation(Primitive primitive, const Extent& at, const Plain& plain,
                       const Data& data) {
  const Order order = enumerator(
      plain(2), primitive == Primitive::store ? Order::unlock : Order::no_return_release);
  const auto word = [&](std::size_t i) { return data(i) & Word<D>{low_bits(bits_in(at))}; };
  switch (primitive) {
    case Primitive::load: return op::Load{at, order};
    case Primitive::store: return op::Store<D>{at, word(3), order};
    case Primitive::update:
      return op::Update<D>{at, enumerator(plain(3), Alu::smax), word(4), order};
    case Primitive::compare_exchange: return op::CompareExchange<D>{at, word(3), word(4), order};
    case Primitive::lock: return op::Lock{at, order};
    default: throw std::logic_error("an access primitive has no operation");
  }
}

/// Who serves an access.
enum class Storage : std::uint8_t { machine, ghost, constant, private_local };

inline Storage storage_of(const Program& program, Primitive primitive, const Extent& at) {
  if (at.size == 0 || at.size > word_size) throw Refusal("an atomic access wider than 8 bytes");
  if (const Local* local = program.local_at(at.address); local != nullptr && !local->escapes) {
    return Storage::private_local;
  }
  const Variable* variable = program.variable_at(at.address);
  if (variable != nullptr && variable->is_undefined)
    throw Undefined("undefined variable " + variable->name, variable->name);
  if (primitive == Primitive::load && variable != nullptr && variable->is_constant &&
      variable->extent.contains(at.address, at.size)) {
    return Storage::constant;
  }
  // Waiting is always a step.
  return primitive != Primitive::lock && program.is_ghost(at.address) ? Storage::ghost
                                                                      : Storage::machine;
}

/// Copying a struct copies its padding and unset fields, which are poison in shared memory. Any
/// other store of a wholly uninitialised value is an error.
inline bool may_store_undefined(const Program& program, const Instruction& store,
                                const Extent& at) {
  return in_stack(at.address) || program.files[store.where.file] == "flushproof/runtime.c";
}

inline constexpr const char* undefined_use = "an uninitialised or undefined value is used";

/// Either a statement, or a result that needs nothing of the machine.
struct Meaning {
  std::optional<Statement> statement{};
  std::uint64_t result = 0;
};

/// For every primitive but the accesses. Throws Refusal if it is misused.
inline Meaning meaning_of(const Program& program, const Platform<>& platform, Cpu own_cpu,
                          Stage stage, Level own_level, const Instruction& instruction,
                          std::span<const std::uint64_t> arg) {
  constexpr bool attached = true;
  const auto give = [](std::uint64_t result) { return Meaning{.result = result}; };
  const auto statement = [&](Statement made, Address label = 0) {
    made.cover = instruction.target;
    made.label = label;
    return Meaning{.statement = made};
  };
  const auto step = [&](const Op<>& op) { return statement(operation(op)); };
  const auto flags = [&](std::size_t i) { return static_cast<std::uint32_t>(arg[i]); };
  const auto physical = [&](std::size_t i) { return program.physical(arg[i]); };
  const auto page = [&](std::size_t i) {
    if (physical(i) % page_size != 0 ||
        physical(i) >> (platform.arch == Arch::riscv ? 56 : 48) != 0)
      throw Refusal("what is mapped must be a whole page");
    return physical(i);
  };

  using enum Primitive;
  switch (instruction.primitive) {
    case fence:
      if (!is_barrier(arg[0])) throw Refusal("a builtin is given an unknown constant");
      return step(op::Fence{static_cast<Barrier>(arg[0])});
    case choose:
      if (arg[0] == 0) throw Refusal("fp_choose(0) has no answer");
      return statement({.kind = Statement::Kind::choice, .options = arg[0]});
    case repeat: return statement({.kind = Statement::Kind::choice, .options = 2});
    // An engine that follows dependencies deals with this itself.
    case choose_source: return give(1);
    case race:
      if (stage != Stage::setup) throw Refusal("fp_race() is for fp_setup() only");
      return statement({.kind = Statement::Kind::choice, .options = 2}, arg[0]);
    case refuse: throw Refusal(program.string_at(arg[0]).value_or("fp_refuse() is called"));
    case relax: return statement({.kind = Statement::Kind::pause});
    case assume:
    case wlog:
      return arg[0] != 0 ? give(0)
                         : statement({.kind = Statement::Kind::end_of_run, .attached = attached});
    case check:
      return arg[0] != 0 ? give(0) : statement(fault(Violation::assertion, "fails an assertion"));
    case cover: return statement({.kind = Statement::Kind::cover, .attached = attached});

    case cpu: return give(own_cpu);
    case level: return give(static_cast<std::uint64_t>(own_level));
    case core: return give(platform.core_of(arg[0]));
    case assumed: {
      const std::string name = program.string_at(arg[0]).value_or("");
      const auto assumption = find_assumption(name);
      if (!assumption) throw Refusal("fp_assumed(\"" + name + "\"): no such assumption");
      return statement(operation(op::ReadAssumption{*assumption}, attached));
    }

    case alloc_page: return statement(operation(op::AllocatePage{false}), arg[0]);
    case alloc_table: return statement(operation(op::AllocatePage{true}), arg[0]);
    case alloc_large: return statement(operation(op::AllocateLarge{flags(1)}), arg[0]);
    case add_memory:
      if (stage != Stage::setup) throw Refusal("memory can be added only in fp_setup()");
      return step(op::BeginLocal{{arg[0], arg[1]}});
    case free_page: return step(op::Free{physical(0)});
    case pte: return give(encode_pte(platform.arch, page(0), flags(1)));
    case pte_page: return give(program.mapped(pte_target(platform.arch, arg[0])));
    case slot:
      if (arg[1] >= platform.levels) throw Refusal("fp_slot() is given a level above the root's");
      return give(slot_of(arg[0], flags(1), arg[2]));
    case map:
      if (stage != Stage::setup)
        throw Refusal("fp_map() is for fp_setup() only: store to the slot");
      return step(op::Map{physical(0), arg[1], page(2), flags(3)});

    case load_root: return step(op::LoadRoot{physical(0), arg[1], flags(2)});
    case stage_root: return step(op::StageRoot{physical(0), arg[1]});
    case synchronise: return step(op::Synchronise{});
    case flush_tlb: return step(op::FlushTlb{arg[0], arg[1], flags(2)});
    case flush_icache: return step(op::FlushIcache{flags(0)});
    case flush_wait: return step(op::AwaitBroadcasts{});
    case invalidate: return step(op::Invalidate{arg[0], arg[1], flags(2), flags(3), flags(4)});
    case order_invalidations: return step(op::OrderInvalidations{});
    case finish_flushes: return step(op::FinishFlushes{});
    case invalidate_code: return step(op::InvalidateCode{physical(0), flags(1)});
    case clean_code: return step(op::CleanCode{physical(0)});
    case translate:
      if (arg[1] == 0 || (arg[1] & ~right::access) != 0)
        throw Refusal("fp_access() needs FP_READ, FP_WRITE or FP_EXEC");
      return step(op::Translate{arg[0], flags(1), arg[2], flags(3)});
    case end_access: return statement(operation(op::EndAccess{arg[0] != 0}, arg[0] == 0));
    case write_code: return step(op::WriteCode{physical(0)});
    case send_ipi:
      if (arg[3] == static_cast<std::uint64_t>(Delivery::callback))
        throw Refusal("a builtin is given an unknown constant");
      return step(op::SendIpi{arg[0], arg[1], arg[2], enumerator(arg[3], Delivery::single)});
    case firmware_send: return step(op::FirmwareCall{arg[0], arg[1], arg[2]});
    case await_calls: return step(op::AwaitCalls{enumerator(arg[0], Level::firmware)});
    case await_posted: return step(op::AwaitPosted{arg[0]});

    case set_irqs: return step(op::SetIrqs{arg[0] != 0});
    case read_irqs: return statement(operation(op::ReadIrqs{}, attached));
    // Turning preemption off is a step, as a grace period may begin just before it. Where no task
    // moves, nothing tells an RCU reader from that.
    case set_reader:
    case set_preemption: return statement(operation(op::SetPreemption{arg[0] != 0}, arg[0] == 0));
    case read_preemption: return statement(operation(op::ReadPreemption{}, attached));
    case begin_grace_period: return step(op::BeginGracePeriod{});
    case await_grace_period: return step(op::AwaitGracePeriod{});
    case call_after_grace_period: return step(op::CallAfterGracePeriod{arg[0], arg[1]});
    // An engine that moves tasks deals with these itself.
    case pin: return give(0);
    case migratable:
    case depart: throw Refusal("this engine does not move tasks");

    case enter_user: return step(op::EnterUser{physical(0)});
    case leave_user: return step(op::LeaveUser{});
    case retire: return step(op::Retire{physical(0), arg[1]});
    case promise: return step(op::Promise{physical(0)});

    case load:
    case store:
    case update:
    case compare_exchange:
    case lock: break;
  }
  throw std::logic_error("an access has no meaning without its data");
}

/// Whether its result is an address in a page, which the code reaches through its direct map.
constexpr bool gives_page(Primitive primitive) {
  return primitive == Primitive::alloc_page || primitive == Primitive::alloc_table ||
         primitive == Primitive::alloc_large || primitive == Primitive::map;
}

/// Whether it only computes its result, from operands that need not be sure yet.
constexpr bool is_arithmetic(Primitive primitive) {
  return primitive == Primitive::pte || primitive == Primitive::pte_page ||
         primitive == Primitive::slot || primitive == Primitive::core;
}

/// A handler's argument is only passed on, so it may be uninitialised.
constexpr bool is_passed_on(Primitive primitive, std::size_t operand) {
  return operand == 2 &&
         (primitive == Primitive::send_ipi || primitive == Primitive::firmware_send);
}

}  // namespace flushproof
