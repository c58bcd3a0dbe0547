// Each thread becomes a function that ends by saving the registers that the condition names in
// ghost variables. The final function then decides the condition. Nothing is folded: RISC-V's
// dependencies are syntactic, so `xor x7,x5,x5` must still depend on x5.
#include "front/litmus/litmus.hpp"
#include "front/litmus/parser.hpp"
#include "front/passes/passes.hpp"

namespace flushproof::front::litmus {
namespace {

template <class Number>
Operand constant(Number number) {
  return Operand::constant(static_cast<std::uint64_t>(number));
}

/// Appends to a function. Each result gets a new register, past those that it began with.
class Emitter {
 public:
  explicit Emitter(Function& function) : function_(&function) {}

  [[nodiscard]] std::uint32_t next() const {
    return static_cast<std::uint32_t>(function_->code.size());
  }

  void set_line(std::uint32_t line) { where_.line = line; }

  Instruction& emit(Instruction instruction) {
    instruction.where = where_;
    return function_->code.emplace_back(std::move(instruction));
  }

  void move(Register to, Operand from) { emit({.result = to, .results = 1, .operands = {from}}); }

  Operand compute(Alu alu, Operand a, Operand b, unsigned bits = 64) {
    return result_of({.opcode = Opcode::compute, .alu = alu, .bits = bits, .operands = {a, b}});
  }

  Operand truncate(Operand value, unsigned bits) {
    return bits == 64 ? value : compute(Alu::bit_and, value, constant(low_bits(bits)));
  }

  Operand extend_sign(Operand value, unsigned bits) {
    if (bits == 64) return value;
    return compute(Alu::ashr, compute(Alu::shl, value, constant(64 - bits)), constant(64 - bits));
  }

  Instruction& perform(Primitive primitive, std::vector<Operand> operands) {
    return emit(
        {.opcode = Opcode::primitive, .primitive = primitive, .operands = std::move(operands)});
  }

  Operand ask(Primitive primitive, std::vector<Operand> operands) {
    return result_of(
        {.opcode = Opcode::primitive, .primitive = primitive, .operands = std::move(operands)});
  }

  /// Runs what `body` emits only if `condition` is not 0.
  template <class Body>
  void only_if(Operand condition, const Body& body) {
    const std::uint32_t branch = next();
    emit({.opcode = Opcode::branch, .operands = {condition}, .target = branch + 1});
    body();
    function_->code[branch].otherwise = next();
  }

 private:
  Operand result_of(Instruction instruction) {
    instruction.result = function_->registers++;
    instruction.results = 1;
    return Operand::reg(emit(std::move(instruction)).result);
  }

  Function* function_;
  Location where_{};
};

class Lowering {
 public:
  Lowering(const Source& source, const std::string& path) : source_(&source) {
    program_.files = {path};
    program_.messages = {"this access is misaligned"};
    program_.covers = {{"the condition is true"}, {"the condition is false"}};
  }

  Program run() {
    define_locations();
    observe(source_->filter);
    observe(source_->condition);
    for (Cpu cpu = 0; cpu < source_->threads.size(); ++cpu) add(lower_thread(cpu));
    program_.main = add(dispatch());
    program_.final = add(decide());
    find_live_registers(program_);
    return std::move(program_);
  }

 private:
  static constexpr std::uint32_t misaligned = 0;

  std::uint32_t add(Function function) {
    program_.functions.push_back(std::move(function));
    return static_cast<std::uint32_t>(program_.functions.size() - 1);
  }

  [[nodiscard]] Declaration declaration_of(const Place& place) const {
    const auto found = source_->declared.find(place);
    return found == source_->declared.end() ? Declaration{} : found->second;
  }

  [[nodiscard]] std::uint64_t initial_value(const Place& place) const {
    const auto [type, value] = declaration_of(place);
    if (!type) return value.value_or(0);
    const std::uint64_t bits = value.value_or(0) & low_bits(type->bits);
    return type->is_signed ? sign_extend(bits, type->bits) : bits;
  }

  /// A location with no type is an int, but herd7 lets `ld` and `sd` use it too.
  void define_locations() {
    unsigned widest = Scalar{}.bits;
    for (const Column& column : source_->threads) {
      for (const Statement& statement : column.statements) {
        if (statement.is_access()) widest = std::max(widest, statement.bits);
      }
    }
    for (std::uint32_t index = 0; index < source_->locations.size(); ++index) {
      const Place place{.index = index};
      const Extent at{location_address(index),
                      declaration_of(place).type.value_or(Scalar{widest}).bits / 8};
      program_.variables.push_back({source_->locations[index], at});
      write_cells(program_.initial_values, at, initial_value(place));
    }
  }

  void observe(const Proposition& terms) {
    for (const Term& term : terms) {
      if (term.kind == Term::Kind::same_registers) observe(term.other);
      if (term.kind == Term::Kind::same_registers || term.kind == Term::Kind::has_value)
        observe(term.place);
    }
  }

  void observe(const Place& place) {
    if (observed_.contains(place)) return;
    if (!place.thread) {
      observed_[place] = program_.variables[place.index].extent;
      return;
    }
    const Extent at{global_address(observed_.size()), word_size};
    observed_[place] = at;
    program_.variables.push_back(
        {.name = std::to_string(*place.thread) + ":x" + std::to_string(place.index),
         .extent = at,
         .is_ghost = true});
  }

  [[nodiscard]] Function lower_thread(Cpu cpu) const {
    const Column& column = source_->threads[cpu];
    Function function{.name = "P" + std::to_string(cpu), .registers = integer_registers};
    Emitter out(function);
    for (Register number = 0; number < integer_registers; ++number) {
      out.move(number, constant(initial_value({cpu, number})));
    }

    std::vector<std::uint32_t> starts;
    for (const Statement& statement : column.statements) {
      starts.push_back(out.next());
      out.set_line(statement.line);
      if (statement.kind == Statement::Kind::branch) {
        const std::size_t target = column.labels.at(statement.label);
        lower_branch(out, statement, static_cast<std::uint32_t>(target), target < starts.size());
      } else if (const auto result = lower(out, statement); result && statement.rd != 0) {
        out.move(statement.rd,
                 statement.zero_extends ? *result : out.extend_sign(*result, statement.bits));
      }
    }
    starts.push_back(out.next());
    for (Instruction& instruction : function.code) {
      if (instruction.opcode == Opcode::jump) instruction.target = starts[instruction.target];
    }

    for (const auto& [place, at] : observed_) {
      if (place.thread != cpu) continue;
      out.perform(Primitive::store, {constant(at.address), constant(at.size),
                                     constant(Order::relaxed), Operand::reg(place.index)});
    }
    out.emit({.opcode = Opcode::ret});
    return function;
  }

  /// Only runs that end have a final state. So that the others are no deadlock, a run may be given
  /// up at each round of a loop. The jump's target is still a statement's index.
  static void lower_branch(Emitter& out, const Statement& branch, std::uint32_t target,
                           bool loops) {
    out.only_if(out.compute(branch.alu, branch.a, branch.b), [&] {
      if (loops) out.perform(Primitive::assume, {out.ask(Primitive::repeat, {})});
      out.emit({.opcode = Opcode::jump, .target = target});
    });
  }

  /// Gives the result, if it has one, zero-extended from the statement's width.
  static std::optional<Operand> lower(Emitter& out, const Statement& statement) {
    const unsigned bits = statement.bits;
    if (statement.is_access()) return lower_access(out, statement);
    if (statement.kind == Statement::Kind::compute) {
      const Operand a = out.truncate(statement.a, bits);
      return out.compute(statement.alu, a, out.truncate(statement.b, bits), bits);
    }
    if (statement.kind == Statement::Kind::fence) {
      out.perform(Primitive::fence, {constant(statement.barrier)});
    } else {
      out.perform(Primitive::flush_icache, {constant(0)});
    }
    return std::nullopt;
  }

  static std::optional<Operand> lower_access(Emitter& out, const Statement& access) {
    const Operand address = out.compute(Alu::add, access.a, constant(access.offset));
    const Operand size = constant(access.bits / 8);
    const Operand order = constant(access.order);
    // RVWMO would split it into bytes, and the machine would not.
    out.only_if(out.compute(Alu::urem, address, size),
                [&] { out.emit({.opcode = Opcode::fail, .target = misaligned}); });
    if (access.kind == Statement::Kind::load)
      return out.ask(Primitive::load, {address, size, order});
    if (access.kind == Statement::Kind::amo)
      return out.ask(Primitive::update, {address, size, order, constant(access.alu), access.b});
    out.perform(Primitive::store, {address, size, order, access.b});
    return std::nullopt;
  }

  /// The threads are the first functions, in order.
  static Function dispatch() {
    Function function{.name = "main", .parameters = 1, .registers = 1};
    Emitter out(function);
    const Operand offset = out.compute(Alu::mul, Operand::reg(0), constant(function_stride));
    const Operand thread = out.compute(Alu::add, offset, constant(function_base));
    out.emit({.opcode = Opcode::call, .operands = {thread}});
    out.emit({.opcode = Opcode::ret});
    return function;
  }

  [[nodiscard]] Function decide() const {
    Function function{.name = "final"};
    Emitter out(function);
    std::map<Place, Operand> values;
    for (const auto& [place, at] : observed_) {
      values[place] = out.ask(Primitive::load,
                              {constant(at.address), constant(at.size), constant(Order::relaxed)});
    }
    if (!source_->filter.empty())
      out.perform(Primitive::assume, {truth_of(out, source_->filter, values)});
    const Operand holds = truth_of(out, source_->condition, values);
    const auto conclude = [&](std::uint32_t cover) {
      out.perform(Primitive::cover, {}).target = cover;
      out.emit({.opcode = Opcode::ret});
    };
    out.only_if(holds, [&] { conclude(condition_true); });
    conclude(condition_false);
    return function;
  }

  /// As in herd7, a place is compared with a value at the width of its type: 32 bits if it has
  /// none.
  Operand truth_of(Emitter& out, const Proposition& terms,
                   const std::map<Place, Operand>& values) const {
    std::vector<Operand> stack;
    const auto pop = [&] {
      const Operand top = stack.back();
      stack.pop_back();
      return top;
    };
    const auto truth = [&](const Term& term) {
      if (term.kind == Term::Kind::constant) return constant(term.value);
      if (term.kind == Term::Kind::same_registers)
        return out.compute(Alu::eq, values.at(term.place), values.at(term.other));
      if (term.kind == Term::Kind::has_value) {
        const unsigned bits = declaration_of(term.place).type.value_or(Scalar{}).bits;
        return out.compute(Alu::eq, out.truncate(values.at(term.place), bits),
                           constant(term.value & low_bits(bits)));
      }
      const Operand last = pop();
      if (term.kind == Term::Kind::negation) return out.compute(Alu::eq, last, constant(0));
      return out.compute(term.kind == Term::Kind::both ? Alu::bit_and : Alu::bit_or, pop(), last);
    };
    for (const Term& term : terms) stack.push_back(truth(term));
    return stack.back();
  }

  const Source* source_;
  Program program_;
  /// Where the final function finds each value that it needs.
  std::map<Place, Extent> observed_;
};

}  // namespace

Test load(const std::string& path) {
  const Source source = parse(path);
  return {source.name, static_cast<Cpu>(source.threads.size()), Lowering(source, path).run()};
}

}  // namespace flushproof::front::litmus
