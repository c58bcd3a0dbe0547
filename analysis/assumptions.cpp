// A job's trials of the hardware assumptions, several at a time.
#include <flushproof/core/refusal.hpp>
#include <list>

#include "analysis/job.hpp"
#include "analysis/survey.hpp"
#include "run/workers.hpp"

namespace flushproof::analysis {

/// Which trial comes next depends on those before. So likely ones are run ahead, each on a copy of
/// the job, and count only if the survey then asks for those very values.
class Job::Speculation {
 public:
  explicit Speculation(Job& job) : job_(&job) {}

  void run_ahead(const std::vector<Assumptions<Concrete>>& likely) {
    if (is_at_hand(likely.front())) return;
    const unsigned jobs = job_->budget_.jobs();
    std::vector<Ahead> wave;
    for (const auto& assumed : likely) {
      if (wave.size() < jobs && !is_at_hand(assumed)) wave.emplace_back().trial.assumed = assumed;
    }
    if (wave.size() == 1) return;
    props::spread(wave.size(), jobs, [&](std::size_t index) {
      Job copy = *job_;
      std::unique_ptr<solver::Prover> none;
      try {
        copy.run(wave[index].trial, none);
        wave[index].ran = copy.result_.ran;
      } catch (const Refusal&) {
        if (index == 0) throw;
        wave[index].is_refused = true;  // it will be again, if its turn comes
      }
    });
    std::ranges::copy_if(wave, std::back_inserter(ahead_),
                         [](const Ahead& each) { return !each.is_refused; });
  }

  /// Makes the job know the trial at `assumed`, if that was run ahead.
  void hand_over(const Assumptions<Concrete>& assumed) {
    const auto found = find(assumed);
    if (found == ahead_.end() || is_known(assumed)) return;
    job_->known_.push_back(std::move(found->trial));
    auto& ran = job_->result_.ran;
    if (found->ran) (ran ? *ran : ran.emplace()).merge(*found->ran);
    ahead_.erase(found);
  }

 private:
  struct Ahead {
    Trial trial;
    decltype(Result::ran) ran{};
    bool is_refused = false;
  };

  std::list<Ahead>::iterator find(const Assumptions<Concrete>& assumed) {
    return std::ranges::find_if(ahead_, [&](const Ahead& each) {
      return Trial{each.trial.assumed, Consulted().set()}.stands_for(assumed);
    });
  }

  [[nodiscard]] bool is_known(const Assumptions<Concrete>& assumed) const {
    return std::ranges::any_of(job_->known_,
                               [&](const Trial& old) { return old.stands_for(assumed); });
  }

  bool is_at_hand(const Assumptions<Concrete>& assumed) {
    return is_known(assumed) || find(assumed) != ahead_.end();
  }

  Job* job_;
  std::list<Ahead> ahead_;
};

Surveyed Job::survey(const Condition& fixed) {
  if (options_.engine == Engine::random)
    throw Refusal("--engine random: random runs can't show that something holds");
  scope_ = any_violation();
  std::unique_ptr<solver::Prover> prover;
  Speculation speculation(*this);
  Survey survey = analysis::survey(
      fixed,
      [&](Trial& trial) {
        speculation.hand_over(trial.assumed);
        recall_or_run(trial, prover);
      },
      [&](const auto& likely) {
        // Z3's trials all ask about one formula, which belongs to one thread.
        if (options_.engine != Engine::z3) speculation.run_ahead(likely);
      });
  return {result_, std::move(survey)};
}

}  // namespace flushproof::analysis
