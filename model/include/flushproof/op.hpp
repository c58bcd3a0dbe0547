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

template <HasTraits... Operation>
using OneOperation = std::variant<Operation...>;

template <Domain D = Concrete>
using Op =
    OneOperation<op::Fence, op::Load, op::Store<D>, op::Update<D>, op::CompareExchange<D>, op::Lock,
                 op::BeginLocal, op::EndLocal, op::AllocatePage, op::Free, op::Map, op::SetIrqs,
                 op::ReadIrqs, op::SetPreemption, op::ReadPreemption, op::EnterUser, op::LeaveUser,
                 op::BeginGracePeriod, op::AwaitGracePeriod, op::ReadAssumption, op::LoadRoot,
                 op::FlushTlb, op::FlushIcache, op::WriteCode, op::SendIpi, op::FirmwareCall,
                 op::AwaitCalls, op::AwaitPosted, op::AwaitBroadcasts, op::Interrupt,
                 op::ReturnFromInterrupt, op::Receive, op::Retire, op::Promise, op::Drain,
                 op::CallAfterGracePeriod, op::ReadCpu, op::SwitchTask, op::StageRoot,
                 op::Synchronise>;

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
  if (memory == MemoryModel::sc || buffering == Buffering::none) return parts;
  parts.backlogs = all_cpus;
  // R7: each walker has a view of its own.
  if (parts.mmus.any()) parts = parts | touches::tables_and_mmus;
  if (buffering == Buffering::releases) parts.requests = all_cpus;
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
