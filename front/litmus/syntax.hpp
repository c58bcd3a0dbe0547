// A litmus test as it is written, with its names resolved.
#pragma once

#include <flushproof/op.hpp>
#include <map>
#include <string>
#include <vector>

#include "ir/program.hpp"

namespace flushproof::front::litmus {

inline constexpr std::size_t max_locations = 256;
inline constexpr std::size_t max_instructions = 4096;
inline constexpr std::uint64_t max_elements = 512;

/// Below 2^31, so that a pointer survives `sw` and `lw`, as herd7's symbolic ones do. No number
/// that a test is likely to use is an address.
constexpr Address location_address(std::size_t index) { return 0x5a37'0000 + (index * 0x1'0000); }

/// One instruction, as the assembler reads it.
struct Statement {
  std::string mnemonic;
  /// Its tokens. A label has a prefix, so that it can't be taken for a register.
  std::vector<std::string> operands{};
  std::uint32_t line = 0;
};

inline constexpr std::string_view label_prefix = "fp_label_";

struct Column {
  std::vector<Statement> statements;
  /// The index of the statement that follows each.
  std::map<std::string, std::size_t> labels;
};

/// In the initial state, of a symbolic register.
inline constexpr Cpu every_thread = max_cpus;

/// A thread's register, or a memory location.
struct Place {
  std::optional<Cpu> thread{};
  /// A register's, in lower case. Each has only one.
  std::string name{};
  /// A location's number, and the element if it is an array.
  std::uint32_t index = 0;
  std::uint64_t element = 0;
  /// It is that location's page-table entry.
  bool is_entry = false;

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
  /// Of an array, at its first element.
  std::uint64_t elements = 1;
};

struct Term {
  enum class Kind : std::uint8_t { constant, has_value, same_registers, negation, both, either };

  Kind kind = Kind::constant;
  Place place{};
  Place other{};
  std::uint64_t value = 0;
  /// The bits that are compared, unless they are those of the place's type.
  std::uint64_t mask = 0;
};

/// In postfix order.
using Proposition = std::vector<Term>;

/// What herd7's variants and a test's header say of translation.
struct Translation {
  bool is_on = false;
  /// A fault ends its thread.
  bool is_fatal = false;
  CpuSet sets_accessed = 0;
  CpuSet sets_dirty = 0;
  CpuSet in_user_mode = 0;
  /// Some entry is written that the walker could make dirty.
  bool has_clean_entry = false;
};

struct Source {
  Translation translation;
  std::string name;
  Arch arch = Arch::riscv;
  std::vector<std::string> locations;
  std::map<Place, Declaration> declared;
  std::vector<Column> threads;
  Proposition filter;
  /// Without its quantifier, which has no bearing on the observation.
  Proposition condition;
};

}  // namespace flushproof::front::litmus
