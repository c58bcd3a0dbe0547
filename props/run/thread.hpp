// The interpreter of one CPU's code. It runs until the code needs something of the machine or the
// scheduler, and offers that.
#pragma once

#include <cstdint>
#include <flushproof/primitive.hpp>
#include <flushproof/value.hpp>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "props/check.hpp"

namespace flushproof::props {

/// All that decides a thread's future, and nothing else: equal threads pack alike.
using Packed = std::vector<std::uint64_t>;

class Thread {
 public:
  /// About to begin.
  Thread(const System& system, Budget& budget, Cpu cpu);
  /// Its offer() is not set until it has been resumed or interrupted.
  Thread(const System& system, Budget& budget, const Packed& packed);

  [[nodiscard]] const Offer& offer() const { return offer_; }
  [[nodiscard]] Packed pack() const;

  /// The offer has been carried out, with this result.
  void resume(std::uint64_t value);
  void interrupt(const Call& call);

 private:
  struct Frame {
    std::uint32_t function = 0;
    std::uint32_t pc = 0;
    /// Of its first register.
    std::size_t base = 0;
    /// Other than `task` for the outermost frame of a handler.
    Level entered_as = Level::task;
  };

  // thread.cpp: control flow.
  void run();
  std::optional<Offer> execute(const Instruction& instruction);
  std::optional<Offer> jump(std::uint32_t target);
  std::optional<Offer> call(const Instruction& instruction);
  std::optional<Offer> leave(const Instruction& instruction);
  void push(std::uint32_t function, Level entered_as);
  void pop();
  void begin();
  void complete(Value<> result);
  void locate(Offer& offer) const;
  [[noreturn]] void refuse(const std::string& message) const;

  // primitives.cpp: what the scenario API asks of the machine.
  std::optional<Offer> primitive(const Instruction& instruction);
  std::optional<Offer> access(const Instruction& instruction);
  std::optional<Offer> private_access(const Instruction& instruction, const Extent& at);
  [[nodiscard]] Op<> access_to(const Instruction& instruction, const Extent& at) const;
  std::optional<Offer> local(const Instruction& instruction);
  std::optional<Offer> give(std::uint64_t result);

  [[nodiscard]] const Program& program() const { return *system_->program; }
  [[nodiscard]] const Instruction& instruction_of(const Frame& frame) const {
    return program().functions[frame.function].code[frame.pc];
  }
  [[nodiscard]] Value<> value(const Operand& operand) const {
    if (operand.kind == Operand::Kind::reg) return registers_[frames_.back().base + operand.value];
    return operand.kind == Operand::Kind::constant ? Value<>{operand.value, 0} : Value<>{};
  }
  /// A value that something depends on.
  [[nodiscard]] std::uint64_t defined(const Operand& operand) const;
  [[nodiscard]] std::uint64_t site() const {
    return std::uint64_t{frames_.back().function} << 32 | frames_.back().pc;
  }

  const System* system_;
  Budget* budget_;
  Cpu cpu_ = 0;
  Stage stage_ = Stage::main;
  std::vector<Frame> frames_;
  std::vector<Value<>> registers_;
  PrivateCells<> locals_{};
  /// With --unwind: the rounds so far, for each fp_repeat().
  Cells<Concrete> rounds_;
  Offer offer_;

  /// For noticing that a loop changes nothing, since the last offer.
  std::uint64_t back_edges_ = 0;
  Packed lap_start_;
};

}  // namespace flushproof::props
