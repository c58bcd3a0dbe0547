// What a CPU may go on to do from each place in its code, short of a barrier, learned from the
// steps seen so far. An access is worth delaying only if something could pass it, and an old value
// is worth keeping only if a load could find it.
//
// Each answer of "no" is a claim about all runs, as in Privacy, and its topic is the place. A
// search that ends with no claim broken has lost nothing: up to the first step that shows a
// reordering, a run has the steps of one without it, which were all seen.
#pragma once

#include <array>
#include <flushproof/memory/cells.hpp>
#include <vector>

#include "run/reduction/claims.hpp"
#include "run/state/word_map.hpp"

namespace flushproof::props {

class Demand {
 public:
  /// What a later read may need of a word's past. Each has a bit for each byte.
  using Needs = std::uint32_t;
  /// How early it can have found the latest value.
  static constexpr Needs placing = 0xff;
  static constexpr Needs loading = 0xff00;
  /// Even the values that are overwritten while the CPU is here. Else it could just as well have
  /// gone on to the load before that.
  static constexpr Needs fresh = 0xff'0000;
  /// What the CPU's own accesses say of how early it can be.
  static constexpr Needs floors = 0xff00'0000;

  /// Of every kind, for those bytes of `at` that are in `word`.
  static constexpr Needs bytes_of(const Extent& at, Address word) {
    Needs bytes = 0;
    for (Address byte = 0; byte < word_size; ++byte)
      bytes |= at.contains(word + byte, 1) ? 1U << byte : 0;
    return bytes * 0x0101'0101;
  }

  /// One number for exactly those bytes.
  static constexpr Address cell_of(const Extent& at) { return (at.address * 16) + at.size; }

  /// What is passed.
  enum Passed : std::uint8_t { writes, reads };

  /// Operations that others could notice. For reads and for writes it tells whether all are of one
  /// cell, as nothing passes an access to its own.
  struct Passers {
    Kinds kinds = 0;
    std::array<Address, 2> cells{};

    static Passers of(Kinds kinds, Address cell);
    [[nodiscard]] Passers without(Kinds held) const;
    [[nodiscard]] Kinds kinds_passing(Address cell) const;
    /// False if it had them all.
    bool add(const Passers& more);
    friend bool operator==(const Passers&, const Passers&) = default;
  };

  /// A step from one place to another.
  struct Edge {
    Id from = 0;
    /// What it keeps behind all that came before it.
    FenceSets orders{};
    /// And behind its own first statement, unless that is not the one at `from`.
    std::optional<FenceSets> orders_own{};
    /// It might not have been possible, or the same, any earlier.
    bool takes_time = false;
    /// What it accesses. No later load finds an older value there.
    Extent at{};
    /// How early it reads that may say how early later loads can be.
    bool is_placed = false;

    friend bool operator==(const Edge&, const Edge&) = default;
  };

  void note_read(Cpu cpu, Id position, Address word, Needs needs);
  /// `is_own` if it is the statement at `position` itself.
  void note_passers(Id position, Passed passed, const Passers& passers, bool is_own);
  void note_step(Cpu cpu, const Edge& edge, Id to);
  /// The CPU has an old value at `position`.
  void note_past(Cpu cpu, Id position);
  /// The CPU has held off others' writes to `word`.
  void note_keeper(Cpu cpu, Address word);

  bool needs(Id position, Address word, Needs any_of);
  bool needs_any_fresh(Id position);
  /// Whether one of `kinds` may pass the statement at `position`, if that is an access to `cell`.
  bool has_passer(Id position, Passed passed, Kinds kinds, Address cell = 0);
  /// The CPUs whose backlogs a write to `word` may have to do with.
  CpuSet keepers(Address word);

  /// While it only listens, every answer is "no", and none is a claim.
  void only_listen(bool listens) {
    only_listens_ = listens;
    ++version_;
  }

  Claims& claims() { return claims_; }
  void withdraw_claims();
  /// It changes whenever needs() might give something else, or has to be asked again.
  [[nodiscard]] Id version() const { return version_; }
  [[nodiscard]] bool knows_same_as(const Demand& other) const {
    return nodes_ == other.nodes_ && keepers_ == other.keepers_;
  }
  /// It takes the place of one that had come to that version.
  void follow(Id version) { version_ = version + 1; }

 private:
  /// What is known, and what was said not to be.
  template <class Bits>
  struct Claimed {
    Bits known = 0;
    Bits denied = 0;

    friend bool operator==(const Claimed&, const Claimed&) = default;
  };

  struct Node {
    std::vector<Edge> predecessors;
    WordMap<Claimed<Needs>> needs;
    Claimed<Needs> any_needs;
    bool has_past = false;
    /// By Passed: from here on, and from after the statement that is here.
    std::array<Passers, 2> passers;
    std::array<Passers, 2> beyond;
    std::array<Kinds, 2> denied{};

    friend bool operator==(const Node&, const Node&) = default;
  };

  template <class Bits>
  bool learn(Id position, Claimed<Bits>& claimed, Bits bits);
  Node& node(Id position);
  void note_placing(Cpu cpu, const Edge& edge);
  void note_beyond(Id position, Passed passed, const Passers& passers);

  std::vector<Node> nodes_;
  WordMap<Claimed<CpuSet>> keepers_;
  Id version_ = 1;
  bool only_listens_ = false;
  Claims claims_;
};

}  // namespace flushproof::props
