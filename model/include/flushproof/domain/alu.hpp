// C's integer arithmetic: wrapping, at any width up to 64 bits.
#pragma once

#include <cstdint>
#include <stdexcept>

#include "flushproof/domain/domain.hpp"

namespace flushproof {

enum class Alu : std::uint8_t {
  second,  ///< ignores the first operand: as an atomic update, an exchange
  add,
  sub,
  bit_and,
  bit_or,
  bit_xor,
  nand,
  mul,
  udiv,
  urem,
  sdiv,
  srem,
  shl,
  lshr,
  ashr,
  umin,
  umax,
  smin,
  smax,
  eq,
  ne,
  ult,
  ule,
  slt,
  sle,
};

constexpr std::uint64_t low_bits(unsigned bits) { return bits >= 64 ? ~0UL : (1UL << bits) - 1; }

template <class W>
W sign_extend(const W& value, unsigned bits) {
  const W sign{1UL << (bits - 1)};
  return (value ^ sign) - sign;
}

/// Operands and result are zero-extended from `bits`. A comparison gives 0 or 1.
template <Domain D>
Word<D> compute(Alu operation, const Word<D>& a, const Word<D>& b, unsigned bits) {
  using W = Word<D>;
  const W mask{low_bits(bits)};
  const W sign{1UL << (bits - 1)};
  const auto truth = [](const Bool<D>& holds) { return ite(holds, W{1}, W{0}); };
  const auto less = [&](const W& x, const W& y) { return ult(x ^ sign, y ^ sign); };
  const auto negative = [&](const W& x) { return !ult(x, sign); };
  const auto negated_if = [&](const Bool<D>& flip, const W& x) {
    return ite(flip, W{0} - x, x) & mask;
  };
  const auto magnitude = [&](const W& x) { return negated_if(negative(x), x); };
  // C leaves a count past the width undefined. All three architectures reduce it.
  const auto count = [&] { return urem(b, W{bits}); };

  switch (operation) {
    case Alu::second: return b;
    case Alu::add: return (a + b) & mask;
    case Alu::sub: return (a - b) & mask;
    case Alu::bit_and: return a & b;
    case Alu::bit_or: return a | b;
    case Alu::bit_xor: return a ^ b;
    case Alu::nand: return ~(a & b) & mask;
    case Alu::mul: return (a * b) & mask;
    case Alu::udiv: return udiv(a, b) & mask;
    case Alu::urem: return urem(a, b);
    case Alu::sdiv: return negated_if(negative(a ^ b), udiv(magnitude(a), magnitude(b)));
    case Alu::srem: return negated_if(negative(a), urem(magnitude(a), magnitude(b)));
    case Alu::shl: return (a << count()) & mask;
    case Alu::lshr: return a >> count();
    case Alu::ashr: return ite(negative(a), ~((~a & mask) >> count()) & mask, a >> count());
    case Alu::umin: return ite(ult(a, b), a, b);
    case Alu::umax: return ite(ult(a, b), b, a);
    case Alu::smin: return ite(less(a, b), a, b);
    case Alu::smax: return ite(less(a, b), b, a);
    case Alu::eq: return truth(a == b);
    case Alu::ne: return truth(!(a == b));
    case Alu::ult: return truth(ult(a, b));
    case Alu::ule: return truth(!ult(b, a));
    case Alu::slt: return truth(less(a, b));
    case Alu::sle: return truth(!less(b, a));
  }
  throw std::logic_error("unknown ALU operation");
}

}  // namespace flushproof
