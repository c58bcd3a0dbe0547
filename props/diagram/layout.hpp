// A state as a shared part and a vector. The vector has a level for each CPU's frame, and one for
// each MMU, or for all of a core's if they share a TLB. Each shared part gets its own diagram.
#pragma once

#include "props/diagram/cache.hpp"
#include "props/diagram/give_up.hpp"
#include "props/diagram/ownership.hpp"
#include "props/search/state.hpp"

namespace flushproof::props::diagram {

/// What goes with one CPU, by the ids that a State has for such parts.
struct Frame {
  BOOST_HANA_DEFINE_STRUCT(Frame,
      (Cpu, cpu),
      (Id, thread),
      (Id, hart),
      (Id, memory),       // the bits that it owns
      (Id, broadcasts),   // those on their way to it, as a Paging with nothing else
      (Id, requests));  // the calls to it, and the grace periods that wait for it
};

struct Shared {
  BOOST_HANA_DEFINE_STRUCT(Shared,
      (Id, memory),
      (Id, paging));
};

struct Level {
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
  Layout(const State& start, Ownership& ownership);

  [[nodiscard]] const std::vector<Level>& levels() const { return levels_; }
  [[nodiscard]] std::size_t frame_level(Cpu cpu) const { return frame_levels_[cpu]; }
  [[nodiscard]] std::size_t mmu_level(Cpu cpu) const { return mmu_levels_[cpu]; }
  [[nodiscard]] const Frame& frame(Id id) const { return frames_[id]; }
  [[nodiscard]] const Shared& shared(Id id) const { return shareds_[id]; }
  [[nodiscard]] Ownership& ownership() const { return *ownership_; }

  Point point_of(const State& state);
  Id shared_of(const State& state);
  Id value_of(const State& state, std::size_t level);
  /// The MMUs of a level, or with none the tables.
  Id paging_of(const State& state, std::optional<std::size_t> level);

  // A state is put together from a blank one, in which CPUs idle and nothing is cached or owned.
  [[nodiscard]] const State& blank() const { return blank_; }
  [[nodiscard]] State with_shared(Id shared) const;
  void add(State& state, std::size_t level, Id value);

 private:
  Id memory_of(const State& state, std::optional<Cpu> owner);
  Id broadcasts_of(const State& state, Cpu cpu);
  Id requests_of(const State& state, Cpu cpu);

  Ownership* ownership_;
  State blank_;
  std::vector<Level> levels_;
  std::vector<std::size_t> frame_levels_;
  std::vector<std::size_t> mmu_levels_;
  Interner<Frame> frames_;
  Interner<Shared> shareds_;
  std::optional<Cells<Concrete>> first_cells_;
  /// By the kind of part and two ids.
  Cache<3, Id> split_;
  Cache<3, Id> joined_;
};

}  // namespace flushproof::props::diagram
