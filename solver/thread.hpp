// Runs one thread's code over terms: a CPU's task, or its handlers of one level.
//
// In a turn, the thread goes on from wherever it may have stopped. Before each block of fused steps
// a free Boolean says whether it takes the block now, or stops there until a later turn.
#pragma once

#include <functional>

#include "ir/meaning.hpp"
#include "solver/run.hpp"

namespace flushproof::solver {

class Thread {
 public:
  Thread(Run& run, Cpu cpu, Level level);

  [[nodiscard]] Cpu cpu() const { return cpu_; }
  [[nodiscard]] Level level() const { return level_; }

  /// Runs fp_setup, which is alone.
  void set_up();
  /// `name` begins the names of its free terms. fp_final may begin if `all_else_is_over()`, which
  /// is asked only then, as the turn itself may send or unmask a request.
  void take_turn(const std::string& name, std::function<Truth()> all_else_is_over);

  /// Of a task: fp_main has returned, and fp_final is not running.
  [[nodiscard]] Truth has_returned() const;
  /// It has stopped before a wait that is not over.
  Truth is_blocked();

 private:
  /// What a primitive comes to, where `applies`.
  struct Case {
    Truth applies;
    /// Without a statement or an operation, it needs nothing of the machine.
    std::optional<Statement> statement{};
    std::optional<Op<Symbolic>> operation{};
    /// Its result, or the number of a choice's answers.
    Value<Symbolic> value{};
    /// For an access to a private local.
    std::optional<Extent> local{};
    std::optional<std::string> refusal{};

    [[nodiscard]] bool is_step() const { return statement && !statement->attached; }
  };

  // thread.cpp: turns and control flow.
  void drain();
  void take_a_call();
  void begin(Path path);
  void advance(Path path);
  bool execute(Path& path, const Instruction& instruction);
  void branch(Path& path, const Instruction& instruction);
  void jump(Path path, std::uint32_t target);
  bool finish_round(Path& path, Lap& lap);
  void call(Path& path, const Instruction& instruction);
  void leave(Path& path, const Instruction& instruction);
  void push(Path& path, std::uint32_t function, const std::vector<Value<Symbolic>>& arguments);
  void queue(Path path, Frontier& frontier);
  void chance_to_stop(Path& path, const Truth& is_step, const Truth& may_go = true);

  // steps.cpp: primitives.
  bool step(Path& path, const Instruction& instruction, std::vector<Case> all);
  Mover mover_of(const Instruction& instruction, const Case& each);
  Value<Symbolic> carry_out(Path& path, const Instruction& instruction, const Case& each,
                            const Bits& answer);
  Bits choose(Path& path, const Instruction& instruction, const Case& choice);
  std::vector<Case> cases_of(Path& path, const Instruction& instruction);
  std::vector<Case> access_cases(Path& path, const Instruction& instruction);
  Case local_case(Path& path, const Instruction& instruction);
  Value<Symbolic> private_access(Path& path, const Instruction& instruction, const Case& each);

  [[nodiscard]] const Program& program() const { return run_->program(); }
  [[nodiscard]] const Instruction& instruction_of(const Frame& frame) const {
    return program().functions[frame.function].code[frame.pc];
  }
  static Value<Symbolic> value(const Path& path, const Operand& operand);
  Bits defined(Path& path, const Operand& operand);
  /// "FILE:LINE" of the innermost place outside flushproof's own headers.
  [[nodiscard]] std::string where(const Path& path) const;
  void refuse(Path& path, const Truth& condition, const std::string& message);
  [[nodiscard]] Trouble unwinding() const;
  /// The depth at which its outermost frame's locals lie, apart from the other levels'.
  [[nodiscard]] std::uint64_t first_depth() const {
    return static_cast<std::uint64_t>(level_) * most_frames;
  }

  static constexpr std::uint64_t most_frames = max_call_depth / 3;

  Run* run_;
  Cpu cpu_;
  Level level_;
  Frontier running_;
  Frontier stopped_;
  Truth finished_;
  /// In this turn, some runs have left their last entry point, and are in no frontier.
  bool some_have_left_ = false;
  std::string turn_;
  std::function<Truth()> all_else_is_over_;
  /// No handler of its CPU keeps it from running in this turn.
  Truth has_the_cpu_;
  std::uint32_t instructions_ = 0;
};

}  // namespace flushproof::solver
