// What one CPU can do in a state, remembered by the pieces that were looked at to find that out.
//
// In real code a transition is a dozen steps, which seldom look at the other CPUs' threads or at
// any MMU. So it serves many states.
#pragma once

#include "search/explicit/harvest.hpp"

namespace flushproof::props {

class Turns {
 public:
  Turns(Explorer& explorer, Paths& paths);

  /// Whether the states are narrow enough.
  static bool can_serve(const State& state);

  /// If it is known, adds the successors, and gives the number of transitions.
  std::optional<Id> recall(const State& state, Cpu cpu, Harvest& harvest);
  /// The explorer has just made them all, with no violation. They are those from `first` on.
  void keep(const State& state, Cpu cpu, const Harvest& harvest, std::size_t first, Id transitions);

 private:
  struct Turn {
    PieceSet seen = 0;
    /// In `ids_`: those of the pieces that were seen. Then for each successor its path, whether
    /// that is a detour, and those pieces again.
    Id first_id = 0;
    Id first_contact = 0;
    Cpu cpu = 0;
    std::uint8_t successors = 0;
    std::uint8_t transitions = 0;
    std::uint8_t contacts = 0;
    bool is_alone = false;
  };

  [[nodiscard]] bool fits(const Turn& turn, const State& state, Cpu cpu, PieceSet seen) const;

  Explorer* explorer_;
  Paths* paths_;
  /// By thread: the sets of pieces that its turns have seen.
  std::vector<std::vector<PieceSet>> views_;
  IdTable table_;
  std::vector<Turn> turns_;
  std::vector<Id> ids_;
  std::vector<Contact> contacts_;
};

}  // namespace flushproof::props
