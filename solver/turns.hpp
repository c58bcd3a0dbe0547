// Whether more rounds could reach anything new.
//
// If the first block of a turn is independent of all that ran since the same thread's turn before,
// it could have run in that turn instead. So every run can be rearranged until each turn after the
// first round is empty or begins with a dependent block. If no such run has a step in some round,
// none has one in a later round either, and the rounds so far cover every interleaving.
#pragma once

#include <cstdint>
#include <flushproof/core/address_map.hpp>
#include <map>
#include <vector>

#include "solver/term.hpp"

namespace flushproof::solver {

/// A word of memory, a local, or one of those below.
using Resource = std::uint64_t;

namespace resource {
/// Every step reads it, so a step that writes it depends on all others.
inline constexpr Resource time = 0;
inline constexpr Resource paging = 1;
inline constexpr Resource requests = 2;
constexpr Resource hart(Cpu cpu) { return 3 + cpu; }
Resource cell(Address address);
}  // namespace resource

class Turns {
 public:
  void begin_round();
  /// `starts_afresh` is for a thread that takes one request a turn: a second could not have come
  /// earlier, so the thread depends on its own turn before.
  void begin_turn(bool starts_afresh);

  void note_step(const Truth& happens);
  void note_use(Resource resource, bool writes, const Truth& happens, const Truth& in_first_block);

  /// The run is arranged as above, and has a step in the latest round.
  [[nodiscard]] Truth needs_latest_round() const;

 private:
  struct Turn {
    Truth has_step;
    Truth is_dependent;
    std::map<Resource, Truth> reads;
    std::map<Resource, Truth> writes;
  };

  [[nodiscard]] Truth conflicts(Resource resource, bool writes) const;

  std::vector<Turn> turns_;
  /// Where each round begins in `turns_`.
  std::vector<std::size_t> rounds_;
  bool starts_afresh_ = false;
};

}  // namespace flushproof::solver
