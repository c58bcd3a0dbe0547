// Writes a Function, one instruction after another.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "ir/program.hpp"

namespace flushproof::front {

/// Code that has no meaning here. It is an error only if it is reachable.
class NotUnderstood : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

using Operands = std::vector<Operand>;

/// A constant operand, of a number or an enumerator.
template <class Number>
constexpr Operand number(Number value) {
  return Operand::constant(static_cast<std::uint64_t>(value));
}

/// The addresses whose loads and stores go through the page tables.
struct Translated {
  std::vector<Extent> ranges{};
  /// For op::Translate.
  std::uint32_t how = 0;
  /// Emits what a fault at that address comes to. It must not fall through. By default it is a
  /// violation.
  std::function<void(Operand)> on_fault{};
};

class Builder {
 public:
  enum class Label : std::uint32_t {};

  explicit Builder(std::vector<std::string>& messages) : messages_(&messages) {}

  /// For the instructions from now on.
  void set_location(const Location& where) { where_ = where; }
  void set_is_check(bool is_check) { is_check_ = is_check; }

  void set_translated(Translated translated) { translated_ = std::move(translated); }

  /// Registers that nothing has set yet.
  Operands fresh(std::size_t count);
  void assign(const Operands& registers, const Operands& from);
  Instruction& emit(Opcode opcode, Operands operands = {}, const Operands& results = {});
  Operand compute(Alu alu, Operand a, Operand b, unsigned bits = 64);
  Operand select(Operand condition, Operand then, Operand otherwise);
  Operand truncated(Operand value, unsigned bits);
  Operand sign_extended(Operand value, unsigned from, unsigned to = 64);
  Operand primitive(Primitive which, Operands operands = {});
  Operand access(Primitive which, Operands operands, Pairing pairing = Pairing::none);
  /// Fails or refuses. `undefined` is the function that is missing, if that is why.
  void stop(Opcode opcode, std::string message, const std::string& undefined = "");

  void fail(Violation kind, std::string message);
  /// Unlike stop(), this is no error just for being reachable.
  void refuse_at_run_time(std::string message);

  Label label();
  void place(Label label);
  void jump(Label to);
  void branch(Operand condition, Label then, Label otherwise);
  /// Goes on with the next instruction if `condition` is 0.
  void branch(Operand condition, Label then);

  [[nodiscard]] std::uint32_t registers() const { return function_.registers; }
  Function finish();

 private:
  std::uint32_t add_message(std::string message);

  Operand is_translated(Operand va);
  Operand translate(Primitive which, Operand va);

  std::vector<std::string>* messages_;
  Translated translated_;
  Function function_;
  Location where_;
  bool is_check_ = false;
  std::vector<std::uint32_t> places_;
};

}  // namespace flushproof::front
