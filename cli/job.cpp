#include "cli/job.hpp"

#include <fmt/format.h>

#include <flushproof/refusal.hpp>

#include "cli/option_table.hpp"
#include "cli/parse.hpp"
#include "front/project.hpp"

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

Options defaults_of(const front::Project& project) {
  const auto defaults = project.defaults();
  if (!defaults) return {};
  try {
    return override_with({}, with_paths_from(project.folder(), parse_defaults(defaults->options)));
  } catch (const Refusal& refusal) {
    throw Refusal(defaults->where + ": " + refusal.what());
  }
}

std::vector<std::string> portable_arguments(const front::Target& target, const Given& given) {
  Given portable = with_paths_from(fs::current_path(), given);
  if (target.tree) portable["--tree"] = {*target.tree};
  if (target.patch) portable["--patch"] = {*target.patch};
  return to_arguments(target.name, portable);
}

std::vector<std::string> subject_of(const front::Target& target, const Options& options) {
  const auto base_name = [](const std::string& path) { return fs::path(path).filename().string(); };
  std::vector<std::string> subject{base_name(target.name)};
  if (target.scenario) subject.push_back(*target.scenario);
  if (target.variant) subject.push_back(*target.variant);
  if (target.patch) subject.push_back(base_name(*target.patch));
  subject.insert(subject.end(), options.flags.defines.begin(), options.flags.defines.end());
  return subject;
}

}  // namespace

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
  const auto set_limits = [&] {
    budget_ = props::Budget({options_.timeout, options_.max_memory, hooks.interrupted},
                            hooks.on_progress);
  };
  set_limits();
  front::Project project(target_of(target, given), [this] { budget_.check(); });
  options_ = override_with(defaults_of(project), given);
  set_limits();
  configure_machine();
  result_.subject = subject_of(project.target(), options_);
  result_.portable_arguments = portable_arguments(project.target(), given);
  result_.kernel_version = project.kernel_version();

  Platform<>& platform = result_.platform;
  front::Compiled compiled = project.compile(platform.arch, platform.cpus(), options_.flags);
  require_supported();
  platform.levels = compiled.levels;
  result_.program = std::make_shared<const Program>(std::move(compiled.program));
  result_.tree_files = std::move(compiled.tree_files);
  result_.warnings = std::move(compiled.warnings);
  for (const Assumption smt : {Assumption::smt_shared_tlb, Assumption::smt_shared_hits}) {
    if (!platform.assumed[smt] || platform.cores.size() < platform.cpus()) continue;
    result_.warnings.push_back(
        fmt::format("{} has no effect, as no CPU has a sibling (see --cores)", name(smt)));
  }
  system_ = {result_.program.get(), platform, options_.unwind};
}

void Job::configure_machine() {
  Platform<>& platform = result_.platform;
  platform.arch = options_.arch.value_or(platform.arch);
  platform.cores = options_.cores.value_or(platform.cores);
  for (const auto& [assumption, value] : options_.assumed) platform.assumed[assumption] = value;
  result_.memory = options_.memory.value_or(platform.switches().memory);
  result_.seed = options_.seed.value_or(props::default_seed);
  result_.outcome.engine = options_.engine.value_or(Engine::exhaustive);
}

void Job::require_supported() const {
  if (result_.outcome.engine == Engine::z3) {
    throw Refusal("--engine z3: this version has only exhaustive and random");
  }
  if (result_.memory == MemoryModel::sc) return;
  const std::string origin =
      options_.memory ? "" : fmt::format(", the default for {},", name(result_.platform.arch));
  throw Refusal(
      fmt::format("--memory {}{} is not modelled in this version\n"
                  "  help: --memory sc checks under sequential consistency",
                  name(result_.memory), origin));
}

report::Result Job::check() {
  report::Result result = result_;
  if (!result.program) return result;
  const auto runs = static_cast<std::uint32_t>(options_.runs.value_or(props::default_runs));
  result.outcome = result.outcome.engine == Engine::random
                       ? props::sample(system_, budget_, result.seed, runs)
                       : props::search(system_, budget_, options_.reduce);
  return result;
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
