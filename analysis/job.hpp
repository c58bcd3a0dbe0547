// One check, from a request to its result.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "analysis/racing.hpp"
#include "analysis/results/review.hpp"
#include "props/check.hpp"
#include "request/request.hpp"
#include "solver/prover.hpp"

namespace flushproof::front {
class Project;
}

namespace flushproof::analysis {

/// How a job hears from the outside, and speaks to it, while it runs.
struct Hooks {
  const std::atomic<bool>* interrupted = nullptr;
  std::function<void(const props::Progress&)> on_progress{};
  /// When --timeout began, if that was before this job.
  std::optional<std::chrono::steady_clock::time_point> since{};
  Say on_build{};
};

/// The options in the scenario's "// flushproof:" line.
Options defaults_of(const front::Project& project);
/// --jobs, or its default.
unsigned jobs_of(const Options& options);
props::Budget budget_for(const Options& options, const Hooks& hooks);
/// The exhaustive search, with --strategy and --no-reduce. Every analysis searches through this.
Outcome search(const props::System& system, props::Budget& budget, const Options& options);

/// The engine that the options name. Z3's formula is made once, and kept in `prover`.
Outcome run_chosen_engine(const props::System& system, props::Budget& budget,
                          const Options& options, std::unique_ptr<solver::Prover>& prover);

/// Gives `work(request)`. If a run reaches a name that is undefined, it begins again with that
/// name's file linked too.
template <class Work>
auto linking_on_demand(Request request, const Work& work) {
  for (;;) {
    try {
      return work(request);
    } catch (const Undefined& missing) {
      auto& wanted = request.options.flags.wanted;
      if (!request.target.tree || std::ranges::count(wanted, missing.name()) > 0) throw;
      wanted.push_back(missing.name());
    }
  }
}

/// From the target's files on disk to those that are checked.
std::vector<HunkReview> diff_of(const Target& target);

/// What a check is to find out.
struct Scope {
  Depth depth = Depth::first;
  /// Of races: which, and whether one is enough. By default all are searched.
  Racing::Filter wants{};
  Racing::Enough is_enough{};
  /// In states, for each search.
  std::optional<std::uint64_t> cap{};
  /// Job::explain() will follow, so a spare thread may begin on that.
  bool is_to_be_explained = false;
};

/// The first race that goes wrong ends it.
inline Scope any_violation(Racing::Filter wants = {}) {
  return {.wants = std::move(wants),
          .is_enough = [](const Race& race) { return race.outcome.counterexample.has_value(); }};
}

class Job {
 public:
  /// Compiles the target. Throws Refusal.
  explicit Job(Request request, const Hooks& hooks = {});

  /// The request's, over the scenario's defaults.
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const props::System& system() const { return system_; }
  [[nodiscard]] const std::shared_ptr<const Program>& program() const { return result_.program; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return result_.warnings; }
  /// Throws Refusal if an option does nothing, as the verdict would seem to say more than it does.
  void require_effects(bool of_defines = true) const;
  /// Null if a limit stopped the compiler.
  [[nodiscard]] const auto& sources() const { return result_.sources; }
  /// The same job under another memory model, with no compiling.
  [[nodiscard]] Job under(MemoryModel model) const;

  /// Likewise with one assumption changed, or a changed copy of the program. All share one limit of
  /// time.
  [[nodiscard]] Job assuming(Assumption assumption, bool value) const;
  [[nodiscard]] Job mutated(Program mutant) const;

  /// Runs the engine that the options name. A later survey does not repeat this search.
  Result check(const Scope& scope = {}, props::Profile* profile = nullptr);
  /// Which assumptions the checks so far have asked about.
  [[nodiscard]] const Consulted& consulted() const { return consulted_; }

  /// Adds what check()'s violation depends on, from a few short searches.
  void explain(Result& result) const;
  /// Takes over what a job with the same steps and options has found to go right.
  void adopt(const Job& same);
  /// Tries the assumptions that are not `fixed`.
  Surveyed survey(const Condition& fixed);
  /// The result has no counterexample if the trace does not lead to one.
  Result replay(const StoredTrace& stored);

  /// For a program with races, under the job's own assumptions. Set-up runs at the first call.
  Racing& racing();
  /// Of searches that were made through racing().
  [[nodiscard]] Result result_of(Outcome outcome);
  [[nodiscard]] std::vector<Finding> findings_in(const Outcome& outcome) const {
    return analysis::findings_in(outcome, result_);
  }
  [[nodiscard]] const std::vector<std::string>& unused_defines() const { return unused_defines_; }

 private:
  class Speculation;

  void build(const Hooks& hooks);
  void note_arguments();
  void configure_machine();
  void require_supported() const;
  [[nodiscard]] Job afresh() const;
  void note_functions(const props::Profile& profile);
  [[nodiscard]] std::optional<Counterexample> replay_race(const StoredTrace& stored);
  [[nodiscard]] Outcome search_again(const StoredTrace& stored);
  void explain_beside(const std::function<void(Outcome&)>& find_more, Outcome& outcome);
  void run_races(Trial& trial, const props::System& system);
  void recall_or_run(Trial& trial, std::unique_ptr<solver::Prover>& prover);
  void run(Trial& trial, std::unique_ptr<solver::Prover>& prover);

  Request request_;
  /// The same, in a form for any folder.
  Request portable_;
  Options options_;
  props::Budget budget_;
  props::System system_;
  Result result_;
  Consulted consulted_;
  std::vector<Trial> known_;
  std::shared_ptr<Racing> racing_;
  Scope scope_;
  std::optional<Result> explained_;
  std::vector<std::string> unused_defines_;
  bool is_patch_unread_ = false;
};

}  // namespace flushproof::analysis
