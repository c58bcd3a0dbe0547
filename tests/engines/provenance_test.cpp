// What a replay records of the stores behind each load.
#include "run/provenance.hpp"

#include <gtest/gtest.h>

#include <random>

#include "run/step.hpp"
#include "run/world.hpp"
#include "tests/engines/programs.hpp"

namespace flushproof::test {
namespace {

constexpr Extent cell_x{global_address(0), 8};
constexpr Extent cell_y{global_address(1), 8};

/// A run on two CPUs, with one event to a step.
class Recorded {
 public:
  EventIndex add(Cpu cpu, const Op<>& op, std::uint64_t age = 0) {
    Statement statement = operation(op);
    statement.issue.age = age;
    steps_.push_back({{cpu, Move::run, 0}, {{statement}}});
    return steps_.size() - 1;
  }
  EventIndex store(Cpu cpu, const Extent& at, std::uint64_t value) {
    return add(cpu, op::Store<>{at, value, Order::relaxed});
  }
  EventIndex store_and_drain(Cpu cpu, const Extent& at, std::uint64_t value) {
    const EventIndex index = store(cpu, at, value);
    add(cpu, op::Drain{0});
    return index;
  }
  EventIndex load(Cpu cpu, const Extent& at, std::uint64_t age = 0) {
    return add(cpu, op::Load{at, Order::relaxed}, age);
  }

  [[nodiscard]] Event operator[](EventIndex index) const {
    std::vector<Step> steps = steps_;
    props::record_provenance(
        Machine<>({.variables = {cell_x, cell_y}, .memory = MemoryModel::weak}), steps);
    return steps.at(index).events.front();
  }

 private:
  std::vector<Step> steps_;
};

TEST(Provenance, ABufferedStoreIsReadByItsOwnCpuAlone) {
  Recorded run;
  const EventIndex own = run.store(0, cell_x, 1);
  const EventIndex remote = run.store_and_drain(1, cell_x, 2);
  EXPECT_EQ(run[run.load(0, cell_x)].reads_from, own);
  EXPECT_EQ(run[run.load(1, cell_x)].reads_from, remote);
  EXPECT_EQ(run[run.load(1, cell_y)].reads_from, std::nullopt);
}

TEST(Provenance, AnOldValueNamesItsStoreAndTheOneThatReplacedIt) {
  Recorded run;
  const EventIndex first = run.store_and_drain(1, cell_x, 1);
  run.store_and_drain(1, cell_y, 5);
  const EventIndex second = run.store_and_drain(1, cell_x, 2);
  run.store_and_drain(1, cell_x, 3);
  const Event old = run[run.load(0, cell_x, 2)];
  EXPECT_EQ(old.reads_from, first);
  EXPECT_EQ(old.overwritten_by, second);
}

TEST(Provenance, DrainsArePairedWithTheirStoresInAnyOrder) {
  Recorded run;
  const EventIndex held = run.store(0, cell_x, 1);
  const EventIndex overtaking = run.store(0, cell_y, 1);
  const EventIndex drain = run.add(0, op::Drain{1});
  EXPECT_EQ(run[drain].drains, overtaking);
  EXPECT_EQ(run[overtaking].buffered_until, drain);
  EXPECT_EQ(run[held].buffered_until, drain + 1) << "past the last event";
  EXPECT_EQ(run[overtaking].overtakes, std::vector{held});
}

std::vector<Step> random_steps(const props::System& system, std::mt19937_64& random) {
  props::Budget budget;
  props::World world(system, budget);
  std::vector<Step> steps;
  for (unsigned tries = 0; tries < 300; ++tries) {
    Step step{{static_cast<Cpu>(random() % 2), random() % 3 == 0 ? Move::drain : Move::run, 0}, {}};
    const std::uint64_t ways = props::options(world, step.action.cpu, step.action.move);
    if (ways == 0) continue;
    step.action.choice = random() % ways;
    if (step.action.move == Move::run && random() % 2 == 0) {
      const Cpu cpu = step.action.cpu;
      const auto old = props::early_values(world, cpu);
      const Action other = old.empty() ? Action{cpu, Move::late, 0}
                                       : Action{cpu, Move::early, old[random() % old.size()].value};
      if (props::is_possible(world, other)) step.action = other;
    }
    const auto result =
        props::take_step(world, step.action, [&](const Statement& statement, std::uint64_t value) {
          step.events.push_back({statement, value});
        });
    if (result.status > props::Status::blocked) break;
    if (result.status == props::Status::done) steps.push_back(step);
  }
  return steps;
}

TEST(Provenance, EachLoadOfARandomRunHasTheValueOfItsStore) {
  std::mt19937_64 random(campaign_seed());
  unsigned old_values = 0;
  const std::string source = generate_racy_programs(campaign_seed(), 40, Feature::accesses);
  for_each_program(source, "riscv", "2", [&](props::System system) {
    system.platform.memory = MemoryModel::weak;
    for (unsigned run = 0; run < 20; ++run) {
      std::vector<Step> steps = random_steps(system, random);
      props::record_provenance(props::first_machine(system), steps);
      std::vector<Event> events;
      for (const Step& step : steps)
        events.insert(events.end(), step.events.begin(), step.events.end());
      for (const Event& event : events) {
        const auto* load = event.statement.as<op::Load>();
        if (load == nullptr) continue;
        EXPECT_EQ(event.overwritten_by.has_value(), event.statement.issue.age > 0);
        old_values += event.overwritten_by ? 1U : 0U;
        if (!event.reads_from) {
          EXPECT_EQ(event.value, read_cells(system.program->initial_values, load->at));
        } else if (const auto* store = events[*event.reads_from].statement.as<op::Store<>>()) {
          EXPECT_EQ(overlay(load->at, event.value, store->at, store->value), event.value);
        }
      }
    }
  });
  EXPECT_GT(old_values, 20U);
}

}  // namespace
}  // namespace flushproof::test
