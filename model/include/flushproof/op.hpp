// The operations that a CPU can ask of the machine. Addresses and other operands that steer a rule
// are plain numbers; only data belongs to the domain.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "alu.hpp"
#include "print.hpp"
#include "state.hpp"

namespace flushproof {

/// The ordering that an access asks for. <flushproof/builtins.h> repeats the numbers.
enum class Order : std::uint8_t {
  relaxed,
  acquire,
  release,
  acq_rel,
  seq_cst,  ///< C11's
  full,     ///< Linux's: smp_mb() on both sides (R25)
  // RISC-V's .aq and .rl bits order one way only. Its compilers and Linux use fences instead.
  annotated_acquire,
  annotated_release,
};

/// <flushproof/builtins.h> repeats the numbers.
enum class Barrier : std::uint8_t { full, read, write, acquire, release, acq_rel, device_write };

/// The stages of a task's move, and its end on a CPU that has another task to go back to.
enum class Handover : std::uint8_t { stop, leave, arrive, resume, finish };

/// The cells whose loaded values went into a value. Sorted.
using Sources = std::vector<Address>;

/// The circumstances of an operation. The defaults suit a task on its own CPU under `sc`.
struct Issue {
  /// Who retires and promises, if it is not the CPU's own task.
  std::optional<Cpu> task{};
  /// What an access's address depends on, and for a store its data too.
  Sources sources{};
  /// Which value a load returns: 0 is the latest, and old_values() says how many more there are.
  std::uint64_t age = 0;
  /// An access that is neither buffered nor ordered: a ghost's, or one made while nothing else
  /// runs.
  bool at_once = false;

  friend bool operator==(const Issue&, const Issue&) = default;
};

/// FP_LEAF, FP_BROADCAST and FP_FLUSH.
namespace how {
inline constexpr std::uint32_t leaf = 1;
inline constexpr std::uint32_t broadcast = 2;
inline constexpr std::uint32_t flush = 4;
}  // namespace how

namespace op {

using flushproof::operator==;
using flushproof::operator<<;

// NOLINTNEXTLINE(cppcoreguidelines-macro-usage): Hana needs the field names as tokens
#define FLUSHPROOF_OP(Name, ...)                            \
  struct Name {                                             \
    static constexpr std::string_view mnemonic = #Name;     \
    BOOST_HANA_DEFINE_STRUCT(Name __VA_OPT__(, ) __VA_ARGS__); \
  }

// Memory: memory.hpp. Sizes are 1 to 8 bytes, and updates give the old value.
FLUSHPROOF_OP(Load, (Extent, at), (Order, order));
template <Domain D = Concrete>
FLUSHPROOF_OP(Store, (Extent, at), (Word<D>, value), (Order, order));
template <Domain D = Concrete>
FLUSHPROOF_OP(Update, (Extent, at), (Alu, operation), (Word<D>, operand), (Order, order));
template <Domain D = Concrete>
FLUSHPROOF_OP(CompareExchange, (Extent, at), (Word<D>, expected), (Word<D>, desired),
              (Order, order));
FLUSHPROOF_OP(Lock, (Extent, at), (Order, order));
FLUSHPROOF_OP(Fence, (Barrier, barrier));
FLUSHPROOF_OP(BeginLocal, (Extent, at));
FLUSHPROOF_OP(EndLocal, (Extent, at));
// buffer.hpp: the item at this place in the CPU's store buffer reaches memory.
FLUSHPROOF_OP(Drain, (std::uint64_t, index));

// Pages: pages.hpp.
FLUSHPROOF_OP(AllocatePage, (bool, is_table));
FLUSHPROOF_OP(Free, (Address, page));
FLUSHPROOF_OP(Map, (Address, root), (Address, va), (Address, page), (Rights, rights));

// The hart's own state: hart.hpp.
FLUSHPROOF_OP(SetIrqs, (bool, off));
FLUSHPROOF_OP(ReadIrqs);
FLUSHPROOF_OP(SetPreemption, (bool, off));
FLUSHPROOF_OP(ReadPreemption);
FLUSHPROOF_OP(EnterUser, (Address, root));
FLUSHPROOF_OP(LeaveUser);
FLUSHPROOF_OP(BeginGracePeriod);
FLUSHPROOF_OP(AwaitGracePeriod);
FLUSHPROOF_OP(CallAfterGracePeriod, (Address, function), (std::uint64_t, argument));
FLUSHPROOF_OP(ReadAssumption, (Assumption, assumption));
FLUSHPROOF_OP(ReadCpu);
FLUSHPROOF_OP(SwitchTask, (Handover, handover), (Hart<Concrete>, mode));

// Caches: tlb.hpp and icache.hpp.
FLUSHPROOF_OP(LoadRoot, (Address, root), (std::uint64_t, asid), (std::uint32_t, how));
FLUSHPROOF_OP(FlushTlb, (std::uint64_t, asid), (Address, va), (std::uint32_t, how));
FLUSHPROOF_OP(FlushIcache, (std::uint32_t, how));
FLUSHPROOF_OP(WriteCode, (Address, page));

// Reaching another CPU: shootdown.hpp. The target performs Interrupt and Receive.
FLUSHPROOF_OP(SendIpi, (std::uint64_t, target), (Address, function), (std::uint64_t, argument),
              (Delivery, delivery));
FLUSHPROOF_OP(FirmwareCall, (std::uint64_t, targets), (Address, function),
              (std::uint64_t, argument));
FLUSHPROOF_OP(AwaitCalls, (Level, level));
FLUSHPROOF_OP(AwaitPosted, (std::uint64_t, target));
FLUSHPROOF_OP(AwaitBroadcasts);
FLUSHPROOF_OP(Interrupt, (Call, call));
FLUSHPROOF_OP(ReturnFromInterrupt, (Level, level));
FLUSHPROOF_OP(Receive, (Broadcast, broadcast));

// What counts as wrong: promise.hpp. A promise for root 0 is for every address space.
FLUSHPROOF_OP(Retire, (Address, root), (Address, va));
FLUSHPROOF_OP(Promise, (Address, root));

#undef FLUSHPROOF_OP

}  // namespace op

template <Domain D = Concrete>
using Op =
    std::variant<op::Fence, op::Load, op::Store<D>, op::Update<D>, op::CompareExchange<D>, op::Lock,
                 op::BeginLocal, op::EndLocal, op::AllocatePage, op::Free, op::Map, op::SetIrqs,
                 op::ReadIrqs, op::SetPreemption, op::ReadPreemption, op::EnterUser, op::LeaveUser,
                 op::BeginGracePeriod, op::AwaitGracePeriod, op::ReadAssumption, op::LoadRoot,
                 op::FlushTlb, op::FlushIcache, op::WriteCode, op::SendIpi, op::FirmwareCall,
                 op::AwaitCalls, op::AwaitPosted, op::AwaitBroadcasts, op::Interrupt,
                 op::ReturnFromInterrupt, op::Receive, op::Retire, op::Promise, op::Drain,
                 op::CallAfterGracePeriod, op::ReadCpu, op::SwitchTask>;

/// Builds a visitor of an Op from one lambda per case.
template <class... Case>
struct Overloaded : Case... {
  using Case::operator()...;
};
template <class... Case>
Overloaded(Case...) -> Overloaded<Case...>;

template <class T, class... Candidates>
concept OneOf = (std::same_as<T, Candidates> || ...);

/// Whether it may have to wait under `sc`.
template <Domain D>
bool can_block(const Op<D>& operation) {
  return std::visit(
      []<class T>(const T&) {
        return OneOf<T, op::Lock, op::AwaitCalls, op::AwaitPosted, op::AwaitBroadcasts,
                     op::AwaitGracePeriod>;
      },
      operation);
}

/// The same operation, with its data as constants of the domain.
template <Domain D>
Op<D> lift(const Op<>& operation) {
  using W = Word<D>;
  return std::visit(
      Overloaded{
          [](const op::Store<>& it) -> Op<D> { return op::Store<D>{it.at, W{it.value}, it.order}; },
          [](const op::Update<>& it) -> Op<D> {
            return op::Update<D>{it.at, it.operation, W{it.operand}, it.order};
          },
          [](const op::CompareExchange<>& it) -> Op<D> {
            return op::CompareExchange<D>{it.at, W{it.expected}, W{it.desired}, it.order};
          },
          [](const auto& it) -> Op<D> { return it; }},
      operation);
}

}  // namespace flushproof
