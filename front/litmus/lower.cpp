// Each thread becomes a function that ends by saving the registers that the condition names in
// ghost variables. The final function then decides the condition. Nothing that a register holds is
// folded: dependencies are syntactic, so `xor x7,x5,x5` must still depend on x5.
#include "front/litmus/litmus.hpp"
#include "front/litmus/parser.hpp"
#include "front/litmus/thread.hpp"
#include "front/litmus/vmsa.hpp"
#include "front/passes/passes.hpp"

namespace flushproof::front::litmus {
namespace {

bool has_walker(const Source& source) {
  return source.translation.is_on && source.translation.sets_accessed != 0 &&
         !source.locations.empty();
}

class Lowering {
 public:
  Lowering(const Source& source, const std::string& path) : source_(&source) {
    program_.files = {path};
    program_.covers = {{"the condition is true"}, {"the condition is false"}};
  }

  Program run() {
    observe(source_->filter);
    observe(source_->condition);
    const auto cpus = static_cast<Cpu>(source_->threads.size());
    TestHost host(program_.variables, cpus);
    for (Cpu cpu = 0; cpu < cpus; ++cpu) {
      add(lower_thread(
          *source_, cpu, program_, host,
          [&](Builder& code, isa::InstructionSet& set) { begin_thread(cpu, code, set); },
          [&](Builder& code, isa::InstructionSet& set) { save_registers(cpu, code, set); },
          [&](Builder& code, Operand note) { save({cpu, fault_register}, code, note); }));
    }
    if (source_->translation.is_on) define_tables(*source_, program_);
    if (has_walker(*source_)) add(speculative_walker(*source_, program_));
    define_locations();
    program_.main = add(dispatch());
    program_.final = add(decide());
    std::ranges::sort(program_.variables, {},
                      [](const Variable& each) { return each.extent.address; });
    find_live_registers(program_);
    return std::move(program_);
  }

 private:
  std::uint32_t add(Function function) {
    program_.functions.push_back(std::move(function));
    return static_cast<std::uint32_t>(program_.functions.size() - 1);
  }

  /// An element has its array's.
  [[nodiscard]] std::optional<Scalar> type_of(Place place) const {
    if (place.is_entry) return Scalar{64, false};
    place.element = 0;
    const auto found = source_->declared.find(place);
    return found == source_->declared.end() ? std::nullopt : found->second.type;
  }

  [[nodiscard]] std::uint64_t initial_value(const Place& place) const {
    const std::uint64_t value = source_->declared.at(place).value.value_or(0);
    const auto type = type_of(place);
    if (!type) return value;
    const std::uint64_t bits = value & low_bits(type->bits);
    return type->is_signed ? sign_extend(bits, type->bits) : bits;
  }

  [[nodiscard]] Extent extent_of(const Place& place) const {
    if (place.thread) return {global_address(observed_.at(place)), word_size};
    const std::uint64_t size = type_of(place).value_or(Scalar{widest_}).bits / 8;
    if (place.is_entry) return {slot_of_location(place.index), word_size};
    const Address start =
        source_->translation.is_on ? page_of_location(place.index) : location_address(place.index);
    return {start + (place.element * size), size};
  }

  /// A location with no type is an int, but herd7 lets wider accesses use it too.
  void define_locations() {
    for (const Function& function : program_.functions) {
      for (const Instruction& access : function.code) {
        // The rest are to ghosts.
        if (access.is(PrimitiveKind::access) && !is_for_ghost(function, access))
          widest_ = std::max(widest_, static_cast<unsigned>(access.operands[1].value * 8));
      }
    }
    for (std::uint32_t index = 0; index < source_->locations.size(); ++index) {
      const auto declared = source_->declared.find({.index = index});
      Extent at = extent_of({.index = index});
      if (declared != source_->declared.end()) at.size *= declared->second.elements;
      program_.variables.push_back({source_->locations[index], at});
    }
    for (const auto& row : source_->declared) {
      if (!row.first.thread && !row.first.is_entry)
        write_cells(program_.initial_values, extent_of(row.first), initial_value(row.first));
    }
  }

  /// A saved register has a fixed address, and a system register is accessed with its task pinned.
  static bool is_for_ghost(const Function& function, const Instruction& access) {
    const Operand& address = access.operands[0];
    return (address.kind == Operand::Kind::constant && address.value >= global_address(0)) ||
           (&access != &function.code.back() && (&access)[1].is(Primitive::pin));
  }

  void observe(const Proposition& terms) {
    for (const Term& term : terms) {
      if (term.kind == Term::Kind::same_registers) observe(term.other);
      if (term.kind == Term::Kind::same_registers || term.kind == Term::Kind::has_value)
        observe(term.place);
    }
  }

  void observe(const Place& place) {
    if (!observed_.try_emplace(place, observed_.size()).second || !place.thread) return;
    program_.variables.push_back({.name = std::to_string(*place.thread) + ":" + place.name,
                                  .extent = extent_of(place),
                                  .is_ghost = true});
  }

  void begin_thread(Cpu cpu, Builder& code, isa::InstructionSet& set) const {
    const Translation& translation = source_->translation;
    if (translation.is_on)
      code.primitive(Primitive::load_root, {number(root_table), number(0), number(0)});
    if (translation.is_on && (translation.in_user_mode >> cpu & 1) != 0)
      code.primitive(Primitive::enter_user, {number(root_table)});
    for (const auto& row : source_->declared) {
      if (row.first.thread == cpu || row.first.thread == every_thread)
        set.write(row.first.name, number(initial_value(row.first)));
    }
  }

  void save(const Place& place, Builder& code, Operand value) const {
    if (!observed_.contains(place)) return;
    code.primitive(Primitive::store, {number(extent_of(place).address), number(word_size),
                                      number(Order::relaxed), value});
  }

  void save_registers(Cpu cpu, Builder& code, isa::InstructionSet& set) const {
    for (const auto& row : observed_) {
      if (row.first.thread == cpu && row.first.name != fault_register)
        save(row.first, code, set.read(row.first.name));
    }
  }

  /// The threads are the first functions, in order.
  Function dispatch() {
    Builder code(program_.messages);
    const Operand offset = code.compute(Alu::mul, code.fresh(1).front(), number(function_stride));
    code.emit(Opcode::call, {code.compute(Alu::add, offset, number(function_base))});
    code.emit(Opcode::ret);
    Function function = code.finish();
    function.name = "main";
    function.parameters = 1;
    return function;
  }

  Function decide() {
    Builder code(program_.messages);
    std::map<Place, Operand> values;
    for (const auto& row : observed_) {
      const Extent at = extent_of(row.first);
      values[row.first] = code.primitive(
          Primitive::load, {number(at.address), number(at.size), number(Order::relaxed)});
    }
    if (!source_->filter.empty())
      code.primitive(Primitive::assume, {truth_of(code, source_->filter, values)});
    const Builder::Label holds = code.label();
    code.branch(truth_of(code, source_->condition, values), holds);
    for (const std::uint32_t cover : {condition_false, condition_true}) {
      if (cover == condition_true) code.place(holds);
      Instruction& hit = code.emit(Opcode::primitive);
      hit.primitive = Primitive::cover;
      hit.target = cover;
      code.emit(Opcode::ret);
    }
    Function function = code.finish();
    function.name = "final";
    return function;
  }

  /// As in herd7, a place is compared with a value at the width of its type: 32 bits if it has
  /// none.
  Operand truth_of(Builder& out, const Proposition& terms,
                   const std::map<Place, Operand>& values) const {
    std::vector<Operand> stack;
    const auto pop = [&] {
      const Operand top = stack.back();
      stack.pop_back();
      return top;
    };
    const auto truth = [&](const Term& term) {
      if (term.kind == Term::Kind::constant) return number(term.value);
      if (term.kind == Term::Kind::same_registers)
        return out.compute(Alu::eq, values.at(term.place), values.at(term.other));
      if (term.kind == Term::Kind::has_value) {
        const std::uint64_t mask =
            term.mask != 0 ? term.mask : low_bits(type_of(term.place).value_or(Scalar{}).bits);
        return out.compute(Alu::eq, out.compute(Alu::bit_and, values.at(term.place), number(mask)),
                           number(term.value & mask));
      }
      const Operand last = pop();
      if (term.kind == Term::Kind::negation) return out.compute(Alu::eq, last, number(0));
      return out.compute(term.kind == Term::Kind::both ? Alu::bit_and : Alu::bit_or, pop(), last);
    };
    for (const Term& term : terms) stack.push_back(truth(term));
    return stack.back();
  }

  const Source* source_;
  Program program_;
  /// A number for each value that the final function needs.
  std::map<Place, std::size_t> observed_;
  unsigned widest_ = Scalar{}.bits;
};

}  // namespace

Test load(const std::string& path, const std::vector<std::string>& variants) {
  Translation translation;
  for (const std::string& list : variants) {
    if (const auto variant = add_variants(translation, list))
      throw Refusal("--variant " + list + ": " + *variant + " is not modelled");
  }
  const Source source = parse(path, translation);
  if (source.translation.is_on) require_modelled_order(source, path);
  const std::size_t cpus = source.threads.size() + (has_walker(source) ? 1 : 0);
  if (cpus > max_cpus) throw Refusal(path + ": the walker needs a CPU of its own");
  // Made first, as GCC 12 destroys a nested aggregate twice if a later initialiser throws.
  Program program = Lowering(source, path).run();
  // herd7 only warns of a missing break-before-make.
  return {source.name,
          {.arch = source.arch,
           .cores = std::vector<Cpu>(cpus, 1),
           .levels = vmsa_levels,
           .checks_break_before_make = false},
          std::move(program)};
}

}  // namespace flushproof::front::litmus
