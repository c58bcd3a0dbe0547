// The value domain. Each rule is a template over one, so the same text runs on plain integers and
// on solver terms.
#pragma once

#include <concepts>
#include <cstdint>

namespace flushproof {

using Address = std::uint64_t;
using Cpu = std::uint32_t;

/// Plain values: one run of one machine.
struct Concrete {
  using Bool = bool;
  using Word = std::uint64_t;
};

// What the rules need of a value beyond C++'s operators. Another domain declares the same
// functions beside its own types.

template <std::integral T>
constexpr T ite(bool condition, T then, T otherwise) {
  return condition ? then : otherwise;
}
constexpr bool ult(std::uint64_t a, std::uint64_t b) { return a < b; }
// Division by zero is defined as in SMT-LIB, so that the domains agree everywhere.
constexpr std::uint64_t udiv(std::uint64_t a, std::uint64_t b) { return b == 0 ? ~0UL : a / b; }
constexpr std::uint64_t urem(std::uint64_t a, std::uint64_t b) { return b == 0 ? a : a % b; }

/// Whether a value is known to be 0, or false, without asking a solver.
template <std::integral T>
constexpr bool is_zero(T value) {
  return value == T{};
}

/// Calls `visit(value, condition)` for each value that `word` can have.
template <class Visit>
constexpr void cases(std::uint64_t word, const Visit& visit) {
  visit(word, true);
}

/// Words are unsigned and 64 bits wide. A value-initialised Bool is false, and a Word 0.
template <class D>
concept Domain = requires(typename D::Bool p, typename D::Word w) {
  requires std::convertible_to<bool, typename D::Bool>;
  requires std::constructible_from<typename D::Word, std::uint64_t>;
  { !(p && p) || p } -> std::same_as<typename D::Bool>;
  { w == w } -> std::same_as<typename D::Bool>;
  { ult(w, w) } -> std::same_as<typename D::Bool>;
  { ite(p, p, p) } -> std::same_as<typename D::Bool>;
  { ite(p, udiv(w, w), urem(w, w)) } -> std::same_as<typename D::Word>;
  { ~((w + w) * (w - w)) ^ ((w << w) & ((w >> w) | w)) } -> std::same_as<typename D::Word>;
  { is_zero(p) && is_zero(w) } -> std::same_as<bool>;
};

template <class D>
using Bool = typename D::Bool;
template <class D>
using Word = typename D::Word;

}  // namespace flushproof
