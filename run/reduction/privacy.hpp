// Which accesses no other context can race with, learned from the accesses seen so far.
#pragma once

#include <array>
#include <cstdint>
#include <flushproof/op.hpp>
#include <span>
#include <vector>

#include "run/reduction/claims.hpp"
#include "run/state/word_map.hpp"

namespace flushproof::props {

/// Each answer of "yes" is a claim about all runs. A later access may prove it wrong. A search
/// that ends with none of its transitions resting on such a claim has seen every access, because
/// the first unseen access of any run comes after steps that were rightly fused.
class Privacy {
 public:
  /// Whether every conflicting access comes from the same context, or holds one of `locks` too.
  /// Records the access.
  bool is_private(Cpu cpu, const Hart<Concrete>& hart, const Access& access,
                  std::span<const Address> locks = {});
  /// Whether the lock is only ever taken, and released by its holder. Records one or the other.
  bool is_proper_lock(Cpu cpu, const Hart<Concrete>& hart, const Extent& lock);
  /// Whether each conflicting access of another CPU to `at` holds one of `locks` too, though not
  /// all the same one. Then no other CPU can tell when this one takes effect. Records the access.
  bool is_unobserved(Cpu cpu, const Extent& at, bool writes, std::span<const Address> locks);
  /// Only records it.
  void note_use(Cpu cpu, const Extent& at, bool writes, std::span<const Address> locks);
  /// A store has passed a barrier, as it was said to be unobserved. If that is wrong, there is no
  /// such run.
  void note_short_cut() { has_short_cut_ = true; }

  Claims& claims() { return claims_; }
  /// Keeps the accesses seen.
  void withdraw_claims();

  friend bool operator==(const Privacy&, const Privacy&) = default;

 private:
  enum Context : std::uint8_t { task, masked_task, ipi, firmware, contexts };
  /// A bit per CPU, by context, for reads and then for writes.
  using Users = std::array<std::array<std::uint64_t, contexts>, 2>;
  /// A bit for each of the first 64 locks.
  using Locks = std::uint64_t;
  struct Claimed {
    Users alone{};
    std::array<Locks, 2> guards{};

    friend bool operator==(const Claimed&, const Claimed&) = default;
  };
  struct Cell {
    Users seen{};
    /// The locks that were held by all that a read conflicts with, and by all that a write does.
    std::array<Locks, 2> guards{~0UL, ~0UL};
    /// The locks that lie in it, and whether anything else is done to it.
    Locks locks = 0;
    bool is_data = false;
    Claimed claims{};

    friend bool operator==(const Cell&, const Cell&) = default;
  };

  /// For is_unobserved().
  struct Use {
    Cpu cpu = 0;
    Extent at{};
    bool writes = false;
    Locks held = 0;
    bool is_claimed = false;

    friend bool operator==(const Use&, const Use&) = default;
  };

  static Context context_of(const Hart<Concrete>& hart);
  Use& use_of(Cpu cpu, const Extent& at, Address word, bool writes, std::span<const Address> locks);
  bool is_alone(const Use& use, const std::vector<Use>& all);
  static bool has_rival(const Cell& cell, std::uint64_t cpu_bit, std::size_t context, bool writes);
  static bool is_refuted(const Cell& cell);
  Locks bit_of(Address lock);
  Cell& record(Address word, Cpu cpu, Context context, bool writes, Locks held, Locks is_lock);
  bool rely_on(Locks locks);
  bool claim_guard(Cell& cell, Locks held, bool writes);
  template <class Visit>
  bool all_cells(const Extent& at, const Visit& visit);

  WordMap<Cell> cells_;
  /// By word.
  WordMap<std::vector<Use>> uses_;
  std::vector<Address> locks_;
  Locks improper_ = 0;
  Locks relied_on_ = 0;
  bool has_short_cut_ = false;
  Claims claims_;
};

}  // namespace flushproof::props
