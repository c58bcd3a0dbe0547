#include "analysis/job.hpp"

#include <fmt/format.h>

#include <flushproof/core/refusal.hpp>

#include "front/project.hpp"
#include "request/words.hpp"
#include "run/profile.hpp"
#include "run/workers.hpp"
#include "support/output_file.hpp"

namespace flushproof::analysis {
namespace {

constexpr OutputFormat query_format{"--smt2", "query", ".smt2", "; flushproof"};

std::vector<std::string> subject_of(const Target& target, const Options& options) {
  const auto base_name = [](const std::string& path) { return fs::path(path).filename().string(); };
  std::vector<std::string> subject{base_name(target.name)};
  if (target.scenario) subject.push_back(*target.scenario);
  if (target.variant) subject.push_back(*target.variant);
  if (target.has_series()) subject.push_back(patch_name(target));
  if (options.race) subject.push_back(*options.race);
  subject.insert(subject.end(), options.flags.defines.begin(), options.flags.defines.end());
  return subject;
}

/// Z3 runs no code, so it can't tell whether the scenario checks anything. A few random runs
/// nearly always show that it does.
void judge_vacuity_for_z3(props::System system, props::Budget& budget, const Options& options,
                          Outcome& outcome) {
  constexpr std::uint32_t few_runs = 200;
  if (outcome.verdict() > Verdict::holds_bounded) return;
  system.unwind = options.unwind.value_or(solver::default_unwind);
  const auto judged_by = [&](const Outcome& run) {
    Outcome judged = outcome;
    std::tie(judged.promises, judged.retires, judged.ending, judged.stopped_by) =
        std::tie(run.promises, run.retires, run.ending, run.stopped_by);
    for (std::uint32_t cover = 0; cover < judged.cover_hits.size(); ++cover) {
      const bool is_promise = system.program->covers[cover].name == "fp_promise";
      if (is_promise && run.cover_hits[cover] == 0) judged.cover_hits[cover] = 0;
    }
    return judged;
  };
  const Outcome sampled = props::sample(system, budget, props::default_seed, few_runs);
  if (sampled.counterexample || judged_by(sampled).verdict() == outcome.verdict()) return;
  if (const Outcome searched = search(system, budget, options); !searched.counterexample)
    outcome = judged_by(searched);
}

}  // namespace

Options defaults_of(const front::Project& project) {
  const auto defaults = project.defaults();
  if (!defaults) return {};
  try {
    return with_paths_from(project.folder(), options_from_defaults(defaults->options));
  } catch (const Refusal& refusal) {
    throw Refusal(defaults->where + ": " + refusal.what());
  }
}

unsigned jobs_of(const Options& options) {
  return static_cast<unsigned>(options.jobs.value_or(props::available_cores()));
}

props::Budget budget_for(const Options& options, const Hooks& hooks) {
  return props::Budget(
      {options.timeout, options.max_memory, hooks.interrupted, hooks.since, jobs_of(options)},
      hooks.on_progress);
}

Outcome search(const props::System& system, props::Budget& budget, const Options& options) {
  return props::search(system, budget, options.reduce,
                       options.strategy.value_or(Strategy::automatic));
}

Outcome run_chosen_engine(const props::System& system, props::Budget& budget,
                          const Options& options, std::unique_ptr<solver::Prover>& prover) {
  const Engine engine = options.engine.value_or(Engine::exhaustive);
  if (engine == Engine::exhaustive) return search(system, budget, options);
  if (engine == Engine::random) {
    return props::sample(system, budget, options.seed.value_or(props::default_seed),
                         static_cast<std::uint32_t>(options.runs.value_or(props::default_runs)));
  }
  return props::run_engine(system, budget, Engine::z3, [&](Outcome& outcome) {
    const Assumptions<Concrete>& assumed = system.platform.assumed;
    if (!prover) {
      prover = std::make_unique<solver::Prover>(solver::Problem{
          system.program, system.platform, options.unwind.value_or(solver::default_unwind),
          options.rounds, [&budget] { budget.check(); }, system.start.get(),
          [&budget] { return budget.is_out_of_time(); }});
    }
    if (options.smt2) OutputFile(query_format, *options.smt2).write(prover->smt2(assumed));
    const auto confirm = [&](const Plan& plan, bool run_on) {
      return props::confirm(system, plan, run_on, budget);
    };
    for (std::size_t i = 0; system.start && i < outcome.cover_hits.size(); ++i)
      outcome.cover_hits[i] = system.start->reached[i] ? 1 : 0;
    prover->decide(assumed, confirm, outcome);
    judge_vacuity_for_z3(system, budget, options, outcome);
  });
}

std::vector<HunkReview> diff_of(const Target& target) {
  front::Project project(target, [] {});
  std::vector<HunkReview> hunks;
  for (const front::Hunk& hunk : project.diff())
    hunks.push_back({hunk.file, hunk.header, hunk.lines});
  return hunks;
}

Job::Job(Request request, const Hooks& hooks)
    : request_(std::move(request)), portable_(request_), options_(request_.options) {
  result_.subject = {request_.target.name};
  try {
    build(hooks);
  } catch (const props::Stopped& stopped) {
    configure_machine();
    result_.outcome.stopped_by = stopped.what();
  }
  note_arguments();
}

void Job::note_arguments() {
  result_.arguments = to_arguments(request_);
  result_.portable_arguments = to_arguments(portable_);
  if (const auto& piped = portable_.target.patch_base64)
    result_.portable_arguments.insert(result_.portable_arguments.end(), {"--patch-base64", *piped});
}

void Job::build(const Hooks& hooks) {
  budget_ = budget_for(options_, hooks);
  front::Project project(request_.target, [this] { budget_.check(); }, hooks.on_build);
  options_ = overlay(overlay(defaults_of(project), options_from_defaults(project.bug_options())),
                     request_.options);
  budget_ = budget_for(options_, hooks);
  configure_machine();
  result_.subject = subject_of(project.target(), options_);
  portable_ = {project.target(), with_paths_from(fs::current_path(), request_.options)};
  result_.kernel_version = project.kernel_version();
  result_.weak_memory_note = project.note("weak-memory.txt");
  if (!result_.kernel_version.empty()) result_.left_out = project.note("left-out.txt");

  Platform<>& platform = result_.platform;
  options_.flags.for_solver = options_.engine == Engine::z3;
  options_.flags.jobs = jobs_of(options_);
  front::Compiled compiled = project.compile(platform.arch, platform.cpus(), options_.flags);
  require_supported();
  unused_defines_ = compiled.unused_defines;
  is_patch_unread_ =
      compiled.is_patch_unread && request_.target.has_series() && !options_.flags.is_for_review;
  if (options_.race && !compiled.program.has_races)
    throw Refusal("--race " + *options_.race + ": " + result_.subject.front() + " has no races");
  platform.levels = compiled.levels;
  result_.linked = options_.flags.wanted;
  if (!compiled.config.empty())
    result_.config = {
        project.target().config ? fs::path(*project.target().config).filename().string() : "",
        compiled.config};
  result_.program = std::make_shared<const Program>(std::move(compiled.program));
  result_.tree_files = std::move(compiled.tree_files);
  result_.models = std::move(compiled.models);
  result_.erased = std::move(compiled.erased);
  result_.tree_functions = std::move(compiled.tree_functions);
  result_.sources = std::make_shared<const decltype(compiled.sources)>(std::move(compiled.sources));
  result_.warnings = std::move(compiled.warnings);
  if (platform.memory > platform.switches().memory) {
    result_.warnings.push_back(
        fmt::format("{} is {}, so its helpers leave out barriers that {} would need",
                    name(platform.arch), name(platform.switches().memory), name(platform.memory)));
  }
  // Z3 bounds loops in its own way, and its runs must replay whatever their length.
  system_ = {result_.program.get(), platform,
             options_.engine == Engine::z3 ? std::nullopt : options_.unwind};
}

void Job::configure_machine() {
  Platform<>& platform = result_.platform;
  platform.arch = options_.arch.value_or(platform.arch);
  if (options_.cpus) platform.cores.assign(*options_.cpus, 1);
  platform.cores = options_.cores.value_or(platform.cores);
  for (const auto& [assumption, value] : options_.assumed()) platform.assumed[assumption] = value;
  const bool is_z3 = options_.engine == Engine::z3;
  result_.memory = options_.memory.value_or(is_z3 ? MemoryModel::sc : platform.switches().memory);
  platform.memory = result_.memory;
  result_.seed = options_.seed.value_or(props::default_seed);
  result_.outcome.engine = options_.engine.value_or(Engine::exhaustive);
}

void Job::require_supported() const {
  if (options_.engine != Engine::z3 && (options_.smt2 || options_.rounds)) {
    throw Refusal(fmt::format(
        "{} needs --engine z3",
        options_.smt2 ? "--smt2 " + *options_.smt2 : fmt::format("--rounds {}", *options_.rounds)));
  }
  if (options_.engine == Engine::z3 && result_.memory != MemoryModel::sc) {
    throw Refusal(fmt::format("--memory {}: Z3 covers sc only\n  help: leave out --engine z3",
                              name(result_.memory)));
  }
}

void Job::require_effects(bool of_defines) const {
  const auto refuse = [](std::string_view option, std::string_view why) {
    throw Refusal(fmt::format("{} has no effect, as {}", option, why));
  };
  if (of_defines && !unused_defines_.empty())
    refuse("-D " + unused_defines_.front(), "no source uses that name");
  const Options& given = request_.options;
  const Platform<>& platform = result_.platform;
  for (const AssumptionSetting& setting : given.assumptions) {
    if (!about(setting.assumptions().front()).applies_to(platform.arch) &&
        !given.flags.is_for_review) {
      refuse(fmt::format("--{} {}", setting.value ? "assume" : "deny", setting.name()),
             fmt::format("it is no choice on {}", name(platform.arch)));
    }
    if (setting.value && setting.assumptions().front() <= Assumption::smt_shared_hits &&
        platform.cores.size() == platform.cpus()) {
      refuse(fmt::format("--assume {}", setting.name()),
             "no CPU has a sibling\n  help: give --cores, such as --cores 2");
    }
  }
  if ((given.seed || given.runs) && options_.engine != Engine::random)
    refuse(given.seed ? "--seed" : "--runs", "it is for --engine random");
}

void Job::run(Trial& trial, std::unique_ptr<solver::Prover>& prover) {
  trial.outcome = result_.outcome;
  if (is_patch_unread_)
    trial.outcome.stopped_by = "a patch that changes nothing which this check reads";
  if (trial.outcome.stopped_by) return;
  props::System system = system_;
  system.platform.assumed = trial.assumed;
  if (result_.program->has_races) return run_races(trial, system);
  system.platform.consulted = &consulted_;
  if (!prover) consulted_.reset();
  if (scope_.cap) budget_.cap(*scope_.cap);
  trial.outcome =
      props::with_room([&] { return run_chosen_engine(system, budget_, options_, prover); });
  const auto find_more = [&](Outcome& outcome) {
    find_further(system, budget_, options_, scope_.depth, outcome);
  };
  scope_.is_to_be_explained ? explain_beside(find_more, trial.outcome) : find_more(trial.outcome);
  trial.consulted = consulted_;
}

void Job::run_races(Trial& trial, const props::System& system) {
  try {
    Racing racing(system, budget_, options_);
    // That also finds what is still to be linked, before any long search is lost to it.
    racing.hunt(scope_.wants, scope_.is_enough);
    trial.outcome = racing.settle(scope_.wants, scope_.is_enough, scope_.cap);
    // Under --timeout, every verdict comes before any further finding.
    if (scope_.depth != Depth::first && trial.outcome.counterexample)
      trial.outcome = racing.settle(scope_.wants, scope_.is_enough, scope_.cap, scope_.depth);
    trial.consulted = racing.consulted();
    if (system.profile != nullptr) system.profile->add(racing.profile());
    note_functions(racing.profile());
  } catch (const props::Stopped& stopped) {
    trial.outcome.stopped_by = stopped.what();
  }
}

Racing& Job::racing() {
  if (!racing_) racing_ = std::make_shared<Racing>(system_, budget_, options_);
  return *racing_;
}

Result Job::result_of(Outcome outcome) {
  if (racing_) note_functions(racing_->profile());
  Result result = result_;
  outcome.engine = result_.outcome.engine;
  result.outcome = std::move(outcome);
  result.findings = findings_in(result.outcome);
  return result;
}

void Job::note_functions(const props::Profile& profile) {
  // Z3 runs no code, but for a counterexample.
  if (result_.kernel_version.empty() || options_.engine == Engine::z3) return;
  const Program& program = *result_.program;
  auto& ran = result_.ran ? *result_.ran : result_.ran.emplace();
  for (std::size_t i = 0; i < program.functions.size(); ++i) {
    const Function& function = program.functions[i];
    if (!function.is_from_tree || profile.executed()[i].front() == 0) continue;
    ran.emplace(function.name, program.files[function.code.back().where.file]);
  }
}

Job Job::afresh() const {
  Job job = *this;
  job.known_.clear();
  job.racing_.reset();
  job.explained_.reset();
  return job;
}

Job Job::under(MemoryModel model) const {
  Job job = afresh();
  job.options_.memory = job.result_.memory = job.result_.platform.memory = model;
  job.system_.platform.memory = model;
  job.request_.options.memory = job.portable_.options.memory = model;
  job.note_arguments();
  return job;
}

Job Job::assuming(Assumption assumption, bool value) const {
  Job job = afresh();
  job.result_.platform.assumed[assumption] = job.system_.platform.assumed[assumption] = value;
  for (Request* request : {&job.request_, &job.portable_}) {
    Condition assumed = request->options.assumed();
    assumed[assumption] = value;
    auto& settings = request->options.assumptions;
    settings.clear();
    for (const auto& [which, is] : assumed) settings.push_back({which, is});
  }
  job.note_arguments();
  return job;
}

Job Job::mutated(Program mutant) const {
  Job job = afresh();
  job.result_.program = std::make_shared<const Program>(std::move(mutant));
  job.system_.program = job.result_.program.get();
  return job;
}

void Job::recall_or_run(Trial& trial, std::unique_ptr<solver::Prover>& prover) {
  const auto known =
      std::ranges::find_if(known_, [&](const Trial& old) { return old.stands_for(trial.assumed); });
  if (known != known_.end()) {
    trial = {trial.assumed, known->consulted, known->outcome};
    return;
  }
  run(trial, prover);
  known_.push_back(trial);
}

Result Job::check(const Scope& scope, props::Profile* profile) {
  Trial trial{.assumed = result_.platform.assumed};
  std::unique_ptr<solver::Prover> prover;
  scope_ = scope;
  system_.profile = profile;
  recall_or_run(trial, prover);
  system_.profile = nullptr;
  Result result = result_of(std::move(trial.outcome));
  result.consulted = options_.engine == Engine::z3 ? Consulted{}.set() : trial.consulted;
  return result;
}

/// A counterexample has the other program's line numbers, and is quickly found again.
void Job::adopt(const Job& same) {
  if (!result_.ran) result_.ran = same.result_.ran;
  std::ranges::copy_if(same.known_, std::back_inserter(known_),
                       [](const Trial& trial) { return !trial.outcome.counterexample; });
}

}  // namespace flushproof::analysis
