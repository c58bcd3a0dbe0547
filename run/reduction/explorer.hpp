// What both engines stand on: the start state, and transitions of several fused steps.
// ir/reduction.hpp says why fusing them loses nothing.
#pragma once

#include "ir/outcome.hpp"
#include "run/reduction/classifier.hpp"
#include "run/reduction/contention.hpp"
#include "run/reduction/reordering.hpp"
#include "run/state/state.hpp"
#include "run/step.hpp"

namespace flushproof::props {

struct Transition {
  StepResult result;
  /// It has stopped before a choice, with nothing visible done yet, and may go on with any answer.
  bool open = false;
};

/// Whether a transition must end before this step of its CPU.
using Boundary = std::function<bool(const State&, const Action&)>;

/// What is kept of a block while it is open.
struct Opening {
  /// Where its context stood, if that is for Contention to judge by.
  std::optional<Id> position{};
  /// How often it has been open.
  unsigned choices = 0;
  unsigned accesses = 0;
};

/// A transition of that thread has rested on a claim.
struct Relied {
  Id thread = 0;
  Topic topic = 0;
};

/// Thrown when a counterexample needs System::repeats_kept to be higher, or is none.
struct TooCoarse {};

class Explorer {
 public:
  ~Explorer() = default;
  Explorer(const Explorer&) = delete;
  Explorer& operator=(const Explorer&) = delete;
  Explorer(Explorer&&) = delete;
  Explorer& operator=(Explorer&&) = delete;
  /// Covers and bounds are noted in `outcome` as they are met.
  Explorer(const System& system, Budget& budget, Fusion fusion, Outcome& outcome);
  /// Begins with all that `leader` knows, and has the same ids. It may run on another thread.
  Explorer(const Explorer& leader, const System& system, Budget& budget, Outcome& outcome);

  [[nodiscard]] const System& system() const { return *system_; }
  /// After the part of set-up that has no choice in it.
  [[nodiscard]] const State& start() const { return start_; }
  [[nodiscard]] const Schedule& boot_steps() const { return boot_steps_; }

  /// Divides memory anew among the parts of a state. All states but start() are void after that.
  void redivide(const Ownership& ownership) { start_ = space_.redivide(start_, ownership); }

  void watch(StateSpace::Watcher watcher) { space_.watch(std::move(watcher)); }

  /// Whether transitions so far were made on a guess that has proved wrong. A wrong Sharing
  /// changes the steps themselves, so that throws.
  [[nodiscard]] bool claim_broken();
  /// Whether no state that it has come to can be kept.
  [[nodiscard]] bool claims_are_void();
  /// Of the other broken claims, which no longer count as that.
  std::vector<Topic> take_refuted();
  void withdraw_claims();
  /// Of accesses, claims, covers and bounds. Two that know the same make the same transitions.
  [[nodiscard]] bool knows_same_as(const Explorer& other) const;
  void learn_from(const Explorer& other);
  /// In System::lessons.
  void leave_lessons() const;
  /// To wait for a lock is to use it, even if it is never seen free.
  void note_wait(const State& state, Cpu cpu);
  [[nodiscard]] bool reduces() const { return fusion_ == Fusion::optimistic; }
  [[nodiscard]] bool has_concluded() const { return outcome_->counterexample.has_value(); }
  Reordering& reordering() { return reordering_; }
  /// Whether it learns Contention and Exposure, which need whole states. Diagrams have none.
  void study_whole_states(bool studies);
  [[nodiscard]] bool studies_whole_states() const { return contention_.has_value(); }
  [[nodiscard]] bool has_rehearsed() const { return has_rehearsed_; }
  void note_rehearsal() { has_rehearsed_ = true; }

  /// `move` is one of `all_moves`.
  Offers offers(const State& state, Cpu cpu, Move move) {
    if (memory() != MemoryModel::sc && move == Move::run)
      return reordering_.of_statement(state, cpu);
    if (move == Move::drain && !window_of(state, cpu).empty())
      return reordering_.of_window(state, cpu);
    return {{cpu, move, 0}, options(state, cpu, move)};
  }

  /// Takes `action`, and the steps of its CPU that fuse with it. Appends them to `path`, and the
  /// covers that they reach to `covers`.
  Transition advance(State& state, Action action, Schedule& path,
                     std::vector<std::uint32_t>& covers, const Boundary& boundary = {},
                     std::optional<Id> opened_at = {});

  /// Calls `visit(next, result)` for each transition that begins with one of `firsts`, a blocked
  /// one too, and counts its covers. Stops if that gives true, with the transition's steps added to
  /// `path`.
  template <class Visit>
  bool branch(const State& state, const Offers& firsts, Schedule& path, const Visit& visit,
              const Boundary& boundary = {}, const Opening& opening = {}) {
    // Choices that come together again are better merged by the table of states. Of the ways to
    // run an access only one can be open, so there the limit only ends a loop.
    constexpr unsigned most_choices = 3;
    constexpr unsigned most_accesses = 24;
    const std::size_t length = path.size();
    for (std::uint64_t index = 0; index < firsts.size(); ++index) {
      budget_->poll();
      State next = state;
      const Action first = firsts[index];
      const Transition transition = advance(next, first, path, covers_, boundary, opening.position);
      count(covers_);
      covers_.clear();
      Opening deeper = opening;
      ++(next.statement(first.cpu).kind == Statement::Kind::choice ? deeper.choices
                                                                   : deeper.accesses);
      if (transition.open && deeper.choices <= most_choices && deeper.accesses <= most_accesses
              ? branch(next, offers(next, first.cpu, Move::run), path, visit, boundary, deeper)
              : visit(next, transition.result)) {
        return true;
      }
      path.resize(length);
    }
    return false;
  }

  /// The same for every move of `cpu`. It adds what they rest on to `relied`.
  template <class Visit>
  bool for_each_successor(const State& state, Cpu cpu, Schedule& path, std::vector<Relied>& relied,
                          const Visit& visit) {
    path.clear();
    const auto unless_blocked = [&](const State& next, const StepResult& result) {
      return result.status != Status::blocked && visit(next, result);
    };
    for_each_claims([](Claims& claims) { claims.begin_list(); });
    for (const Move move : all_moves) {
      if (move == Move::arrive && !moves_tasks_) continue;
      Opening opening;
      if (contention_ && move == Move::run) opening.position = state.position(cpu);
      if (branch(state, offers(state, cpu, move), path, unless_blocked, {}, opening)) return true;
    }
    for_each_claims([&](Claims& claims) {
      for (const Topic topic : claims.end_list()) relied.push_back({state.thread(cpu), topic});
    });
    return false;
  }

  /// From now on it notes which pieces the transitions look at, and their contacts.
  void begin_turn() {
    space_.seen() = 0;
    reordering_.contacts().begin_list();
  }
  PieceSet pieces_seen() { return space_.seen(); }
  const std::vector<Contact>& contacts() { return reordering_.contacts().end_list(); }
  /// Learns from a transition that is not made again, as it has seen no piece that differs here.
  void note_contact(const State& state, Cpu cpu, const Contact& contact);

  /// Each cover counts once per run.
  void begin_run();
  void count(const std::vector<std::uint32_t>& covers);

  /// Minimises a path from start(), replays it, and makes it the outcome's counterexample. Throws
  /// TooCoarse.
  void conclude(const Schedule& path, Violation kind);
  /// The same for one finding among others, whose Symptom it keeps.
  void add_finding(const Schedule& path, Violation kind);

  // Once a search is over.
  [[nodiscard]] ThreadGraph graph() const { return space_.graph(); }
  /// Tells the outcome whether the runs have checked anything.
  void judge_vacuity();

 private:
  template <class Visit>
  void for_each_claims(const Visit& visit) {
    visit(classifier_.privacy().claims());
    reordering_.for_each_claims(visit);
    if (contention_) visit(contention_->claims());
  }
  [[nodiscard]] unsigned sharing_version() const;
  void take_lessons();
  State boot();
  Counterexample counterexample_for(const Schedule& path, Violation kind, bool keeps_ends);
  void require_right_sharing() const;
  void note_write(const State& state, Cpu cpu, const Extent& at);
  void note_bound(const std::string& bound);
  [[nodiscard]] MemoryModel memory() const { return system_->platform.memory; }
  bool is_calm(const State& state, const Action& action, Id opened_at);
  StepResult step(State& state, const Action& action, std::vector<std::uint32_t>& covers,
                  Mover& moves, bool spares_first);
  StepResult step(State& state, const Action& action, std::vector<std::uint32_t>& covers,
                  Mover& moves, bool spares_first, Reordering::Notes* notes);
  [[nodiscard]] bool may_be_idle(const Statement& statement) const {
    return skips_idle_flushes_ && tlb_flush_in(statement);
  }
  StepResult flush(State& state, const Action& action, std::vector<std::uint32_t>& covers,
                   Mover& moves, Schedule& receipts);
  StepResult step_in_block(State& state, const Action& action, bool is_first,
                           std::optional<Id> opened_at, std::vector<std::uint32_t>& covers,
                           Mover& moves, Schedule& receipts);
  std::optional<Action> drain_after(const State& before, const Action& action, const State& state);
  bool is_too_late(const Block& block, const State& state, const Action& action);
  static bool meets(const Boundary& boundary, const State& state, const Offers& next);
  static bool finish_if_idle(State& state, const State& before, Schedule& path);
  [[nodiscard]] bool must_end_at(const State& state, Cpu cpu, bool paused, bool locked) const;

  const System* system_;
  Budget* budget_;
  Fusion fusion_;
  Outcome* outcome_;
  bool moves_tasks_;
  /// That needs whole states, so it is not passed on to a copy, which may serve diagrams.
  bool skips_idle_flushes_ = false;
  Classifier classifier_;
  Reordering reordering_;
  std::optional<Contention> contention_;
  bool has_rehearsed_ = false;
  std::vector<bool> hit_in_run_;
  std::vector<bool> hit_at_boot_;
  std::vector<std::uint32_t> covers_;
  Schedule boot_steps_;
  StateSpace space_;
  State start_;
};

}  // namespace flushproof::props
