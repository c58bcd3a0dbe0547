// What an operation gives back.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "flushproof/domain/reflect.hpp"

namespace flushproof {

/// Where several apply at once, the first is reported.
enum class Violation : std::uint8_t {
  none,
  freed_table,
  foreign_tlb,
  freed_page,
  stale_tlb,
  stale_icache,
  break_before_make,
  bad_access,
  assertion,
  deadlock,
};

inline constexpr std::array<std::string_view, 10> violation_names{
    "none",         "freed-table",       "foreign-tlb", "freed-page", "stale-tlb",
    "stale-icache", "break-before-make", "bad-access",  "assertion",  "deadlock"};

constexpr std::string_view name(Violation kind) {
  return violation_names.at(static_cast<std::size_t>(kind));
}

template <Domain D = Concrete>
struct Effect {
  BOOST_HANA_DEFINE_STRUCT(Effect,
      (Word<D>, value),
      (Word<D>, violation),  // a Violation
      (Bool<D>, blocked),    // it can't happen yet, and nothing has changed
      (Bool<D>, overflow),   // it needs more room than the model has: the run can't go on
      (Bool<D>, bounded),    // it is blocked only because the hart's window is full
      (Bool<D>, unsettled),  // `value` is not sure until what it left in the window has drained
      (Bool<D>, refuted));  // a late read has found `value`, and not its guess: the run is void

  void report(Violation kind, const Bool<D>& condition) {
    const Word<D> code{static_cast<std::uint64_t>(kind)};
    // Subtracting 1 turns `none` into the largest number.
    const Word<D> one{1};
    violation = ite(condition && ult(code - one, violation - one), code, violation);
  }

  [[nodiscard]] Violation kind() const
    requires std::same_as<D, Concrete>
  {
    return static_cast<Violation>(violation);
  }
};

template <Domain D>
Effect<D> giving(const Word<D>& value) {
  Effect<D> effect{};
  effect.value = value;
  return effect;
}

template <Domain D>
Effect<D> blocked_while(const Bool<D>& condition) {
  Effect<D> effect{};
  effect.blocked = condition;
  return effect;
}

}  // namespace flushproof
