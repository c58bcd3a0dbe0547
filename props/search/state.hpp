// A World as a few numbers. Each part of the machine and each thread is stored once, and what the
// model and the interpreter make of them is remembered, so most steps are table look-ups.
#pragma once

#include <flushproof/footprint.hpp>
#include <functional>
#include <memory>
#include <span>

#include "props/run/world.hpp"
#include "props/search/ids.hpp"

namespace flushproof::props {

class StateSpace;

using Backlogs = std::vector<Backlog<Concrete>>;

class State {
 public:
  // What step.hpp needs of a world.
  [[nodiscard]] Cpu cpus() const { return static_cast<Cpu>((ids_.size() - shared_parts) / 2); }
  [[nodiscard]] const Offer& offer(Cpu cpu) const;
  [[nodiscard]] const Hart<Concrete>& hart(Cpu cpu) const;
  [[nodiscard]] const Memory<Concrete>& memory() const;
  [[nodiscard]] const Paging<Concrete>& paging() const;
  [[nodiscard]] const Requests<Concrete>& requests() const;
  [[nodiscard]] const Backlogs& backlogs() const;
  [[nodiscard]] const Platform<>& platform() const;
  [[nodiscard]] const Tasks& tasks(Cpu cpu) const;
  [[nodiscard]] Budget& budget() const;
  [[nodiscard]] const System& system() const;
  Effect<> perform(Cpu cpu, const Offer& offer);
  void resume(Cpu cpu, std::uint64_t value);
  void interrupt(const Call& call);
  void edit_threads(Cpu a, Cpu b, const std::function<void(Thread&, Thread&)>& edit);
  [[nodiscard]] std::uint64_t fingerprint() const { return ids_.hash(); }
  friend bool operator==(const State& a, const State& b) { return a.ids_ == b.ids_; }

  [[nodiscard]] Id thread(Cpu cpu) const { return ids_[thread_part(cpu)]; }
  /// Thread::locks(), and a number for Thread::position().
  [[nodiscard]] const std::vector<Address>& locks(Cpu cpu) const;
  [[nodiscard]] Id position(Cpu cpu) const;
  /// Replaces the backlogs by what `edit` makes of them, which `key` must decide.
  void edit_backlogs(std::array<std::uint64_t, 2> key, const std::function<void(Backlogs&)>& edit);

  [[nodiscard]] std::span<const Id> ids() const { return ids_.all(); }
  [[nodiscard]] std::span<Id> ids() { return ids_.all(); }

  // For taking states apart and putting them together. Each set() gives the part's id.
  enum Part : std::uint8_t { memory_part, paging_part, requests_part, backlogs_part, shared_parts };
  static constexpr std::size_t hart_part(Cpu cpu) { return shared_parts + (2UL * cpu); }
  static constexpr std::size_t thread_part(Cpu cpu) { return hart_part(cpu) + 1; }
  [[nodiscard]] Id id(std::size_t part) const { return ids_[part]; }
  Id& id(std::size_t part) { return ids_[part]; }
  Id set(const Memory<Concrete>& memory);
  Id set(const Paging<Concrete>& paging);
  Id set(const Requests<Concrete>& requests);
  Id set(Cpu cpu, const Hart<Concrete>& hart);
  [[nodiscard]] Violation hazard(Cpu cpu) const;
  /// What the thread would come to if its offer gave `value`. No profile is told of it, so none may
  /// be measuring.
  [[nodiscard]] Packed imagine(Cpu cpu, std::uint64_t value) const;
  /// Good until the space is next used.
  [[nodiscard]] const Machine<>& machine() const;

 private:
  friend class StateSpace;

  explicit State(StateSpace& space) : space_(&space) {}

  StateSpace* space_;
  Ids<shared_parts + (2 * max_cpus)> ids_;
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

 private:
  friend class State;

  struct Operation {
    Id id = 0;
    Id issue = 0;
    Footprint touches{};
  };
  struct ThreadInfo {
    Offer offer;
    Operation operation;
    Tasks tasks;
    std::vector<Address> locks;
    Id position = 0;
  };
  /// The parts after an operation. Those outside its footprint mean nothing.
  struct Performed {
    Effect<> effect{};
    std::array<Id, State::shared_parts + 1> parts{};
  };

  /// What the ids stand for.
  struct Store {
    const Budget* budget;
    Interner<Memory<Concrete>> memories{*budget};
    Interner<Paging<Concrete>> pagings{*budget};
    Interner<Requests<Concrete>> requests{*budget};
    Interner<Backlogs> backlogs{*budget};
    Interner<Hart<Concrete>> harts{*budget};
    Interner<Op<>> operations{*budget};
    Interner<Packed> issues{*budget};
    Interner<Packed> positions{*budget};
    Interner<Packed> threads{*budget};
    StableList<ThreadInfo> thread_info{};
  };

  Id intern(const Thread& thread);
  Operation intern(const Offer& offer);
  [[nodiscard]] Thread thread(Id id) const { return {*system_, *budget_, store_->threads[id]}; }
  Machine<>& machine_of(const State& state);
  Performed perform(const State& state, Cpu cpu, const Offer& offer, const Footprint& touches);

  const System* system_;
  Budget* budget_;
  std::shared_ptr<Store> store_;

  Memo<4, Performed> performed_;
  Memo<2, Violation> hazards_;
  Memo<2, Id> resumed_;
  Memo<3, Id> interrupted_;
  Memo<3, Id> edited_;

  /// Where the model runs when nothing is remembered, and the ids of the parts that it holds.
  Machine<> machine_;
  std::array<std::optional<Id>, State::shared_parts> loaded_{};
};

inline const Offer& State::offer(Cpu cpu) const {
  return space_->store_->thread_info[thread(cpu)].offer;
}
inline const Hart<Concrete>& State::hart(Cpu cpu) const {
  return space_->store_->harts[ids_[hart_part(cpu)]];
}
inline const Memory<Concrete>& State::memory() const {
  return space_->store_->memories[ids_[memory_part]];
}
inline const Paging<Concrete>& State::paging() const {
  return space_->store_->pagings[ids_[paging_part]];
}
inline const Requests<Concrete>& State::requests() const {
  return space_->store_->requests[ids_[requests_part]];
}
inline const Backlogs& State::backlogs() const {
  return space_->store_->backlogs[ids_[backlogs_part]];
}
inline const Platform<>& State::platform() const { return space_->system_->platform; }
inline const Tasks& State::tasks(Cpu cpu) const {
  return space_->store_->thread_info[thread(cpu)].tasks;
}
inline const std::vector<Address>& State::locks(Cpu cpu) const {
  return space_->store_->thread_info[thread(cpu)].locks;
}
inline Id State::position(Cpu cpu) const {
  return space_->store_->thread_info[thread(cpu)].position;
}
inline const System& State::system() const { return *space_->system_; }
inline Budget& State::budget() const { return *space_->budget_; }

}  // namespace flushproof::props
