#include "run/interpreter/thread.hpp"

#include <bit>
#include <flushproof/core/refusal.hpp>

#include "run/races/twin.hpp"

namespace flushproof::props {

Thread::Thread(const System& system, Budget& budget, Cpu cpu)
    : system_(&system),
      budget_(&budget),
      cpu_(cpu),
      task_(cpu),
      stage_(cpu == 0 && program().setup && !system.start ? Stage::setup : Stage::main) {
  run();
}

void Thread::resume(std::uint64_t value, bool is_unsettled) {
  if (has_stepped_ != 0) has_stepped_ &= ~(1U << static_cast<unsigned>(level()));
  if (frames_.empty()) {
    begin();
  } else if (const Instruction& current = instruction_of(frames_.back());
             current.opcode == Opcode::ret) {
    // What a handler, a move or a whole task has interrupted comes to its statement again.
    const bool ends_task = frames_.size() == 1 && level() == Level::task;
    std::erase_if(
        locks_, [&](const auto& lock) { return lock.first == level() && !frames_.back().is_move; });
    if (frames_.back().is_move) mobility_.mode = {};
    control_.clear();
    pop();
    if (ends_task) resume_preempted();
  } else if (current.is(Primitive::depart)) {
    depart();
  } else if (current.falls_through()) {
    charge_statement();
    complete_statement(current, value, is_unsettled);
  }
  run();
}

Level Thread::level() const {
  Level innermost = Level::task;
  for (const Frame& frame : frames_) innermost = std::max(innermost, frame.entered_as);
  return innermost;
}

void Thread::begin() {
  if (stage_ == Stage::returned) stage_ = Stage::final;
  const auto entry = stage_ == Stage::setup ? program().setup : program().final;
  push(stage_ == Stage::main ? program().main : entry.value_or(0), Level::task);
  if (program().functions[frames_.back().function].parameters > 0) registers_[0] = {task_, 0};
}

void Thread::interrupt(const Call& call) {
  const auto handler = program().function_at(call.function);
  if (!handler) {
    statement_ = fault(Violation::bad_access, "is sent a handler that is no function");
    locate(statement_);
    return;
  }
  push(*handler, call.level);
  if (program().functions[*handler].parameters > 0) {
    registers_[frames_.back().base] = {call.argument, 0};
  }
  run();
}

void Thread::halt() {
  while (!frames_.empty()) pop();
  stage_ = Stage::done;
  run();
}

void Thread::run() {
  back_edges_ = 0;
  lap_start_.clear();
  if (doom_.function != no_index && doom_.awaited.empty()) {
    statement_ = fault(Violation::assertion, "fails an assertion");
    locate(statement_);
    statement_.where = doom_.where;
    statement_.function = doom_.function;
    return;
  }
  std::optional<Statement> statement;
  while (!statement && !frames_.empty()) statement = execute(instruction_of(frames_.back()));
  statement_ = statement.value_or(
      Statement{.kind = stage_ == Stage::done ? Statement::Kind::idle : Statement::Kind::begin});
  locate(statement_);
  if (has_stepped_ != 0 && (has_stepped_ >> static_cast<unsigned>(level()) & 1) != 0) {
    // Otherwise the flag makes no difference, and must not tell states apart.
    if (!std::exchange(statement_.attached, false))
      has_stepped_ &= ~(1U << static_cast<unsigned>(level()));
  }
  settle_ledger();
}

void Thread::locate(Statement& statement) const {
  statement.stage = stage_;
  if (task_ != cpu_) statement.issue.task = task_;
  if (system_->platform.memory != MemoryModel::sc) {
    Issue& issue = statement.issue;
    issue.at_once = stage_ == Stage::setup || stage_ == Stage::final;
    if (issue.timing == Timing::usual) issue.timing = Timing::prompt;
    issue.control = control_;
  }
  bool in_handler = false;
  for (auto frame = frames_.rbegin(); frame != frames_.rend() && !in_handler; ++frame) {
    const bool is_library = program().functions[frame->function].is_library;
    if (statement.function == no_index ||
        (!is_library && program().functions[statement.function].is_library)) {
      statement.function = frame->function;
      statement.where = instruction_of(*frame).where;
      statement.pc = frame->pc;
    }
    in_handler = frame->entered_as != Level::task;
  }
  if (stage_ == Stage::setup && !frames_.empty() && !in_handler) statement.attach_in_setup();
}

std::optional<Statement> Thread::execute(const Instruction& instruction) {
  const auto& operands = instruction.operands;
  const auto note = [&](Seen seen) {
    if (system_->profile != nullptr)
      system_->profile->note(frames_.back().function, frames_.back().pc, seen);
  };
  const auto note_truth = [&](const Value<>& truth) {
    if (truth.undefined == 0) note(truth.bits != 0 ? seen::as_true : seen::as_false);
  };
  note(seen::run);
  switch (instruction.opcode) {
    case Opcode::move:
    case Opcode::compute:
    case Opcode::select: {
      const Value<> result =
          evaluate<Concrete>(instruction, [&](std::size_t i) { return value(operands[i]); });
      note_truth(instruction.opcode == Opcode::select ? value(operands[0]) : result);
      complete(result, sources_of_result(instruction));
      break;
    }
    case Opcode::jump: return jump(instruction.target);
    case Opcode::branch:
      if (auto stalled = steer_by(operands)) return stalled;
      note_truth(value(operands[0]));
      return jump(defined(operands[0]) != 0 ? instruction.target : instruction.otherwise);
    case Opcode::call: return call(instruction);
    case Opcode::ret: return leave(instruction);
    case Opcode::begin_local:
    case Opcode::end_local: return local(instruction);
    case Opcode::primitive: return primitive(instruction);
    case Opcode::fail: return fault(instruction.fault, program().messages[instruction.target]);
    case Opcode::refuse:
      refuse(program().messages[instruction.target],
             instruction.otherwise == no_index ? "" : program().messages[instruction.otherwise]);
  }
  return std::nullopt;
}

/// A loop that comes back to where it was, having asked nothing of the machine, stops at a pause:
/// the CPU is spinning, and still takes interrupts. This is Brent's algorithm, on samples.
std::optional<Statement> Thread::jump(std::uint32_t target) {
  constexpr std::uint64_t sample_interval = 256;
  if (target <= frames_.back().pc && ++back_edges_ % sample_interval == 0) {
    budget_->poll();
    // Packing costs more the more there is, so large locals are sampled less often.
    if (back_edges_ % std::bit_ceil(locals_.initialised.rows().size() + kept_.rows().size()) == 0) {
      Packed now = pack();
      if (now == lap_start_) return Statement{.kind = Statement::Kind::pause};
      if (std::has_single_bit(back_edges_)) lap_start_ = std::move(now);
    }
  }
  frames_.back().pc = target;
  return std::nullopt;
}

std::optional<Statement> Thread::call(const Instruction& instruction) {
  const auto callee = program().function_at(defined(instruction.operands[0]));
  if (!callee) return fault(Violation::bad_access, "calls a pointer that is no function");
  budget_->poll();
  const std::size_t base = registers_.size();
  const Function& function = program().functions[*callee];
  registers_.resize(base + function.registers);
  for (std::size_t i = 0; i < function.parameters && i + 1 < instruction.operands.size(); ++i) {
    registers_[base + i] = value(instruction.operands[i + 1]);
    pass_sources(base + i, sources_of({&instruction.operands[i + 1], 1}));
  }
  push(*callee, Level::task);
  return std::nullopt;
}

std::optional<Statement> Thread::leave(const Instruction& instruction) {
  if (system_->profile != nullptr) system_->profile->leave(ledger_, frames_.size() - 1);
  const Level level = frames_.back().entered_as;
  if (level != Level::task) return operation(op::ReturnFromInterrupt{level});
  if (frames_.back().is_move) return operation(op::SwitchTask{Handover::resume, mobility_.mode});
  if (frames_.size() == 1) {
    if (tasks().preempts) return back_to_preempted(Handover::finish);
    pop();
    end_task();
    return std::nullopt;
  }
  Frame& caller = frames_[frames_.size() - 2];
  const Instruction& call = instruction_of(caller);
  for (std::uint32_t i = 0; i < call.results; ++i) {
    registers_[caller.base + call.result + i] =
        i < instruction.operands.size() ? value(instruction.operands[i]) : Value<>{};
    if (i < instruction.operands.size()) {
      pass_sources(caller.base + call.result + i, sources_of({&instruction.operands[i], 1}));
    }
  }
  ++caller.pc;
  pop();
  return std::nullopt;
}

/// Whichever task returns last on CPU 0 waits to run fp_final.
void Thread::end_task() {
  if (stage_ == Stage::setup) {
    stage_ = Stage::main;
    return;
  }
  const bool has_final = stage_ == Stage::main && cpu_ == 0 && program().final;
  stage_ = has_final ? Stage::returned : Stage::done;
  mobility_ = {};
  ledger_ = {};
  locks_.clear();
  control_.clear();
  // In a race, fp_final may read the words that the task has kept for itself.
  std::erase_if(local_sources_, [&](const auto& row) {
    return !has_final || system_->sharing == nullptr || in_stack(row.first);
  });
  preempted_.clear();
}

void Thread::push(std::uint32_t function, Level entered_as) {
  if (frames_.size() == max_call_depth) {
    refuse("calls nest past the limit of " + std::to_string(max_call_depth) +
           ": is the recursion unbounded?");
  }
  const std::size_t base =
      frames_.empty()
          ? 0
          : frames_.back().base + program().functions[frames_.back().function].registers;
  frames_.push_back({function, 0, base, entered_as});
  registers_.resize(base + program().functions[function].registers);
  if (system_->twin != nullptr) system_->twin->note_frame(function);
  if (system_->profile != nullptr)
    system_->profile->enter(ledger_, function, frames_.size() - 1, context_floor());
}

void Thread::pop() {
  registers_.resize(frames_.back().base);
  register_sources_.erase(register_sources_.lower_bound(registers_.size()),
                          register_sources_.end());
  frames_.pop_back();
}

void Thread::complete(Value<> result, Sources sources) {
  Frame& frame = frames_.back();
  const Instruction& instruction = instruction_of(frame);
  if (instruction.results > 0) {
    registers_[frame.base + instruction.result] = result;
    pass_sources(frame.base + instruction.result, std::move(sources));
  }
  ++frame.pc;
}

std::uint64_t Thread::defined(const Operand& operand) const {
  const Value<> held = value(operand);
  if (held.undefined != 0) refuse(undefined_use);
  return held.bits;
}

void Thread::refuse(const std::string& message, const std::string& undefined) const {
  Statement here;
  locate(here);
  std::vector<std::string> callers;
  callers.reserve(frames_.size());
  for (const Frame& frame : frames_) callers.push_back(program().functions[frame.function].name);
  const std::string text = refusal_at(program().describe(here.where), message, callers).what();
  if (undefined.empty()) throw Refusal(text);
  throw Undefined(text, undefined);
}

}  // namespace flushproof::props
