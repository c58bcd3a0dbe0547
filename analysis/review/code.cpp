#include "analysis/review/code.hpp"

#include "analysis/review/spelling.hpp"

namespace flushproof::analysis {
namespace {

std::map<Location, std::string> spelt_lines(const Program& program) {
  std::map<Location, std::string> lines;
  for (const Function& function : program.functions) {
    for (const Instruction& instruction : function.code)
      lines[instruction.where] += function.name + ":" + spelling(program, instruction, false);
  }
  return lines;
}

/// The last is how a _Bool is read.
bool is_condition(const Instruction& instruction) {
  if (instruction.is_check || instruction.operands.empty() ||
      std::ranges::count(instruction.operands, Operand::Kind::reg, &Operand::kind) == 0) {
    return false;
  }
  if (instruction.opcode == Opcode::branch) return instruction.target != instruction.otherwise;
  if (instruction.opcode != Opcode::compute) return instruction.opcode == Opcode::select;
  return instruction.alu >= Alu::eq || (instruction.alu == Alu::bit_and && instruction.bits == 64 &&
                                        instruction.operands[1] == Operand::constant(1));
}

}  // namespace

bool is_same_step(const Instruction& a, const Instruction& b) {
  const auto step = [](const Instruction& it) {
    return std::tie(it.opcode, it.alu, it.primitive, it.bits, it.result, it.results, it.operands,
                    it.target, it.otherwise, it.is_independent, it.fault, it.pairing);
  };
  return step(a) == step(b);
}

bool have_same_steps(const Program& a, const Program& b) {
  const auto same = [](const auto& first, const auto& second, const auto& fields) {
    return std::ranges::equal(first, second, {}, fields, fields);
  };
  const auto same_function = [&](const Function& first, const Function& second) {
    return first.name == second.name && first.parameters == second.parameters &&
           std::ranges::equal(first.code, second.code, is_same_step);
  };
  const auto of_variable = [](const Variable& it) {
    return std::tie(it.extent.address, it.extent.size, it.is_constant, it.is_ghost);
  };
  return std::tie(a.setup, a.main, a.final) == std::tie(b.setup, b.main, b.final) &&
         std::ranges::equal(a.functions, b.functions, same_function) &&
         same(a.variables, b.variables, of_variable) && have_same_locals(a, b) &&
         same(a.covers, b.covers, &Cover::name) && a.initial_values == b.initial_values &&
         a.constants == b.constants;
}

bool have_same_locals(const Program& a, const Program& b) {
  const auto of_local = [](const Local& it) {
    return std::tie(it.size, it.function, it.is_ghost, it.escapes, it.is_in_block);
  };
  return std::ranges::equal(a.locals, b.locals, {}, of_local, of_local);
}

std::set<std::string> changed_functions(const Program& a, const Program& b) {
  return spelt_differently(a, b,
                           [](const Function& it) { return !it.is_library || it.is_from_tree; });
}

std::set<Location> differing_lines(const Program& program, const Program& other) {
  const std::map<Location, std::string> spelt = spelt_lines(program);
  std::map<std::string, int> surplus;
  for (const auto& [where, code] : spelt) ++surplus[code];
  for (const auto& [where, code] : spelt_lines(other)) --surplus[code];
  std::set<Location> lines;
  for (const auto& [where, code] : spelt) {
    if (surplus[code] > 0) lines.insert(where);
  }
  return lines;
}

CodeLines code_lines(const Program& program, const props::Executed& executed,
                     const Program& other) {
  const std::set<std::string> changed = changed_functions(program, other);
  const std::set<Location> differing = differing_lines(program, other);
  CodeLines lines;
  // A header's function has a copy in each unit, and it is enough that any has seen an outcome.
  std::map<Location, std::vector<props::Seen>> conditions;
  for (std::size_t f = 0; f < program.functions.size(); ++f) {
    const Function& function = program.functions[f];
    std::map<Location, std::size_t> counts;
    for (std::size_t pc = 0; pc < function.code.size(); ++pc) {
      const Instruction& instruction = function.code[pc];
      const props::Seen seen = executed[f][pc];
      // A division's trap, or a BUG(), is there not to be reached.
      if ((instruction.opcode == Opcode::fail || instruction.is_check) && seen == 0) continue;
      LineCode& line = lines[program.files[instruction.where.file]][instruction.where.line];
      line.some_ran = line.some_ran || seen != 0;
      line.differs = differing.contains(instruction.where);
      line.function_differs = changed.contains(function.name);
      if (!is_condition(instruction)) continue;
      std::vector<props::Seen>& all = conditions[instruction.where];
      const std::size_t index = counts[instruction.where]++;
      all.resize(std::max(all.size(), index + 1));
      all[index] |= seen;
    }
  }
  for (const auto& [where, all] : conditions) {
    using props::seen::both_ways;
    lines[program.files[where.file]][where.line].is_one_sided =
        std::ranges::any_of(all, [](props::Seen seen) { return (seen & both_ways) != both_ways; });
  }
  return lines;
}

}  // namespace flushproof::analysis
