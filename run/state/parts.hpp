// A Machine as a shared part and a part per CPU. Each piece of those is stored once, and has an id.
#pragma once

#include <flushproof/core/state.hpp>
#include <optional>

#include "run/state/ids.hpp"
#include "run/state/memories.hpp"
#include "run/state/ownership.hpp"

namespace flushproof::props {

/// The pieces of the shared part: variables and locals, and the pages with what is said of them.
enum class SharedPiece : std::uint8_t { memory, tables };

/// The pieces of a CPU's part. A state has `backlog` only under `tso` and `weak`, or along with
/// `owned`, which it has only if there is an Ownership.
enum class Piece : std::uint8_t { thread, hart, inbox, mmu, backlog, owned };

/// What is addressed to one CPU: calls, broadcasts, and the grace periods that wait for it.
struct Inbox {
  BOOST_HANA_DEFINE_STRUCT(Inbox,
      (Requests<Concrete>, requests),
      (Set<Concrete, Broadcast>, broadcasts));
};

/// The id of each piece: the shared ones, and then each kind for every CPU.
class PieceIds {
 public:
  static constexpr std::size_t shared_pieces = 2;
  static constexpr std::size_t most =
      shared_pieces + ((static_cast<std::size_t>(Piece::owned) + 1) * max_cpus);

  /// All are 0.
  PieceIds(Cpu cpus, Piece last) : cpus_(cpus) {
    while (ids_.size() <= index(last, cpus - 1)) ids_.push_back(0);
  }

  [[nodiscard]] Cpu cpus() const { return cpus_; }
  [[nodiscard]] bool has(Piece piece) const { return index(piece, 0) < ids_.size(); }

  static constexpr std::size_t index(SharedPiece piece) { return static_cast<std::size_t>(piece); }
  [[nodiscard]] std::size_t index(Piece piece, Cpu cpu) const {
    return shared_pieces + (static_cast<std::size_t>(piece) * cpus_) + cpu;
  }

  [[nodiscard]] Id of(SharedPiece piece) const { return ids_[index(piece)]; }
  Id& of(SharedPiece piece) { return ids_[index(piece)]; }
  [[nodiscard]] Id of(Piece piece, Cpu cpu) const { return ids_[index(piece, cpu)]; }
  Id& of(Piece piece, Cpu cpu) { return ids_[index(piece, cpu)]; }
  /// By CPU. Empty if it has no such piece.
  [[nodiscard]] std::span<const Id> of(Piece piece) const {
    return has(piece) ? all().subspan(index(piece, 0), cpus_) : std::span<const Id>{};
  }

  [[nodiscard]] std::span<const Id> all() const { return ids_.all(); }
  [[nodiscard]] std::span<Id> all() { return ids_.all(); }
  [[nodiscard]] std::uint64_t hash() const { return ids_.hash(); }
  friend bool operator==(const PieceIds& a, const PieceIds& b) { return a.ids_ == b.ids_; }

 private:
  Cpu cpus_;
  Ids<most> ids_;
};

/// What the ids of a machine's pieces stand for. Any number of threads may use it.
struct PieceStore {
  const Budget* budget;
  /// The shared piece, and the owned ones.
  Memories memories{*budget};
  /// With no MMUs and no broadcasts.
  Interner<Paging<Concrete>> tables{*budget};
  Interner<Hart<Concrete>> harts{*budget};
  Interner<Inbox> inboxes{*budget};
  Interner<Mmu<Concrete>> mmus{*budget};
  Interner<Backlog<Concrete>> backlogs{*budget};
};

/// Puts a Machine together from its pieces, and takes it apart again. It copies only the pieces
/// that differ from the last time, and leaves the ids of threads alone.
class Assembler {
 public:
  Assembler(PieceStore& store, Machine<> machine) : store_(&store), machine_(std::move(machine)) {}

  [[nodiscard]] const std::optional<Ownership>& ownership() const { return ownership_; }
  /// From now on, ids are those of the new division.
  void set_ownership(std::optional<Ownership> ownership);

  /// Good until the next call.
  const Machine<>& assemble(const PieceIds& ids);
  PieceIds take_apart(const Machine<>& machine);

  /// Makes `ids` those of the machine that `edit` leaves.
  template <class Edit>
  void edit(PieceIds& ids, const Edit& edit) {
    assemble(ids);
    assembled_.reset();  // in case it throws
    edit(machine_);
    save(ids, false);
  }

 private:
  void join_memory(const PieceIds& ids);
  void join_inboxes(const PieceIds& ids);
  /// Unless `is_new`, `ids` are those that the machine was assembled from.
  void save(PieceIds& ids, bool is_new);
  void split_memory(PieceIds& ids, const Ownership& ownership);
  void split_inboxes(PieceIds& ids);

  PieceStore* store_;
  std::optional<Ownership> ownership_;
  Machine<> machine_;
  std::optional<PieceIds> assembled_;
  /// As they were joined, so that a change is quick to see.
  Memory<Concrete> memory_{};
  Inbox inboxes_{};
};

}  // namespace flushproof::props
