// Conditional constant propagation from the entry points, through calls. Parameters of the entry
// points and values in memory are never constants.
#include <flushproof/core/refusal.hpp>
#include <map>
#include <set>

#include "front/passes/passes.hpp"

namespace flushproof::front {
namespace {

using Known = std::optional<std::uint64_t>;
using Constants = std::map<Register, std::uint64_t>;

/// Past this many sets of constant arguments, a function is taken to get any.
constexpr std::size_t max_contexts = 64;

Known known(const Constants& constants, const Operand& operand) {
  if (operand.kind == Operand::Kind::constant) return operand.value;
  const auto found = constants.find(static_cast<Register>(operand.value));
  if (operand.kind == Operand::Kind::undefined || found == constants.end()) return std::nullopt;
  return found->second;
}

Known fold(const Instruction& instruction, const std::vector<Known>& operands) {
  const Known& a = operands[0];
  if (instruction.opcode == Opcode::move) return a;
  const Known& b = operands[1];
  if (instruction.opcode == Opcode::select) {
    if (a) return *a != 0 ? b : operands[2];
    return b == operands[2] ? b : std::nullopt;
  }
  if (a && b) return compute<Concrete>(instruction.alu, *a, *b, instruction.bits);
  const bool absorbs = instruction.alu == Alu::bit_and || instruction.alu == Alu::mul;
  return absorbs && (a == 0 || b == 0) ? Known{0} : std::nullopt;
}

class Reach {
 public:
  Reach(Program& program, bool is_for_tree)
      : program_(&program),
        results_(program.functions.size()),
        is_for_tree_(is_for_tree),
        strict_(!is_for_tree) {}

  void run() {
    for (const auto entry : {program_->setup, std::optional{program_->main}, program_->final}) {
      if (entry) enter(*entry, {});
    }
    if (first_refusal_) throw Refusal(*first_refusal_ + others_undefined());
    // A table of functions may hold some that are never called. If one of those is not
    // understood, the run that calls it is refused instead.
    strict_ = false;
    while (!tables_.empty() || !passed_over_.empty()) {
      if (!passed_over_.empty()) {
        take_addresses_in_next();
        continue;
      }
      const Extent table = tables_.back();
      tables_.pop_back();
      for (const auto* cells : {&program_->initial_values, &program_->constants}) {
        for (const auto& cell : cells->range(table.address, table.address + table.size)) {
          take_address(cell.second);
        }
      }
    }
  }

 private:
  struct Frame {
    std::uint32_t function = 0;
    Location where{};
    std::map<std::uint32_t, Constants> at_target{};
    std::set<std::uint32_t> pending{};
    std::set<Known> results{};
  };

  Known enter(std::uint32_t function, Constants arguments) {
    auto& results = results_[function];
    const Function& code = program_->functions[function];
    if (stack_.size() >= max_call_depth) return std::nullopt;
    if (code.is_from_tree || (is_for_tree_ && code.is_library)) {
      if (results.try_emplace({}).second) passed_over_.push_back(function);
      return std::nullopt;
    }
    if (results.size() >= max_contexts && !results.contains(arguments)) arguments.clear();
    const auto [result, added] = results.try_emplace(arguments);
    if (!added) return result->second;

    Frame frame{.function = function};
    stack_.push_back(&frame);
    arrive(frame, 0, std::move(arguments));
    while (!frame.pending.empty())
      run_from(frame, frame.pending.extract(frame.pending.begin()).value());
    stack_.pop_back();
    return result->second = frame.results.size() == 1 ? *frame.results.begin() : std::nullopt;
  }

  static void arrive(Frame& frame, std::uint32_t pc, Constants constants) {
    const auto [before, first] = frame.at_target.try_emplace(pc, constants);
    const auto differs = [&](const auto& row) {
      return known(constants, Operand::reg(row.first)) != row.second;
    };
    if (first || std::erase_if(before->second, differs) > 0) frame.pending.insert(pc);
  }

  void run_from(Frame& frame, std::uint32_t pc) {
    Constants constants = frame.at_target[pc];
    for (;; ++pc) {
      Instruction& instruction = program_->functions[frame.function].code[pc];
      frame.where = instruction.where;
      std::vector<Known> operands;
      for (const Operand& operand : instruction.operands) {
        const bool is_callee = instruction.opcode == Opcode::call && operands.empty();
        if (operand.kind == Operand::Kind::constant && !is_callee) take_address(operand.value);
        operands.push_back(known(constants, operand));
      }
      // What comes after a call of an undefined function may need more.
      const bool is_undefined =
          instruction.opcode == Opcode::refuse && instruction.otherwise != no_index;
      if (instruction.opcode == Opcode::refuse && strict_ && !instruction.is_check)
        refuse(program_->messages[instruction.target],
               is_undefined ? program_->messages[instruction.otherwise] : "");
      if (is_undefined && strict_ && pc + 1 < program_->functions[frame.function].code.size())
        continue;
      if (!instruction.falls_through()) return leave(frame, instruction, operands, constants);

      const Known result = evaluate(instruction, operands);
      for (std::uint32_t i = 0; i < instruction.results; ++i)
        constants.erase(instruction.result + i);
      if (result && instruction.results == 1) constants[instruction.result] = *result;
    }
  }

  Known evaluate(Instruction& instruction, const std::vector<Known>& operands) {
    if (instruction.is_pure()) return fold(instruction, operands);
    if (instruction.opcode == Opcode::call) {
      const auto callee = program_->function_at(operands[0].value_or(0));
      if (!callee) return std::nullopt;
      Constants arguments;
      for (Register i = 0; i + 1 < operands.size() && i < program_->functions[*callee].parameters;
           ++i) {
        if (const Known& argument = operands[i + 1]) arguments[i] = *argument;
      }
      return enter(*callee, arguments);
    }
    if (instruction.is(Primitive::promise)) add_cover(instruction, "fp_promise");
    if (instruction.is(Primitive::free_page)) add_cover(instruction, "fp_free_page");
    if (instruction.is(Primitive::cover)) {
      add_cover(instruction, program_->string_at(operands[0].value_or(0)).value_or("fp_cover"));
    }
    return std::nullopt;
  }

  static void leave(Frame& frame, const Instruction& instruction,
                    const std::vector<Known>& operands, Constants& constants) {
    if (instruction.opcode == Opcode::ret) {
      frame.results.insert(operands.size() == 1 ? operands[0] : std::nullopt);
    }
    std::erase_if(constants, [&](const auto& row) {
      return !std::ranges::binary_search(instruction.live, row.first);
    });
    std::vector<std::uint32_t> targets = instruction.jump_targets();
    if (const Known condition = instruction.opcode == Opcode::branch ? operands[0] : Known{}) {
      targets = {*condition != 0 ? instruction.target : instruction.otherwise};
    }
    for (const std::uint32_t target : targets) arrive(frame, target, constants);
  }

  void take_address(Address address) {
    if (const auto function = program_->function_at(address)) {
      enter(*function, {});
      return;
    }
    for (const Address copy : {address, address + per_cpu_offset(0)}) {
      const Variable* variable = program_->variable_at(program_->physical(copy));
      if (variable != nullptr && variable->is_undefined && strict_) {
        refuse("undefined variable " + variable->name +
                   "\n  help: define it, or add the file that does",
               variable->name);
      }
      if (variable != nullptr && seen_.insert(variable).second) tables_.push_back(variable->extent);
    }
  }

  /// A tree is too large to follow constants through, but it may call back into the scenario.
  void take_addresses_in_next() {
    const std::uint32_t function = passed_over_.back();
    passed_over_.pop_back();
    for (const Instruction& instruction : program_->functions[function].code) {
      for (const Operand& operand : instruction.operands) {
        if (operand.kind == Operand::Kind::constant) take_address(operand.value);
      }
    }
  }

  void add_cover(Instruction& instruction, const std::string& name) {
    if (instruction.target != no_index) return;
    auto& covers = program_->covers;
    const auto same = std::ranges::find_if(covers, [&](const Cover& cover) {
      return cover.where == instruction.where && cover.name == name;
    });
    instruction.target = static_cast<std::uint32_t>(same - covers.begin());
    if (same == covers.end()) covers.push_back({name, instruction.where});
  }

  /// The first is told in full, once all undefined names are known.
  void refuse(const std::string& message, const std::string& undefined) {
    if (first_refusal_ && !undefined.empty() && undefined != first_undefined_)
      undefined_.insert(undefined);
    if (first_refusal_) return;
    first_undefined_ = undefined;
    Location where = stack_.back()->where;
    std::vector<std::string> path;
    for (const Frame* frame : stack_) {
      const Function& function = program_->functions[frame->function];
      if (!function.is_library) where = frame->where;
      path.push_back(function.name);
    }
    first_refusal_ = refusal_at(program_->describe(where), message, path).what();
  }

  [[nodiscard]] std::string others_undefined() const {
    std::string text;
    for (const std::string& name : undefined_) text += (text.empty() ? "" : ", ") + name;
    return text.empty() ? "" : "\n  also undefined: " + text;
  }

  Program* program_;
  std::vector<std::map<Constants, Known>> results_;
  std::vector<const Frame*> stack_;
  std::set<const Variable*> seen_;
  std::vector<Extent> tables_;
  std::vector<std::uint32_t> passed_over_;
  std::optional<std::string> first_refusal_;
  std::string first_undefined_;
  std::set<std::string> undefined_;
  bool is_for_tree_;
  bool strict_;
};

}  // namespace

void find_reachable_code(Program& program, bool is_for_tree) { Reach(program, is_for_tree).run(); }

}  // namespace flushproof::front
