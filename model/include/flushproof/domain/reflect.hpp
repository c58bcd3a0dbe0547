// One Boost.Hana walk over the state structs gives equality, order, hashing and merging, so a new
// field can't be forgotten in any of them. print.hpp adds printing and diffing.
#pragma once

#include <boost/hana/accessors.hpp>
#include <boost/hana/concept/struct.hpp>
#include <boost/hana/define_struct.hpp>
#include <boost/hana/first.hpp>
#include <boost/hana/for_each.hpp>
#include <boost/hana/second.hpp>
#include <compare>
#include <cstdint>
#include <ranges>
#include <stdexcept>
#include <type_traits>
#include <variant>

#include "flushproof/domain/domain.hpp"
#include "flushproof/domain/table.hpp"

namespace flushproof {

/// A struct declared with BOOST_HANA_DEFINE_STRUCT.
template <class T>
concept Record = requires { typename std::remove_cvref_t<T>::hana_accessors_impl; };

template <class T>
concept IsTable = requires { typename T::Row; };

template <class T>
concept IsVariant = requires(const T& value) { value.valueless_by_exception(); };

/// Calls `visit(name, field of record, the same field of each of the others...)`.
template <class Visit, Record T, class... Others>
constexpr void for_each_field(const Visit& visit, T& record, Others&... others) {
  boost::hana::for_each(boost::hana::accessors<std::remove_const_t<T>>(), [&](auto field) {
    const auto of = boost::hana::second(field);
    visit(boost::hana::first(field).c_str(), of(record), of(others)...);
  });
}

template <Record T>
constexpr bool operator==(const T& a, const T& b) {
  bool same = true;
  for_each_field([&](const char*, const auto& x, const auto& y) { same = same && x == y; }, a, b);
  return same;
}

template <Record T>
constexpr std::strong_ordering operator<=>(const T& a, const T& b) {
  auto order = std::strong_ordering::equal;
  for_each_field(
      [&](const char*, const auto& x, const auto& y) {
        if (std::is_eq(order)) order = x <=> y;
      },
      a, b);
  return order;
}

constexpr std::uint64_t hash_mix(std::uint64_t seed, std::uint64_t value) {
  // The golden ratio spreads low bits upwards, and the shift brings them back.
  const std::uint64_t product = (seed ^ value) * 0x9e3779b97f4a7c15;
  return product ^ (product >> 32);
}

template <class T>
std::uint64_t hash(const T& value, std::uint64_t seed = 1) {
  if constexpr (Record<T>) {
    for_each_field([&](const char*, const auto& field) { seed = hash(field, seed); }, value);
    return seed;
  } else if constexpr (std::ranges::range<T>) {
    for (const auto& element : value) seed = hash(element, seed);
    return hash_mix(seed, 1);
  } else if constexpr (IsVariant<T>) {
    return std::visit([&](const auto& held) { return hash(held, seed + value.index()); }, value);
  } else if constexpr (requires { value.second; }) {
    return hash(value.second, hash(value.first, seed));
  } else {
    return hash_mix(seed, static_cast<std::uint64_t>(value));
  }
}

/// For the standard containers.
struct Hash {
  template <class T>
  std::size_t operator()(const T& value) const {
    return hash(value);
  }
};

/// Leaves `state` as it is where `condition` holds, and makes it `otherwise` elsewhere.
template <class T, class Condition>
void merge(T& state, const Condition& condition, const T& otherwise) {
  if constexpr (Record<T>) {
    for_each_field([&](const char*, auto& x, const auto& y) { merge(x, condition, y); }, state,
                   otherwise);
  } else if constexpr (IsTable<T>) {
    state.combine(otherwise, [&](const auto& x, const auto& y) { return ite(condition, x, y); });
  } else if constexpr (std::ranges::range<T>) {
    if (state.size() != otherwise.size()) throw std::logic_error("merged states differ in shape");
    for (std::size_t i = 0; i < state.size(); ++i) merge(state[i], condition, otherwise[i]);
  } else {
    state = ite(condition, state, otherwise);
  }
}

/// The domain's `if`. Over terms the body always runs, so it must assign only to `state`.
template <class State, class Condition, class Body>
void when(State& state, const Condition& condition, const Body& body) {
  if (is_zero(condition)) return;
  if (is_zero(!condition)) return body();
  if constexpr (!std::same_as<Condition, bool>) {
    const State before = state;
    body();
    merge(state, condition, before);
  }
}

/// The domain's `switch`: `body(value)` for the value that `word` has. `word` is a copy, as the
/// body may assign to the original.
template <class State, class Value, class Body>
// NOLINTNEXTLINE(performance-unnecessary-value-param)
void when_value(State& state, Value word, const Body& body) {
  cases(word, [&](std::uint64_t value, const auto& is) { when(state, is, [&] { body(value); }); });
}

}  // namespace flushproof
