// What each Barrier and Order comes to on each architecture (R23, R25). ordering.hpp says what the
// result orders.
#pragma once

#include <optional>
#include <variant>

#include "flushproof/core/state.hpp"
#include "flushproof/op.hpp"

namespace flushproof {

constexpr FenceSets sets_of(Barrier barrier, const Architecture& switches) {
  using namespace counts;
  const auto number = static_cast<unsigned>(barrier);
  // x86's full barriers wait for the store buffer, and DSB for its accesses.
  const Kinds all_memory = switches.serialising_drains ? anything : memory;
  const Kinds after_wmb = switches.serialising_drains ? write : write | device;
  FenceSets sets{};
  switch (barrier) {
    case Barrier::full: sets = {all_memory, all_memory}; break;
    case Barrier::read: sets = {read, 0}; break;
    case Barrier::write: sets = {0, write}; break;
    case Barrier::acquire: sets = {memory, 0}; break;
    case Barrier::release: sets = {write, write}; break;
    case Barrier::acq_rel: sets = {memory, write}; break;
    case Barrier::device_write: sets = {0, switches.has_dsb ? anything : after_wmb}; break;
    case Barrier::device_read: sets = {switches.has_dsb ? anything : read, 0}; break;
    case Barrier::device_full: sets = {anything, anything}; break;
    case Barrier::isb: break;
    default: sets = {static_cast<Kinds>(number / 32 % 32), static_cast<Kinds>(number % 32)};
  }
  for (Kinds* after : {&sets.after_reads, &sets.after_writes}) {
    if ((*after & read) != 0 && switches.walks_are_loads) *after |= counts::walk;
    // Where even loads wait for the stores, the code takes those for done.
    if ((*after & read) != 0 && (sets.after_writes & read) != 0) *after |= note;
  }
  // And so it does the reads before an acquire.
  if ((sets.after_reads & memory) == memory) sets.after_reads |= note;
  return sets;
}

/// An access as the hardware sees it.
struct Annotation {
  FenceSets before{};
  FenceSets after{};
  bool acquires = false;
  bool releases = false;
  bool is_rcsc = false;
  /// An atomic's write may take effect later than its read.
  bool is_split = false;
  /// Its read may take place as early as the value was there. Else that is when its write does.
  bool reads_early = true;
  bool has_result = true;
};

enum class Shape : std::uint8_t { load, store, update, compare, failed_compare, conditional };

/// R25: Linux's cmpxchg orders nothing if it fails. C11's and the instructions keep their acquire.
constexpr Order when_failed(Order order) {
  switch (order) {
    case Order::acq_rel: return Order::acquire;
    case Order::rcsc_acq_rel: return Order::rcsc_acquire;
    case Order::seq_cst:
    case Order::annotated_acquire:
    case Order::rcsc_acquire: return order;
    default: return Order::relaxed;
  }
}

constexpr Annotation annotation_of(Shape shape, Order order, const Architecture& switches,
                                   MemoryModel memory) {
  const FenceSets full = sets_of(Barrier::full, switches);
  const bool is_plain = shape == Shape::load || shape == Shape::store;
  // R22.
  if (memory == MemoryModel::tso && !is_plain && shape != Shape::conditional)
    return {.before = full, .after = full, .reads_early = false};
  if (shape == Shape::failed_compare)
    return annotation_of(Shape::load, when_failed(order), switches, memory);
  if (order == Order::full) return {.before = full, .after = full, .reads_early = false};

  const bool is_rcsc = order >= Order::rcsc_acquire && order != Order::no_return;
  if (!is_plain) {
    // Without a CAS instruction, RISC-V's cmpxchg and its locks are LR and SC.
    const bool is_split = switches.splits_atomics || shape == Shape::conditional;
    return {.acquires = acquires(order),
            .releases = releases(order),
            .is_rcsc = is_rcsc || order == Order::seq_cst ||
                       (switches.has_one_way_accesses && (acquires(order) || releases(order))),
            .is_split = is_split,
            .reads_early = is_split || (shape == Shape::compare && order < Order::seq_cst),
            .has_result = order < Order::no_return};
  }
  if (is_rcsc) return {.acquires = acquires(order), .releases = releases(order), .is_rcsc = true};

  const bool is_acquire = shape == Shape::load && acquires(order);
  const bool is_release = shape == Shape::store && releases(order);
  if (order >= Order::annotated_acquire) return {.acquires = is_acquire, .releases = is_release};
  if (switches.has_one_way_accesses)
    return {.acquires = is_acquire, .releases = is_release, .is_rcsc = is_acquire || is_release};
  Annotation fenced{.before = is_release ? sets_of(Barrier::release, switches) : FenceSets{},
                    .after = is_acquire ? sets_of(Barrier::acquire, switches) : FenceSets{}};
  if (order == Order::seq_cst && is_release == switches.seq_cst_store_drains)
    (is_release ? fenced.after : fenced.before) = full;
  return fenced;
}

/// What an access asks for. A CompareExchange counts as one that stores.
struct Asked {
  Shape shape = Shape::load;
  Extent at{};
  Order order = Order::relaxed;
};

inline std::optional<Asked> asked_by(const Op<>& operation, const Issue& issue) {
  using Found = std::optional<Asked>;
  const Shape of_swap = issue.pairing == Pairing::none ? Shape::compare : Shape::conditional;
  return std::visit(
      Overloaded{
          [](const op::Load& it) -> Found { return Asked{Shape::load, it.at, it.order}; },
          [](const op::Store<>& it) -> Found {
            return Asked{Shape::store, it.at,
                         it.order == Order::unlock ? Order::release : it.order};
          },
          [](const op::WriteCode& it) -> Found {
            return Asked{Shape::store, {page_of(it.page), 1}};
          },
          [](const op::Update<>& it) -> Found { return Asked{Shape::update, it.at, it.order}; },
          [&](const op::CompareExchange<>& it) -> Found { return Asked{of_swap, it.at, it.order}; },
          [](const op::Lock& it) -> Found { return Asked{Shape::compare, it.at, it.order}; },
          [](const auto&) -> Found { return std::nullopt; }},
      operation);
}

/// The load that an operation is, or is if it fails. Only those may return an old value.
inline std::optional<Asked> as_load(const Op<>& operation, const Issue& issue) {
  std::optional<Asked> asked = asked_by(operation, issue);
  if (!asked || issue.at_once || issue.is_ghost || std::holds_alternative<op::Lock>(operation))
    return std::nullopt;
  if (asked->shape == Shape::compare) return Asked{Shape::failed_compare, asked->at, asked->order};
  return asked->shape == Shape::load ? asked : std::nullopt;
}

/// What an operation that is no access counts as.
inline Kinds counts_as(const Op<>& operation, MemoryModel memory) {
  // R18: only a bare IPI is no store to a queue. R19: firmware sends its own, by stores or not.
  if (const auto* send = std::get_if<op::SendIpi>(&operation))
    return send->delivery == Delivery::bare ? counts::device : counts::write;
  switch (trait_of<&Traits::buffering, Concrete>(operation)) {
    case Buffering::request:
      return counts::device | counts::note | (memory == MemoryModel::tso ? counts::write : 0);
    case Buffering::walk: return counts::walk;
    case Buffering::note:
    case Buffering::remote: return counts::note;
    default: return 0;
  }
}

/// What an operation surely keeps behind all that came before it, having given `value`.
inline FenceSets ordered_across(const Platform<>& platform, const Op<>& operation,
                                const Issue& issue, std::uint64_t value) {
  const Architecture& switches = platform.switches();
  if (const auto* fence = std::get_if<op::Fence>(&operation))
    return sets_of(fence->barrier, switches);
  std::optional<Asked> asked = asked_by(operation, issue);
  if (!asked) {
    const Ordering ordering = trait_of<&Traits::ordering, Concrete>(operation)(platform);
    if (ordering.drains) return {counts::anything, counts::anything};
    return {ordering.refreshes ? counts::read : Kinds{0}, 0};
  }
  const auto* swap = std::get_if<op::CompareExchange<>>(&operation);
  const bool fails = swap != nullptr && swap->expected != value;
  if (issue.at_once || issue.is_ghost || (fails && asked->shape == Shape::conditional)) return {};
  const Annotation how = annotation_of(fails ? Shape::failed_compare : asked->shape, asked->order,
                                       switches, platform.memory);
  const bool is_two_way =
      how.acquires && how.releases && (!how.reads_early || asked->order == Order::rcsc_acq_rel);
  return how.before | how.after | (is_two_way ? sets_of(Barrier::full, switches) : FenceSets{});
}

}  // namespace flushproof
