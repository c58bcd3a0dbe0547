// Finds out what a violation depends on, by checking again with one thing changed.
#include <flushproof/refusal.hpp>

#include "cli/job.hpp"

namespace flushproof::cli {
namespace {

Schedule schedule_of(const Counterexample& counterexample) {
  Schedule schedule;
  for (const Step& step : counterexample.steps) schedule.push_back(step.action);
  return schedule;
}

class Explainer {
 public:
  Explainer(report::Result& result, props::System system, props::Budget budget)
      : result_(&result), system_(std::move(system)), budget_(std::move(budget)) {
    // The user asked for a verdict, and has it. A proof of something else must not take much
    // longer.
    constexpr std::uint64_t fewest_states = 1'000'000;
    budget_.cap(std::max(fewest_states, 4 * result.outcome.stats.effort()));
    system_.platform.consulted = nullptr;
  }

  void try_stronger_memory() {
    for (const MemoryModel memory : {MemoryModel::sc, MemoryModel::tso}) {
      if (memory >= system_.platform.memory) return;
      props::System changed = system_;
      changed.platform.memory = memory;
      const bool goes_on = note(memory, [&] {
                             const Outcome outcome = props::search(changed, budget_);
                             if (outcome.counterexample) prefer(*outcome.counterexample, memory);
                             return outcome.verdict();
                           }) != Verdict::violated;
      if (!goes_on) return;
    }
  }

  void try_assumptions() {
    for (const auto& known : known_assumptions) {
      props::System changed = system_;
      changed.platform.assumed[known.assumption] = !system_.platform.assumed[known.assumption];
      note(known.assumption, [&] {
        if (props::replay(changed, schedule_of(shown()), budget_)) return Verdict::violated;
        return props::search(changed, budget_).verdict();
      });
    }
  }

 private:
  Counterexample& shown() { return result_->outcome.counterexample.value(); }

  /// A run that needs less of the hardware is the better evidence.
  void prefer(const Counterexample& found, MemoryModel memory) {
    if (result_->outcome.engine != Engine::exhaustive) return;
    auto same = props::replay_weaker(system_, schedule_of(found), memory, budget_);
    if (same && same->kind == shown().kind) shown() = std::move(*same);
  }

  template <class Change, class Check>
  Verdict note(Change change, const Check& check) {
    const auto verdict = [&] {
      try {
        return check();
      } catch (const props::Stopped&) {
        return Verdict::inconclusive;
      } catch (const Refusal&) {
        return Verdict::inconclusive;  // only the changed machine reaches what is not modelled
      }
    };
    return result_->alternatives.emplace_back(report::Alternative{change, verdict()}).verdict;
  }

  report::Result* result_;
  props::System system_;
  props::Budget budget_;
};

}  // namespace

void Job::explain(report::Result& result) const {
  if (!result.outcome.counterexample) return;
  Explainer explainer(result, system_, budget_);
  explainer.try_stronger_memory();
  explainer.try_assumptions();
}

}  // namespace flushproof::cli
