// A litmus test as it is written, with its names resolved.
#pragma once

#include <flushproof/op.hpp>
#include <map>
#include <string>
#include <vector>

#include "ir/program.hpp"

namespace flushproof::front::litmus {

inline constexpr Register integer_registers = 32;
inline constexpr std::size_t max_locations = 256;
inline constexpr std::size_t max_instructions = 4096;

/// Below 2^31, so that a pointer survives `sw` and `lw`, as herd7's symbolic ones do. No number
/// that a test is likely to use is an address.
constexpr Address location_address(std::size_t index) { return 0x5a37'0000 + (index * 0x1'0000); }

/// One RISC-V instruction. Registers have their own numbers, and x0 is read as the constant 0.
struct Statement {
  enum class Kind : std::uint8_t {
    compute,  ///< rd = a `alu` b
    load,     ///< rd = *(a + offset)
    store,    ///< *(a + offset) = b
    amo,      ///< rd = *a, and *a = rd `alu` b
    branch,   ///< to `label` if a `alu` b
    fence,
    fence_i,
  };

  Kind kind = Kind::compute;
  Alu alu = Alu::add;
  unsigned bits = 64;
  bool zero_extends = false;
  Register rd = 0;
  Operand a = Operand::constant(0);
  Operand b = Operand::constant(0);
  std::uint64_t offset = 0;
  Order order = Order::relaxed;
  Barrier barrier = Barrier::full;
  std::string label{};
  std::uint32_t line = 0;

  [[nodiscard]] bool is_access() const { return kind >= Kind::load && kind <= Kind::amo; }
};

struct Column {
  std::vector<Statement> statements;
  /// The index of the statement that follows each.
  std::map<std::string, std::size_t> labels;
};

/// A thread's register, or a memory location.
struct Place {
  std::optional<Cpu> thread{};
  /// The register's number, or the location's.
  std::uint32_t index = 0;

  friend auto operator<=>(const Place&, const Place&) = default;
};

struct Scalar {
  unsigned bits = 32;
  bool is_signed = true;

  friend bool operator==(const Scalar&, const Scalar&) = default;
};

struct Declaration {
  std::optional<Scalar> type;
  std::optional<std::uint64_t> value;
};

struct Term {
  enum class Kind : std::uint8_t { constant, has_value, same_registers, negation, both, either };

  Kind kind = Kind::constant;
  Place place{};
  Place other{};
  std::uint64_t value = 0;
};

/// In postfix order.
using Proposition = std::vector<Term>;

struct Source {
  std::string name;
  std::vector<std::string> locations;
  std::map<Place, Declaration> declared;
  std::vector<Column> threads;
  Proposition filter;
  /// Without its quantifier, which has no bearing on the observation.
  Proposition condition;
};

}  // namespace flushproof::front::litmus
