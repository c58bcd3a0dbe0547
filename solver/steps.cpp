// A thread's primitives. Operands that steer a rule are split into their possible values, and the
// model's own meaning_of() and rules do the rest.
#include <bit>
#include <flushproof/shootdown/calls.hpp>

#include "ir/locals.hpp"
#include "solver/thread.hpp"

namespace flushproof::solver {
namespace {

/// Calls `visit(values, condition)` for each combination of the words' values.
template <class Visit>
void for_each_combination(const std::vector<Bits>& words, const Visit& visit) {
  constexpr std::size_t most_combinations = 4096;
  std::size_t count = 1;
  for (const Bits& word : words) {
    count *= word.values().size();
    if (count > most_combinations) throw Unbounded();
  }
  for (std::size_t index = 0; index < count; ++index) {
    std::vector<std::uint64_t> values;
    Truth condition = true;
    for (std::size_t rest = index; const Bits& word : words) {
      values.push_back(word.values()[rest % word.values().size()]);
      rest /= word.values().size();
      condition = condition && word == Bits{values.back()};
    }
    if (!is_zero(condition)) visit(values, condition);
  }
}

std::uint64_t constant_of(const Bits& word) {
  if (!word.is_constant()) throw Unbounded();
  return word.ones();
}

/// Whether it sends a call or a broadcast. A wait looks at other CPUs' too, but sends nothing.
bool sends_requests(const Op<Symbolic>& operation) {
  const Footprint parts = trait_of<&Traits::footprint, Symbolic>(operation);
  return (parts.requests.named | parts.broadcasts.named) != 0 && parts.harts.named == 0 &&
         !can_block<Symbolic>(operation);
}

}  // namespace

std::vector<Thread::Case> Thread::cases_of(Path& path, const Instruction& instruction) {
  if (is_access(instruction.primitive)) return access_cases(path, instruction);
  std::vector<Bits> words;
  words.reserve(instruction.operands.size());
  for (const Operand& operand : instruction.operands) {
    words.push_back(is_passed_on(instruction.primitive, words.size()) ? value(path, operand).bits
                                                                      : defined(path, operand));
  }
  // These need no splitting: any number of answers will do, and a cover's name is not looked at.
  if (instruction.is(Primitive::choose)) {
    refuse(path, words[0] == Bits{0}, "fp_choose(0) has no answer");
    return {{.applies = true,
             .statement = Statement{.kind = Statement::Kind::choice},
             .value = Value<Symbolic>::of(words[0])}};
  }
  if (instruction.is(Primitive::cover)) words = {Bits{0}};

  std::vector<Case> all;
  for_each_combination(
      words, [&](const std::vector<std::uint64_t>& arguments, const Truth& applies) {
        Case& each = all.emplace_back(Case{applies});
        try {
          const Meaning meaning = meaning_of(program(), run_->problem().platform, cpu_, path.stage,
                                             level_, instruction, arguments);
          each.statement = meaning.statement;
          each.value = Value<Symbolic>::of(
              Bits{meaning.statement ? meaning.statement->options : meaning.result});
          if (meaning.statement && meaning.statement->kind == Statement::Kind::operation)
            each.operation = lift<Symbolic>(meaning.statement->op);
        } catch (const Refusal& refusal) {
          each.refusal = refusal.what();
        }
      });
  return all;
}

std::vector<Thread::Case> Thread::access_cases(Path& path, const Instruction& instruction) {
  const auto plain = [&](std::size_t i) {
    return constant_of(defined(path, instruction.operands[i]));
  };
  const bool is_store = instruction.is(Primitive::store);
  const auto data = [&](std::size_t i) {
    return is_store ? stored_bits(value(path, instruction.operands[i]))
                    : defined(path, instruction.operands[i]);
  };
  std::vector<Case> all;
  cases(defined(path, instruction.operands[0]), [&](Address address, const Truth& applies) {
    const Extent at{program().physical(address), plain(1)};
    Case each{applies};
    try {
      const Storage storage = storage_of(program(), instruction.primitive, at);
      if (storage == Storage::constant) {
        each.value = Value<Symbolic>::of(Bits{read_cells(program().constants, at)});
      } else {
        each.operation = access_operation<Symbolic>(instruction.primitive, at, plain, data);
      }
      if (storage == Storage::private_local) each.local = at;
      if (storage == Storage::machine || storage == Storage::ghost) {
        each.statement =
            Statement{.kind = Statement::Kind::operation, .attached = storage == Storage::ghost};
      }
    } catch (const Refusal& refusal) {
      each.refusal = refusal.what();
    }
    if (is_store && each.statement && !may_store_undefined(program(), instruction, at)) {
      const Bits known =
          ~value(path, instruction.operands[3]).undefined & Bits{low_bits(bits_in(at))};
      refuse(path, applies && known == Bits{0}, undefined_use);
    }
    all.push_back(std::move(each));
  });
  return all;
}

Thread::Case Thread::local_case(Path& path, const Instruction& instruction) {
  const auto [at, begins, in_memory] =
      scope_change(program(), instruction, cpu_, first_depth() + path.frames.size() - 1);
  if (in_memory) {
    return {.applies = true,
            .statement = operation(*in_memory, true),
            .operation = lift<Symbolic>(*in_memory)};
  }
  if (!begins) path.locals.forget(at);
  if (program().locals[instruction.target].is_in_block)
    write_cells(path.locals.initialised, life_mark(at.address), Bits{begins ? 1UL : 0UL});
  return {.applies = true, .value = Value<Symbolic>::of(Bits{at.address})};
}

Mover Thread::mover_of(const Instruction& instruction, const Case& each) {
  if (!each.statement || run_->is_solo()) return moves::both;
  if (each.statement->kind == Statement::Kind::end_of_run || run_->is_visible(instruction))
    return moves::neither;
  return each.operation ? run_->mover_of(*each.operation, cpu_) : moves::both;
}

bool Thread::step(Path& path, const Instruction& instruction, std::vector<Case> all) {
  Truth is_step;
  Truth commits;
  Mover mover;
  bool may_wait = false;
  for (Case& each : all) {
    if (each.statement && path.stage == Stage::setup) each.statement->attach_in_setup();
    const Mover own = mover_of(instruction, each);
    mover = mover & own;
    if (!own.right) commits = commits || each.applies;
    if (each.is_step()) is_step = is_step || each.applies;
    if (!each.is_step() && !own.left) run_->learn_visible(path);
    may_wait = may_wait || (each.operation && can_block<Symbolic>(*each.operation));
  }
  if (std::ranges::all_of(all, &Case::is_step)) is_step = true;

  if (!is_zero(is_step)) {
    if (may_wait || !is_zero(path.has_stopped) || !path.block.admits(mover))
      chance_to_stop(path, is_step);
    // A step that other contexts can already get in before needs no lesson.
    if (is_step.is(true)) path.last_steps.clear();
    if (mover.left) path.last_steps.push_back(&instruction);
  }
  path.block.add(mover);
  path.only_moved_right = path.only_moved_right && !commits;

  const bool is_choice =
      all.size() == 1 && all[0].statement && all[0].statement->kind == Statement::Kind::choice;
  const Bits answer = is_choice ? choose(path, instruction, all[0]) : Bits{0};
  run_->log_step(path, path.guard && is_step, {{cpu_, Move::run, 0}}, answer);

  std::optional<Value<Symbolic>> result;
  for (const Case& each : all) {
    const Value<Symbolic> own = carry_out(path, instruction, each, answer);
    result = result ? choose_value<Symbolic>(each.applies, own, *result) : own;
  }
  Frame& frame = path.frames.back();
  if (instruction.results > 0)
    frame.registers[instruction.result] = result.value_or(Value<Symbolic>{});
  ++frame.pc;
  return true;
}

Bits Thread::choose(Path& path, const Instruction& instruction, const Case& choice) {
  const Bits& options = choice.value.bits;
  const auto width = static_cast<unsigned>(std::bit_width(options.ones() - 1));
  if (options.ones() <= 1) return Bits{0};
  const char* verb = instruction.is(Primitive::repeat) ? ".repeats@" : ".chooses@";
  const Bits any = Bits::free(run_->fresh_name(turn_ + verb + where(path)), width);
  const Bits answer = below(any, options);
  if (!instruction.is(Primitive::repeat)) return answer;

  // In its loop's last round fp_repeat() says no, so the body is not begun only to be cut.
  for (Frame& frame : path.frames | std::views::reverse) {
    frame.find_laps(run_->loops(frame.function));
    if (frame.laps.empty()) continue;
    Lap& lap = frame.laps.back();
    if (lap.uncounted < run_->problem().unwind || lap.exit_was_constant) break;
    run_->note(unwinding(), path.guard);
    return Bits{0};
  }
  return answer;
}

Value<Symbolic> Thread::carry_out(Path& path, const Instruction& instruction, const Case& each,
                                  const Bits& answer) {
  const Truth guard = path.guard && each.applies;
  if (each.refusal) refuse(path, each.applies, *each.refusal);
  if (each.local) return private_access(path, instruction, each);
  if (!each.statement || is_zero(guard)) return each.value;

  run_->hit(each.statement->cover, guard);
  if (each.statement->kind == Statement::Kind::fault) run_->violate(guard);
  if (each.statement->kind == Statement::Kind::end_of_run) run_->end(path, each.applies);
  if (!each.operation) return Value<Symbolic>::of(answer);
  if (path.stage == Stage::setup && sends_requests(*each.operation)) {
    refuse(path, each.applies, "Z3 can't encode a set-up that sends requests to CPUs");
    return {};
  }

  try {
    const Effect<Symbolic> effect = run_->perform(path, guard, cpu_, level_, *each.operation);
    // With nobody else to end it, a wait is a deadlock. Otherwise the thread should have stopped.
    if (run_->is_solo()) run_->violate(guard && effect.blocked);
    run_->end(path, each.applies && effect.blocked);
    run_->end(path, each.applies && effect.overflow,
              Trouble{Trouble::Kind::unknown, "a limit of " + overflow_bound()});
    if (const auto* load = std::get_if<op::Load>(&*each.operation))
      return loaded_value<Symbolic>(effect.value, load->at);
    const bool is_mapped = instruction.opcode == Opcode::primitive &&
                           gives_page(instruction.primitive) && program().direct_map != 0;
    return Value<Symbolic>::of(is_mapped ? effect.value + Bits{program().direct_map}
                                         : effect.value);
  } catch (const Refusal& refusal) {
    refuse(path, each.applies, std::string("Z3 can't encode this: ") + refusal.what());
    return {};
  }
}

Value<Symbolic> Thread::private_access(Path& path, const Instruction& instruction,
                                       const Case& each) {
  const Extent& at = *each.local;
  if (program().local_at(at.address)->is_in_block) {
    run_->violate(path.guard && each.applies &&
                  read_cells(path.locals.initialised, life_mark(at.address)) == Bits{0});
  }
  if (!is_in_scope(program(), at, cpu_, path.frames, first_depth())) {
    run_->violate(path.guard && each.applies);
    return Value<Symbolic>::of(Bits{0});
  }
  const Value<Symbolic> old = path.locals.read(at);
  if (instruction.is(Primitive::store)) {
    path.locals.write(
        at, choose_value<Symbolic>(each.applies, value(path, instruction.operands[3]), old));
  } else if (!instruction.is(Primitive::load)) {
    when(path.locals, each.applies, [&] { path.locals.update(*each.operation); });
  }
  return old;
}

Truth Thread::is_blocked() {
  Truth blocked;
  for (Path path : stopped_.paths()) {
    if (path.frames.empty() || instruction_of(path.frames.back()).opcode != Opcode::primitive)
      continue;
    // Its operands were checked before it stopped.
    const Truth guard = std::exchange(path.guard, false);
    for (const Case& each : cases_of(path, instruction_of(path.frames.back()))) {
      if (!each.operation || !can_block<Symbolic>(*each.operation)) continue;
      blocked =
          blocked || (guard && each.applies && run_->would_block(cpu_, level_, *each.operation));
    }
  }
  return blocked;
}

}  // namespace flushproof::solver
