// A value domain of Z3 terms. Raw z3::expr would be a trap: it converts to bool, its `<` is signed,
// and it leaks on move assignment. These types do none of that.
#pragma once

#include <z3++.h>

#include <concepts>
#include <cstdint>
#include <flushproof/domain.hpp>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace flushproof::symbolic {

z3::context& context();

/// Copied by pointer, so no z3::expr is ever assigned to. Null for a constant.
using Term = std::shared_ptr<const z3::expr>;

class Truth {
 public:
  Truth() = default;
  template <std::same_as<bool> T>
  Truth(T constant) : constant_(constant) {}  // NOLINT(*-explicit-*): the Domain concept needs it
  explicit Truth(const z3::expr& term) : term_(std::make_shared<const z3::expr>(term)) {}

  static Truth free(const std::string& name);

  [[nodiscard]] z3::expr term() const;
  [[nodiscard]] bool is(bool constant) const { return !term_ && constant_ == constant; }
  /// Whether both are the same constant or the same term.
  [[nodiscard]] bool same_as(const Truth& other) const;

 private:
  Term term_;
  bool constant_ = false;
};

/// 64 bits, with a list that includes every value that they can have.
class Bits {
 public:
  /// Sorted. Empty means too many to list.
  using Values = std::vector<std::uint64_t>;

  Bits() : Bits(0) {}
  explicit Bits(std::uint64_t constant) : values_{constant} {}
  Bits(const z3::expr& term, Values values);

  static Bits free(const std::string& name);

  [[nodiscard]] z3::expr term() const;
  [[nodiscard]] const Values& values() const { return values_; }
  [[nodiscard]] bool is_constant() const { return !term_; }
  [[nodiscard]] bool same_as(const Bits& other) const;

 private:
  Term term_;
  Values values_;
};

Truth operator!(const Truth& a);
Truth operator&&(const Truth& a, const Truth& b);
Truth operator||(const Truth& a, const Truth& b);
Truth ite(const Truth& condition, const Truth& then, const Truth& otherwise);
inline bool is_zero(const Truth& a) { return a.is(false); }

Bits operator~(const Bits& a);
Bits operator+(const Bits& a, const Bits& b);
Bits operator-(const Bits& a, const Bits& b);
Bits operator*(const Bits& a, const Bits& b);
Bits operator&(const Bits& a, const Bits& b);
Bits operator|(const Bits& a, const Bits& b);
Bits operator^(const Bits& a, const Bits& b);
Bits operator<<(const Bits& a, const Bits& b);
Bits operator>>(const Bits& a, const Bits& b);
Bits udiv(const Bits& a, const Bits& b);
Bits urem(const Bits& a, const Bits& b);
Truth operator==(const Bits& a, const Bits& b);
Truth ult(const Bits& a, const Bits& b);
Bits ite(const Truth& condition, const Bits& then, const Bits& otherwise);
inline bool is_zero(const Bits& a) { return a.is_constant() && a.values().front() == 0; }

template <class Visit>
void cases(const Bits& word, const Visit& visit) {
  if (word.values().empty()) throw std::domain_error("a word has too many values to try each");
  for (const std::uint64_t value : word.values()) visit(value, word == Bits{value});
}

struct Z3 {
  using Bool = Truth;
  using Word = Bits;
};

static_assert(Domain<Z3>);
static_assert(!std::constructible_from<bool, Truth>, "`if (truth)` must not compile");
static_assert(!std::totally_ordered<Bits>, "a comparison must name its sign");

/// Whether the solver shows that it is true whatever the free terms are.
bool is_valid(const Truth& claim);

/// Values for the free terms.
class Valuation {
 public:
  void set(const Truth& free, bool value);
  void set(const Bits& free, std::uint64_t value);
  bool operator()(const Truth& truth) const;
  std::uint64_t operator()(const Bits& bits) const;

 private:
  void bind(const z3::expr& free, z3::expr value);

  z3::model model_{context()};
};

}  // namespace flushproof::symbolic
