// The interpreter of one CPU's code. It runs until the code needs something of the machine or the
// scheduler, and stops at that statement.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "ir/meaning.hpp"
#include "ir/value.hpp"
#include "run/budget.hpp"
#include "run/profile.hpp"
#include "run/system.hpp"

namespace flushproof::props {

/// All that decides a thread's future, and nothing else: equal threads pack alike.
using Packed = std::vector<std::uint64_t>;

/// What the scheduler needs to know of the tasks on one CPU.
struct Tasks {
  /// The running one has a move left, and is at a point where it may use it.
  bool may_move = false;
  /// The running one has interrupted another, which has not returned.
  bool preempts = false;
  /// The running one has returned, or there is none.
  bool idle = false;
  /// How many have left this CPU, and are on no other yet.
  std::uint32_t departed = 0;
  /// Of the code that is running, through all of its callers.
  InLoop loop = InLoop::none;

  /// It has nothing to finish.
  [[nodiscard]] bool rests() const { return idle || loop == InLoop::endless; }
  friend bool operator==(const Tasks&, const Tasks&) = default;
};

class Thread {
 public:
  /// About to begin.
  Thread(const System& system, Budget& budget, Cpu cpu);
  /// Its statement() is not set until it has been resumed, interrupted or restated.
  Thread(const System& system, Budget& budget, const Packed& packed);

  [[nodiscard]] const Statement& statement() const { return statement_; }
  [[nodiscard]] Cpu cpu() const { return cpu_; }
  [[nodiscard]] Packed pack() const;
  /// That and the kind of its statement, as a fault can leave a thread as it was.
  [[nodiscard]] Packed identity() const;

  /// The statement has been carried out, with this result. `is_unsettled` is Effect::unsettled.
  void resume(std::uint64_t value, bool is_unsettled = false);
  /// What was left in the window under that name has taken effect, as it was guessed to.
  void settle(Address name);
  void interrupt(const Call& call);
  /// Sets statement(), after it was unpacked.
  void restate() { run(); }
  /// Drops all that it was doing, and idles.
  void halt();

  /// For the task and then each handler above it: a hash of where it is in the code, and of its
  /// registers, whatever they depend on.
  [[nodiscard]] std::vector<std::uint64_t> positions() const;
  /// The locks that the running context has taken with acquire ordering, and not stored to since.
  [[nodiscard]] std::vector<Address> locks() const;

  /// The names of the reads that anything still depends on.
  [[nodiscard]] Sources live_names() const;

  // migration.cpp: tasks that change CPU. `mode` is the hart's, from before it was switched.
  [[nodiscard]] Tasks tasks() const;
  void stop_to_move(const Hart<Concrete>& mode);
  void take_over(Thread& from, std::size_t index, const Hart<Concrete>& mode);

 private:
  struct Frame {
    std::uint32_t function = 0;
    std::uint32_t pc = 0;
    /// Of its first register.
    std::size_t base = 0;
    /// Other than `task` for the outermost frame of a handler.
    Level entered_as = Level::task;
    /// It is the outermost frame of a move, which interrupts the one below as a handler does.
    bool is_move = false;
  };

  /// What fp_migratable() has said, and how far the task has got with it.
  struct Mobility {
    std::uint64_t moves = 0;
    /// The function that makes a move, and its arguments.
    std::array<Address, 3> call{};
    /// While there are any, it stays where it is.
    std::uint64_t pins = 0;
    /// During a move: the mode to go back to.
    Hart<Concrete> mode{};
  };

  /// An assertion that has failed on a guess, and counts once that has proved right.
  struct Doom {
    Location where{};
    std::uint32_t function = no_index;
    Sources awaited{};
  };

  /// The sources of some bytes that it has stored.
  struct Stored {
    std::uint64_t size = 0;
    Sources sources{};
  };

  struct Preempted {
    Packed task;
    Hart<Concrete> mode{};
    bool has_returned = false;
  };

  // packing.cpp.
  using Reader = Packed::const_iterator;
  [[nodiscard]] Packed pack_task() const;
  void unpack_task(Reader word);

  // thread.cpp: control flow.
  void run();
  std::optional<Statement> execute(const Instruction& instruction);
  std::optional<Statement> jump(std::uint32_t target);
  std::optional<Statement> call(const Instruction& instruction);
  std::optional<Statement> leave(const Instruction& instruction);
  void push(std::uint32_t function, Level entered_as);
  void pop();
  void begin();
  void complete(Value<> result, Sources sources = {});
  void end_task();
  void locate(Statement& statement) const;
  [[noreturn]] void refuse(const std::string& message, const std::string& undefined = "") const;

  // primitives.cpp: what the scenario API asks of the machine.
  std::optional<Statement> primitive(const Instruction& instruction);
  std::optional<Statement> access(const Instruction& instruction);
  std::optional<Statement> private_access(const Instruction& instruction, const Extent& at);
  [[nodiscard]] bool is_live(const Extent& at, const Cells<Concrete>& marks) const;
  [[nodiscard]] Op<> access_to(const Instruction& instruction, const Extent& at) const;
  std::optional<Statement> local(const Instruction& instruction);
  std::optional<Statement> give(std::uint64_t result, Sources sources = {});
  void complete_statement(const Instruction& current, std::uint64_t result, bool is_unsettled);
  void note_locks(const Instruction& access, Address address);

  // keeping.cpp: accesses that race with nothing.
  /// If so, it has been carried out.
  bool serves_itself(const Instruction& instruction, const Extent& at);
  bool keeps_local(const Extent& at, bool needs_machine);

  // accounts.cpp: what the system's profile is told about costs.
  [[nodiscard]] std::size_t context_floor() const;
  void charge_statement();
  void settle_ledger();

  // migration.cpp.
  std::optional<Statement> mobility(const Instruction& instruction);
  [[nodiscard]] bool may_move() const;
  [[nodiscard]] Statement back_to_preempted(Handover handover) const;
  void resume_preempted();
  void depart();

  // sources.cpp: which loads each value came from. Only `weak` needs to know.
  [[nodiscard]] bool tracks_sources() const {
    return system_->platform.memory == MemoryModel::weak && stage_ != Stage::setup &&
           stage_ != Stage::final;
  }
  [[nodiscard]] Sources sources_of(std::span<const Operand> operands) const;
  [[nodiscard]] Sources sources_of_result(const Instruction& pure) const;
  void pass_sources(std::size_t to_register, Sources sources);
  Sources access_local_sources(const Instruction& access, const Extent& at);
  Sources picks_through_memory(const Instruction& access, Address address);
  [[nodiscard]] Address name_for_read(const Instruction& access, Address address) const;
  void add_dependencies(const Instruction& access, const Extent& at, Issue& issue) const;
  Sources note_read(const Instruction& access, Address address, bool is_unsettled);
  void forget_sources(const std::function<bool(Address)>& is_gone);
  void pass_read_barrier();
  [[nodiscard]] Sources unsettled_among(std::span<const Operand> operands) const;
  std::optional<Statement> steer_by(std::span<const Operand> operands, bool is_read = false);
  std::optional<Statement> check_guess(const Instruction& check);

  [[nodiscard]] const Program& program() const { return *system_->program; }
  [[nodiscard]] const Instruction& instruction_of(const Frame& frame) const {
    return program().functions[frame.function].code[frame.pc];
  }
  [[nodiscard]] Value<> value(const Operand& operand) const {
    if (operand.kind == Operand::Kind::reg) return registers_[frames_.back().base + operand.value];
    return operand.kind == Operand::Kind::constant ? Value<>{operand.value, 0} : Value<>{};
  }
  /// A value that something depends on.
  [[nodiscard]] std::uint64_t defined(const Operand& operand) const;
  [[nodiscard]] Level level() const;
  [[nodiscard]] std::uint64_t site() const {
    return std::uint64_t{frames_.back().function} << 32 | frames_.back().pc;
  }

  const System* system_;
  Budget* budget_;
  Cpu cpu_ = 0;
  std::vector<Preempted> preempted_;
  std::vector<Packed> departed_;

  // The running task, with its handlers.
  /// Its own CPU, which names it and its stack.
  Cpu task_ = 0;
  Stage stage_ = Stage::main;
  std::vector<Frame> frames_;
  std::vector<Value<>> registers_;
  PrivateCells<> locals_{};
  /// In a race: how the words that it alone uses differ from what set-up left there.
  Cells<Concrete> kept_;
  /// A bit per level: it has accessed such a word since its last statement. What would have been
  /// attached to that access is then a step.
  std::uint64_t has_stepped_ = 0;
  /// With --unwind: the rounds so far, for each fp_repeat().
  Cells<Concrete> rounds_;
  Mobility mobility_;
  std::vector<std::pair<Level, Address>> locks_;
  std::map<std::size_t, Sources> register_sources_;
  std::map<Address, Stored> local_sources_;
  /// The names that are still in the window.
  Sources unsettled_;
  /// Those of them that it has gone past a branch or an address with.
  Sources behind_;
  /// Issue::control, for the next operation.
  Sources control_;
  Doom doom_;
  Ledger ledger_;

  Statement statement_;

  /// For noticing that a loop changes nothing, since the last statement.
  std::uint64_t back_edges_ = 0;
  Packed lap_start_;
};

}  // namespace flushproof::props
