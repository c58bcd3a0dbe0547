// Finds out what a violation depends on, by checking again with one thing changed.
#include <flushproof/core/refusal.hpp>

#include "analysis/job.hpp"
#include "analysis/repair.hpp"
#include "run/workers.hpp"

namespace flushproof::analysis {
namespace {

class Explainer {
 public:
  Explainer(Result& result, props::System system, props::Budget budget, const Options& options)
      : result_(&result),
        system_(std::move(system)),
        budget_(std::move(budget)),
        options_(&options) {
    system_.platform.consulted = nullptr;
  }

  void try_stronger_memory() {
    // What holds under tso holds under sc. If the run is out of order, that is likely.
    std::optional<Outcome> under_tso;
    if (system_.platform.memory == MemoryModel::weak && !reorderings_in(shown()).empty())
      under_tso = search_under(MemoryModel::tso);
    for (const MemoryModel memory : {MemoryModel::sc, MemoryModel::tso}) {
      if (memory >= system_.platform.memory) return;
      const bool is_known =
          under_tso && (memory == MemoryModel::tso || under_tso->verdict() == Verdict::holds);
      const Verdict verdict = note(memory, [&] {
        Outcome outcome = is_known ? *under_tso : search_under(memory);
        if (outcome.counterexample && !shown().start) prefer(*outcome.counterexample);
        return outcome;
      });
      if (verdict == Verdict::violated) return;
    }
  }

  void try_barriers() {
    result_->repair =
        find_repair(*system_.program, system_.platform, shown(), [&](const Program& program) {
          props::System changed = system_;
          changed.program = &program;
          return settled([&] { return search_on(changed); });
        });
  }

  void try_assumptions() {
    for (const auto& known : known_assumptions) {
      props::System changed = system_;
      changed.platform.assumed[known.assumption] = !system_.platform.assumed[known.assumption];
      bool is_ruled_out = false;
      note(known.assumption, [&] {
        is_ruled_out = !recurs_on(changed);
        return is_ruled_out ? search_on(changed) : Outcome{.counterexample = shown()};
      });
      result_->alternatives.back().rules_out_trace = is_ruled_out;
    }
  }

 private:
  Counterexample& shown() { return result_->outcome.counterexample.value(); }

  /// Of races, only the one that is shown.
  Outcome search_on(const props::System& changed) {
    // The user asked for a verdict, and has it. A proof of something else must not take much
    // longer, and under `weak` each state takes more.
    const std::uint64_t fewest_states =
        changed.platform.memory == MemoryModel::weak ? 150'000 : 1'000'000;
    budget_.cap(std::max(fewest_states, 4 * result_->outcome.stats.effort()));
    const auto search_it = [&](const props::System& system, props::Budget& budget) {
      return search(system, budget, *options_);
    };
    if (!shown().start) return search_it(changed, budget_);
    return props::search_race(changed, shown().start->answers, budget_, search_it);
  }

  Outcome search_under(MemoryModel memory) {
    props::System changed = system_;
    changed.platform.memory = memory;
    return settled([&] { return search_on(changed); });
  }

  bool recurs_on(props::System changed) {
    if (!shown().start) return props::reproduces(changed, schedule_of(shown().steps), budget_);
    const auto ways = props::set_up(changed, budget_, &shown().start->answers);
    if (ways.empty() || ways.front().failure) return !ways.empty();
    changed.start = ways.front().start;
    return props::follow_race(changed, shown().shared, schedule_of(shown().steps), budget_)
        .has_value();
  }

  /// A run that needs less of the hardware is the better evidence.
  void prefer(const Counterexample& found) {
    if (result_->outcome.engine != Engine::exhaustive || result_->outcome.has_all_findings ||
        result_->findings.size() > 1 || result_->baseline) {
      return;
    }
    auto same = props::replay(system_, schedule_of(found.steps), budget_);
    if (same && same->kind == shown().kind) shown() = std::move(*same);
  }

  template <class Check>
  static Outcome settled(const Check& check) {
    try {
      return check();
    } catch (const props::Stopped& stopped) {
      return {.stopped_by = stopped.what()};
    } catch (const Refusal& refusal) {
      // Only the changed machine reaches what is not modelled.
      return {.stopped_by = refusal.what()};
    }
  }

  template <class Change, class Check>
  Verdict note(Change change, const Check& check) {
    const Outcome outcome = settled(check);
    result_->alternatives.push_back({change, outcome.verdict(), outcome.stats});
    return outcome.verdict();
  }

  Result* result_;
  props::System system_;
  props::Budget budget_;
  const Options* options_;
};

bool show_same_run(const Outcome& a, const Outcome& b) {
  return schedule_of(a.counterexample.value().steps) == schedule_of(b.counterexample.value().steps);
}

/// Given what stronger memory does. With a violation under sc too, no barrier will do.
bool may_be_repaired(const Result& result) {
  const auto& tried = result.alternatives;
  return !tried.empty() && tried.front().verdict != Verdict::violated;
}

}  // namespace

/// The first violation mostly stays the one that is shown. Explaining it takes long only if it is
/// out of order, as only then are there proofs to try.
void Job::explain_beside(const std::function<void(Outcome&)>& find_more, Outcome& outcome) {
  if (!outcome.counterexample || reorderings_in(*outcome.counterexample).empty() ||
      budget_.jobs() == 1) {
    return find_more(outcome);
  }
  const Outcome first = outcome;
  Result memory = result_of(first);
  Result assumptions = memory;
  Result barriers = memory;
  const auto explainer = [&](Result& part) { return Explainer(part, system_, budget_, options_); };
  const std::array<std::function<void()>, 4> pieces{
      [&] { find_more(outcome); }, [&] { explainer(memory).try_stronger_memory(); },
      [&] { explainer(assumptions).try_assumptions(); },
      [&] { explainer(barriers).try_barriers(); }};
  const auto is_still_shown = [&] {
    return show_same_run(first, outcome) && show_same_run(first, memory.outcome);
  };
  props::spread(
      pieces.size(), budget_.jobs(), [&](std::size_t piece) { pieces.at(piece)(); },
      [&](std::size_t piece) {
        if (piece == 0) return show_same_run(first, outcome);
        return piece == 1 ? is_still_shown() : may_be_repaired(memory);
      });
  if (!is_still_shown()) return;
  if (may_be_repaired(memory)) memory.repair = barriers.repair;
  std::ranges::copy(assumptions.alternatives, std::back_inserter(memory.alternatives));
  explained_ = std::move(memory);
}

void Job::explain(Result& result) const {
  if (!result.outcome.counterexample) return;
  if (explained_ && show_same_run(explained_->outcome, result.outcome)) {
    result.alternatives = explained_->alternatives;
    result.repair = explained_->repair;
    return;
  }
  Explainer explainer(result, system_, budget_, options_);
  explainer.try_stronger_memory();
  if (result.findings.size() == 1)
    result.findings = findings_in({.counterexample = result.outcome.counterexample});
  if (may_be_repaired(result)) explainer.try_barriers();
  explainer.try_assumptions();
}

}  // namespace flushproof::analysis
