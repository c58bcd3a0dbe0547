#include "cli/job.hpp"

#include <fmt/format.h>

#include <flushproof/refusal.hpp>

#include "cli/option_table.hpp"
#include "cli/output.hpp"
#include "cli/parse.hpp"
#include "front/project.hpp"
#include "props/profile.hpp"
#include "props/workers.hpp"

namespace flushproof::cli {
namespace {

namespace fs = std::filesystem;

Given with_paths_from(const fs::path& base, Given given) {
  for (const OptionInfo& option : option_table) {
    const auto found = given.find(std::string(option.name));
    if (option.role != Role::path || found == given.end()) continue;
    for (std::string& path : found->second) path = base / path;
  }
  return given;
}

std::vector<std::string> portable_arguments(const front::Target& target, const Given& given) {
  Given portable = with_paths_from(fs::current_path(), given);
  if (target.tree) portable["--tree"] = {*target.tree};
  if (target.patch) portable["--patch"] = {*target.patch};
  std::vector<std::string> arguments = to_arguments(target.name, portable);
  if (target.patch_base64)
    arguments.insert(arguments.end(), {"--patch-base64", *target.patch_base64});
  return arguments;
}

std::vector<std::string> subject_of(const front::Target& target, const Options& options) {
  const auto base_name = [](const std::string& path) { return fs::path(path).filename().string(); };
  std::vector<std::string> subject{base_name(target.name)};
  if (target.scenario) subject.push_back(*target.scenario);
  if (target.variant) subject.push_back(*target.variant);
  if (target.patch) subject.push_back(patch_name(target));
  subject.insert(subject.end(), options.flags.defines.begin(), options.flags.defines.end());
  return subject;
}

}  // namespace

Options defaults_of(const front::Project& project) {
  const auto defaults = project.defaults();
  if (!defaults) return {};
  try {
    return override_with({}, with_paths_from(project.folder(), parse_defaults(defaults->options)));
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

Job::Job(const std::string& target, const Given& given, const Hooks& hooks)
    : options_(override_with({}, given)) {
  result_.subject = {target};
  result_.portable_arguments = result_.arguments = to_arguments(target, given);
  try {
    build(target, given, hooks);
  } catch (const props::Stopped& stopped) {
    configure_machine();
    result_.outcome.stopped_by = stopped.what();
  }
}

void Job::build(const std::string& target, const Given& given, const Hooks& hooks) {
  budget_ = budget_for(options_, hooks);
  front::Project project(target_of(target, given), [this] { budget_.check(); });
  options_ = override_with(
      override_with(defaults_of(project), parse_defaults(project.bug_options())), given);
  budget_ = budget_for(options_, hooks);
  configure_machine();
  result_.subject = subject_of(project.target(), options_);
  result_.portable_arguments = portable_arguments(project.target(), given);
  result_.kernel_version = project.kernel_version();
  result_.weak_memory_note = project.note("weak-memory.txt");
  if (!result_.kernel_version.empty()) result_.left_out = project.note("left-out.txt");

  Platform<>& platform = result_.platform;
  options_.flags.for_solver = options_.engine == Engine::z3;
  front::Compiled compiled = project.compile(platform.arch, platform.cpus(), options_.flags);
  require_supported();
  platform.levels = compiled.levels;
  result_.program = std::make_shared<const Program>(std::move(compiled.program));
  result_.tree_files = std::move(compiled.tree_files);
  result_.standins = std::move(compiled.standins);
  result_.erased = std::move(compiled.erased);
  result_.tree_functions = std::move(compiled.tree_functions);
  result_.sources = std::make_shared<const decltype(compiled.sources)>(std::move(compiled.sources));
  result_.warnings = std::move(compiled.warnings);
  for (const Assumption smt : {Assumption::smt_shared_tlb, Assumption::smt_shared_hits}) {
    if (!platform.assumed[smt] || platform.cores.size() < platform.cpus()) continue;
    result_.warnings.push_back(
        fmt::format("{} has no effect, as no CPU has a sibling (see --cores)", name(smt)));
  }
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
  platform.cores = options_.cores.value_or(platform.cores);
  for (const auto& [assumption, value] : options_.assumed) platform.assumed[assumption] = value;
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

/// Z3's formula is made once, and kept in `prover`.
void Job::run(Trial& trial, std::unique_ptr<solver::Prover>& prover) {
  trial.outcome = result_.outcome;
  if (!result_.program) return;
  props::System system = system_;
  system.platform.assumed = trial.assumed;
  system.platform.consulted = &consulted_;
  if (!prover) consulted_.reset();
  // Z3 runs no code, but for a counterexample.
  const bool lists_functions = !result_.tree_files.empty() && trial.outcome.engine != Engine::z3;
  std::optional<props::Profile> profile;
  if (lists_functions && system.profile == nullptr)
    system.profile = &profile.emplace(*system.program);

  const auto runs = static_cast<std::uint32_t>(options_.runs.value_or(props::default_runs));
  const auto prove = [&](Outcome& outcome) {
    if (!prover) {
      prover = std::make_unique<solver::Prover>(solver::Problem{
          system.program, system.platform, options_.unwind.value_or(solver::default_unwind),
          options_.rounds, [this] { budget_.check(); }});
    }
    if (options_.smt2) OutputFile(query_format, *options_.smt2).write(prover->smt2(trial.assumed));
    const auto confirm = [&](const Plan& plan, bool run_on) {
      return props::confirm(system, plan, run_on, budget_);
    };
    prover->decide(trial.assumed, confirm, outcome);
  };
  trial.outcome = props::with_room([&, engine = trial.outcome.engine] {
    if (engine == Engine::exhaustive)
      return props::search(system, budget_, options_.reduce, options_.strategy);
    if (engine == Engine::random) return props::sample(system, budget_, result_.seed, runs);
    return props::run_engine(system, budget_, Engine::z3, prove);
  });
  trial.consulted = consulted_;
  if (lists_functions) note_functions(*system.profile);
}

void Job::note_functions(const props::Profile& profile) {
  const Program& program = *result_.program;
  auto& ran = result_.ran ? *result_.ran : result_.ran.emplace();
  for (std::size_t i = 0; i < program.functions.size(); ++i) {
    if (std::ranges::count(profile.executed()[i], true) == 0) continue;
    const Function& function = program.functions[i];
    const std::string& file = program.files[function.code.back().where.file];
    if (std::ranges::count(result_.tree_files, file) > 0) ran.emplace(function.name, file);
  }
}

Job Job::under(MemoryModel model) const {
  Job job = *this;
  job.known_.clear();
  job.options_.memory = job.result_.memory = job.result_.platform.memory = model;
  job.system_.platform.memory = model;
  const std::array<std::string_view, 2> old{"--memory", name(result_.memory)};
  for (auto* arguments : {&job.result_.arguments, &job.result_.portable_arguments})
    std::ranges::search(*arguments, old).back() = name(model);
  return job;
}

report::Result Job::check_mutant(Program mutant) const {
  Job job = *this;
  job.known_.clear();
  job.result_.program = std::make_shared<const Program>(std::move(mutant));
  job.system_.program = job.result_.program.get();
  return job.check();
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

report::Result Job::check(props::Profile* profile) {
  Trial trial{.assumed = result_.platform.assumed};
  std::unique_ptr<solver::Prover> prover;
  system_.profile = profile;
  recall_or_run(trial, prover);
  system_.profile = nullptr;
  report::Result result = result_;
  result.outcome = std::move(trial.outcome);
  return result;
}

/// A counterexample has the other program's line numbers, and is quickly found again.
void Job::adopt(const Job& same) {
  if (!result_.ran) result_.ran = same.result_.ran;
  std::ranges::copy_if(same.known_, std::back_inserter(known_),
                       [](const Trial& trial) { return !trial.outcome.counterexample; });
}

report::Result Job::replay(const Schedule& schedule) {
  report::Result result = result_;
  if (!result.program) return result;
  try {
    budget_.begin_search();
    result.outcome.counterexample = props::replay(system_, schedule, budget_);
  } catch (const props::Stopped& stopped) {
    result.outcome.stopped_by = stopped.what();
  }
  return result;
}

}  // namespace flushproof::cli
