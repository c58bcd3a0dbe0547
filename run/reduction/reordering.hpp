// Which of the reorderings that `tso` and `weak` allow a search has to try. docs/architecture.md
// says why the others lose nothing.
#pragma once

#include "run/reduction/classifier.hpp"
#include "run/reduction/contacts.hpp"
#include "run/reduction/demand.hpp"
#include "run/reduction/exposure.hpp"
#include "run/reduction/guesses.hpp"
#include "run/step.hpp"

namespace flushproof::props {

/// The actions that a search tries for one move of one CPU.
class Offers {
 public:
  Offers() = default;
  /// Those from `first` on, by their choice.
  Offers(const Action& first, std::uint64_t count) : first_(first), count_(count) {}

  void add(const Action& action) {
    if (count_ == 0 && others_.empty()) {
      *this = {action, 1};
    } else {
      others_.push_back(action);
    }
  }
  [[nodiscard]] std::uint64_t size() const { return count_ + others_.size(); }
  [[nodiscard]] Action operator[](std::uint64_t index) const {
    return index < count_ ? Action{first_.cpu, first_.move, first_.choice + index}
                          : others_[index - count_];
  }

 private:
  Action first_{};
  std::uint64_t count_ = 0;
  Schedule others_;
};

/// Whether the step does nothing that another CPU could notice, as all of it is left in the window.
inline bool only_fills_window(const Action& action, const Statement& statement) {
  if (action.move != Move::late) return action.move == Move::guess;
  const auto* update = statement.as<op::Update<>>();
  return statement.as<op::Store<>>() != nullptr ||
         (update != nullptr && update->order >= Order::no_return);
}

class Reordering {
 public:
  /// What one step has come to so far.
  struct Notes {
    State before;
    Action action{};
    Demand::Edge edge{};
    bool is_first = true;
    /// Of its first statement, if that is an access.
    Sight sight = Sight::racy;
    /// How many of the window's reads it has shown to be late.
    std::ptrdiff_t overtaken = 0;
    bool may_overtake = false;
    /// It says how early later loads can be, or keeps other things back too.
    bool orders = false;
    bool holds_back = false;
    bool writes = false;
  };

  /// What it has learned, and claimed.
  struct Knowledge {
    Demand demand;
    Guesses guesses;
    std::optional<Exposure> exposure;
    bool records_accesses = false;
    /// The CPUs whose handlers leave anything in the window, or can pass what is there. And those
    /// that were said not to.
    CpuSet reordering_handlers = 0;
    CpuSet denied_handlers = 0;
    Claims claims;
  };

  Reordering(const System& system, Fusion fusion, Classifier& classifier)
      : system_(&system), fusion_(fusion), classifier_(&classifier) {}

  // offers.cpp.
  Offers of_statement(const State& state, Cpu cpu);
  /// A search that reorders nothing is quick, and teaches most of what a full one needs to know. If
  /// it finds nothing, that is no verdict.
  void keep_in_order(bool keeps) { known_.demand.only_listen(keeps); }
  /// It is learned only if it is set.
  std::optional<Exposure>& exposure() { return known_.exposure; }
  Contacts& contacts() { return contacts_; }
  /// Random runs seldom get far with a guess, so only some of them make any.
  void allow_guesses(bool allow) { may_guess_ = allow; }

  // drains.cpp.
  Offers of_window(const State& state, Cpu cpu);
  /// A drain that moves left, and so may as well come now.
  [[nodiscard]] std::optional<Action> due_drain(const State& state, Cpu cpu) const;
  /// If `drain` has taken `before`'s oldest hidden store, and freed nothing, the drain of the next.
  std::optional<Action> further_drain(const State& before, const Action& drain, const State& state);

  // reordering.cpp: what is learned from a step, and done after it.
  [[nodiscard]] static Notes begin(const State& state, const Action& action);
  void note(Notes& notes, const State& state, const Statement& statement, std::uint64_t value);
  /// Gives what the step's reordering takes away from how it moves.
  Mover finish(Notes& notes, State& state, StepResult& result);
  void note_wait(const State& state, Cpu cpu);

  // pruning.cpp.
  /// Drops the old values that no load will need. `state` is one operation on from `before`.
  void prune(State& state, const State& before);
  CpuSet keepers(Address word) { return reduces() ? known_.demand.keepers(word) : every; }

  template <class Visit>
  void for_each_claims(const Visit& visit) {
    visit(known_.claims);
    visit(known_.demand.claims());
    visit(known_.guesses.claims());
    if (known_.exposure) visit(known_.exposure->claims());
  }
  void withdraw_claims();
  [[nodiscard]] bool knows_same_as(const Reordering& other) const;
  [[nodiscard]] const Knowledge& knowledge() const { return known_; }
  void learn(const Knowledge& knowledge);

 private:
  /// The bits of Buffered::tag.
  enum Tag : std::uint8_t {
    unobserved_item = 1,  ///< its drain moves left
    probe = 2,            ///< it is the guess that memory stays as it was
    other_guess = 4,      ///< it has a probe, and so teaches nothing
  };
  /// The first half of a key for State::edit_backlog().
  enum Edit : std::uint8_t { tagging = 1, overtaking, pruning, guessing };
  struct Pruning {
    /// The CPU has stood still, and had no past before.
    bool is_fresh = false;
    bool ends_in_blank = false;
  };

  static constexpr Topic of_handlers = every;
  /// The words that stand for the marks in a past, to Demand.
  static constexpr Address word_for(Past::Kind mark) { return static_cast<Address>(mark); }
  [[nodiscard]] bool reduces() const { return fusion_ == Fusion::optimistic; }

  void offer_all(const State& state, Cpu cpu, const Asked& asked, Offers& offers);
  void offer_write(const State& state, Cpu cpu, const Asked& asked, Sight sight, Offers& offers);
  void offer_read(const State& state, Cpu cpu, const Asked& asked, Sight sight, Offers& offers);
  void offer_guesses(const State& state, Cpu cpu, const Extent& at, Offers& offers);
  bool is_needed_at_once(const State& state, Cpu cpu, const Extent& at);
  [[nodiscard]] bool has_own_probe(const Statement& statement) const;
  void tag_guess(const Notes& notes, State& state);
  static bool is_ahead_of_memory(const State& state, Cpu cpu);
  bool is_worth_queueing(const State& state, Cpu cpu);

  static bool is_unused(const State& state, Cpu cpu, std::size_t index);
  bool has_to_wait(const State& state, Cpu cpu);
  bool is_hidden(const Buffered& item) {
    return known_.exposure && known_.exposure->is_hidden(item);
  }
  std::optional<Action> oldest_hidden_drain(const State& state, Cpu cpu);
  std::vector<FenceSets> held_up(const State& state, Cpu cpu);
  bool is_awaited_alone(const State& state, Cpu cpu, std::size_t index);
  bool are_stores_awaited(const State& state, Cpu cpu);

  void note_exposure(const State& state, Cpu cpu, const Statement& statement);
  void refuse_if_torn(const Notes& notes, const State& state, const Statement& statement);
  void note_needs(const Notes& notes, const Statement& statement, const Extent& at,
                  const Annotation& how, Sight sight);
  void note_access(Notes& notes, const State& state, const Statement& statement, Asked asked,
                   std::uint64_t value);
  void note_other(Notes& notes, const State& state, const Statement& statement);
  void note_passer(Notes& notes, Kinds of_writes, Kinds of_reads, Address cell);
  void note_barrier(Notes& notes, const FenceSets& sets, bool follows_own);
  void mark_window(const Notes& notes, State& state);
  bool is_hopeless(const State& state, Cpu cpu);
  bool handlers_reorder(Cpu cpu);
  bool may_be_passed_by_handler(const State& state, Cpu cpu);
  Mover mover_of(const Notes& notes, const State& state);

  void prune(Backlog<Concrete>& backlog, const State& state, Cpu cpu, Pruning how);

  const System* system_;
  Fusion fusion_;
  Classifier* classifier_;
  Knowledge known_;
  Contacts contacts_;
  bool may_guess_ = true;
};

}  // namespace flushproof::props
