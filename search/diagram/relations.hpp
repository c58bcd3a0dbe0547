// What transitions do to single levels, learned by running the model on states that are blank
// elsewhere.
//
// Most transitions need only the shared part and their CPU's frame. The others begin with an
// event: an operation that reaches further levels. Each of those answers it alone, and the values
// that they give are ORed.
#pragma once

#include <deque>
#include <map>

#include "run/reduction/explorer.hpp"
#include "search/diagram/reach.hpp"

namespace flushproof::props::diagram {

inline constexpr Id no_event = ~0U;

/// Thrown when some run goes wrong. It takes a Tracer to say which.
struct Violated {};

struct SyncEvent {
  Cpu cpu = 0;
  Statement statement{};
  /// Its CPU's hart, of which only the level that it runs at matters.
  Id hart = 0;
  /// Its CPU's window, with no past.
  Id backlog = 0;
  /// Of the memory that its CPU owns, the word that it announces.
  Id owned = 0;
  /// The levels that answer it, and the span of those and its own frame's.
  Reach reach{};
  std::size_t top = 0;
  std::size_t bottom = 0;
  /// It has been seen to change the shared part.
  bool leaves = false;
};

struct Answer {
  std::uint64_t value = 0;
  Id next = 0;
  bool blocked = false;
  bool violated = false;
};

struct Successor {
  Id shared = 0;
  Id frame = 0;
  /// It has a load that is early or guessed, which a loop can't go on with for ever.
  bool is_detour = false;
};

/// A broadcast that a CPU can take: what its MMU answers, and the frame that is left.
struct Receipt {
  Id event = 0;
  Id frame = 0;
};

struct Successors {
  std::span<const Successor> all{};
  /// Some choice ends the run.
  bool ends = false;
};

class Relations {
 public:
  Relations(Explorer& explorer, Layout& layout);

  /// Those of a frame's next steps that are events. Sorted.
  std::span<const Id> events_of(Id frame) {
    if (frame < frame_events_.size() && frame_events_[frame]) return *frame_events_[frame];
    return find_events(frame);
  }
  /// A number for all of the shared part that the answers to an event depend on.
  Id context_of(Id shared, Id event);
  [[nodiscard]] const SyncEvent& event(Id id) const { return events_[id]; }

  std::span<const Receipt> receipts(Id frame);

  Answer answer(Id shared, Id event, std::size_t level, Id value);
  /// The transitions that begin with no event, and those that do, given the others' values. Both
  /// count covers and throw Violated, so ask only about states that can be reached.
  Successors alone(Id shared, Id frame);
  Successors after_event(Id shared, Id frame, Id id, std::uint64_t value);
  /// Calls `visit(frame, successors)` for each that after_event() has given.
  template <class Visit>
  void for_each_after_event(Id shared, const Visit& visit) {
    after_event_[shared].for_each([&](const auto& key, const auto& next) { visit(key[0], next); });
  }

  /// Takes a whole state to `point` by a transition of `cpu`, and adds its steps to `schedule`. If
  /// it meets a violation first, it takes that instead.
  Violation follow(State& state, Cpu cpu, const Point& point, Schedule& schedule);

  [[nodiscard]] State state_of(Id shared, Id frame);
  /// How many transitions it has run the model for.
  [[nodiscard]] std::uint64_t learned() const { return learned_; }

 private:
  std::span<const Id> find_events(Id frame);
  Id event_for(const State& state, const Action& action);
  Id find_event(const State& state, const Action& action, const Statement& statement);
  Boundary boundary();
  Successors learn(const State& state, Cpu cpu, std::span<const Move> moves, Id event);

  Explorer* explorer_;
  Layout* layout_;
  std::deque<SyncEvent> events_;
  Arena<Successor> successors_;
  Arena<Receipt> receipt_lists_;
  Cache<1, std::span<const Receipt>> receipts_;
  /// By hart, window, owned memory and performance.
  std::map<std::array<Id, 4>, Id> event_ids_;
  Cache<5, Id> action_events_;
  std::vector<std::optional<std::span<const Id>>> frame_events_;
  Arena<Id> event_lists_;
  /// By event.
  Caches<1, Id> contexts_;
  Interner<Packed> context_ids_;
  /// By event.
  Caches<3, Answer> answers_;
  Caches<1, Successors> alone_;
  Caches<4, Successors> after_event_;
  std::uint64_t learned_ = 0;
};

}  // namespace flushproof::props::diagram
