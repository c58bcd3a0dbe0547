// A State, with its pieces and its memos, against the plain World.
#include "run/state/state.hpp"

#include <gtest/gtest.h>

#include <random>

#include "run/step.hpp"
#include "tests/engines/programs.hpp"

namespace flushproof::test {
namespace {

std::vector<Action> possible_actions(const props::World& world, const props::State& state) {
  std::vector<Action> actions;
  for (Cpu cpu = 0; cpu < world.cpus(); ++cpu) {
    for (const Move move : props::all_moves) {
      const std::uint64_t ways = props::options(world, cpu, move);
      EXPECT_EQ(props::options(state, cpu, move), ways);
      for (std::uint64_t choice = 0; choice < ways; ++choice)
        actions.push_back({cpu, move, choice});
    }
    for (const Move move : {Move::late, Move::early, Move::guess}) {
      for (const std::uint64_t choice : {0U, 1U}) {
        const Action action{cpu, move, choice};
        EXPECT_EQ(props::is_possible(state, action), props::is_possible(world, action));
        if (props::is_possible(world, action)) actions.push_back(action);
      }
    }
  }
  return actions;
}

/// Every word of every variable, whether it is a mask or not.
props::Ownership owning_everything(const props::System& system) {
  props::Ownership ownership(system.platform.cpus());
  for (const Variable& variable : system.program->variables) {
    for (Address word = 0; word < variable.extent.size; word += word_size)
      ownership.add(variable.extent.address + word);
  }
  return ownership;
}

/// The runs share one space, so later ones get much from its memos. Gives the steps taken.
unsigned run_side_by_side(const props::System& system, bool with_ownership) {
  props::Budget budget;
  props::StateSpace space(system, budget);
  const props::World initial(system, budget);
  props::State start = space.intern(initial);
  if (with_ownership) start = space.redivide(start, owning_everything(system));
  std::mt19937_64 random(campaign_seed());
  unsigned steps = 0;
  for (unsigned run = 0; run < 10; ++run) {
    props::World world = initial;
    props::State state = start;
    for (unsigned step = 0; step < 150 && !testing::Test::HasFailure(); ++step, ++steps) {
      const std::vector<Action> actions = possible_actions(world, state);
      if (actions.empty()) break;
      const Action action = actions[random() % actions.size()];
      const props::StepResult plain = props::take_step(world, action);
      const props::StepResult quick = props::take_step(state, action);
      EXPECT_EQ(std::tie(quick.status, quick.violation, quick.bounded),
                std::tie(plain.status, plain.violation, plain.bounded));
      if (plain.status > props::Status::blocked) break;
      EXPECT_TRUE(state.machine() == world.machine());
      EXPECT_TRUE(state == space.intern(world));
    }
  }
  return steps;
}

void compare_with_world(const std::string& source, const std::string& arch, MemoryModel memory) {
  unsigned steps = 0;
  for_each_program(source, arch, "3", [&](props::System system) {
    system.platform.memory = memory;
    steps += run_side_by_side(system, false);
    system.platform.cores = {2, 1};
    system.platform.assumed[Assumption::smt_shared_tlb] = steps % 2 == 0;
    system.platform.assumed[Assumption::smt_shared_hits] = steps % 3 != 0;
    steps += run_side_by_side(system, true);
  });
  EXPECT_GT(steps, 2'000U);
}

TEST(States, FollowTheWorldThroughMasksAndAddressSpaces) {
  compare_with_world(generate_split_programs(campaign_seed(), 20), "arm64", MemoryModel::sc);
  compare_with_world(generate_split_programs(campaign_seed() + 1, 20), "x86", MemoryModel::tso);
}

TEST(States, FollowTheWorldThroughHandlersAndBroadcasts) {
  compare_with_world(generate_programs(campaign_seed(), 20, {.broadcasts = true}), "arm64",
                     MemoryModel::weak);
  compare_with_world(generate_programs(campaign_seed(), 20), "x86", MemoryModel::sc);
}

TEST(States, FollowTheWorldThroughBuffersCallbacksAndMoves) {
  for (const Feature feature : {Feature::caches, Feature::callbacks, Feature::moves})
    compare_with_world(generate_racy_programs(campaign_seed(), 15, feature), "riscv",
                       MemoryModel::weak);
}

/// CPU 0's hazard in user mode, before and after CPU 1's TLB gets `added`. Nothing else changes.
std::pair<Violation, Violation> hazards_around(const Options& options, std::optional<Entry> own,
                                               const Entry& added) {
  const analysis::Job job = compile("void fp_main(unsigned int cpu) {}", options);
  props::Budget budget;
  props::StateSpace space(job.system(), budget);
  props::State state = space.intern(props::World(job.system(), budget));
  state.edit_machine([&](Machine<>& machine) {
    machine.harts[0].user = true;
    machine.harts[0].space = pool_page(0);
    if (own) machine.paging.mmus[0].tlb.insert(*own);
  });
  const Violation before = state.hazard(0);
  state.edit_machine([&](Machine<>& machine) { machine.paging.mmus[1].tlb.insert(added); });
  return {before, state.hazard(0)};
}

TEST(States, RememberAHazardByEveryMmuThatBearsOnIt) {
  Entry foreign{};
  foreign.root = pool_page(1);
  EXPECT_EQ(hazards_around({.cores = std::vector<Cpu>{2}, .assumptions = {{cnp}}}, {}, foreign),
            std::pair(Violation::none, Violation::foreign_tlb));
  // A global entry is not foreign while a change to it is under way.
  foreign.rights = right::global;
  EXPECT_EQ(hazards_around({}, foreign, foreign.marked(retired_by(1))),
            std::pair(Violation::foreign_tlb, Violation::none));
}

TEST(States, ChangeNoPieceOfAnotherCpuWhenOneFlushesOrMasks) {
  const analysis::Job job = compile(R"(
    void *root;
    void fp_setup(void) { fp_map(root = fp_alloc_table("root"), 0, fp_alloc_page("page"), FP_READ); }
    void fp_main(unsigned int cpu) { fp_load_root(root, 1, 0); local_irq_disable(); })",
                                    {.memory = MemoryModel::sc});
  props::Budget budget;
  props::StateSpace space(job.system(), budget);
  props::State state = space.intern(props::World(job.system(), budget));
  props::take_step(state, {0, Move::run, 0});
  props::PieceIds expected = state.pieces();
  while (props::can_run(state, 1)) props::take_step(state, {1, Move::run, 0});

  for (const props::Piece piece : {props::Piece::thread, props::Piece::hart, props::Piece::mmu}) {
    EXPECT_NE(expected.of(piece, 1), state.pieces().of(piece, 1));
    expected.of(piece, 1) = state.pieces().of(piece, 1);
  }
  EXPECT_TRUE(state.pieces() == expected);
}

}  // namespace
}  // namespace flushproof::test
