// Saturation alone: it reaches just the states that a plain search does.
#include "search/diagram/saturation.hpp"

#include <gtest/gtest.h>

#include <unordered_set>

#include "tests/engines/programs.hpp"

namespace flushproof::test {
namespace {

namespace diagram = props::diagram;

std::unordered_set<props::State, props::Fingerprint> reachable_from_start(
    props::Explorer& explorer) {
  std::unordered_set<props::State, props::Fingerprint> seen{explorer.start()};
  Schedule path;
  for (std::vector<props::State> pending{explorer.start()}; !pending.empty();) {
    const props::State from = pending.back();
    pending.pop_back();
    const auto add = [&](const props::State& next, const props::StepResult& step) {
      if (step.status == props::Status::done && seen.insert(next).second) pending.push_back(next);
      return false;
    };
    std::vector<props::Relied> relied;
    for (Cpu cpu = 0; cpu < from.cpus(); ++cpu)
      explorer.for_each_successor(from, cpu, path, relied, add);
  }
  return seen;
}

/// Gives the number of shared parts.
std::size_t expect_same_states(props::Explorer& explorer, diagram::OwnershipGuess& ownership) {
  props::Budget& budget = explorer.start().budget();
  explorer.redivide(ownership.current());
  diagram::MmuValues mmus(budget);
  diagram::Layout layout(explorer.start(), ownership, mmus);
  diagram::Relations relations(explorer, layout);
  diagram::Forest forest(budget);
  diagram::Saturation saturation(layout, relations, forest, [] {});
  saturation.add(layout.point_of(explorer.start()));
  while (saturation.advance()) {
  }

  const auto states = reachable_from_start(explorer);
  EXPECT_GT(states.size(), 100U);
  EXPECT_EQ(saturation.states(), states.size());
  for (const props::State& state : states) {
    const diagram::Point point = layout.point_of(state);
    EXPECT_TRUE(forest.contains(saturation.reached().at(point.shared), point.values));
  }
  return saturation.reached().size();
}

std::size_t shared_parts_of(const std::string& body) {
  const analysis::Job job = compile(body, {.memory = MemoryModel::sc, .cpus = 3});
  props::Budget budget;
  Outcome outcome{.cover_hits = std::vector<std::uint64_t>(job.system().program->covers.size())};
  props::Explorer explorer(job.system(), budget, props::Fusion::none, outcome);
  for (diagram::OwnershipGuess ownership(*job.system().program, 3);;) {
    try {
      return expect_same_states(explorer, ownership);
    } catch (const diagram::OwnershipChanged&) {  // NOLINT(bugprone-empty-catch): try again
    }
  }
}

TEST(Saturating, KeepsPerCpuDataAndMasksOutOfTheSharedPart) {
  EXPECT_EQ(shared_parts_of(R"(
    static DEFINE_PER_CPU(int, count);
    static cpumask_t mask;
    void fp_main(unsigned int cpu) {
      cpumask_set_cpu(cpu, &mask);
      per_cpu(count, (cpu + 1) % 3) = cpumask_test_cpu(0, &mask);
      cpumask_clear_cpu(cpu, &mask);
    })"),
            1U);
}

TEST(Saturating, HasADiagramForEachValueOfASharedVariable) {
  EXPECT_EQ(shared_parts_of(R"(
    static int x;
    void fp_main(unsigned int cpu) { x = cpu + 1; if (x == 2) x = 0; })"),
            4U);
}

TEST(Saturating, CarriesRequestsUpAndDownTheLevels) {
  EXPECT_EQ(shared_parts_of(R"(
    static void nothing(void *unused) {}
    void fp_main(unsigned int cpu) { if (cpu != 1) fp_firmware_call(BIT(2 - cpu) | 2, nothing, NULL); })"),
            1U);
}

}  // namespace
}  // namespace flushproof::test
