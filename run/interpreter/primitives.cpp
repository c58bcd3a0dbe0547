// Each primitive is either done on the spot, or becomes a statement.
#include <flushproof/memory/annotation.hpp>
#include <flushproof/memory/past.hpp>

#include "ir/locals.hpp"
#include "run/interpreter/thread.hpp"
#include "run/races/sharing.hpp"

namespace flushproof::props {

std::optional<Statement> Thread::give(std::uint64_t result, Sources sources) {
  complete(Value<>::of(result), std::move(sources));
  return std::nullopt;
}

void Thread::complete_statement(const Instruction& current, std::uint64_t result,
                                bool is_unsettled) {
  const auto operand = [&](std::size_t i) { return value(current.operands[i]).bits; };
  Sources sources;
  if (current.is(Primitive::repeat) && system_->unwind) {
    rounds_.set(site(), result != 0 ? rounds_.get(site()) + 1 : 0);
  } else if (current.is(Primitive::pin)) {
    ++mobility_.pins;
  } else if (current.opcode == Opcode::primitive && gives_page(current.primitive)) {
    result = program().mapped(result);
  } else if (current.is(PrimitiveKind::access)) {
    const Address address = program().physical(operand(0));
    note_locks(current, address);
    if (tracks_sources() && !current.is(Primitive::store) && !program().is_ghost(address))
      sources = note_read(current, address, is_unsettled);
    sources = united(sources, picks_through_memory(current, address));
    if (current.is(Primitive::update) && static_cast<Order>(operand(2)) == Order::full)
      pass_read_barrier();
    control_.clear();
  } else if (current.is(Primitive::fence) || current.is(Primitive::flush_wait) ||
             (current.is(Primitive::finish_flushes) && system_->platform.switches().has_dsb)) {
    const Barrier barrier =
        current.is(Primitive::fence) ? static_cast<Barrier>(operand(0)) : Barrier::full;
    if ((sets_of(barrier, system_->platform.switches()).after_reads & counts::read) != 0)
      pass_read_barrier();
    control_.clear();
  }
  complete(current.is(Primitive::load) ? loaded_value<Concrete>(result, {operand(0), operand(1)})
                                       : Value<>::of(result),
           std::move(sources));
}

void Thread::note_locks(const Instruction& access, Address address) {
  if (access.is(Primitive::load) || stage_ != Stage::main) return;
  std::erase_if(locks_, [&](const auto& lock) { return lock.second == address; });
  if (access.is(Primitive::lock) && acquires(static_cast<Order>(value(access.operands[2]).bits))) {
    const std::pair lock{level(), address};
    locks_.insert(std::ranges::lower_bound(locks_, lock), lock);
  }
}

std::vector<Address> Thread::locks() const {
  std::vector<Address> held;
  for (const auto& [holder, address] : locks_) {
    if (holder == level()) held.push_back(address);
  }
  return held;
}

std::optional<Statement> Thread::primitive(const Instruction& instruction) {
  if (is_access(instruction.primitive)) return access(instruction);
  if (system_->sharing != nullptr) system_->sharing->note(instruction.primitive);
  if (instruction.is(Primitive::wlog) && !system_->breaks_symmetry) return give(0);
  if (instruction.is(Primitive::check) && !unsettled_among(instruction.operands).empty())
    return check_guess(instruction);
  if (instruction.is(Primitive::choose_source) && !sources_of(instruction.operands).empty())
    return Statement{.kind = Statement::Kind::choice, .options = 2};
  // What the checker is told is no branch of the hardware's, but it has to be sure.
  const Sources unsure = unsettled_among(instruction.operands);
  Statement stalled{.kind = Statement::Kind::stalled, .issue = {.sources = unsure}};
  if (!unsure.empty() && !is_arithmetic(instruction.primitive)) return stalled;
  if (instruction.is(PrimitiveKind::mobility)) return mobility(instruction);
  if (instruction.is(Primitive::set_reader) && program().moves_tasks && level() == Level::task) {
    const bool on = defined(instruction.operands[0]) != 0;
    return operation(op::SetReader{task_, on}, !on);
  }
  std::vector<std::uint64_t> arguments;
  for (const Operand& operand : instruction.operands) {
    const bool is_used = !is_passed_on(instruction.primitive, arguments.size());
    arguments.push_back(is_used ? defined(operand) : value(operand).bits);
  }
  Meaning meaning;
  try {
    meaning =
        meaning_of(program(), system_->platform, cpu_, stage_, level(), instruction, arguments);
  } catch (const Refusal& refusal) {
    if (!unsure.empty()) return stalled;
    refuse(refusal.what());
  }
  if (!meaning.statement) return give(meaning.result, sources_of(instruction.operands));
  if (!behind_.empty() && meaning.statement->kind == Statement::Kind::operation &&
      counts_as(meaning.statement->op, MemoryModel::weak) != 0) {
    return Statement{.kind = Statement::Kind::stalled};
  }
  if (instruction.is(Primitive::repeat) && system_->unwind &&
      rounds_.get(site()) >= *system_->unwind) {
    meaning.statement->bounded = true;
    meaning.statement->options = 1;
  }
  return meaning.statement;
}

std::optional<Statement> Thread::local(const Instruction& instruction) {
  const auto [at, begins, in_memory] =
      scope_change(program(), instruction, task_, frames_.size() - 1);
  const bool is_kept =
      system_->sharing != nullptr && !system_->sharing->shares_local(instruction.target);
  if (in_memory && !is_kept) return operation(*in_memory, true);
  if (program().locals[instruction.target].is_in_block)
    write_cells(in_memory ? kept_ : locals_.initialised, life_mark(at.address), begins ? 1UL : 0UL);
  if (!begins) {
    in_memory ? clear_cells(kept_, at) : locals_.forget(at);
    std::erase_if(local_sources_,
                  [&at = at](const auto& row) { return at.contains(row.first, 1); });
  }
  return give(at.address);
}

Op<> Thread::access_to(const Instruction& instruction, const Extent& at) const {
  const auto plain = [&](std::size_t i) { return defined(instruction.operands[i]); };
  const auto data = [&](std::size_t i) {
    const Value<> held = value(instruction.operands[i]);
    const bool is_copied =
        instruction.is(Primitive::store) && ((~held.undefined & low_bits(bits_in(at))) != 0 ||
                                             may_store_undefined(program(), instruction, at));
    return is_copied ? stored_bits(held) : plain(i);
  };
  return access_operation<Concrete>(instruction.primitive, at, plain, data);
}

std::optional<Statement> Thread::access(const Instruction& instruction) {
  const std::span operands(instruction.operands);
  if (auto stalled = steer_by(operands.first(3), !instruction.is(Primitive::store))) return stalled;
  const Extent at{program().physical(defined(instruction.operands[0])),
                  defined(instruction.operands[1])};
  Storage storage = Storage::machine;
  try {
    storage = storage_of(program(), instruction.primitive, at);
  } catch (const Undefined& missing) {
    refuse(missing.what(), missing.name());
  }
  if (storage == Storage::private_local) return private_access(instruction, at);
  if (storage != Storage::constant && serves_itself(instruction, at)) return std::nullopt;
  if (storage == Storage::constant)
    return give(read_cells(program().constants, at), sources_of(operands.first(1)));
  Statement statement = operation(access_to(instruction, at), storage == Storage::ghost);
  if (system_->platform.memory == MemoryModel::sc) return statement;
  Issue& issue = statement.issue;
  issue.pairing = instruction.pairing;
  issue.is_ghost = program().is_ghost(at.address);
  // A CPU's own ghosts stand for its registers, which no barrier holds up.
  if (issue.is_ghost && at.address >= per_cpu_offset(0)) issue.timing = Timing::ahead;
  if (tracks_sources()) add_dependencies(instruction, at, issue);
  return statement;
}

/// Of an access to a local of its own. `marks` has its life_mark().
bool Thread::is_live(const Extent& at, const Cells<Concrete>& marks) const {
  return is_in_scope(program(), at, task_, frames_) &&
         (!program().local_at(at.address)->is_in_block ||
          read_cells(marks, life_mark(at.address)) != 0);
}

std::optional<Statement> Thread::private_access(const Instruction& instruction, const Extent& at) {
  if (!is_live(at, locals_.initialised)) {
    Statement outside = fault(Violation::bad_access, "accesses memory outside every object");
    outside.label = at.address;
    return outside;
  }
  const Value<> old = locals_.read(at);
  if (instruction.is(Primitive::store)) {
    locals_.write(at, value(instruction.operands[3]));
  } else if (!instruction.is(Primitive::load)) {
    locals_.update(access_to(instruction, at));
  }
  complete(old, access_local_sources(instruction, at));
  return std::nullopt;
}

}  // namespace flushproof::props
