// The value domain of Z3 terms.
//
// Raw z3::expr would be a trap: it converts to bool, its `<` is signed, and it leaks on move
// assignment. These types do none of that. They also fold constants, and know which values a word
// can have, which keeps most of a formula from ever being built.
#pragma once

#include <z3.h>

#include <concepts>
#include <cstdint>
#include <flushproof/domain/domain.hpp>
#include <functional>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace flushproof::solver {

/// A rule needs each value of a word, and there are too many.
class Unbounded : public std::domain_error {
 public:
  Unbounded() : std::domain_error("a pointer or other operand has too many possible values") {}
};

/// Sorted, and never empty.
using Values = std::vector<std::uint64_t>;

/// Owns every term that its thread makes while it is the newest one alive.
class Terms {
 public:
  /// Z3 takes as long to free a large formula as to make it. So if `is_out_of_time()` by then, that
  /// is left to the end of the process.
  explicit Terms(std::function<bool()> is_out_of_time = {});
  ~Terms();
  Terms(const Terms&) = delete;
  Terms& operator=(const Terms&) = delete;
  Terms(Terms&&) = delete;
  Terms& operator=(Terms&&) = delete;

  static Terms& current();
  [[nodiscard]] Z3_context context() const { return context_; }
  /// Throws if Z3's last call failed.
  void check() const;
  Z3_ast checked(Z3_ast term) const;
  Z3_ast variable(const std::string& name, Z3_sort sort) const;
  [[nodiscard]] Z3_sort word_sort() const { return word_sort_; }
  const Values* keep(Values values) { return &*values_.insert(std::move(values)).first; }

 private:
  Terms* outer_;
  Z3_context context_;
  Z3_sort word_sort_;
  std::set<Values> values_;
  std::function<bool()> is_out_of_time_;
};

class Truth {
 public:
  Truth() = default;
  template <std::same_as<bool> T>
  Truth(T constant) : constant_(constant) {}  // NOLINT(*-explicit-*): the Domain concept needs it
  explicit Truth(Z3_ast term) : term_(Terms::current().checked(term)) {}

  static Truth free(const std::string& name);

  [[nodiscard]] Z3_ast term() const;
  [[nodiscard]] bool is_constant() const { return term_ == nullptr; }
  [[nodiscard]] bool is(bool constant) const { return is_constant() && constant_ == constant; }
  /// Whether both are the same constant or the same term.
  [[nodiscard]] bool same_as(const Truth& other) const {
    return term_ == other.term_ && constant_ == other.constant_;
  }

 private:
  Z3_ast term_ = nullptr;
  bool constant_ = false;
};

/// 64 bits, unsigned.
class Bits {
 public:
  Bits() = default;
  explicit Bits(std::uint64_t constant) : ones_(constant) {}
  /// No bit outside `ones` can be set. `values` is null if they are too many to list.
  Bits(Z3_ast term, std::uint64_t ones, const Values* values);

  static Bits free(const std::string& name, unsigned width = 64);

  [[nodiscard]] Z3_ast term() const;
  [[nodiscard]] bool is_constant() const { return term_ == nullptr; }
  /// The bits that may be set. Of a constant, its value.
  [[nodiscard]] std::uint64_t ones() const { return ones_; }
  [[nodiscard]] bool is_bounded() const { return is_constant() || values_ != nullptr; }
  /// Every value that it can have, and perhaps more. Throws Unbounded.
  [[nodiscard]] std::span<const std::uint64_t> values() const;
  [[nodiscard]] bool same_as(const Bits& other) const {
    return term_ == other.term_ && (term_ != nullptr || ones_ == other.ones_);
  }

 private:
  Z3_ast term_ = nullptr;
  std::uint64_t ones_ = 0;
  const Values* values_ = nullptr;
};

Truth operator!(const Truth& a);
Truth operator&&(const Truth& a, const Truth& b);
Truth operator||(const Truth& a, const Truth& b);
Truth ite(const Truth& condition, const Truth& then, const Truth& otherwise);
inline bool is_zero(const Truth& a) { return a.is(false); }

/// Two guards, as what they have in common and what each adds.
struct Fork {
  Truth common;
  Truth first;
  Truth second;
};

Fork fork_of(const Truth& a, const Truth& b);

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
/// `a` if it is below `bound`, and else 0.
Bits below(const Bits& a, const Bits& bound);
inline bool is_zero(const Bits& a) { return a.ones() == 0; }

template <class Visit>
void cases(const Bits& word, const Visit& visit) {
  const Bits held = word;  // `visit` may assign to the original
  for (const std::uint64_t value : held.values()) visit(value, held == Bits{value});
}

struct Symbolic {
  using Bool = Truth;
  using Word = Bits;
};

static_assert(Domain<Symbolic>);
static_assert(!std::constructible_from<bool, Truth>, "`if (truth)` must not compile");
static_assert(!std::totally_ordered<Bits>, "a comparison must name its sign");

}  // namespace flushproof::solver
