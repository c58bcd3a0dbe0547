// A state's per-CPU parts as a vector. The vector has a level for each CPU's frame, and one for
// each MMU, or for all of a core's if they share a TLB. Each shared part gets its own diagram.
#pragma once

#include "run/state/state.hpp"
#include "search/diagram/cache.hpp"
#include "search/diagram/give_up.hpp"
#include "search/diagram/ownership_guess.hpp"

namespace flushproof::props::diagram {

/// A CPU's part of a State, but for its MMU.
struct Frame {
  BOOST_HANA_DEFINE_STRUCT(Frame,
      (Cpu, cpu),
      (Id, thread),
      (Id, hart),
      (Id, inbox),
      (Id, backlog),
      (Id, owned));
};

struct Shared {
  BOOST_HANA_DEFINE_STRUCT(Shared,
      (Id, memory),
      (Id, tables));
};

/// Numbers the values of MMU levels: the MMUs' ids, and then the first one's CPU.
using MmuValues = Interner<std::vector<Id>>;

/// What one level of the diagrams holds.
struct Submodel {
  bool is_frame = false;
  /// Its CPUs are from `first` up to `end`.
  Cpu first = 0;
  Cpu end = 0;
};

/// One state: its shared part, and its value at each level.
struct Point {
  Id shared = 0;
  std::vector<Id> values{};

  friend bool operator==(const Point&, const Point&) = default;
};

class Layout {
 public:
  /// `start` has its memory divided as `ownership` now says. With `pools`, siblings that have one
  /// TLB for hits and flushes alike are each given all that any of them holds.
  Layout(const State& start, OwnershipGuess& ownership, MmuValues& mmu_values, bool pools = false);

  [[nodiscard]] const std::vector<Submodel>& levels() const { return levels_; }
  [[nodiscard]] std::size_t frame_level(Cpu cpu) const { return frame_levels_[cpu]; }
  [[nodiscard]] std::size_t mmu_level(Cpu cpu) const { return mmu_levels_[cpu]; }
  [[nodiscard]] const Frame& frame(Id id) const { return frames_[id]; }
  [[nodiscard]] const Shared& shared(Id id) const { return shareds_[id]; }
  [[nodiscard]] OwnershipGuess& ownership() const { return *ownership_; }

  Point point_of(const State& state);
  Id shared_of(const State& state);
  Id value_of(const State& state, std::size_t level);

  // A state is put together from a blank one, in which CPUs idle and nothing is cached or owned.
  [[nodiscard]] const State& blank() const { return blank_; }
  [[nodiscard]] State with_shared(Id shared) const;
  void add(State& state, std::size_t level, Id value) const;

 private:
  Id own_value_of(const State& state, const Submodel& core);
  Id pooled(Id value, std::size_t level);

  OwnershipGuess* ownership_;
  MmuValues* mmu_values_;
  State blank_;
  bool pools_ = false;
  Cache<1, Id> pooled_;
  std::vector<Submodel> levels_;
  std::vector<std::size_t> frame_levels_;
  std::vector<std::size_t> mmu_levels_;
  Interner<Frame> frames_;
  Interner<Shared> shareds_;
  std::optional<Cells<Concrete>> first_cells_;
};

}  // namespace flushproof::props::diagram
