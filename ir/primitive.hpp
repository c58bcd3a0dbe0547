// The primitives of a Program, from the same table as their declarations in C.
#pragma once

#include <array>
#include <cstdint>
#include <flushproof/op.hpp>
#include <string_view>

namespace flushproof {

enum class PrimitiveKind : std::uint8_t {
  plain,
  /// Its first operands are an address, a size and an Order.
  access,
  /// It depends on which CPU a task is on, or lets that change.
  mobility,
};

/// Of a parameter list in C, with its parentheses.
constexpr std::size_t count_parameters(std::string_view list) {
  std::size_t count = list == "(void)" ? 0 : 1;
  for (int depth = 0; const char c : list) {
    if (c == '(') ++depth;
    if (c == ')') --depth;
    if (c == ',' && depth == 1) ++count;
  }
  return count;
}

#define FP_CONSTANT(name, value, in_model)
#define FP_PRIMITIVE(enumerator, kind, result, function, parameters) enumerator,
enum class Primitive : std::uint8_t {
#include "runtime/flushproof/primitives.def"
};
#undef FP_PRIMITIVE

struct PrimitiveInfo {
  Primitive primitive;
  PrimitiveKind kind;
  std::string_view function;
  std::size_t arity;
};

#define FP_PRIMITIVE(enumerator, kind, result, function, parameters) \
  {Primitive::enumerator, PrimitiveKind::kind, #function, count_parameters(#parameters)},
inline constexpr auto primitive_table = std::to_array<PrimitiveInfo>({
#include "runtime/flushproof/primitives.def"  // NOLINT(readability-duplicate-include)
});
#undef FP_PRIMITIVE
#undef FP_CONSTANT

#define FP_PRIMITIVE(enumerator, kind, result, function, parameters)
#define FP_CONSTANT(name, value, in_model) \
  static_assert(static_cast<int>(in_model) == (value), #name " is not " #in_model);
#include "runtime/flushproof/primitives.def"  // NOLINT(readability-duplicate-include)
#undef FP_PRIMITIVE
#undef FP_CONSTANT

constexpr PrimitiveKind kind_of(Primitive primitive) {
  return primitive_table.at(static_cast<std::size_t>(primitive)).kind;
}

constexpr bool is_access(Primitive primitive) {
  return kind_of(primitive) == PrimitiveKind::access;
}

}  // namespace flushproof
