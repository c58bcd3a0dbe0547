#include "analysis/review/version.hpp"

#include "run/workers.hpp"

namespace flushproof::analysis {
namespace {

Request with_costs(Request request) {
  if (!request.target.tree) request.options.flags.defines.emplace_back("FP_COSTS=1");
  return request;
}

std::vector<MemoryModel> memory_models_of(const Job& job) {
  if (job.options().memory) return {*job.options().memory};
  std::vector<MemoryModel> models;
  for (const MemoryModel model : {MemoryModel::sc, MemoryModel::tso, MemoryModel::weak}) {
    if (model <= job.system().platform.memory) models.push_back(model);
  }
  return models;
}

}  // namespace

Version::Version(Request request, Hooks hooks)
    : hooks_(std::move(hooks)), costed_(with_costs(request), hooks_) {
  for (const MemoryModel model : memory_models_of(costed_)) {
    request.options.memory = model;
    if (request.target.tree || !jobs_.empty()) {
      jobs_.push_back((jobs_.empty() ? costed_ : jobs_.front()).under(model));
    } else {
      jobs_.emplace_back(request, hooks_);
    }
  }
  if (program() != nullptr) profile_.emplace(*program());
}

void Version::adopt(const Version& same) {
  if (has_races() && profile_ && same.profile_) return profile_->add(*same.profile_);
  if (!same.profile_) return;
  for (std::size_t i = 0; i < jobs_.size(); ++i) jobs_[i].adopt(same.jobs_.at(i));
  profile_ = same.profile_;
}

/// It takes about as long as the checks have, so it can't be what makes a review endless.
Outcome Version::tour(const Job& job, props::Profile& profile) const {
  constexpr std::uint64_t least_states = 1'000'000;
  constexpr std::uint64_t headroom = 8;
  std::uint64_t states = least_states;
  for (const Side& side : sides_)
    states = std::max(states, headroom * side.result.outcome.stats.effort());

  const Options& options = job.options();
  props::System system = job.system();
  system.platform.memory = jobs_.front().system().platform.memory;
  system.profile = &profile;
  if (options.engine == Engine::z3) system.unwind = options.unwind.value_or(solver::default_unwind);
  props::Budget budget = budget_for(options, hooks_);
  budget.cap(states);
  // Diagrams can't go on past a violation, but here there is none.
  const Outcome& checked = sides_.front().result.outcome;
  if (checked.stats.strategy == Strategy::diagram && !checked.counterexample) {
    return props::with_room([&] { return search(system, budget, options); });
  }
  return props::with_room([&] { return props::tour(system, budget, options.reduce); });
}

void Version::check(std::size_t model) {
  if (model == sides_.size())
    sides_.push_back({jobs_.at(model).check({Depth::all}, profile_ ? &*profile_ : nullptr)});
}

/// Z3 runs nothing, and random runs end at the first violation.
void Version::complete_coverage() {
  const Outcome& outcome = sides_.front().result.outcome;
  if (profile_ && outcome.engine != Engine::exhaustive) tour(jobs_.front(), *profile_);
}

void Version::record(std::size_t model, Side side) {
  if (profile_ && !side.result.outcome.races.empty()) profile_->add(job(model).racing().profile());
  sides_.resize(std::max(sides_.size(), model + 1));
  sides_[model] = std::move(side);
}

Measured Version::measure_races(const std::set<std::string>& functions,
                                const std::set<std::string>& races) {
  constexpr std::uint64_t most_states = 100'000;
  if (races.empty()) return {};
  Options options = costed_.options();
  options.engine = Engine::exhaustive;
  props::System system = costed_.system();
  system.platform.memory = jobs_.front().system().platform.memory;
  try {
    Racing racing(system, budget_for(options, hooks_), options, functions);
    const Outcome outcome = racing.settle(
        [&](const std::string& name) { return races.contains(name); }, {}, most_states);
    return {racing.profile().costs(),
            outcome.stopped_by.value_or(outcome.counterexample ? "a violation" : "")};
  } catch (const props::Stopped& stopped) {
    return {{}, stopped.what()};
  }
}

void Version::survey() {
  for (std::size_t i = sides_.size(); i-- > 0;) {
    Side& side = sides_[i];
    const Platform<>& platform = side.result.platform;
    if (side.needs || side.result.outcome.engine == Engine::random) continue;
    // What always holds on a weaker machine always holds on this one.
    if (const auto& weaker = sides_[std::min(i + 1, sides_.size() - 1)].needs;
        weaker && weaker->holds_when == std::vector<Condition>(1)) {
      side.needs = weaker;
      continue;
    }
    Condition fixed;
    if (platform.cores.size() == platform.cpus()) {
      for (const Assumption smt : {Assumption::smt_shared_tlb, Assumption::smt_shared_hits})
        fixed[smt] = platform.assumed[smt];
    }
    side.needs = jobs_[i].survey(fixed).survey;
  }
}

Measured Version::measure(const std::set<std::string>& functions) {
  const auto& all = costed_program()->functions;
  if (std::ranges::none_of(all, [&](const Function& f) { return functions.contains(f.name); }))
    return {};
  props::Profile profile(*costed_program(), functions);
  const Outcome outcome = tour(costed_, profile);
  return {profile.costs(),
          outcome.stopped_by.value_or(outcome.bounds.empty() ? "" : outcome.bounds.front())};
}

SideCoverage Version::coverage(const Version& other, std::optional<bool> supposing) const {
  if (!profile_ || other.program() == nullptr) return {};
  props::Executed executed = profile_->executed();
  for (std::vector<props::Seen>& function : executed) {
    if (supposing) function.assign(function.size(), *supposing ? UINT8_MAX : 0);
  }
  return {*jobs_.front().sources(), code_lines(*program(), executed, *other.program())};
}

}  // namespace flushproof::analysis
