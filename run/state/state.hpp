// A World as a few numbers: the ids of a shared part's pieces, and of each CPU's. What the model
// and the interpreter make of those is remembered, so most steps are table look-ups.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <unordered_map>

#include "run/races/twin.hpp"
#include "run/state/graph.hpp"
#include "run/state/memo.hpp"
#include "run/state/parts.hpp"
#include "run/state/uses.hpp"
#include "run/world.hpp"

namespace flushproof::props {

class StateSpace;

/// A bit for each of the first pieces, by PieceIds::index().
using PieceSet = std::uint32_t;

constexpr PieceSet bit_for(std::size_t index) {
  return 1U << index % std::numeric_limits<PieceSet>::digits;
}

class State {
 public:
  // What step.hpp needs of a world. World says what each means.
  [[nodiscard]] Cpu cpus() const { return ids_.cpus(); }
  [[nodiscard]] const Statement& statement(Cpu cpu) const;
  [[nodiscard]] const Hart<Concrete>& hart(Cpu cpu) const;
  [[nodiscard]] const Requests<Concrete>& requests(Cpu cpu) const;
  [[nodiscard]] const Set<Concrete, Broadcast>& broadcasts(Cpu cpu) const;
  [[nodiscard]] const Backlog<Concrete>& backlog(Cpu cpu) const;
  [[nodiscard]] const std::vector<Drainable>& drainables(Cpu cpu) const;
  [[nodiscard]] std::uint64_t peek(const Extent& at) const;
  [[nodiscard]] bool has_paging_and_requests_of(const State& other) const;
  [[nodiscard]] const Platform<>& platform() const;
  [[nodiscard]] const Tasks& tasks(Cpu cpu) const;
  [[nodiscard]] Budget& budget() const;
  Effect<> perform(Cpu cpu, const Statement& statement);
  [[nodiscard]] const Statement& reordered(Cpu cpu, Timing timing, std::uint64_t number) const;
  [[nodiscard]] const Statement& draining(Cpu cpu, const Drainable& drained) const;
  void resume(Cpu cpu, std::uint64_t value, bool is_unsettled);
  void settle(Cpu cpu, Address name);
  void forget_pasts();
  void interrupt(const Call& call);
  void edit_threads(Cpu a, Cpu b, const std::function<void(Thread&, Thread&)>& edit);
  [[nodiscard]] std::uint64_t fingerprint() const { return ids_.hash(); }
  friend bool operator==(const State& a, const State& b) { return a.ids_ == b.ids_; }

  [[nodiscard]] const System& system() const;
  /// For the traits of the program's operations.
  [[nodiscard]] const Context& context() const;
  /// The model's access_of(). Searches ask at every step, so it is kept for the CPU's own
  /// statement.
  [[nodiscard]] std::optional<Access> access(Cpu cpu, const Statement& statement) const;
  [[nodiscard]] Id thread(Cpu cpu) const { return see(Piece::thread, cpu); }
  /// Thread::locks(), Thread::live_names(), and numbers for Thread::positions().
  [[nodiscard]] const Sources& live_names(Cpu cpu) const;
  [[nodiscard]] const std::vector<Address>& locks(Cpu cpu) const;
  [[nodiscard]] const std::vector<Id>& positions(Cpu cpu) const;
  [[nodiscard]] Id position(Cpu cpu) const { return positions(cpu).back(); }
  /// What the thread would come to if its statement gave `value`. No profile is told of it, so none
  /// may be measuring.
  [[nodiscard]] Packed imagine(Cpu cpu, std::uint64_t value) const;
  [[nodiscard]] Violation hazard(Cpu cpu) const;
  /// Whether something in its window is in the way of its statement.
  [[nodiscard]] bool is_held(Cpu cpu) const;

  // These add nothing to StateSpace::seen(). search/explicit/turns.cpp allows for each use of them.
  /// Whether it is in fp_setup or fp_final, which come before and after all the rest.
  [[nodiscard]] bool is_alone() const;
  [[nodiscard]] const std::vector<Id>& glance_at_positions(Cpu cpu) const;
  [[nodiscard]] std::span<const Buffered> glance_at_window(Cpu cpu) const;
  [[nodiscard]] bool has_same(Piece piece, Cpu cpu, const State& other) const {
    return ids_.of(piece, cpu) == other.ids_.of(piece, cpu);
  }
  /// Pieces of different states of one space can be mixed freely.
  [[nodiscard]] const PieceIds& pieces() const { return ids_; }
  PieceIds& pieces() { return ids_; }
  /// The bits that no CPU owns.
  [[nodiscard]] Memory<Concrete> shared_memory() const;
  [[nodiscard]] const Pool<Concrete>& pool() const;
  /// Equal for statements that do the same, whatever their place in the code.
  [[nodiscard]] Id performance(Cpu cpu, const Statement& statement) const;

  /// Good until the space is next used.
  [[nodiscard]] const Machine<>& machine() const;
  void edit_machine(const std::function<void(Machine<>&)>& edit);
  /// The result is remembered, so `key` and the backlog must decide it. No key begins with 0.
  template <class Edit>
  void edit_backlog(Cpu cpu, std::array<std::uint64_t, 2> key, const Edit& edit);

 private:
  friend class StateSpace;

  State(StateSpace& space, PieceIds ids) : space_(&space), ids_(std::move(ids)) {}

  /// The id of a piece that is to be read or changed.
  template <class... Which>
  Id see(Which... which) const;
  void see_all() const;

  StateSpace* space_;
  PieceIds ids_;
};

/// Works out and remembers what steps do, for one thread.
class StateSpace {
 public:
  StateSpace(const System& system, Budget& budget);

  /// For another thread. Ids mean the same in both.
  StateSpace(const StateSpace& other, const System& system, Budget& budget);

  State intern(const World& world);
  /// The same state, from another space with the same ids.
  State adopt(State state);
  /// Divides memory anew. Of the states so far, only the one that it gives may still be used.
  State redivide(const State& state, const Ownership& ownership);

  /// Is shown each state that an operation leaves with more changed than memory and harts.
  using Watcher = std::function<void(const State&)>;
  void watch(Watcher watcher) { watcher_ = std::move(watcher); }

  /// The pieces that its states have been asked about, since that was last set to none.
  PieceSet& seen() { return seen_; }

  /// Both are of all spaces with these ids, none of which may be in use meanwhile.
  [[nodiscard]] ThreadGraph graph() const;
  [[nodiscard]] const Uses& uses() const { return store_->uses; }
  /// What the numbers of State::positions() stand for.
  [[nodiscard]] std::vector<std::uint64_t> positions() const;
  /// Gives them the numbers that they had in another space. It must have none yet.
  void number(std::span<const std::uint64_t> positions);

 private:
  friend class State;

  /// An operation, with who performs it and how.
  struct Performance {
    BOOST_HANA_DEFINE_STRUCT(Performance,
        (Cpu, cpu),
        (Op<>, operation),
        (Packed, issue));
  };
  struct ThreadInfo {
    Statement statement;
    Id performance = 0;
    std::optional<Access> access;
    Tasks tasks;
    std::vector<Address> locks;
    Sources live_names;
    std::vector<Id> positions;
  };
  /// A statement that no thread stops at: a drain, or an access with another timing.
  struct Variant {
    Statement statement;
    Id performance = 0;
    Footprint footprint;
  };
  using VariantKey = std::array<std::uint64_t, 3>;
  struct HashOfKey {
    std::size_t operator()(const VariantKey& key) const {
      return hash_mix(hash_mix(hash_mix(1, key[0]), key[1]), key[2]);
    }
  };
  /// What the ids stand for.
  struct Store {
    explicit Store(const Budget& limits) : budget(&limits) {}

    const Budget* budget;
    PieceStore pieces{budget};
    Interner<Performance> performances{*budget};
    Interner<std::uint64_t> positions{*budget};
    Interner<Packed> threads{*budget};
    StableList<ThreadInfo> thread_info{};
    /// For the next two.
    std::mutex mutex{};
    /// By the two threads.
    std::unordered_map<std::uint64_t, Link> links{};
    Uses uses{};
    TwinThreads twins{};
  };
  /// A function of some pieces, for a PieceMemo. It is 0 until it has been worked out.
  struct Dependence {
    Id function = 0;
    std::vector<std::uint16_t> places;
    PieceSet pieces = 0;
  };

  StateSpace(std::shared_ptr<Store> store, const System& system, Budget& budget);

  Id intern(const Thread& thread);
  void link(Id from, Id to, Link link);
  /// What thread `from` comes to. `resumes` says that the edit carries out its statement.
  Id edited(Id from, Link link, const std::function<void(Thread&)>& edit, bool resumes = false);
  Id intern(Cpu cpu, const Statement& statement, Packed distinction = {});
  [[nodiscard]] Thread thread(Id id) const { return {*system_, *budget_, store_->threads[id]}; }
  [[nodiscard]] const ThreadInfo& info(const State& state, Cpu cpu) const {
    return store_->thread_info[state.thread(cpu)];
  }

  // perform.cpp.
  /// The room that an Effect takes in a memo.
  static constexpr std::size_t effect_ids = 3;
  Dependence dependence_on(const Footprint& parts, const PieceIds& ids, Cpu cpu);
  void work_out(const State& state, Cpu cpu, const Statement& statement,
                const Dependence& dependence, Id* result);

  const System* system_;
  Budget* budget_;
  Context context_;
  std::shared_ptr<Store> store_;
  /// Where the model runs when nothing is remembered.
  Assembler assembler_;
  Watcher watcher_;

  PieceSet seen_ = 0;
  Id functions_ = 0;
  /// By performance.
  std::vector<Dependence> performed_on_;
  /// By CPU, and by whether all other MMUs count.
  std::vector<std::array<Dependence, 2>> hazards_on_;
  std::unordered_map<VariantKey, Variant, HashOfKey> variants_;
  const Variant* last_variant_ = nullptr;
  PieceMemo performed_;
  PieceMemo hazards_;
  Memo<2, Id> resumed_;
  Memo<3, Id> interrupted_;
  Memo<3, Id> edited_;
  Memo<1, bool> held_;
  /// By backlog.
  std::deque<std::optional<std::vector<Drainable>>> drainables_;
};

template <class... Which>
Id State::see(Which... which) const {
  const std::size_t index = ids_.index(which...);
  space_->seen_ |= bit_for(index);
  return ids_.all()[index];
}
inline bool State::is_alone() const {
  const Stage stage = space_->store_->thread_info[ids_.of(Piece::thread, 0)].statement.stage;
  return stage == Stage::setup || stage == Stage::final;
}
inline const std::vector<Id>& State::glance_at_positions(Cpu cpu) const {
  return space_->store_->thread_info[ids_.of(Piece::thread, cpu)].positions;
}
inline std::span<const Buffered> State::glance_at_window(Cpu cpu) const {
  return space_->store_->pieces.backlogs[ids_.of(Piece::backlog, cpu)].buffer;
}
inline const Statement& State::statement(Cpu cpu) const {
  return space_->info(*this, cpu).statement;
}
inline const Hart<Concrete>& State::hart(Cpu cpu) const {
  return space_->store_->pieces.harts[see(Piece::hart, cpu)];
}
inline const Requests<Concrete>& State::requests(Cpu cpu) const {
  return space_->store_->pieces.inboxes[see(Piece::inbox, cpu)].requests;
}
inline const Set<Concrete, Broadcast>& State::broadcasts(Cpu cpu) const {
  return space_->store_->pieces.inboxes[see(Piece::inbox, cpu)].broadcasts;
}
inline const Backlog<Concrete>& State::backlog(Cpu cpu) const {
  return space_->store_->pieces.backlogs[see(Piece::backlog, cpu)];
}
inline Memory<Concrete> State::shared_memory() const {
  Memory<Concrete> memory{};
  space_->store_->pieces.memories.read(see(SharedPiece::memory), memory);
  return memory;
}
inline const Pool<Concrete>& State::pool() const {
  return space_->store_->pieces.tables[see(SharedPiece::tables)].pool;
}
inline const Sources& State::live_names(Cpu cpu) const {
  return space_->info(*this, cpu).live_names;
}
inline Id State::performance(Cpu cpu, const Statement& statement) const {
  const auto& own = space_->info(*this, cpu);
  if (&statement == &own.statement) return own.performance;
  const auto* variant = space_->last_variant_;
  if (variant != nullptr && &statement == &variant->statement) return variant->performance;
  return space_->intern(cpu, statement);
}
template <class Edit>
void State::edit_backlog(Cpu cpu, std::array<std::uint64_t, 2> key, const Edit& edit) {
  ids_.of(Piece::backlog, cpu) =
      space_->edited_.get({see(Piece::backlog, cpu), key[0], key[1]}, [&] {
        Backlog<Concrete> edited = backlog(cpu);
        edit(edited);
        return space_->store_->pieces.backlogs.intern(edited);
      });
}
inline const Platform<>& State::platform() const { return space_->system_->platform; }
inline const Tasks& State::tasks(Cpu cpu) const { return space_->info(*this, cpu).tasks; }
inline const std::vector<Address>& State::locks(Cpu cpu) const {
  return space_->info(*this, cpu).locks;
}
inline const std::vector<Id>& State::positions(Cpu cpu) const {
  return space_->info(*this, cpu).positions;
}
inline const System& State::system() const { return *space_->system_; }
inline std::optional<Access> State::access(Cpu cpu, const Statement& statement) const {
  const auto& own = space_->info(*this, cpu);
  return &statement == &own.statement ? own.access : access_of<Concrete>(statement.op);
}
inline const Context& State::context() const { return space_->context_; }
inline Budget& State::budget() const { return *space_->budget_; }

}  // namespace flushproof::props
