#include "z3_domain.hpp"

#include <algorithm>
#include <utility>

namespace flushproof::symbolic {
namespace {

constexpr unsigned width = 64;
constexpr std::size_t max_values = 256;

using Plain = std::uint64_t (*)(std::uint64_t, std::uint64_t);
using Build = Z3_ast (*)(Z3_context, Z3_ast, Z3_ast);

Bits::Values results(const Bits& a, const Bits& b, Plain plain) {
  Bits::Values values;
  for (const std::uint64_t x : a.values()) {
    for (const std::uint64_t y : b.values()) values.push_back(plain(x, y));
  }
  return values;
}

z3::expr built(const Bits& a, const Bits& b, Build build) {
  return z3::to_expr(context(), build(context(), a.term(), b.term()));
}

Bits combine(const Bits& a, const Bits& b, Build build, Plain plain) {
  return {built(a, b, build), results(a, b, plain)};
}

/// `plain` gives 0 or 1.
Truth compare(const Bits& a, const Bits& b, Build build, Plain plain) {
  const Bits::Values answers = results(a, b, plain);
  if (!answers.empty() && std::equal(answers.begin() + 1, answers.end(), answers.begin())) {
    return answers.front() != 0;
  }
  return Truth{built(a, b, build)};
}

}  // namespace

z3::context& context() {
  static z3::context instance;
  return instance;
}

Truth Truth::free(const std::string& name) { return Truth{context().bool_const(name.c_str())}; }

z3::expr Truth::term() const { return term_ ? *term_ : context().bool_val(constant_); }

bool Truth::same_as(const Truth& other) const {
  return term_ ? other.term_ && z3::eq(*term_, *other.term_) : other.is(constant_);
}

Bits::Bits(const z3::expr& term, Values values) : values_(std::move(values)) {
  std::sort(values_.begin(), values_.end());
  values_.erase(std::unique(values_.begin(), values_.end()), values_.end());
  if (values_.size() > max_values) values_.clear();
  if (values_.size() != 1) term_ = std::make_shared<const z3::expr>(term);
}

Bits Bits::free(const std::string& name) { return {context().bv_const(name.c_str(), width), {}}; }

z3::expr Bits::term() const { return term_ ? *term_ : context().bv_val(values_.front(), width); }

bool Bits::same_as(const Bits& other) const {
  if (term_ && other.term_) return z3::eq(*term_, *other.term_);
  return !term_ && !other.term_ && values_ == other.values_;
}

Truth operator!(const Truth& a) {
  if (a.is(true) || a.is(false)) return a.is(false);
  return Truth{!a.term()};
}

Truth operator&&(const Truth& a, const Truth& b) {
  if (a.is(false) || b.is(true) || a.same_as(b)) return a;
  if (b.is(false) || a.is(true)) return b;
  return Truth{a.term() && b.term()};
}

Truth operator||(const Truth& a, const Truth& b) {
  if (a.is(true) || b.is(false) || a.same_as(b)) return a;
  if (b.is(true) || a.is(false)) return b;
  return Truth{a.term() || b.term()};
}

Truth ite(const Truth& condition, const Truth& then, const Truth& otherwise) {
  if (condition.is(true) || then.same_as(otherwise)) return then;
  if (condition.is(false)) return otherwise;
  return Truth{z3::ite(condition.term(), then.term(), otherwise.term())};
}

Bits ite(const Truth& condition, const Bits& then, const Bits& otherwise) {
  if (condition.is(true) || then.same_as(otherwise)) return then;
  if (condition.is(false)) return otherwise;
  Bits::Values values;
  if (!then.values().empty() && !otherwise.values().empty()) {
    values = then.values();
    values.insert(values.end(), otherwise.values().begin(), otherwise.values().end());
  }
  return {z3::ite(condition.term(), then.term(), otherwise.term()), values};
}

Bits operator~(const Bits& a) {
  return a ^ Bits { ~0UL };
}

Bits operator+(const Bits& a, const Bits& b) {
  return combine(a, b, Z3_mk_bvadd, [](auto x, auto y) { return x + y; });
}

Bits operator-(const Bits& a, const Bits& b) {
  return combine(a, b, Z3_mk_bvsub, [](auto x, auto y) { return x - y; });
}

Bits operator*(const Bits& a, const Bits& b) {
  return combine(a, b, Z3_mk_bvmul, [](auto x, auto y) { return x * y; });
}

Bits operator&(const Bits& a, const Bits& b) {
  return combine(a, b, Z3_mk_bvand, [](auto x, auto y) { return x & y; });
}

Bits operator|(const Bits& a, const Bits& b) {
  return combine(a, b, Z3_mk_bvor, [](auto x, auto y) { return x | y; });
}

Bits operator^(const Bits& a, const Bits& b) {
  return combine(a, b, Z3_mk_bvxor, [](auto x, auto y) { return x ^ y; });
}

Bits operator<<(const Bits& a, const Bits& b) {
  return combine(a, b, Z3_mk_bvshl, [](auto x, auto y) { return y < width ? x << y : 0; });
}

Bits operator>>(const Bits& a, const Bits& b) {
  return combine(a, b, Z3_mk_bvlshr, [](auto x, auto y) { return y < width ? x >> y : 0; });
}

Bits udiv(const Bits& a, const Bits& b) { return combine(a, b, Z3_mk_bvudiv, flushproof::udiv); }
Bits urem(const Bits& a, const Bits& b) { return combine(a, b, Z3_mk_bvurem, flushproof::urem); }

Truth operator==(const Bits& a, const Bits& b) {
  return compare(a, b, Z3_mk_eq, [](auto x, auto y) { return x == y ? 1UL : 0UL; });
}

Truth ult(const Bits& a, const Bits& b) {
  return compare(a, b, Z3_mk_bvult, [](auto x, auto y) { return x < y ? 1UL : 0UL; });
}

bool is_valid(const Truth& claim) {
  z3::solver solver{context()};
  solver.add(!claim.term());
  return solver.check() == z3::unsat;
}

void Valuation::set(const Truth& free, bool value) { bind(free.term(), Truth{value}.term()); }
void Valuation::set(const Bits& free, std::uint64_t value) {
  bind(free.term(), Bits{value}.term());
}

bool Valuation::operator()(const Truth& truth) const {
  return model_.eval(truth.term(), true).is_true();
}

std::uint64_t Valuation::operator()(const Bits& bits) const {
  return model_.eval(bits.term(), true).get_numeral_uint64();
}

void Valuation::bind(const z3::expr& free, z3::expr value) {
  z3::func_decl declaration = free.decl();
  model_.add_const_interp(declaration, value);
}

}  // namespace flushproof::symbolic
