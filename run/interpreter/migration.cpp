// Tasks that change CPU. A move interrupts its task with a function of runtime.c, which calls
// `out`, departs, and calls `in` on whichever CPU takes the task over. That CPU's own task waits
// beneath.
#include "run/interpreter/thread.hpp"

namespace flushproof::props {

bool Thread::may_move() const {
  return mobility_.moves > 0 && mobility_.pins == 0 && stage_ == Stage::main && !frames_.empty() &&
         system_->platform.cpus() > 1 && level() == Level::task &&
         std::ranges::none_of(frames_, &Frame::is_move);
}

Tasks Thread::tasks() const {
  InLoop loop = InLoop::none;
  for (auto frame = frames_.rbegin(); frame != frames_.rend() && loop == InLoop::none; ++frame)
    loop = instruction_of(*frame).loop;
  return {.may_move = may_move(),
          .preempts = !preempted_.empty() && !preempted_.back().has_returned,
          .idle = frames_.empty() && (stage_ == Stage::returned || stage_ == Stage::done),
          .departed = static_cast<std::uint32_t>(departed_.size()),
          .loop = loop};
}

/// Where a task may move just before it asks for its CPU, asking is a step.
std::optional<Statement> Thread::mobility(const Instruction& instruction) {
  const auto argument = [&](std::size_t i) { return defined(instruction.operands[i]); };
  if (instruction.is(Primitive::depart)) return back_to_preempted(Handover::leave);
  if (instruction.is(Primitive::migratable)) {
    mobility_.moves = argument(0);
    mobility_.call = {argument(1), argument(2), argument(3)};
  } else if (instruction.is(Primitive::pin) && argument(0) == 0) {
    --mobility_.pins;
  } else if (may_move()) {
    return operation(op::ReadCpu{});
  } else if (instruction.is(Primitive::pin)) {
    ++mobility_.pins;
  }
  return give(cpu_);
}

void Thread::stop_to_move(const Hart<Concrete>& mode) {
  --mobility_.moves;
  mobility_.mode = mode;
  push(program().function_at(mobility_.call[0]).value(), Level::task);
  frames_.back().is_move = true;
  registers_[frames_.back().base] = Value<>::of(mobility_.call[1]);
  registers_[frames_.back().base + 1] = Value<>::of(mobility_.call[2]);
  run();
}

Statement Thread::back_to_preempted(Handover handover) const {
  return operation(
      op::SwitchTask{handover, preempted_.empty() ? Hart<Concrete>{} : preempted_.back().mode});
}

void Thread::resume_preempted() {
  unpack_task(preempted_.back().task.begin());
  preempted_.pop_back();
}

void Thread::depart() {
  departed_.push_back(pack_task());
  if (!preempted_.empty()) return resume_preempted();
  // The CPU idles. Its handlers need a stack that is not the departed task's.
  while (!frames_.empty()) pop();
  task_ = max_cpus + cpu_;
  locals_ = {};
  kept_ = {};
  has_stepped_ = 0;
  local_sources_.clear();
  rounds_ = {};
  end_task();
}

void Thread::take_over(Thread& from, std::size_t index, const Hart<Concrete>& mode) {
  preempted_.push_back({pack_task(), mode, tasks().idle});
  unpack_task(from.departed_[index].begin());
  from.departed_.erase(from.departed_.begin() + static_cast<std::ptrdiff_t>(index));
  from.run();
  complete({});
  run();
}

}  // namespace flushproof::props
