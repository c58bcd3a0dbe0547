// The model's caches hold exactly what a machine with explicit fills and evictions can hold.
#include "reference.hpp"

#include <algorithm>
#include <functional>

#include "random.hpp"

namespace flushproof::test {
namespace {

using reference::Computer;
using reference::Line;
using reference::Operand;

constexpr Cpu cpu_count = 3;

/// Changes an operation on its way to the model, as a wrong rule would.
using Bug = std::function<void(Op<>&)>;

reference::Config config_of(const Machine<>& machine) {
  constexpr std::array isas{reference::Isa::riscv, reference::Isa::x86, reference::Isa::arm64};
  return {isas.at(static_cast<std::size_t>(machine.platform().arch)),
          machine.platform().levels,
          {0, 0, 1},
          machine.assumes(Assumption::smt_shared_tlb),
          machine.assumes(Assumption::smt_shared_hits),
          machine.assumes(Assumption::tce)};
}

std::set<Line> lines_of(const Mmu<Concrete>& mmu) {
  std::set<Line> lines;
  for (const auto* cache : {&mmu.tlb, &mmu.walk_cache}) {
    for (const auto& row : *cache) {
      const Entry& entry = row.first;
      lines.insert({entry.level, entry.va >> level_shift(entry.level),
                    entry.global() ? Operand{} : entry.asid, entry.target,
                    entry.level == 0 && (entry.rights & right::write) != 0});
    }
  }
  return lines;
}

/// Runs the model beside two references. One fills and evicts at random: the model must hold all
/// that it does. The other takes every fill that it can, one at a time: it is the witness that all
/// that the model holds can really be cached.
class Comparison {
 public:
  Comparison(const Options& options, Bug bug)
      : rig_(options),
        bug_(std::move(bug)),
        casual_(config_of(rig_.machine)),
        greedy_(config_of(rig_.machine)) {
    // Two pages, then two tables for each level.
    for (unsigned i = 0; i < 2 * (options.levels + 1); ++i) {
      rig_.perform(0, op::AllocatePage{i >= 2});
    }
    for (unsigned level = 0; level < options.levels; ++level) {
      for (const unsigned i : {0U, 1U}) write(level, i, 0, {node(level, i), true, false});
    }
    for (Cpu cpu = 0; cpu < cpu_count; ++cpu) set_root(cpu, node(options.levels, 0), 1, false);
  }

  /// Empty if they agree throughout, and else the first disagreement with the steps to it.
  std::string run(const Script& script) {
    for (const std::uint64_t number : script) {
      fill_greedily();
      Dice dice{number};
      step(static_cast<Cpu>(dice.below(cpu_count)), dice);
      fill_casually(dice);
      fill_greedily();
      for (Cpu cpu = 0; cpu < cpu_count; ++cpu) {
        const std::set<Line> held = lines_of(rig_.machine.paging.mmus[cpu]);
        const auto within = [](const std::set<Line>& part, const std::set<Line>& whole) {
          return std::ranges::includes(whole, part);
        };
        if (!within(casual_.lines(cpu), held) || !within(greedy_.lines(cpu), held)) {
          return "the model holds too little after:\n" + log_;
        }
        if (!within(held, greedy_.lines(cpu))) return "the model holds too much after:\n" + log_;
      }
    }
    return "";
  }

 private:
  /// Height 0 is a page, and 1 a leaf table.
  static Address node(unsigned height, std::uint64_t which) {
    return pool_page((2UL * height) + which);
  }

  void perform(Cpu cpu, Op<> operation) {
    log_ += "CPU " + std::to_string(cpu) + ": " + describe(operation) + "\n";
    if (bug_) bug_(operation);
    rig_.perform(cpu, operation);
  }

  void write(unsigned level, std::uint64_t which, std::uint64_t index, reference::Slot slot) {
    const Address table = node(level + 1, which);
    const Rights rights = (level > 0 ? right::table : right::read) |
                          (slot.writable ? right::write : 0) | (slot.global ? right::global : 0);
    perform(0, rig_.set_pte(table + (index * word_size), slot.target, rights));
    for (auto* computer : {&casual_, &greedy_}) computer->write(table, index, slot);
  }

  void set_root(Cpu cpu, Address root, std::uint64_t asid, bool flush) {
    perform(cpu, op::LoadRoot{root, asid, flush ? how::flush : 0});
    for (auto* computer : {&casual_, &greedy_}) computer->set_root(cpu, root, asid, flush);
  }

  void flush(Cpu cpu, Dice& dice) {
    const Operand asid = dice.below(3) == 0 ? Operand{} : dice.below(2);
    Operand page;
    if (dice.below(4) != 0) page = dice.among(std::array{0UL, 0UL, 1UL, reference::fan_out});
    const bool leaf = dice.flip();
    const bool broadcast = rig_.machine.platform().switches().has_broadcast && dice.flip();
    perform(cpu, op::FlushTlb{asid.value_or(every), page ? *page * page_size : every,
                              (leaf ? how::leaf : 0) | (broadcast ? how::broadcast : 0)});
    // The reference sees a broadcast as a local flush on each CPU in turn.
    for (Cpu turn = 0; turn < (broadcast ? cpu_count : 1); ++turn) {
      const Cpu target = (cpu + turn) % cpu_count;
      for (const auto& row : Set<Concrete, Broadcast>{rig_.machine.paging.broadcasts}) {
        if (row.first.target == target) perform(target, op::Receive{row.first});
      }
      for (auto* computer : {&casual_, &greedy_}) computer->flush(target, asid, page, leaf);
      fill_greedily();
    }
  }

  void step(Cpu cpu, Dice& dice) {
    const unsigned levels = rig_.machine.platform().levels;
    const std::uint64_t kind = dice.below(5);
    if (kind == 0) {
      const Address root = dice.below(4) == 0 ? 0 : node(levels, dice.below(2));
      const std::uint64_t asid = dice.below(2);
      set_root(cpu, root, asid, dice.flip());
    } else if (kind <= 2) {
      flush(cpu, dice);
    } else {
      const auto level = static_cast<unsigned>(dice.below(levels));
      const std::uint64_t which = dice.below(2);
      const std::uint64_t index = dice.below(3) / 2;
      const Address target = dice.flip() ? 0 : node(level, dice.below(2));
      write(level, which, index, {target, dice.flip(), dice.below(4) == 0});
    }
  }

  void fill_casually(Dice& dice) {
    for (int steps = 0; steps < 4; ++steps) {
      const auto cpu = static_cast<Cpu>(dice.below(cpu_count));
      const std::vector<Line> options = casual_.fillable(cpu);
      const std::set<Line>& lines = casual_.lines(cpu);
      if (!lines.empty() && dice.below(4) == 0) {
        casual_.evict(cpu, *std::next(lines.begin(), static_cast<int>(dice.below(lines.size()))));
      } else if (!options.empty()) {
        casual_.fill(cpu, options[dice.below(options.size())]);
      }
    }
  }

  void fill_greedily() {
    for (bool filled = true; std::exchange(filled, false);) {
      for (Cpu cpu = 0; cpu < cpu_count; ++cpu) {
        for (const Line& line : greedy_.fillable(cpu)) {
          greedy_.fill(cpu, line);
          filled = true;
        }
      }
    }
  }

  Rig rig_;
  Bug bug_;
  Computer casual_;
  Computer greedy_;
  std::string log_;
};

RC_GTEST_PROP(HoldsAllCaches, AgreeWithFillsAndEvictions, ()) {
  Options options = random_options(Dice{*numbers()});
  options.levels = 2 + static_cast<unsigned>(*numbers() % 2);
  const Script script = *scripts(60);
  const std::string disagreement = Comparison{options, nullptr}.run(script);
  if (!disagreement.empty()) RC_FAIL(disagreement);
}

std::string first_disagreement(Arch arch, const Bug& bug) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    std::string found =
        Comparison{{.arch = arch, .cores = {2, 1}}, bug}.run(sample_script(seed, 30));
    if (!found.empty()) return found;
  }
  return "";
}

TEST(HoldsAllCaches, ALeafFlushThatReachesTheWalkCacheIsCaught) {
  const auto bug = [](Op<>& operation) {
    if (auto* flush = std::get_if<op::FlushTlb>(&operation)) flush->how &= ~how::leaf;
  };
  EXPECT_THAT(first_disagreement(Arch::arm64, bug), testing::HasSubstr("holds too little"));
}

TEST(HoldsAllCaches, ARootWriteThatForgetsToFlushIsCaught) {
  const auto bug = [](Op<>& operation) {
    if (auto* load = std::get_if<op::LoadRoot>(&operation)) load->how = 0;
  };
  EXPECT_THAT(first_disagreement(Arch::x86, bug), testing::HasSubstr("holds too much"));
}

}  // namespace
}  // namespace flushproof::test
