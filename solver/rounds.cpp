#include "solver/rounds.hpp"

#include <flushproof/shootdown/calls.hpp>

namespace flushproof::solver {
namespace {

std::string turn_name(unsigned round, Cpu cpu, Level level) {
  constexpr std::array<const char*, 3> levels{"", ".ipi", ".firmware"};
  return "round" + std::to_string(round) + ".cpu" + std::to_string(cpu) +
         levels.at(static_cast<std::size_t>(level));
}

bool may_broadcast(const Program& program, const Architecture& switches) {
  using enum Primitive;
  if (program.uses(invalidate) && !switches.sees_own_stores) return true;
  return switches.has_broadcast &&
         (program.uses(flush_tlb) || program.uses(flush_icache) || program.uses(invalidate_code));
}

}  // namespace

Rounds::Rounds(Run& run)
    : run_(&run), has_broadcasts_(may_broadcast(run.program(), run.problem().platform.switches())) {
  for (Cpu cpu = 0; cpu < run.machine().cpus(); ++cpu) {
    threads_.emplace_back(run, cpu, Level::task);
    if (run.program().uses(Primitive::send_ipi)) threads_.emplace_back(run, cpu, Level::ipi);
    if (run.program().uses(Primitive::firmware_send))
      threads_.emplace_back(run, cpu, Level::firmware);
  }
  if (run.program().setup && run.problem().start == nullptr) threads_.front().set_up();
  if (threads_.size() == 1 && !has_broadcasts_) {
    threads_.front().take_turn("cpu0", [] { return true; });
  } else {
    run.end_solo();
  }
}

void Rounds::add() {
  run_->turns().begin_round();
  ++count_;
  for (Thread& thread : threads_) {
    const std::string name = turn_name(count_, thread.cpu(), thread.level());
    if (has_broadcasts_ && thread.level() == Level::task) receive_broadcasts(thread.cpu(), name);
    run_->turns().begin_turn(thread.level() != Level::task);
    thread.take_turn(name, [this] { return all_but_cpu0_is_over(); });
  }
}

void Rounds::finish() {
  if (run_->is_solo() || !run_->program().final) return;
  run_->turns().begin_turn(false);
  threads_.front().take_turn("last.cpu0", [this] { return all_but_cpu0_is_over(); });
}

void Rounds::receive_broadcasts(Cpu cpu, const std::string& turn) {
  run_->turns().begin_turn(true);
  const auto broadcasts = run_->machine().paging.broadcasts;
  for (const auto& [message, on_its_way] : broadcasts) {
    if (message.target != cpu) continue;
    const std::string name = turn + ".receives_from_cpu" + std::to_string(message.issuer);
    const Path path{.guard = Truth::free(run_->fresh_name(name)) && on_its_way && run_->alive(),
                    .in_first_block = true};
    run_->log_step(path, path.guard, {{cpu, Move::receive, 0}, op::Receive{message}});
    run_->perform(path, path.guard, cpu, Level::task, op::Receive{message});
  }
}

Truth Rounds::something_can_arrive() const {
  const Machine<Symbolic>& machine = run_->machine();
  return machine.paging.broadcasts.any([](const Broadcast&) { return true; }) ||
         machine.requests.pending.any(
             [&](const Call& call) { return can_take(machine.harts[call.target], call); });
}

Truth Rounds::all_but_cpu0_is_over() const {
  Truth over = !something_can_arrive();
  for (const Thread& thread : threads_) {
    if (thread.level() != Level::task || thread.cpu() == 0) continue;
    over = over && thread.has_returned() && !in_handler(run_->machine().harts[thread.cpu()]);
  }
  return over;
}

Truth Rounds::deadlock() {
  if (run_->is_solo()) return false;
  Truth some_blocked;
  Truth all_at_rest = true;
  for (Thread& thread : threads_) {
    const Truth has_the_cpu = runs_at(run_->machine().harts[thread.cpu()], thread.level());
    const Truth blocked = thread.is_blocked();
    some_blocked = some_blocked || (has_the_cpu && blocked);
    all_at_rest = all_at_rest && (!has_the_cpu || blocked || thread.has_returned());
  }
  return some_blocked && all_at_rest && run_->alive() && !something_can_arrive();
}

}  // namespace flushproof::solver
