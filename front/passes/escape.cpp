// A local escapes if a value derived from its address can be stored or sent anywhere. The analysis
// ignores control flow and calling context, so it errs towards escaping.
#include <vector>

#include "front/passes/passes.hpp"

namespace flushproof::front {
namespace {

/// The interpreter forgets a private local once no register points at it, so one whose address may
/// be made unrecognisable is not private. A tag in the low bits does no harm.
bool disguises(const Instruction& instruction) {
  if (instruction.opcode != Opcode::compute) return false;
  if (instruction.alu == Alu::bit_or) {
    return std::ranges::any_of(instruction.operands, [](const Operand& operand) {
      return operand.kind == Operand::Kind::constant && operand.value > max_object_size;
    });
  }
  return instruction.alu == Alu::bit_xor ||
         (instruction.alu >= Alu::shl && instruction.alu <= Alu::ashr);
}

/// A node per register of each function, and one for its result. Edges run against the flow.
class FlowGraph {
 public:
  explicit FlowGraph(const Program& program) : program_(&program) {
    for (const Function& function : program.functions) {
      first_.push_back(sources_.size());
      sources_.resize(sources_.size() + function.registers + 1);
    }
    for (std::uint32_t function = 0; function < first_.size(); ++function) {
      for (const Instruction& instruction : program.functions[function].code) {
        add(function, instruction);
      }
    }
  }

  [[nodiscard]] std::size_t node(std::uint32_t function, std::uint64_t reg) const {
    return first_[function] + 1 + reg;
  }

  [[nodiscard]] std::vector<bool> reaching_outside() const {
    std::vector<bool> reached(sources_.size());
    for (std::vector<std::size_t> pending{outside}; !pending.empty();) {
      const std::size_t next = pending.back();
      pending.pop_back();
      if (reached[next]) continue;
      reached[next] = true;
      pending.insert(pending.end(), sources_[next].begin(), sources_[next].end());
    }
    return reached;
  }

 private:
  static constexpr std::size_t outside = 0;

  void flow(std::uint32_t function, const Operand& from, std::size_t to) {
    if (from.kind == Operand::Kind::reg) sources_[to].push_back(node(function, from.value));
  }

  void add(std::uint32_t function, const Instruction& instruction) {
    if (instruction.opcode == Opcode::call) return add_call(function, instruction);
    if (instruction.opcode == Opcode::branch || instruction.is_check) return;
    if (instruction.opcode == Opcode::compute && instruction.alu >= Alu::eq) return;
    std::size_t to = outside;
    if (instruction.is_pure() && !disguises(instruction)) to = node(function, instruction.result);
    if (instruction.opcode == Opcode::ret) to = first_[function];
    // Using an address for an access gives nothing away. Waiting for a lock needs the machine.
    const bool is_access =
        instruction.is(PrimitiveKind::access) && !instruction.is(Primitive::lock);
    for (std::size_t i = is_access ? 1 : 0; i < instruction.operands.size(); ++i) {
      flow(function, instruction.operands[i], to);
    }
  }

  void add_call(std::uint32_t caller, const Instruction& call) {
    const Operand& target = call.operands.front();
    const auto callee =
        program_->function_at(target.kind == Operand::Kind::constant ? target.value : 0);
    if (!callee) return add_indirect_call(caller, call);
    const std::uint32_t parameters = program_->functions[*callee].parameters;
    for (std::uint32_t i = 0; i + 1 < call.operands.size() && i < parameters; ++i) {
      flow(caller, call.operands[i + 1], node(*callee, i));
    }
    for (std::uint32_t i = 0; i < call.results; ++i) {
      sources_[node(caller, call.result + i)].push_back(first_[*callee]);
    }
  }

  /// Any function may be the one called, so every result escapes if this one is used.
  void add_indirect_call(std::uint32_t caller, const Instruction& call) {
    for (const Operand& argument : call.operands) flow(caller, argument, outside);
    if (call.results > 0 && !std::exchange(results_escape_, true)) {
      sources_[outside].insert(sources_[outside].end(), first_.begin(), first_.end());
    }
  }

  const Program* program_;
  std::vector<std::size_t> first_;
  std::vector<std::vector<std::size_t>> sources_{1};
  bool results_escape_ = false;
};

}  // namespace

void find_escaping_locals(Program& program) {
  const FlowGraph graph(program);
  const std::vector<bool> escaping = graph.reaching_outside();
  for (std::uint32_t function = 0; function < program.functions.size(); ++function) {
    for (const Instruction& instruction : program.functions[function].code) {
      if (instruction.opcode != Opcode::begin_local) continue;
      program.locals[instruction.target].escapes =
          escaping[graph.node(function, instruction.result)];
    }
  }
}

}  // namespace flushproof::front
