#include "analysis/review/spelling.hpp"

#include <fmt/format.h>

#include <map>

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

}  // namespace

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

std::set<std::string> spelt_differently(const Program& a, const Program& b,
                                        const std::function<bool(const Function&)>& is_wanted) {
  const auto bodies_of = [&](const Program& program) {
    std::map<std::string, std::string> bodies;
    for (const Function& function : program.functions | std::views::filter(is_wanted)) {
      for (const Instruction& instruction : function.code)
        bodies[function.name] += spelling(program, instruction, true);
    }
    return bodies;
  };
  std::vector<std::pair<std::string, std::string>> different;
  std::ranges::set_symmetric_difference(bodies_of(a), bodies_of(b), std::back_inserter(different));
  std::set<std::string> names;
  for (const auto& [name, body] : different) names.insert(name);
  return names;
}

}  // namespace flushproof::analysis
