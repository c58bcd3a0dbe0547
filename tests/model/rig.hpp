// A concrete machine with shorthands. The rules are instantiated once, in rig.cpp.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <flushproof/core/effect.hpp>
#include <flushproof/op.hpp>
#include <ostream>
#include <string>
#include <vector>

namespace flushproof {

void PrintTo(Violation kind, std::ostream* out);  // NOLINT(readability-identifier-naming)

namespace test {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

inline constexpr Address va = 0x1000;
inline constexpr Address next_va = 0x2000;    // in the same leaf table
inline constexpr Address far_va = 0x20'1000;  // in another
inline constexpr Rights read_write = right::read | right::write;
inline constexpr Rights read_exec = right::read | right::exec;
inline constexpr Extent variable{global_address(0), 8};
inline constexpr Address handler = function_address(0);

struct Options {
  Arch arch = Arch::riscv;
  std::vector<Cpu> cores{1, 1};
  std::vector<Assumption> assume{};
  std::vector<Assumption> deny{};
  unsigned levels = 2;
  MemoryModel memory = MemoryModel::sc;
  bool translates = false;
  bool cleans_code = false;
};

/// An address space that maps `va`.
struct Space {
  Address root = 0;
  Address link = 0;  ///< the slot that points at `table`
  Address table = 0;
  Address slot = 0;
  Address page = 0;
};

class Rig {
 public:
  explicit Rig(const Options& options = {});

  Effect<> apply(Cpu cpu, const Op<>& operation, const Issue& issue = {});
  /// Looks for no hazards.
  Effect<> perform(Cpu cpu, const Op<>& operation);
  Violation outcome(Cpu cpu, const Op<>& operation) { return apply(cpu, operation).kind(); }
  bool blocks(Cpu cpu, const Op<>& operation) { return apply(cpu, operation).blocked; }

  // These fail the test if a step is blocked or is a violation.
  std::uint64_t run(Cpu cpu, const Op<>& operation);
  Address new_page() { return run(0, op::AllocatePage{false}); }
  Address new_table() { return run(0, op::AllocatePage{true}); }
  /// It maps a new page, unless one is given.
  Space new_space(Rights rights = read_write, Address page = 0);
  void store(Address address, std::uint64_t value);
  void load(Cpu cpu, const Space& space, std::uint64_t asid = 1);
  /// Loads it, and enters user mode.
  void enter(Cpu cpu, const Space& space, std::uint64_t asid = 1);
  void flush_all(Cpu cpu);
  /// Takes the first call that is pending at `cpu`.
  void take_call(Cpu cpu);
  void receive_broadcasts(Cpu cpu);

  [[nodiscard]] std::uint64_t pte(Address target, Rights rights = read_write) const;
  [[nodiscard]] Op<> set_pte(Address slot, Address target, Rights rights = read_write) const;

  /// The pages that this CPU's own TLB translates `address` to, each once.
  [[nodiscard]] std::vector<Address> pages(Cpu cpu, Address address = va) const;
  /// The tables that its own walk cache points at, each once.
  [[nodiscard]] std::vector<Address> tables(Cpu cpu) const;
  [[nodiscard]] bool has_old_code(Cpu cpu) const;
  [[nodiscard]] std::vector<Call> calls(Cpu cpu) const;
  [[nodiscard]] const std::vector<Buffered>& buffer(Cpu cpu) const {
    return machine.backlogs.at(cpu).buffer;
  }
  /// What `load` may return on `cpu`, latest first.
  [[nodiscard]] std::vector<std::uint64_t> values(Cpu cpu, const op::Load& load,
                                                  const Sources& sources = {}) const;
  /// Every kind that applies to `cpu` now, each once and in order.
  [[nodiscard]] std::vector<Violation> hazards(Cpu cpu) const;

  Machine<> machine;  // NOLINT(*-non-private-member-variables-in-classes)
};

using Lines = std::vector<std::string>;

Lines differences(const Machine<>& before, const Machine<>& after);
Lines differences(const Effect<>& before, const Effect<>& after);
std::string describe(const Op<>& operation);

/// The base of suites that run once per architecture.
class OnEachArch : public testing::TestWithParam<Arch> {
 public:
  static auto all() { return testing::Values(Arch::riscv, Arch::x86, Arch::arm64); }
  static std::string label(const testing::TestParamInfo<Arch>& info) {
    return std::string{name(info.param)};
  }
};

}  // namespace test
}  // namespace flushproof
