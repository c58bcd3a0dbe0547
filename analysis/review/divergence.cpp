#include "analysis/review/divergence.hpp"

#include <map>

#include "analysis/review/code.hpp"
#include "analysis/review/spelling.hpp"

namespace flushproof::analysis {
namespace {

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

bool have_same_addresses(const Program& a, const Program& b) {
  const auto of_variable = [](const Variable& it) {
    return std::tuple(it.is_constant ? "" : it.name, it.extent.address, it.extent.size,
                      it.is_ghost);
  };
  return std::ranges::equal(a.functions, b.functions, {}, &Function::name, &Function::name) &&
         std::ranges::equal(a.variables, b.variables, {}, of_variable, of_variable) &&
         a.constants == b.constants;
}

std::vector<std::size_t> divergences(const Program& program, const Program& other) {
  const std::set<std::string> changed =
      spelt_differently(program, other, [](const Function&) { return true; });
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

bool has_other_code(const Function& a, const Function& b) {
  return a.parameters != b.parameters || a.registers != b.registers ||
         !std::ranges::equal(a.code, b.code, is_same_step);
}

}  // namespace

Divergence divergence_of(const Program& program, const Program& other) {
  Divergence found{divergences(program, other), have_same_addresses(program, other), {}};
  if (found.has_same_addresses && have_same_locals(program, other)) {
    std::ranges::transform(program.functions, other.functions,
                           std::back_inserter(found.functions.emplace()), has_other_code);
  }
  return found;
}

}  // namespace flushproof::analysis
