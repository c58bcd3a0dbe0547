// Any operation, and what its traits say of it.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "flushproof/core/ops.hpp"
#include "flushproof/memory/ops.hpp"
#include "flushproof/mmu/ops.hpp"
#include "flushproof/property/ops.hpp"
#include "flushproof/shootdown/ops.hpp"

namespace flushproof {

/// When an access takes effect, under `tso` and `weak`.
enum class Timing : std::uint8_t {
  usual,    ///< a store is left in the window, and anything else is `prompt`
  prompt,   ///< now, if nothing in the window holds it back
  late,     ///< its write is left in the window. Of a Drain: only an atomic's read takes effect
  guessed,  ///< all of it is left there, and its read gives Issue::guess
  ahead,    ///< now, whatever barrier is in the window: for what no other hart can notice
};

/// Whether a CompareExchange is a store-conditional, and of what its reservation came.
enum class Pairing : std::uint8_t { none, after_load, after_acquire };

/// The circumstances of an operation. The defaults suit a task on its own CPU under `sc`.
struct Issue {
  /// Who retires and promises, if it is not the CPU's own task.
  std::optional<Cpu> task{};
  /// What an access's address depends on.
  Sources sources{};
  /// Which value a load returns: 0 is the latest, and old_values() says how many more there are.
  std::uint64_t age = 0;
  /// An access that is neither buffered nor ordered, as nothing else runs.
  bool at_once = false;

  Timing timing = Timing::usual;
  Pairing pairing = Pairing::none;
  /// An access to a variable of the checker's: `counts::note`.
  bool is_ghost = false;
  std::uint64_t guess = 0;
  /// What later Sources call its read. By default that is its address.
  std::optional<Address> name{};
  /// What the data of a write depends on; what only chose among values for it, as arm64's CSEL
  /// does; and what a CompareExchange's expected value depends on.
  Sources data{};
  Sources picks{};
  Sources expected{};
  /// What the branches and addresses since the last access have depended on. The hart may go past
  /// one only once those have drained.
  Sources control{};
  /// It is copied to what the operation leaves in any Backlog, for whoever tells the story.
  std::uint64_t tag = 0;

  friend bool operator==(const Issue&, const Issue&) = default;
};

template <HasTraits... Operation>
using OneOperation = std::variant<Operation...>;

template <Domain D = Concrete>
using Op = OneOperation<
    op::Fence, op::Load, op::Store<D>, op::Update<D>, op::CompareExchange<D>, op::Lock,
    op::BeginLocal, op::EndLocal, op::AllocatePage, op::Free, op::Map, op::SetIrqs, op::ReadIrqs,
    op::SetPreemption, op::ReadPreemption, op::EnterUser, op::LeaveUser, op::BeginGracePeriod,
    op::AwaitGracePeriod, op::ReadAssumption, op::LoadRoot, op::FlushTlb, op::FlushIcache,
    op::WriteCode, op::SendIpi, op::FirmwareCall, op::AwaitCalls, op::AwaitPosted,
    op::AwaitBroadcasts, op::Interrupt, op::ReturnFromInterrupt, op::Receive, op::Retire,
    op::Promise, op::Drain, op::CallAfterGracePeriod, op::ReadCpu, op::SwitchTask, op::StageRoot,
    op::Synchronise, op::SetReader, op::AllocateLarge, op::Translate, op::EndAccess, op::Invalidate,
    op::OrderInvalidations, op::FinishFlushes, op::InvalidateCode, op::CleanCode>;

/// Builds a visitor of an Op from one lambda per case.
template <class... Case>
struct Overloaded : Case... {
  using Case::operator()...;
};
template <class... Case>
Overloaded(Case...) -> Overloaded<Case...>;

template <class T, class... Candidates>
concept OneOf = (std::same_as<T, Candidates> || ...);

/// `trait` is a member of Traits.
template <auto trait, Domain D>
auto trait_of(const Op<D>& operation, const Context& context = {}) {
  return std::visit([&](const auto& which) { return traits(which, context).*trait; }, operation);
}

template <Domain D>
std::optional<Access> access_of(const Op<D>& operation) {
  return std::visit([](const auto& which) { return traits(which, Context{}).footprint.access; },
                    operation);
}

/// Whether it may have to wait under `sc`.
template <Domain D>
bool can_block(const Op<D>& operation) {
  return trait_of<&Traits::waits, D>(operation) != Waits::never;
}

inline Footprint footprint(const Op<>& operation, MemoryModel memory, const Context& context = {}) {
  Footprint parts = trait_of<&Traits::footprint, Concrete>(operation, context);
  const Buffering buffering = trait_of<&Traits::buffering, Concrete>(operation, context);
  if (memory == MemoryModel::sc) parts.backlogs = {};
  if (memory == MemoryModel::sc || buffering == Buffering::none) return parts;
  // Other harts may still load what a write replaces, or may have reserved its bytes.
  const bool is_seen = buffering == Buffering::access && parts.access && parts.access->writes;
  parts.backlogs =
      parts.backlogs | (is_seen || buffering == Buffering::remote ? all_cpus : own_cpu);
  parts.tables = parts.tables || parts.mmus.any();
  return parts;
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
