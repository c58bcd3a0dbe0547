// A program as the engines see it: C, reduced to registers, jumps, calls and primitives. Each
// access in the source is still there, exactly once.
#pragma once

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <flushproof/core/address_map.hpp>
#include <flushproof/core/effect.hpp>
#include <flushproof/core/refusal.hpp>
#include <flushproof/core/state.hpp>
#include <flushproof/domain/alu.hpp>
#include <flushproof/memory/cells.hpp>

#include "ir/primitive.hpp"

namespace flushproof {

using Register = std::uint32_t;

struct Location {
  std::uint32_t file = 0;
  std::uint32_t line = 0;

  friend auto operator<=>(const Location&, const Location&) = default;
};

struct Operand {
  enum class Kind : std::uint8_t { undefined, constant, reg };

  Kind kind = Kind::undefined;
  std::uint64_t value = 0;

  static constexpr Operand constant(std::uint64_t value) { return {Kind::constant, value}; }
  static constexpr Operand reg(Register index) { return {Kind::reg, index}; }

  friend auto operator<=>(const Operand&, const Operand&) = default;
};

enum class Opcode : std::uint8_t {
  move,         ///< result = a
  compute,      ///< result = a `alu` b, at `bits`
  select,       ///< result = a ? b : c
  jump,         ///< to `target`
  branch,       ///< to `target` if a, else to `otherwise`
  call,         ///< results = a(b, c...)
  ret,          ///< a, b...
  begin_local,  ///< result = the address of Program::locals[target]
  end_local,    ///< of Program::locals[target]
  primitive,    ///< result = primitive(a, b...); `target` is its cover, if it is one
  fail,         ///< the violation `fault`, because of Program::messages[target]
  refuse,       ///< the code was not understood, because of Program::messages[target]; if that is
                ///< an undefined function, Program::messages[otherwise] is its name
};

inline constexpr std::uint32_t no_index = ~0U;

/// The innermost loop around something.
enum class InLoop : std::uint8_t { none, with_exit, endless };

struct Instruction {
  Opcode opcode = Opcode::move;
  Alu alu = Alu::second;
  Primitive primitive = Primitive::load;
  /// An access that only adds to a counter, or the like: what it reads goes nowhere else.
  bool counts = false;
  /// A move whose result depends on no load, as far as hardware is concerned.
  bool is_independent = false;
  /// It is part of a check that the compiler has added, such as of an array's bounds.
  bool is_check = false;
  InLoop loop = InLoop::none;
  /// Of a `fail`.
  Violation fault = Violation::assertion;
  /// Of a compare_exchange.
  Pairing pairing = Pairing::none;
  std::uint32_t bits = 64;
  /// It sets `results` registers, from `result` on.
  Register result = 0;
  std::uint32_t results = 0;
  std::vector<Operand> operands{};
  std::uint32_t target = no_index;
  std::uint32_t otherwise = no_index;
  Location where{};
  /// The registers that matter before it runs; for a call, while the callee runs. Not kept for
  /// pure instructions, as nothing stops there.
  std::vector<Register> live{};

  [[nodiscard]] bool is_pure() const {
    return opcode == Opcode::move || opcode == Opcode::compute || opcode == Opcode::select;
  }
  [[nodiscard]] bool falls_through() const {
    return opcode != Opcode::jump && opcode != Opcode::branch && opcode != Opcode::ret &&
           opcode != Opcode::fail && opcode != Opcode::refuse;
  }
  [[nodiscard]] std::vector<std::uint32_t> jump_targets() const {
    if (opcode == Opcode::branch) return {target, otherwise};
    if (opcode == Opcode::jump) return {target};
    return {};
  }
  [[nodiscard]] bool is(Primitive which) const {
    return opcode == Opcode::primitive && primitive == which;
  }
  [[nodiscard]] bool is(PrimitiveKind kind) const {
    return opcode == Opcode::primitive && kind_of(primitive) == kind;
  }
};

struct Function {
  std::string name;
  /// They arrive in the first registers.
  std::uint32_t parameters = 0;
  std::uint32_t registers = 0;
  std::vector<Instruction> code{};
  /// Part of flushproof's own headers, or one of a tree's atomics and the like. Traces and errors
  /// point at its caller instead.
  bool is_library = false;
  bool is_from_tree = false;
};

/// Just enough of a C type to name a cell and print its value.
struct Type {
  enum class Kind : std::uint8_t { number, signed_number, pointer, cpumask, record, array };
  struct Field {
    std::string name;
    std::uint64_t offset = 0;
    std::uint32_t type = no_index;
  };

  Kind kind = Kind::number;
  std::uint64_t size = 0;
  /// An array has one, for its element.
  std::vector<Field> fields{};
  /// What a pointer points at, if a trace may name things by way of it.
  std::uint32_t pointee = no_index;
};

struct Variable {
  std::string name;
  Extent extent{};
  std::uint32_t type = no_index;
  bool is_constant = false;
  bool is_ghost = false;
  /// It has an address, but no file that was linked gives it a value.
  bool is_undefined = false;
};

/// A local variable that needs an address.
struct Local {
  std::string name;
  std::uint64_t size = 0;
  std::uint32_t type = no_index;
  std::uint32_t function = 0;
  bool is_ghost = false;
  /// Its address may reach another context, so it lives in the machine's memory.
  bool escapes = false;
  /// It ends with its block, and not only with its function.
  bool is_in_block = false;
};

/// A line that some run must reach.
struct Cover {
  std::string name;
  Location where{};
};

using Primitives = std::bitset<primitive_table.size()>;

struct Program {
  std::vector<Function> functions;
  std::optional<std::uint32_t> setup;
  std::uint32_t main = 0;
  std::optional<std::uint32_t> final;

  /// Sorted by address.
  std::vector<Variable> variables;
  Cells<Concrete> initial_values;
  Cells<Concrete> constants;
  std::vector<Local> locals;

  std::vector<Cover> covers;
  std::vector<Type> types;
  std::vector<std::string> files;
  std::vector<std::string> messages;

  /// Set-up is run first, and each way through it is searched alone, from what it leaves.
  bool has_races = false;
  /// It may call fp_migratable().
  bool moves_tasks = false;
  /// What the code adds to a page's physical address to reach it.
  Address direct_map = 0;

  [[nodiscard]] Address physical(Address address) const {
    return in_pool(address - direct_map) ? address - direct_map : address;
  }
  [[nodiscard]] Address mapped(Address address) const {
    return in_pool(address) ? address + direct_map : address;
  }

  [[nodiscard]] std::optional<std::uint32_t> function_at(Address address) const {
    const std::uint64_t index = (address - function_base) / function_stride;
    if (index >= functions.size() || function_address(index) != address) return std::nullopt;
    return static_cast<std::uint32_t>(index);
  }

  [[nodiscard]] const Variable* variable_at(Address address) const {
    const auto after = std::ranges::upper_bound(variables, address, {},
                                                [](const Variable& v) { return v.extent.address; });
    if (after == variables.begin() || !std::prev(after)->extent.contains(address, 1))
      return nullptr;
    return &*std::prev(after);
  }

  [[nodiscard]] const Local* local_at(Address address) const {
    if (!in_stack(address)) return nullptr;
    const std::uint64_t index = StackSlot::of(address).local;
    return index < locals.size() ? &locals[index] : nullptr;
  }

  [[nodiscard]] bool is_ghost(Address address) const {
    if (const Variable* variable = variable_at(address)) return variable->is_ghost;
    const Local* local = local_at(address);
    return local != nullptr && local->is_ghost;
  }

  /// The string literal at `address`, if there is one.
  [[nodiscard]] std::optional<std::string> string_at(Address address) const {
    const Variable* variable = variable_at(address);
    if (variable == nullptr || !variable->is_constant) return std::nullopt;
    std::string text;
    for (; variable->extent.contains(address, 1); ++address) {
      const std::uint64_t byte = read_cells(constants, {address, 1});
      if (byte == 0) break;
      text += static_cast<char>(byte);
    }
    return text;
  }

  [[nodiscard]] Primitives primitives() const {
    Primitives found;
    for (const Function& function : functions) {
      for (const Instruction& instruction : function.code) {
        if (instruction.opcode == Opcode::primitive)
          found.set(static_cast<std::size_t>(instruction.primitive));
      }
    }
    return found;
  }

  [[nodiscard]] bool uses(Primitive primitive) const {
    return primitives().test(static_cast<std::size_t>(primitive));
  }

  /// "FILE:LINE".
  [[nodiscard]] std::string describe(const Location& where) const {
    return files.at(where.file) + ":" + std::to_string(where.line);
  }
};

/// A run has reached a function or variable that another file of a tree may define.
class Undefined : public Refusal {
 public:
  Undefined(const std::string& text, const std::string& name) : Refusal(text), name_(name) {}

  [[nodiscard]] std::string name() const { return name_.what(); }

 private:
  /// An exception's copy must not throw.
  std::runtime_error name_;
};

/// Says where, what, how it was reached, and that nothing was checked. Lines of `message` after
/// its first are advice, and come last.
inline Refusal refusal_at(const std::string& where, const std::string& message,
                          const std::vector<std::string>& callers) {
  constexpr std::size_t most_shown = 12;
  const std::size_t advice = std::min(message.find('\n'), message.size());
  std::string text = where + ": " + message.substr(0, advice) + "\n  reached by: ";
  for (std::size_t i = 0; i < callers.size(); ++i) {
    const bool is_shown = i < most_shown / 2 || i + (most_shown / 2) >= callers.size();
    if (is_shown) text += (i == 0 ? "" : " > ") + callers[i];
    if (!is_shown && i == most_shown / 2) text += " > ...";
  }
  return Refusal{text + "\n  Going on could hide a bug, so there is no verdict." +
                 message.substr(advice)};
}

}  // namespace flushproof
