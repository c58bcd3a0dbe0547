#include "analysis/review/code.hpp"

#include <fmt/format.h>

namespace flushproof::analysis {
namespace {

/// Addresses go by order of first use, so one edit may move them all. Names stay.
std::string symbol_at(const Program& program, Address address, bool with_contents) {
  if (const auto function = program.function_at(address)) return program.functions[*function].name;
  for (const Address copy : {address, address + per_cpu_offset(0)}) {
    const Variable* variable = program.variable_at(copy);
    if (variable == nullptr) continue;
    const Extent& extent = variable->extent;
    std::string text =
        fmt::format("{}+{}", variable->is_constant ? "" : variable->name, copy - extent.address);
    if (!with_contents) return text;
    const auto& cells = variable->is_constant ? program.constants : program.initial_values;
    std::size_t contents = hash_mix(extent.size, variable->is_ghost ? 1 : 0);
    constexpr unsigned most_cells = 1024;
    unsigned count = 0;
    for (const auto& [at, word] : cells.range(extent.address, extent.address + extent.size)) {
      if (++count > most_cells) break;
      contents = hash_mix(hash_mix(contents, at - extent.address),
                          std::hash<std::string>{}(symbol_at(program, word, false)));
    }
    return fmt::format("{}={}", text, contents);
  }
  return std::to_string(address);
}

/// Registers and jump targets are numbered through the function, so they can be left out.
std::string spelling(const Program& program, const Instruction& instruction, bool numbered) {
  std::string text = fmt::format("{} {} {} {}", static_cast<int>(instruction.opcode),
                                 static_cast<int>(instruction.alu),
                                 static_cast<int>(instruction.primitive), instruction.bits);
  for (const Operand& operand : instruction.operands) {
    text += operand.kind == Operand::Kind::constant
                ? " " + symbol_at(program, operand.value, true)
                : fmt::format(" r{}", numbered ? operand.value : 0);
  }
  if (numbered) {
    text += fmt::format(" > {} {}", instruction.result, fmt::join(instruction.jump_targets(), " "));
  }
  return text + ";";
}

std::map<std::string, std::string> bodies_of(const Program& program) {
  std::map<std::string, std::string> bodies;
  for (const Function& function : program.functions) {
    if (function.is_library && !function.is_from_tree) continue;
    for (const Instruction& instruction : function.code)
      bodies[function.name] += spelling(program, instruction, true);
  }
  return bodies;
}

std::map<Location, std::string> spelt_lines(const Program& program) {
  std::map<Location, std::string> lines;
  for (const Function& function : program.functions) {
    for (const Instruction& instruction : function.code)
      lines[instruction.where] += function.name + ":" + spelling(program, instruction, false);
  }
  return lines;
}

/// A one-to-one match of two sets of numbers, which grows as it is asked.
class Matching {
 public:
  bool pairs(std::uint64_t a, std::uint64_t b) {
    const bool is_new = !forth_.contains(a) && !back_.contains(b);
    if (!is_new) return forth_.contains(a) && forth_[a] == b;
    forth_[a] = b;
    back_.insert(b);
    return true;
  }

 private:
  std::map<std::uint64_t, std::uint64_t> forth_;
  std::set<std::uint64_t> back_;
};

/// Goes through two versions of a function side by side, for as long as they do the same.
class Lockstep {
 public:
  Lockstep(const Program& program, const Program& other) : program_(&program), other_(&other) {}

  std::set<std::uint32_t> divergences(const Function& own, const Function& old) {
    if (own.parameters != old.parameters || old.code.empty()) return {0};
    for (Register parameter = 0; parameter < own.parameters; ++parameter)
      registers_.pairs(parameter, parameter);
    std::set<std::uint32_t> found;
    std::set<std::pair<std::uint32_t, std::uint32_t>> seen;
    for (std::vector<std::pair<std::uint32_t, std::uint32_t>> open{{0, 0}}; !open.empty();) {
      const auto [pc, old_pc] = open.back();
      open.pop_back();
      if (!seen.emplace(pc, old_pc).second) continue;
      const Instruction& a = own.code.at(pc);
      const Instruction& b = old.code.at(old_pc);
      if (!places_.pairs(pc, old_pc) || !are_alike(a, b)) {
        found.insert(pc);
        continue;
      }
      if (a.opcode == Opcode::branch) open.emplace_back(a.otherwise, b.otherwise);
      if (!a.jump_targets().empty()) open.emplace_back(a.target, b.target);
      if (a.falls_through()) open.emplace_back(pc + 1, old_pc + 1);
    }
    return found;
  }

 private:
  bool are_alike(const Instruction& a, const Instruction& b) {
    const auto rest = [](const Instruction& it) {
      return std::tie(it.results, it.is_independent, it.loop, it.fault, it.pairing);
    };
    if (rest(a) != rest(b) || spelling(*program_, a, false) != spelling(*other_, b, false))
      return false;
    for (std::size_t i = 0; i < a.operands.size(); ++i) {
      if (a.operands[i].kind == Operand::Kind::reg &&
          !registers_.pairs(a.operands[i].value, b.operands[i].value))
        return false;
    }
    for (std::uint32_t i = 0; i < a.results; ++i) {
      if (!registers_.pairs(a.result + i, b.result + i)) return false;
    }
    if (a.opcode != Opcode::begin_local && a.opcode != Opcode::end_local) return true;
    const auto of_local = [](const Local& it) {
      return std::tie(it.size, it.is_ghost, it.is_in_block);
    };
    return of_local(program_->locals[a.target]) == of_local(other_->locals[b.target]) &&
           locals_.pairs(a.target, b.target);
  }

  const Program* program_;
  const Program* other_;
  Matching places_;
  Matching registers_;
  Matching locals_;
};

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

bool have_same_steps(const Program& a, const Program& b) {
  const auto same = [](const auto& first, const auto& second, const auto& fields) {
    return std::ranges::equal(first, second, {}, fields, fields);
  };
  const auto of_instruction = [](const Instruction& it) {
    return std::tie(it.opcode, it.alu, it.primitive, it.bits, it.result, it.results, it.operands,
                    it.target, it.otherwise);
  };
  const auto same_function = [&](const Function& first, const Function& second) {
    return first.name == second.name && first.parameters == second.parameters &&
           same(first.code, second.code, of_instruction);
  };
  const auto of_variable = [](const Variable& it) {
    return std::tie(it.extent.address, it.extent.size, it.is_constant, it.is_ghost);
  };
  const auto of_local = [](const Local& it) {
    return std::tie(it.size, it.function, it.is_ghost, it.escapes, it.is_in_block);
  };
  return std::tie(a.setup, a.main, a.final) == std::tie(b.setup, b.main, b.final) &&
         std::ranges::equal(a.functions, b.functions, same_function) &&
         same(a.variables, b.variables, of_variable) && same(a.locals, b.locals, of_local) &&
         same(a.covers, b.covers, &Cover::name) && a.initial_values == b.initial_values &&
         a.constants == b.constants;
}

bool have_same_addresses(const Program& a, const Program& b) {
  const auto of_variable = [](const Variable& it) {
    return std::tuple(it.is_constant ? "" : it.name, it.extent.address, it.extent.size);
  };
  return std::ranges::equal(a.functions, b.functions, {}, &Function::name, &Function::name) &&
         std::ranges::equal(a.variables, b.variables, {}, of_variable, of_variable) &&
         a.constants == b.constants;
}

std::vector<std::size_t> divergences(const Program& program, const Program& other) {
  const std::set<std::string> changed = changed_functions(program, other);
  std::vector<std::size_t> found;
  for (std::size_t first = 0; const Function& function : program.functions) {
    if (changed.contains(function.name)) {
      const auto old = std::ranges::find(other.functions, function.name, &Function::name);
      // Static functions of several files may have one name.
      const bool has_twin =
          std::ranges::count(other.functions, function.name, &Function::name) == 1;
      for (const std::uint32_t pc : has_twin ? Lockstep(program, other).divergences(function, *old)
                                             : std::set<std::uint32_t>{0})
        found.push_back(first + pc);
    }
    first += function.code.size();
  }
  return found;
}

std::set<std::string> changed_functions(const Program& a, const Program& b) {
  std::vector<std::pair<std::string, std::string>> different;
  std::ranges::set_symmetric_difference(bodies_of(a), bodies_of(b), std::back_inserter(different));
  std::set<std::string> names;
  for (const auto& [name, body] : different) names.insert(name);
  return names;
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
