// A search that was mended, and has recalled turns, against transitions that are made anew.
#include <gtest/gtest.h>

#include "run/engine.hpp"
#include "run/races/races.hpp"
#include "search/explicit/breadth_first.hpp"
#include "tests/engines/programs.hpp"

namespace flushproof::test {
namespace {

struct Mendings {
  unsigned searches = 0;
  unsigned mended = 0;
};

/// False if it has to begin again.
bool search_to_end(props::Explorer& explorer, props::BreadthFirst& search, Mendings& count) {
  search.add_root(explorer.start());
  for (;;) {
    const bool goes_on = search.advance();
    explorer.start().budget().note(search.effort(), "states");
    if (explorer.claims_are_void()) return false;
    search.note_refuted();
    if (!goes_on && !search.needs_mending()) return true;
    if (!search.needs_mending()) continue;
    search.mend();
    ++count.mended;
  }
}

void expect_closed(props::Explorer& explorer, const props::BreadthFirst& search) {
  const auto without_pasts = [](props::State state) {
    state.forget_pasts();
    return state;
  };
  std::unordered_set<props::State, props::Fingerprint> found;
  for (props::Id id = 0; id < search.expanded(); ++id)
    found.insert(without_pasts(search.state(id)));
  const auto is_missing = [&](const props::State& next, const props::StepResult& step) {
    return step.status == props::Status::done && !found.contains(without_pasts(next));
  };
  Schedule path;
  std::vector<props::Relied> relied;
  for (props::Id id = 0; id < search.expanded(); ++id) {
    for (Cpu cpu = 0; !search.is_outdone(id) && cpu < explorer.start().cpus(); ++cpu)
      ASSERT_FALSE(explorer.for_each_successor(search.state(id), cpu, path, relied, is_missing));
  }
  EXPECT_FALSE(explorer.claim_broken());
}

void check_mending(props::System system, Mendings& count) {
  system.platform.memory = MemoryModel::weak;
  props::Budget budget;
  props::Races(system, budget)
      .run({.cap = 6'000}, budget, [&](const props::System& race, props::Budget& own) {
        return props::run_engine(race, own, Engine::exhaustive, [&](Outcome& outcome) {
          props::Explorer explorer(race, own, props::Fusion::optimistic, outcome);
          explorer.study_whole_states(true);
          for (;; explorer.withdraw_claims()) {
            props::BreadthFirst search(explorer, {.goes_on = true});
            if (!search_to_end(explorer, search, count)) continue;
            ++count.searches;
            return expect_closed(explorer, search);
          }
        });
      });
}

TEST(Mending, LeavesNoStateAndNoLessonOutOfGeneratedRaces) {
  Mendings count;
  const auto check = [&](const props::System& system) { check_mending(system, count); };
  const std::uint64_t seed = campaign_seed();
  for_each_program(generate_publishing_programs(seed, 12, false), "riscv", "2", check);
  for (const Feature feature :
       {Feature::accesses, Feature::requests, Feature::caches, Feature::moves})
    for_each_program(generate_racy_programs(seed, 10, feature), "arm64", "2", check);
  EXPECT_GE(count.searches, 40U);
  EXPECT_GE(count.mended, count.searches);
}

}  // namespace
}  // namespace flushproof::test
