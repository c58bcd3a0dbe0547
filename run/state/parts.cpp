#include "run/state/parts.hpp"

namespace flushproof::props {
namespace {

constexpr auto either = [](auto a, auto b) { return static_cast<decltype(a)>(a | b); };

Cpu addressee(const Call& call) { return call.target; }
Cpu addressee(const Broadcast& message) { return message.target; }
Cpu addressee(const Holdout& holdout) { return holdout.reader; }

/// Calls `visit(set of inbox, the same set of each of the others...)`.
template <class Visit, class... Others>
void for_each_set(const Visit& visit, Inbox& inbox, const Others&... others) {
  for_each_field([&](const char*, auto&... sets) { visit(sets...); }, inbox.requests,
                 others.requests...);
  visit(inbox.broadcasts, others.broadcasts...);
}

/// Calls `use(paging)` with the per-CPU pieces set aside.
template <class Use>
void with_tables_only(Paging<Concrete>& paging, const Use& use) {
  auto mmus = std::exchange(paging.mmus, {});
  auto broadcasts = std::exchange(paging.broadcasts, {});
  use(paging);
  paging.mmus = std::move(mmus);
  paging.broadcasts = std::move(broadcasts);
}

}  // namespace

void Assembler::set_ownership(std::optional<Ownership> ownership) {
  ownership_ = std::move(ownership);
  assembled_.reset();
}

const Machine<>& Assembler::assemble(const PieceIds& ids) {
  const std::optional<PieceIds> last = std::exchange(assembled_, std::nullopt);
  const auto differs = [&](auto... piece) {
    return !last || last->of(piece...) != ids.of(piece...);
  };
  const auto any_differs = [&](Piece piece) {
    return !last || !std::ranges::equal(last->of(piece), ids.of(piece));
  };

  if (differs(SharedPiece::memory) || any_differs(Piece::owned)) join_memory(ids);
  if (any_differs(Piece::inbox)) join_inboxes(ids);
  if (differs(SharedPiece::tables)) {
    with_tables_only(machine_.paging, [&](Paging<Concrete>& tables) {
      tables = store_->tables[ids.of(SharedPiece::tables)];
    });
  }
  machine_.paging.mmus.resize(ids.cpus());
  for (Cpu cpu = 0; cpu < ids.cpus(); ++cpu) {
    machine_.harts[cpu] = store_->harts[ids.of(Piece::hart, cpu)];
    if (differs(Piece::mmu, cpu)) machine_.paging.mmus[cpu] = store_->mmus[ids.of(Piece::mmu, cpu)];
    if (!machine_.backlogs.empty() && differs(Piece::backlog, cpu))
      machine_.backlogs[cpu] = store_->backlogs[ids.of(Piece::backlog, cpu)];
  }
  assembled_ = ids;
  return machine_;
}

void Assembler::join_memory(const PieceIds& ids) {
  store_->memories.read(ids.of(SharedPiece::memory), machine_.memory);
  if (!ownership_) return;
  Cells<Concrete>& cells = machine_.memory.cells;
  for (const Id owned : ids.of(Piece::owned)) {
    store_->memories.read(owned, memory_);
    for (const auto& [word, bits] : memory_.cells) cells.set(word, cells.get(word) | bits);
  }
  memory_ = machine_.memory;
}

void Assembler::join_inboxes(const PieceIds& ids) {
  inboxes_ = {};
  for (const Id inbox : ids.of(Piece::inbox)) {
    const auto add = [](auto& all, const auto& more) {
      if (!more.empty()) all.combine(more, either);
    };
    for_each_set(add, inboxes_, store_->inboxes[inbox]);
  }
  machine_.requests = inboxes_.requests;
  machine_.paging.broadcasts = inboxes_.broadcasts;
}

PieceIds Assembler::take_apart(const Machine<>& machine) {
  assembled_.reset();
  for_each_field([](const char*, auto& own, const auto& given) { own = given; }, machine_, machine);
  const Piece last = machine.backlogs.empty() ? Piece::mmu : Piece::backlog;
  PieceIds ids(machine.cpus(), ownership_ ? Piece::owned : last);
  save(ids, true);
  return ids;
}

void Assembler::save(PieceIds& ids, bool is_new) {
  const auto keep = [&](Id& id, auto& interner, const auto& now) {
    if (is_new || !(now == interner[id])) id = interner.intern(now);
  };
  if (!ownership_) {
    Id& id = ids.of(SharedPiece::memory);
    id = is_new ? store_->memories.intern(machine_.memory)
                : store_->memories.intern(machine_.memory, id);
  } else if (is_new || machine_.memory != memory_) {
    split_memory(ids, *ownership_);
  }
  if (is_new || machine_.requests != inboxes_.requests ||
      machine_.paging.broadcasts != inboxes_.broadcasts) {
    split_inboxes(ids);
  }
  with_tables_only(machine_.paging, [&](const Paging<Concrete>& tables) {
    keep(ids.of(SharedPiece::tables), store_->tables, tables);
  });
  for (Cpu cpu = 0; cpu < ids.cpus(); ++cpu) {
    keep(ids.of(Piece::hart, cpu), store_->harts, machine_.harts[cpu]);
    keep(ids.of(Piece::mmu, cpu), store_->mmus, machine_.paging.mmus[cpu]);
    if (!machine_.backlogs.empty())
      keep(ids.of(Piece::backlog, cpu), store_->backlogs, machine_.backlogs[cpu]);
  }
  assembled_ = ids;
}

void Assembler::split_memory(PieceIds& ids, const Ownership& ownership) {
  memory_ = machine_.memory;
  Memory<Concrete> shared = memory_;
  std::vector<Memory<Concrete>> owned(ids.cpus());
  for (const auto& [word, value] : memory_.cells) {
    const std::uint64_t owned_bits = ownership.owned_bits(word);
    if (owned_bits == 0) continue;
    shared.cells.set(word, value & ~owned_bits);
    for (Cpu cpu = 0; cpu < ids.cpus(); ++cpu)
      owned[cpu].cells.set(word, value & ownership.bits_of(word, cpu));
  }
  ids.of(SharedPiece::memory) = store_->memories.intern(shared);
  for (Cpu cpu = 0; cpu < ids.cpus(); ++cpu)
    ids.of(Piece::owned, cpu) = store_->memories.intern(owned[cpu]);
}

void Assembler::split_inboxes(PieceIds& ids) {
  inboxes_ = {machine_.requests, machine_.paging.broadcasts};
  for (Cpu cpu = 0; cpu < ids.cpus(); ++cpu) {
    Inbox own{};
    const auto pick = [&](auto& into, const auto& all) {
      for (const auto& row : all) {
        if (addressee(row.first) == cpu) into.insert(row.first);
      }
    };
    for_each_set(pick, own, inboxes_);
    ids.of(Piece::inbox, cpu) = store_->inboxes.intern(own);
  }
}

}  // namespace flushproof::props
