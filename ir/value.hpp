// Values in a CPU's registers and private locals, which may be uninitialised.
#pragma once

#include <flushproof/domain/alu.hpp>
#include <flushproof/memory/cells.hpp>
#include <flushproof/op.hpp>

#include "ir/program.hpp"

namespace flushproof {

/// Bits that were never initialised are 0 in `bits`. They may be copied, but not relied on.
template <Domain D = Concrete>
struct Value {
  Word<D> bits{};
  Word<D> undefined{~0UL};

  static Value of(const Word<D>& bits) { return {bits, Word<D>{}}; }
};

template <Domain D>
Value<D> choose_value(const Bool<D>& condition, const Value<D>& then, const Value<D>& otherwise) {
  return {ite(condition, then.bits, otherwise.bits),
          ite(condition, then.undefined, otherwise.undefined)};
}

/// Bit-fields are set by masking a word that may be uninitialised, so masks and shifts are exact.
template <Domain D>
Value<D> compute_value(Alu alu, const Value<D>& a, const Value<D>& b, unsigned width) {
  using W = Word<D>;
  const W bits = compute<D>(alu, a.bits, b.bits, width);
  const W either = a.undefined | b.undefined;
  if (is_zero(either)) return Value<D>::of(bits);

  const W mask{low_bits(width)};
  W undefined = ite(either == W{}, W{}, mask);
  if (alu == Alu::bit_and) undefined = either & (a.bits | a.undefined) & (b.bits | b.undefined);
  if (alu == Alu::bit_or) undefined = either & ~bits;
  if (alu >= Alu::shl && alu <= Alu::ashr) {
    undefined = ite(b.undefined == W{}, compute<D>(alu, a.undefined & mask, b.bits, width), mask);
  }
  return {bits & ~undefined, undefined & mask};
}

/// The result of a pure instruction. `operand(i)` gives its operands.
template <Domain D, class Operands>
Value<D> evaluate(const Instruction& instruction, const Operands& operand) {
  if (instruction.opcode == Opcode::move) return operand(0);
  if (instruction.opcode == Opcode::compute) {
    return compute_value<D>(instruction.alu, operand(0), operand(1), instruction.bits);
  }
  const Value<D> condition = operand(0);
  const Value<D> chosen = choose_value<D>(condition.bits == Word<D>{}, operand(2), operand(1));
  return choose_value<D>(condition.undefined == Word<D>{}, chosen, {});
}

/// What shared memory gets of a value.
template <Domain D>
Word<D> stored_bits(const Value<D>& value) {
  return is_zero(value.undefined) ? value.bits : value.bits | (value.undefined & Word<D>{poison});
}

/// What a load from shared memory gives. Away from the stack, a byte or two of poison may well be
/// a real value.
template <Domain D>
Value<D> loaded_value(const Word<D>& bits, const Extent& at) {
  if (at.size < 4 && !in_stack(at.address)) return Value<D>::of(bits);
  const std::uint64_t mask = low_bits(bits_in(at));
  return choose_value<D>(bits == Word<D>{poison & mask}, {Word<D>{}, Word<D>{mask}},
                         Value<D>::of(bits));
}

/// The locals whose address does not escape. No other context can see them.
template <Domain D = Concrete>
struct PrivateCells {
  BOOST_HANA_DEFINE_STRUCT(PrivateCells,
      (Cells<D>, cells),
      (Cells<D>, initialised));

  [[nodiscard]] Value<D> read(const Extent& at) const {
    return {read_cells(cells, at), ~read_cells(initialised, at) & Word<D>{low_bits(bits_in(at))}};
  }

  void write(const Extent& at, const Value<D>& value) {
    write_cells(cells, at, value.bits & ~value.undefined);
    write_cells(initialised, at, ~value.undefined);
  }

  void forget(const Extent& at) {
    clear_cells(cells, at);
    clear_cells(initialised, at);
  }

  /// Does what the machine would do for an Update or a CompareExchange.
  void update(const Op<D>& operation) {
    if (const auto* update = std::get_if<op::Update<D>>(&operation)) {
      const Value<D> operand = Value<D>::of(update->operand);
      const bool replaces = update->operation == Alu::second;
      return write(update->at, replaces ? operand
                                        : compute_value<D>(update->operation, read(update->at),
                                                           operand, bits_in(update->at)));
    }
    const auto& swap = std::get<op::CompareExchange<D>>(operation);
    const Value<D> old = read(swap.at);
    write(swap.at, choose_value<D>(old.bits == swap.expected, {swap.desired, old.undefined}, old));
  }
};

}  // namespace flushproof
