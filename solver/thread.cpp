#include "solver/thread.hpp"

#include <flushproof/shootdown/calls.hpp>

#include "solver/sat.hpp"

namespace flushproof::solver {
namespace {

/// Dead registers would only make terms that nothing uses, where paths merge.
void keep_live(Frame& frame, const std::vector<Register>& live) {
  std::vector<Value<Symbolic>> kept(frame.registers.size());
  for (const Register reg : live) kept[reg] = frame.registers[reg];
  frame.registers = std::move(kept);
}

std::uint64_t hash_of_constants(const Frame& frame) {
  std::uint64_t seed = 1;
  for (const auto& value : frame.registers) {
    seed = hash_mix(seed, value.bits.is_constant() ? value.bits.ones() : 0);
  }
  return seed;
}

}  // namespace

Thread::Thread(Run& run, Cpu cpu, Level level) : run_(&run), cpu_(cpu), level_(level) {
  if (level == Level::task) stopped_.add({.has_stopped = true});
}

void Thread::set_up() {
  turn_ = "setup";
  running_.add({.stage = Stage::setup});
  drain();
}

void Thread::take_turn(const std::string& name, std::function<Truth()> all_else_is_over) {
  turn_ = name;
  all_else_is_over_ = std::move(all_else_is_over);
  has_the_cpu_ = runs_at(run_->machine().harts[cpu_], level_);
  while (!stopped_.empty()) running_.add(stopped_.take_first());
  if (level_ != Level::task) take_a_call();
  drain();
}

void Thread::drain() {
  some_have_left_ = false;
  while (!running_.empty()) {
    Path path = running_.take_first();
    // All the runs that are still alive have come together again.
    if (run_->is_solo() && running_.empty() && !some_have_left_) path.guard = true;
    if (path.frames.empty()) {
      begin(std::move(path));
    } else {
      advance(std::move(path));
    }
  }
}

void Thread::take_a_call() {
  const Machine<Symbolic> before = run_->machine();
  Truth none_yet = run_->alive();
  for (const auto& [call, pending] : before.requests.pending) {
    if (call.target != cpu_ || call.level != level_) continue;
    Call later = call;
    ++later.copy;
    const std::string name = turn_ + ".takes_call_from_cpu" + std::to_string(call.sender);
    const Truth wanted = Truth::free(run_->fresh_name(name)) && pending &&
                         !before.requests.pending.get(later) && can_take(before.harts[cpu_], call);
    Path path{.guard = none_yet && wanted, .in_first_block = true};
    none_yet = none_yet && !wanted;

    const op::Interrupt arrival{call};
    run_->log_step(path, path.guard, {{cpu_, Move::interrupt, 0}, arrival});
    run_->perform(path, path.guard, cpu_, level_, arrival);
    path.block.add(run_->mover_of(arrival, cpu_));
    path.only_moved_right = !path.block.committed;
    if (const auto handler = program().function_at(call.function)) {
      push(path, *handler, {Value<Symbolic>::of(Bits{call.argument})});
      queue(std::move(path), running_);
    } else {
      run_->violate(path.guard);
    }
  }
  has_the_cpu_ = runs_at(run_->machine().harts[cpu_], level_);
}

void Thread::begin(Path path) {
  const bool is_final = path.stage == Stage::returned;
  chance_to_stop(path, true, is_final ? all_else_is_over_() : true);
  run_->log_step(path, path.guard, {{cpu_, Move::run, 0}});
  if (is_final) {
    run_->turns().note_use(resource::time, true, path.guard, path.in_first_block);
    path.stage = Stage::final;
    path.block.committed = true;
    path.only_moved_right = false;
  }
  const auto entry = path.stage == Stage::setup ? program().setup : program().final;
  push(path, path.stage == Stage::main ? program().main : entry.value_or(0),
       {Value<Symbolic>::of(Bits{cpu_})});
  queue(std::move(path), running_);
}

/// The block of a path that stays is committed, so it gets here again in the next turn.
void Thread::chance_to_stop(Path& path, const Truth& is_step, const Truth& may_go) {
  if (run_->is_solo()) return;
  const std::string place = path.frames.empty() ? "begins" : "passes@" + where(path);
  const Truth goes = Truth::free(run_->fresh_name(turn_ + "." + place)) &&
                     (run_->alive() && has_the_cpu_ && may_go);

  Path stays = path;
  stays.guard = path.guard && (is_step && !goes);
  stays.block.committed = true;
  stays.in_first_block = false;
  stays.only_moved_right = false;
  stays.has_stopped = true;
  stays.last_steps.clear();
  if (!stays.frames.empty())
    keep_live(stays.frames.back(), instruction_of(stays.frames.back()).live);
  queue(std::move(stays), stopped_);

  path.guard = path.guard && !(is_step && !goes);
  // This chance may be owed to other runs at the same place, which an earlier turn did not have. A
  // run that has only moved right could not have stopped here then, so its first block goes on.
  const Truth resumes = std::exchange(path.has_stopped, false);
  path.only_moved_right = path.only_moved_right || resumes;
  path.in_first_block = ite(is_step, path.only_moved_right, path.in_first_block);
  if (is_step.is(true)) path.block = {};
}

void Thread::queue(Path path, Frontier& frontier) {
  for (Frame& frame : path.frames) frame.find_laps(run_->loops(frame.function));
  frontier.add(std::move(path));
}

void Thread::advance(Path path) {
  constexpr std::uint32_t poll_interval = 64;
  try {
    for (bool first = true; !is_zero(path.guard); first = false) {
      if (++instructions_ % poll_interval == 0) run_->problem().poll();
      const Instruction& instruction = instruction_of(path.frames.back());
      // Runs that stopped here in an earlier turn must join first.
      if (!first && !instruction.is_pure() && !running_.empty())
        return queue(std::move(path), running_);
      if (!execute(path, instruction)) return;
    }
  } catch (const Unbounded& unbounded) {
    run_->end(path, true,
              Trouble{Trouble::Kind::unknown, where(path) + ", where " + unbounded.what()});
  }
}

/// False if the path has been handed on, or is over.
bool Thread::execute(Path& path, const Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::move:
    case Opcode::compute:
    case Opcode::select: {
      const auto operand = [&](std::size_t i) { return value(path, instruction.operands[i]); };
      path.frames.back().registers[instruction.result] = evaluate<Symbolic>(instruction, operand);
      ++path.frames.back().pc;
      return true;
    }
    case Opcode::begin_local:
    case Opcode::end_local: return step(path, instruction, {local_case(path, instruction)});
    case Opcode::primitive: return step(path, instruction, cases_of(path, instruction));
    case Opcode::jump: jump(std::move(path), instruction.target); break;
    case Opcode::branch: branch(path, instruction); break;
    case Opcode::call: call(path, instruction); break;
    case Opcode::ret: leave(path, instruction); break;
    case Opcode::fail:
      run_->violate(path.guard);
      run_->end(path, true);
      break;
    case Opcode::refuse: refuse(path, true, program().messages[instruction.target]); break;
  }
  return false;
}

void Thread::branch(Path& path, const Instruction& instruction) {
  const Truth taken = !(defined(path, instruction.operands[0]) == Bits{0});
  path.frames.back().find_laps(run_->loops(path.frames.back().function));
  if (taken.is_constant()) {
    for (Lap& lap : path.frames.back().laps) {
      if (!lap.loop.contains(instruction.target) || !lap.loop.contains(instruction.otherwise))
        lap.exit_was_constant = true;
    }
    return jump(std::move(path), taken.is(true) ? instruction.target : instruction.otherwise);
  }
  for (Frame& frame : path.frames) {
    for (Lap& lap : frame.laps) lap.forked = true;
  }
  Path other = path;
  other.guard = path.guard && !taken;
  path.guard = path.guard && taken;
  jump(std::move(other), instruction.otherwise);
  jump(std::move(path), instruction.target);
}

void Thread::jump(Path path, std::uint32_t target) {
  Frame& frame = path.frames.back();
  const std::vector<Loop>& loops = run_->loops(frame.function);
  frame.find_laps(loops);
  keep_live(frame, instruction_of(frame).live);
  const bool is_backward = target <= frame.pc;
  frame.pc = target;
  frame.find_laps(loops);
  if (is_backward && !finish_round(path, frame.laps.back())) return;
  queue(std::move(path), running_);
}

/// A round is counted if constants alone kept the loop going, and they are moving on. Alone, it is
/// enough that nothing in the round was in doubt. False if the loop is cut.
bool Thread::finish_round(Path& path, Lap& lap) {
  constexpr std::uint64_t most_rounds = 1UL << 17;
  const std::uint64_t constants = hash_of_constants(path.frames.back());
  const bool is_counted =
      (lap.exit_was_constant && constants != lap.constants) || (run_->is_solo() && !lap.forked);
  lap = {.loop = lap.loop,
         .round = lap.round + 1,
         .uncounted = lap.uncounted + (is_counted ? 0 : 1),
         .constants = constants};
  // Past a round in doubt, the constants may be those of no run at all.
  constexpr std::uint64_t first_test = 8;
  if (lap.uncounted > 0 && lap.round >= first_test && std::has_single_bit(lap.round) &&
      !is_possible(path.guard && run_->alive(), run_->problem().poll)) {
    some_have_left_ = true;
    return false;
  }
  if (lap.uncounted > run_->problem().unwind) {
    run_->end(path, true, unwinding());
  } else if (lap.round > most_rounds) {
    run_->end(path, true,
              Trouble{Trouble::Kind::unknown, "a limit of " + std::to_string(most_rounds) +
                                                  " rounds of the loop at " + where(path)});
  }
  return !is_zero(path.guard);
}

Trouble Thread::unwinding() const {
  const std::string rounds = std::to_string(run_->problem().unwind);
  return {Trouble::Kind::bound, "--unwind " + rounds +
                                    ": a loop with no fixed count goes round at most " + rounds +
                                    " times"};
}

void Thread::call(Path& path, const Instruction& instruction) {
  std::vector<Value<Symbolic>> arguments;
  for (const Operand& operand : instruction.operands | std::views::drop(1))
    arguments.push_back(value(path, operand));
  const Bits pointer = defined(path, instruction.operands[0]);
  const bool all_constant =
      std::ranges::all_of(arguments, [](const auto& a) { return a.bits.is_constant(); });
  cases(pointer, [&](Address address, const Truth& is) {
    Path inside = path;
    inside.guard = path.guard && is;
    const auto callee = program().function_at(address);
    if (!callee) {
      run_->violate(inside.guard);
      return run_->end(inside, true);
    }
    // Recursion is a loop too, and only constants can count its rounds.
    const auto active =
        static_cast<std::uint64_t>(std::ranges::count(path.frames, *callee, &Frame::function));
    if (active > run_->problem().unwind && !all_constant)
      return run_->end(inside, true, unwinding());
    if (path.frames.size() == most_frames) {
      return refuse(inside, true,
                    "calls nest past Z3's limit of " + std::to_string(most_frames) +
                        ": is the recursion unbounded?");
    }
    keep_live(inside.frames.back(), instruction.live);
    push(inside, *callee, arguments);
    queue(std::move(inside), running_);
  });
}

void Thread::push(Path& path, std::uint32_t function,
                  const std::vector<Value<Symbolic>>& arguments) {
  Frame& frame = path.frames.emplace_back(Frame{.function = function});
  frame.registers.resize(program().functions[function].registers);
  std::copy_n(arguments.begin(),
              std::min<std::size_t>(arguments.size(), program().functions[function].parameters),
              frame.registers.begin());
}

void Thread::leave(Path& path, const Instruction& instruction) {
  if (path.frames.size() > 1) {
    Frame& caller = path.frames[path.frames.size() - 2];
    const Instruction& call = instruction_of(caller);
    for (std::uint32_t i = 0; i < call.results && i < instruction.operands.size(); ++i) {
      caller.registers[call.result + i] = value(path, instruction.operands[i]);
    }
    ++caller.pc;
    path.frames.pop_back();
    return queue(std::move(path), running_);
  }
  if (level_ != Level::task) {
    const op::ReturnFromInterrupt from{level_};
    step(path, instruction, {{.applies = true, .statement = operation(from), .operation = from}});
  } else if (path.stage == Stage::main && cpu_ == 0 && program().final) {
    running_.add({.guard = path.guard, .stage = Stage::returned});
  } else {
    some_have_left_ = true;
    if (path.stage != Stage::setup) finished_ = finished_ || path.guard;
  }
}

Truth Thread::has_returned() const {
  Truth returned = finished_;
  for (const Path& path : stopped_.paths()) {
    if (path.stage == Stage::returned) returned = returned || path.guard;
  }
  return returned;
}

Value<Symbolic> Thread::value(const Path& path, const Operand& operand) {
  if (operand.kind == Operand::Kind::reg) return path.frames.back().registers[operand.value];
  return operand.kind == Operand::Kind::constant ? Value<Symbolic>::of(Bits{operand.value})
                                                 : Value<Symbolic>{};
}

Bits Thread::defined(Path& path, const Operand& operand) {
  const Value<Symbolic> held = value(path, operand);
  refuse(path, !(held.undefined == Bits{0}), undefined_use);
  return held.bits;
}

std::string Thread::where(const Path& path) const {
  const Frame* own = &path.frames.back();
  for (const Frame& frame : path.frames) {
    if (!program().functions[frame.function].is_library) own = &frame;
  }
  return program().describe(instruction_of(*own).where);
}

void Thread::refuse(Path& path, const Truth& condition, const std::string& message) {
  if (!is_zero(condition))
    run_->end(path, condition, Trouble{Trouble::Kind::refusal, where(path) + ": " + message});
}

}  // namespace flushproof::solver
