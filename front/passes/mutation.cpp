#include "front/passes/mutation.hpp"

#include <flushproof/op.hpp>
#include <map>
#include <set>

#include "front/passes/passes.hpp"

namespace flushproof::front {
namespace {

using FunctionSet = std::set<std::uint32_t>;

std::optional<std::uint32_t> direct_callee(const Program& program, const Instruction& instruction) {
  if (instruction.opcode != Opcode::call || instruction.operands[0].kind != Operand::Kind::constant)
    return std::nullopt;
  return program.function_at(instruction.operands[0].value);
}

/// `x alu constant`.
struct Formula {
  Alu alu = Alu::second;
  std::uint64_t constant = 0;
};

/// How a primitive loses a safeguard: it goes altogether, or an operand that `has` it is `changed`.
struct Weakening {
  Safeguard what = Safeguard::barrier;
  std::optional<std::size_t> operand{};
  Formula has{};
  Formula changed{};
};

std::vector<Weakening> weakenings_of(const Instruction& instruction, Arch arch) {
  using enum Safeguard;
  if (instruction.opcode != Opcode::primitive) return {};
  const auto with = [](Alu alu, auto value) {
    return Formula{alu, static_cast<std::uint64_t>(value)};
  };
  // Of all orders, only `relaxed` and `no_return` leave no remainder.
  const Weakening relax{ordering, 2, with(Alu::urem, Order::no_return),
                        with(Alu::second, Order::relaxed)};
  std::vector<Weakening> all;
  switch (instruction.primitive) {
    case Primitive::fence:
    case Primitive::order_invalidations:
    case Primitive::finish_flushes:
    case Primitive::flush_wait: return {{barrier}};
    case Primitive::invalidate:
    case Primitive::flush_tlb: return {{tlb_flush}};
    case Primitive::clean_code:
    case Primitive::invalidate_code:
    case Primitive::flush_icache: return {{icache_flush}};
    case Primitive::firmware_send: return {{request}};
    case Primitive::begin_grace_period:
    case Primitive::await_grace_period: return {{wait}};
    case Primitive::load_root:
      all = {{tlb_flush, 2, with(Alu::bit_and, how::flush), with(Alu::bit_and, ~how::flush)}};
      break;
    // With only the wait itself gone, the sender's next one would still wait for this IPI.
    case Primitive::send_ipi:
      all = {{request},
             {wait, 3, with(Alu::eq, Delivery::awaited), with(Alu::second, Delivery::posted)}};
      break;
    case Primitive::load:
    case Primitive::store: all = {relax}; break;
    case Primitive::update:
    case Primitive::compare_exchange:
      // x86 has no locked instruction that is not a full barrier.
      if (arch != Arch::x86) all = {relax};
      break;
    default: break;
  }
  std::erase_if(all, [&](const Weakening& weakening) {
    if (!weakening.operand) return false;
    const Operand& old = instruction.operands[*weakening.operand];
    return old.kind == Operand::Kind::constant &&
           compute<Concrete>(weakening.has.alu, old.value, weakening.has.constant, 64) == 0;
  });
  return all;
}

/// Adds what `instruction` may run without leaving flushproof's own headers, and itself.
void collect_within(const Program& program, const Instruction& instruction, FunctionSet& seen,
                    std::vector<const Instruction*>& found) {
  found.push_back(&instruction);
  const auto callee = direct_callee(program, instruction);
  if (!callee || !program.functions[*callee].is_library || !seen.insert(*callee).second) return;
  for (const Instruction& inner : program.functions[*callee].code)
    collect_within(program, inner, seen, found);
}

std::set<Safeguard> safeguards_of(const Program& program, Arch arch, const Instruction& instruction,
                                  bool with_built_in = false) {
  FunctionSet seen;
  std::vector<const Instruction*> parts;
  collect_within(program, instruction, seen, parts);
  std::set<Safeguard> found;
  bool is_sealed = false;
  for (const Instruction* part : parts) {
    for (const Weakening& weakening : weakenings_of(*part, arch)) found.insert(weakening.what);
    is_sealed = is_sealed || part->is(Primitive::lock) || part->is(Primitive::set_preemption) ||
                part->is(Primitive::set_reader) || part->is(Primitive::call_after_grace_period);
  }
  // The ordering inside a lock, a request or a grace period is not the caller's to remove.
  if (!with_built_in &&
      (is_sealed || found.contains(Safeguard::request) || found.contains(Safeguard::wait))) {
    found.erase(Safeguard::barrier);
    found.erase(Safeguard::ordering);
  }
  return found;
}

/// The lines outside flushproof's own headers that call one of `callees`, with their functions.
std::map<Location, FunctionSet> lines_calling(const Program& program, const FunctionSet& callees) {
  std::map<Location, FunctionSet> lines;
  for (std::uint32_t index = 0; index < program.functions.size(); ++index) {
    if (program.functions[index].is_library) continue;
    for (const Instruction& instruction : program.functions[index].code) {
      if (callees.contains(direct_callee(program, instruction).value_or(no_index)))
        lines[instruction.where].insert(index);
    }
  }
  return lines;
}

/// There are several if a header's function is compiled in several units.
FunctionSet functions_at(const Program& program, const Location& where) {
  FunctionSet found;
  for (std::uint32_t index = 0; index < program.functions.size(); ++index) {
    const Function& function = program.functions[index];
    if (!function.is_library && std::ranges::count(function.code, where, &Instruction::where) > 0)
      found.insert(index);
  }
  return found;
}

/// As a handler is, which then also runs without a line that calls it.
bool is_passed_as_value(const Program& program, std::uint32_t function) {
  const Operand address = Operand::constant(function_address(function));
  return std::ranges::any_of(program.functions, [&](const Function& other) {
    return std::ranges::any_of(other.code, [&](const Instruction& instruction) {
      return std::ranges::count(instruction.operands, address) >
             (direct_callee(program, instruction) == function ? 1 : 0);
    });
  });
}

/// It does one thing, as a function around one instruction does.
bool is_wrapper(const Function& function) {
  return std::ranges::count_if(function.code, [](const Instruction& instruction) {
           return instruction.opcode == Opcode::call || instruction.opcode == Opcode::primitive;
         }) == 1;
}

/// A function that other lines call too is copied, and only the copy is changed.
class Mutator {
 public:
  Mutator(const Program& program, Arch arch, const Removal& removal)
      : original_(&program),
        arch_(arch),
        removal_(&removal),
        mutant_(program),
        leading_there_(functions_at(program, removal.where)) {
    for (std::size_t known = 0;
         std::exchange(known, leading_there_.size()) != leading_there_.size();) {
      for (auto& line : lines_calling(program, leading_there_)) leading_there_.merge(line.second);
    }
  }

  Program run() && {
    mutant_.covers.push_back({"the removal", removal_->where});
    for (const std::uint32_t index :
         functions_at(*original_, removal_->caller.value_or(removal_->where))) {
      mutant_.functions[index] = rewritten(original_->functions[index], false);
    }
    front::find_live_registers(mutant_);
    front::find_loops(mutant_);
    return std::move(mutant_);
  }

 private:
  Function rewritten(const Function& old, bool is_copy) {
    Function function = old;
    function.code.clear();
    std::vector<std::uint32_t> moved_to;
    std::vector<std::size_t> jumps;
    for (const Instruction& instruction : old.code) {
      moved_to.push_back(static_cast<std::uint32_t>(function.code.size()));
      if (!instruction.jump_targets().empty()) jumps.push_back(function.code.size());
      const bool is_removed =
          old.is_library || ((is_copy || !removal_->caller) && is_site(instruction));
      const auto weakenings = weakenings_of(instruction, arch_);
      const auto weakening = std::ranges::find(weakenings, removal_->what, &Weakening::what);
      if (is_removed && weakening != weakenings.end()) {
        weaken(function, instruction, *weakening);
        continue;
      }
      function.code.push_back(instruction);
      const auto callee = direct_callee(*original_, instruction);
      if (!callee) continue;
      const bool leads_on = (is_copy || instruction.where == removal_->caller) && !old.is_library &&
                            leading_there_.contains(*callee);
      if (original_->functions[*callee].is_library ? is_removed : leads_on)
        function.code.back().operands[0] = Operand::constant(function_address(copy_of(*callee)));
    }
    for (const std::size_t at : jumps) {
      Instruction& jump = function.code[at];
      jump.target = moved_to.at(jump.target);
      if (jump.opcode == Opcode::branch) jump.otherwise = moved_to.at(jump.otherwise);
    }
    return function;
  }

  [[nodiscard]] bool is_site(const Instruction& instruction) const {
    return instruction.where == removal_->where &&
           safeguards_of(*original_, arch_, instruction, removal_->is_built_in)
               .contains(removal_->what);
  }

  void weaken(Function& function, Instruction instruction, const Weakening& weakening) const {
    auto& code = function.code;
    const Instruction probe{.opcode = Opcode::primitive,
                            .primitive = Primitive::cover,
                            .operands = {Operand::constant(0)},
                            .target = static_cast<std::uint32_t>(original_->covers.size()),
                            .where = instruction.where};
    if (!weakening.operand) return code.push_back(probe);

    const auto emit = [&](Opcode opcode, Alu alu, std::vector<Operand> operands) {
      code.push_back({.opcode = opcode,
                      .alu = alu,
                      .result = function.registers,
                      .results = 1,
                      .operands = std::move(operands),
                      .where = instruction.where});
      return Operand::reg(function.registers++);
    };
    Operand& operand = instruction.operands[*weakening.operand];
    const auto evaluate = [&](const Formula& formula) {
      return emit(Opcode::compute, formula.alu, {operand, Operand::constant(formula.constant)});
    };
    const Operand has =
        emit(Opcode::compute, Alu::ne, {evaluate(weakening.has), Operand::constant(0)});
    operand = emit(Opcode::select, Alu::second, {has, evaluate(weakening.changed), operand});
    const auto next = static_cast<std::uint32_t>(code.size() + 1);
    code.push_back({.opcode = Opcode::branch,
                    .operands = {has},
                    .target = next,
                    .otherwise = next + 1,
                    .where = instruction.where});
    code.insert(code.end(), {probe, instruction});
  }

  std::uint32_t copy_of(std::uint32_t original) {
    const auto index = static_cast<std::uint32_t>(mutant_.functions.size());
    if (const auto [known, added] = copies_.try_emplace(original, index); !added)
      return known->second;
    mutant_.functions.emplace_back();
    Function copy = rewritten(original_->functions[original], true);
    // A local belongs to one function.
    std::map<std::uint32_t, std::size_t> locals;
    for (Instruction& instruction : copy.code) {
      if (instruction.opcode != Opcode::begin_local && instruction.opcode != Opcode::end_local)
        continue;
      if (locals.try_emplace(instruction.target, mutant_.locals.size()).second) {
        if (mutant_.locals.size() == max_locals) throw Refusal("too many addressed locals");
        mutant_.locals.emplace_back(original_->locals[instruction.target]).function = index;
      }
      instruction.target = static_cast<std::uint32_t>(locals[instruction.target]);
    }
    mutant_.functions[index] = std::move(copy);
    return index;
  }

  const Program* original_;
  Arch arch_;
  const Removal* removal_;
  Program mutant_;
  /// The functions from which direct calls lead to the line.
  FunctionSet leading_there_;
  std::map<std::uint32_t, std::uint32_t> copies_;
};

}  // namespace

std::vector<Removal> removals_in(const Program& program, Arch arch, bool with_built_in) {
  std::map<std::tuple<std::string, std::uint32_t, Safeguard>, Removal> sorted;
  for (const Function& function : program.functions) {
    if (function.is_library) continue;
    for (const Instruction& instruction : function.code) {
      const Location& where = instruction.where;
      for (const Safeguard what : safeguards_of(program, arch, instruction, with_built_in))
        sorted[{program.files[where.file], where.line, what}] = {
            where, what, function.name, {}, with_built_in};
    }
  }
  std::vector<Removal> removals;
  removals.reserve(sorted.size());
  for (auto& row : sorted) removals.push_back(std::move(row.second));
  return removals;
}

std::vector<Guard> guards_of(const Program& program, Arch arch, const Instruction& instruction) {
  FunctionSet seen;
  std::vector<const Instruction*> parts;
  collect_within(program, instruction, seen, parts);
  const std::set<Safeguard> own = safeguards_of(program, arch, instruction);
  std::vector<Guard> guards;
  for (const Instruction* part : parts) {
    for (const Weakening& weakening : weakenings_of(*part, arch)) {
      if (own.contains(weakening.what)) guards.push_back({weakening.what, part});
    }
  }
  return guards;
}

std::vector<Removal> by_caller(const Program& program, const Removal& removal) {
  FunctionSet callees = functions_at(program, removal.where);
  for (std::set<FunctionSet> seen; seen.insert(callees).second;) {
    const auto lines = lines_calling(program, callees);
    const bool is_handler = std::ranges::any_of(
        callees, [&](std::uint32_t callee) { return is_passed_as_value(program, callee); });
    if (lines.size() > 1 || is_handler) {
      std::vector<Removal> narrower;
      narrower.reserve(lines.size());
      for (const auto& line : lines)
        narrower.push_back({removal.where, removal.what, removal.function, line.first});
      return narrower;
    }
    if (lines.empty() || !is_wrapper(program.functions[*callees.begin()])) break;
    callees = lines.begin()->second;
  }
  return {};
}

Program with_barrier(Program program, std::uint32_t function, std::uint32_t pc, Barrier barrier,
                     bool is_after) {
  std::vector<Instruction>& code = program.functions[function].code;
  // A jump to the instruction comes to a barrier before it, and one to the next passes one after
  // it.
  for (Instruction& each : code) {
    if (!each.jump_targets().empty() && each.target > pc) ++each.target;
    if (each.opcode == Opcode::branch && each.otherwise > pc) ++each.otherwise;
  }
  code.insert(code.begin() + pc + (is_after ? 1 : 0),
              {.opcode = Opcode::primitive,
               .primitive = Primitive::fence,
               .loop = code[pc].loop,
               .operands = {Operand::constant(static_cast<std::uint64_t>(barrier))},
               .where = code[pc].where});
  front::find_live_registers(program);
  return program;
}

Program without(const Program& program, Arch arch, const Removal& removal) {
  return Mutator(program, arch, removal).run();
}

}  // namespace flushproof::front
