#include "solver/term.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <flushproof/domain/alu.hpp>
#include <functional>
#include <map>
#include <new>
#include <numeric>
#include <optional>
#include <utility>

namespace flushproof::solver {
namespace {

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): operators take no context
thread_local Terms* newest_terms = nullptr;

constexpr std::size_t most_values = 512;
constexpr std::size_t most_pairs = 4096;
constexpr int most_listed_bits = 8;

Z3_context z3() { return Terms::current().context(); }

Z3_context new_context() {
  Z3_config config = Z3_mk_config();
  // Without reference counts, terms live as long as their context.
  Z3_context context = Z3_mk_context(config);
  Z3_del_config(config);
  if (context == nullptr) throw std::bad_alloc();
  Z3_set_error_handler(context, nullptr);
  return context;
}

/// The arguments of `a`, if it is an application of `kind`.
std::optional<std::pair<Z3_ast, Z3_ast>> parts_of(const Truth& a, Z3_decl_kind kind) {
  Z3_app app = Z3_to_app(z3(), a.term());
  if (Z3_get_decl_kind(z3(), Z3_get_app_decl(z3(), app)) != kind) return std::nullopt;
  return std::pair{Z3_get_app_arg(z3(), app, 0),
                   Z3_get_app_arg(z3(), app, Z3_get_app_num_args(z3(), app) - 1)};
}

bool are_opposite(const Truth& a, const Truth& b) {
  const auto negates = [](const Truth& x, const Truth& y) {
    const auto parts = parts_of(x, Z3_OP_NOT);
    return parts && parts->first == y.term();
  };
  return negates(a, b) || negates(b, a);
}

/// All the bits up to the highest one of `bound`.
std::uint64_t up_to(std::uint64_t bound) {
  return low_bits(static_cast<unsigned>(std::bit_width(bound)));
}

Values subsets_of(std::uint64_t ones) {
  Values values{0};
  while (values.back() != ones) values.push_back((values.back() - ones) & ones);
  return values;
}

/// Makes a word from what is known of it, building its term only if it is no constant.
template <class Build>
Bits make_word(std::optional<Values> values, std::uint64_t ones, const Build& build) {
  if (values) {
    std::ranges::sort(*values);
    values->erase(std::ranges::unique(*values).begin(), values->end());
    ones = 0;
    for (const std::uint64_t value : *values) ones |= value;
    if (values->size() > most_values) values.reset();
  } else if (std::popcount(ones) <= most_listed_bits) {
    values = subsets_of(ones);
  }
  if (values && values->size() == 1) return Bits{values->front()};
  return {build(), ones, values ? Terms::current().keep(std::move(*values)) : nullptr};
}

template <class Fold>
std::optional<Values> fold_all(const Bits& a, const Bits& b, const Fold& fold) {
  if (!a.is_bounded() || !b.is_bounded() || a.values().size() * b.values().size() > most_pairs)
    return std::nullopt;
  Values results;
  for (const std::uint64_t x : a.values()) {
    for (const std::uint64_t y : b.values()) results.push_back(fold(x, y));
  }
  return results;
}

using Binary = Z3_ast (*)(Z3_context, Z3_ast, Z3_ast);

template <class Fold>
Bits binary(const Bits& a, const Bits& b, Binary build, std::uint64_t ones, const Fold& fold) {
  if (a.is_constant() && b.is_constant()) return Bits{fold(a.ones(), b.ones())};
  return make_word(fold_all(a, b, fold), ones, [&] { return build(z3(), a.term(), b.term()); });
}

template <class Fold>
Truth comparison(const Bits& a, const Bits& b, Binary build, const Fold& fold) {
  if (a.is_constant() && b.is_constant()) return fold(a.ones(), b.ones());
  if (a.same_as(b)) return fold(0UL, 0UL);
  const auto results = fold_all(a, b, fold);
  if (results && std::ranges::count(*results, results->front()) == std::ssize(*results))
    return results->front() != 0;
  return Truth{build(z3(), a.term(), b.term())};
}

bool is(const Bits& a, std::uint64_t constant) { return a.is_constant() && a.ones() == constant; }

bool is_power_of_two(const Bits& a) { return a.is_constant() && std::has_single_bit(a.ones()); }

Bits logarithm(const Bits& a) {
  return Bits{static_cast<std::uint64_t>(std::countr_zero(a.ones()))};
}

using Decoded = std::map<std::uint64_t, Truth>;

/// The condition for each value of a word that was chosen among constants, and perhaps masked or
/// shifted since. It is built from the choices, so the solver need not see through binary digits.
std::optional<Decoded> decode(Z3_ast word, unsigned& budget) {
  if (std::uint64_t constant = 0;
      Z3_is_numeral_ast(z3(), word) && Z3_get_numeral_uint64(z3(), word, &constant)) {
    return Decoded{{constant, true}};
  }
  static const std::map<Z3_decl_kind, Alu> operations{{Z3_OP_BAND, Alu::bit_and},
                                                      {Z3_OP_BADD, Alu::add},
                                                      {Z3_OP_BSHL, Alu::shl},
                                                      {Z3_OP_BLSHR, Alu::lshr}};
  Z3_app app = Z3_to_app(z3(), word);
  const Z3_decl_kind kind = Z3_get_decl_kind(z3(), Z3_get_app_decl(z3(), app));
  if (budget == 0 || (kind != Z3_OP_ITE && !operations.contains(kind))) return std::nullopt;
  --budget;
  const unsigned first = kind == Z3_OP_ITE ? 1 : 0;
  const auto a = decode(Z3_get_app_arg(z3(), app, first), budget);
  const auto b = a ? decode(Z3_get_app_arg(z3(), app, first + 1), budget) : std::nullopt;
  if (!b) return std::nullopt;

  Decoded decoded;
  if (kind == Z3_OP_ITE) {
    const Truth condition{Z3_get_app_arg(z3(), app, 0)};
    for (const auto& [value, is] : *a) decoded[value] = condition && is;
    for (const auto& [value, is] : *b) decoded[value] = decoded[value] || (!condition && is);
    return decoded;
  }
  const std::uint64_t operand = b->begin()->first;
  if (b->size() > 1 || (operand >= 64 && (kind == Z3_OP_BSHL || kind == Z3_OP_BLSHR)))
    return std::nullopt;
  for (const auto& [value, is] : *a) {
    Truth& result = decoded[compute<Concrete>(operations.at(kind), value, operand, 64)];
    result = result || is;
  }
  return decoded;
}

/// As in BIT(cpu): one case per count, in place of a barrel shifter.
template <class Shift>
std::optional<Bits> shift_by_cases(const Bits& count, const Shift& shift) {
  unsigned budget = 256;
  const auto decoded = count.is_constant() ? std::nullopt : decode(count.term(), budget);
  if (!decoded) return std::nullopt;
  Bits result;
  for (const auto& [value, is] : *decoded) result = result | ite(is, shift(Bits{value}), Bits{0});
  return result;
}

}  // namespace

Terms::Terms(std::function<bool()> is_out_of_time)
    : outer_(newest_terms),
      context_(new_context()),
      word_sort_(Z3_mk_bv_sort(context_, 64)),
      is_out_of_time_(std::move(is_out_of_time)) {
  newest_terms = this;
}

Terms::~Terms() {
  newest_terms = outer_;
  if (!is_out_of_time_ || !is_out_of_time_()) Z3_del_context(context_);
}

Terms& Terms::current() {
  if (newest_terms == nullptr) throw std::logic_error("a term needs a Terms");
  return *newest_terms;
}

void Terms::check() const {
  const Z3_error_code code = Z3_get_error_code(context_);
  if (code == Z3_OK) return;
  const std::string message = Z3_get_error_msg(context_, code);
  if (code == Z3_MEMOUT_FAIL || message.find("memory") != std::string::npos) throw std::bad_alloc();
  throw std::logic_error("Z3: " + message);
}

Z3_ast Terms::checked(Z3_ast term) const {
  if (term == nullptr) check();
  return term;
}

Z3_ast Terms::variable(const std::string& name, Z3_sort sort) const {
  return checked(Z3_mk_const(context_, Z3_mk_string_symbol(context_, name.c_str()), sort));
}

Truth Truth::free(const std::string& name) {
  return Truth{Terms::current().variable(name, Z3_mk_bool_sort(z3()))};
}

Z3_ast Truth::term() const {
  if (!is_constant()) return term_;
  return constant_ ? Z3_mk_true(z3()) : Z3_mk_false(z3());
}

Truth operator!(const Truth& a) {
  if (a.is_constant()) return a.is(false);
  const auto negated = parts_of(a, Z3_OP_NOT);
  return Truth{negated ? negated->first : Z3_mk_not(z3(), a.term())};
}

Truth operator&&(const Truth& a, const Truth& b) {
  if (a.is(false) || b.is(true) || a.same_as(b)) return a;
  if (b.is_constant() || a.is_constant()) return b;
  if (are_opposite(a, b)) return false;
  const std::array both{a.term(), b.term()};
  return Truth{Z3_mk_and(z3(), 2, both.data())};
}

Truth operator||(const Truth& a, const Truth& b) {
  if (a.is(true) || b.is(false) || a.same_as(b)) return a;
  if (b.is_constant() || a.is_constant()) return b;
  if (are_opposite(a, b)) return true;
  // A cache is refilled again and again with what it has.
  if (const auto old = parts_of(a, Z3_OP_OR); old && old->second == b.term()) return a;
  const std::array both{a.term(), b.term()};
  return Truth{Z3_mk_or(z3(), 2, both.data())};
}

Fork fork_of(const Truth& a, const Truth& b) {
  // A guard grows by `guard && condition`, so its history is its chain of left operands.
  constexpr std::size_t most_history = 80;
  const auto history = [](const Truth& guard) {
    std::vector<std::pair<Truth, Truth>> splits{{guard, true}};
    while (splits.size() < most_history && !splits.back().first.is_constant()) {
      const auto [whole, since] = splits.back();
      const auto parts = parts_of(whole, Z3_OP_AND);
      splits.emplace_back(parts ? Truth{parts->first} : true,
                          (parts ? Truth{parts->second} : whole) && since);
    }
    return splits;
  };
  const auto others = history(b);
  for (const auto& [common, since] : history(a)) {
    for (const auto& other : others) {
      if (common.same_as(other.first)) return {common, since, other.second};
    }
  }
  return {true, a, b};
}

Truth ite(const Truth& condition, const Truth& then, const Truth& otherwise) {
  if (condition.is(true) || then.same_as(otherwise)) return then;
  if (condition.is(false)) return otherwise;
  if (then.is_constant()) return then.is(true) ? condition || otherwise : !condition && otherwise;
  if (otherwise.is_constant()) return otherwise.is(true) ? !condition || then : condition && then;
  return Truth{Z3_mk_ite(z3(), condition.term(), then.term(), otherwise.term())};
}

Bits::Bits(Z3_ast term, std::uint64_t ones, const Values* values)
    : term_(Terms::current().checked(term)), ones_(ones), values_(values) {}

Bits Bits::free(const std::string& name, unsigned width) {
  return make_word(std::nullopt, low_bits(width), [&] {
    Z3_ast narrow = Terms::current().variable(name, Z3_mk_bv_sort(z3(), width));
    return width == 64 ? narrow : Z3_mk_zero_ext(z3(), 64 - width, narrow);
  });
}

Z3_ast Bits::term() const {
  if (!is_constant()) return term_;
  return Terms::current().checked(Z3_mk_unsigned_int64(z3(), ones_, Terms::current().word_sort()));
}

std::span<const std::uint64_t> Bits::values() const {
  if (!is_bounded()) throw Unbounded();
  return is_constant() ? std::span(&ones_, 1) : std::span(*values_);
}

Bits operator~(const Bits& a) {
  return a ^ Bits { ~0UL };
}

Bits operator+(const Bits& a, const Bits& b) {
  if (is_zero(a) || is_zero(b)) return is_zero(a) ? b : a;
  const std::uint64_t most = a.ones() + b.ones();
  return binary(a, b, Z3_mk_bvadd, most < a.ones() ? ~0UL : up_to(most), std::plus{});
}

Bits operator-(const Bits& a, const Bits& b) {
  return is_zero(b) ? a : binary(a, b, Z3_mk_bvsub, ~0UL, std::minus{});
}

Bits operator*(const Bits& a, const Bits& b) {
  if (is_zero(a) || is_zero(b)) return Bits{0};
  return is_power_of_two(b) ? a << logarithm(b)
                            : binary(a, b, Z3_mk_bvmul, ~0UL, std::multiplies{});
}

Bits operator&(const Bits& a, const Bits& b) {
  if (a.same_as(b) || (b.is_constant() && (a.ones() & ~b.ones()) == 0)) return a;
  if (a.is_constant() && (b.ones() & ~a.ones()) == 0) return b;
  return binary(a, b, Z3_mk_bvand, a.ones() & b.ones(), std::bit_and{});
}

Bits operator|(const Bits& a, const Bits& b) {
  if (is_zero(a) || is_zero(b)) return is_zero(a) ? b : a;
  return binary(a, b, Z3_mk_bvor, a.ones() | b.ones(), std::bit_or{});
}

Bits operator^(const Bits& a, const Bits& b) {
  if (is_zero(a) || is_zero(b)) return is_zero(a) ? b : a;
  return binary(a, b, Z3_mk_bvxor, a.ones() | b.ones(), std::bit_xor{});
}

Bits operator<<(const Bits& a, const Bits& b) {
  if (is_zero(a) || is_zero(b)) return a;
  const auto shift = [](std::uint64_t x, std::uint64_t y) { return y < 64 ? x << y : 0; };
  const auto by_cases = a.is_constant()
                            ? shift_by_cases(b, [&](const Bits& count) { return a << count; })
                            : std::nullopt;
  if (by_cases)
    return make_word(fold_all(a, b, shift), by_cases->ones(), [&] { return by_cases->term(); });
  return binary(a, b, Z3_mk_bvshl, b.is_constant() ? shift(a.ones(), b.ones()) : ~0UL, shift);
}

Bits operator>>(const Bits& a, const Bits& b) {
  if (is_zero(a) || is_zero(b)) return a;
  const auto shift = [](std::uint64_t x, std::uint64_t y) { return y < 64 ? x >> y : 0; };
  return binary(a, b, Z3_mk_bvlshr, b.is_constant() ? shift(a.ones(), b.ones()) : up_to(a.ones()),
                shift);
}

Bits udiv(const Bits& a, const Bits& b) {
  if (is_power_of_two(b)) return a >> logarithm(b);
  const std::uint64_t ones = b.is_constant() && !is(b, 0) ? up_to(a.ones() / b.ones()) : ~0UL;
  return binary(a, b, Z3_mk_bvudiv, ones, flushproof::udiv);
}

Bits urem(const Bits& a, const Bits& b) {
  if (is_power_of_two(b)) return a & Bits{b.ones() - 1};
  if (!a.is_bounded() && b.is_constant() && !is(b, 0) && b.ones() <= most_values) {
    Values remainders(b.ones());
    std::iota(remainders.begin(), remainders.end(), 0UL);
    return make_word(std::move(remainders), 0,
                     [&] { return Z3_mk_bvurem(z3(), a.term(), b.term()); });
  }
  return binary(a, b, Z3_mk_bvurem, up_to(a.ones()), flushproof::urem);
}

Truth operator==(const Bits& a, const Bits& b) {
  if (b.is_constant() && (b.ones() & ~a.ones()) != 0) return false;
  // C keeps its truths in words. This gets them back out.
  if (b.is_constant() && !a.is_constant()) {
    Z3_app app = Z3_to_app(z3(), a.term());
    if (a.ones() == 1 && Z3_get_decl_kind(z3(), Z3_get_app_decl(z3(), app)) == Z3_OP_ITE &&
        Z3_get_app_arg(z3(), app, 1) == Bits{1}.term() &&
        Z3_get_app_arg(z3(), app, 2) == Bits{0}.term()) {
      const Truth condition{Z3_get_app_arg(z3(), app, 0)};
      return is(b, 1) ? condition : !condition;
    }
  }
  // One term for both cases of a two-valued word shows them to be opposite.
  if (b.is_constant() && a.is_bounded() && a.values().size() == 2 && b.ones() == a.values()[1]) {
    return !(a == Bits{a.values()[0]});
  }
  return comparison(a, b, Z3_mk_eq, std::equal_to{});
}

Truth ult(const Bits& a, const Bits& b) {
  if (b.is_constant() && a.ones() < b.ones()) return true;
  return comparison(a, b, Z3_mk_bvult, std::less{});
}

Bits below(const Bits& a, const Bits& bound) {
  const Bits result = ite(ult(a, bound), a, Bits{0});
  if (!result.is_bounded()) return result;
  Values values(result.values().begin(), result.values().end());
  std::erase_if(values, [&](std::uint64_t value) { return value != 0 && value >= bound.ones(); });
  return make_word(std::move(values), 0, [&] { return result.term(); });
}

Bits ite(const Truth& condition, const Bits& then, const Bits& otherwise) {
  if (condition.is(true) || then.same_as(otherwise)) return then;
  if (condition.is(false)) return otherwise;
  std::optional<Values> values;
  if (then.is_bounded() && otherwise.is_bounded()) {
    std::ranges::set_union(then.values(), otherwise.values(), std::back_inserter(values.emplace()));
  }
  return make_word(std::move(values), then.ones() | otherwise.ones(), [&] {
    return Z3_mk_ite(z3(), condition.term(), then.term(), otherwise.term());
  });
}

}  // namespace flushproof::solver
