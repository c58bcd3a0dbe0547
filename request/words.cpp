#include "request/words.hpp"

#include <fmt/format.h>

#include <charconv>
#include <climits>
#include <cmath>
#include <flushproof/core/refusal.hpp>
#include <numeric>

namespace flushproof {
namespace {

/// One value of one option.
struct Setting {
  std::string option;
  std::string text;

  [[noreturn]] void refuse(const std::string& expected) const {
    throw Refusal(fmt::format("{} {}: expected {}", option, text.empty() ? "''" : text, expected));
  }

  template <class Number>
  [[nodiscard]] static std::optional<Number> parse(std::string_view digits) {
    Number number{};
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
    return error == std::errc{} && end == digits.end() ? std::optional(number) : std::nullopt;
  }

  [[nodiscard]] std::uint64_t number(std::uint64_t least, std::uint64_t most) const {
    const auto number = parse<std::uint64_t>(text);
    if (!number || *number < least || *number > most)
      refuse(fmt::format("a whole number from {} to {}", least, most));
    return *number;
  }

  [[nodiscard]] double seconds() const {
    const auto number = parse<double>(text);
    if (!number || !std::isfinite(*number) || *number <= 0) refuse("a number of seconds above 0");
    return *number;
  }

  template <class Enum, class Names>
  [[nodiscard]] Enum one_of(const Names& names, std::string_view word,
                            std::size_t first = 0) const {
    const auto begin = names.begin() + static_cast<std::ptrdiff_t>(first);
    const auto found = std::find(begin, names.end(), word);
    if (found == names.end()) refuse(fmt::format("one of {}", fmt::join(begin, names.end(), ", ")));
    return static_cast<Enum>(found - names.begin());
  }

  template <class Enum, class Rows>
  [[nodiscard]] Enum row_of(const Rows& rows, std::vector<std::string_view> more = {}) const {
    std::vector<std::string_view> names;
    names.reserve(rows.size() + more.size());
    for (const auto& row : rows) names.push_back(row.name);
    names.insert(names.end(), more.begin(), more.end());
    return one_of<Enum>(names, text);
  }

  [[nodiscard]] std::vector<Cpu> cores() const {
    std::vector<Cpu> cores;
    Cpu total = 0;
    for (std::size_t first = 0; first <= text.size();) {
      const std::size_t comma = std::min(text.find(',', first), text.size());
      const Cpu threads =
          parse<Cpu>(std::string_view(text).substr(first, comma - first)).value_or(0);
      if (threads == 0 || threads > max_cpus - total) {
        refuse(fmt::format("threads per core, such as 2,2,1, and at most {} in all", max_cpus));
      }
      total += cores.emplace_back(threads);
      first = comma + 1;
    }
    return cores;
  }

  [[nodiscard]] std::optional<Assumption> assumption() const {
    if (text == "cnp") return cnp;
    return row_of<Assumption>(known_assumptions, {"cnp"});
  }

  [[nodiscard]] Expectation expectation() const {
    const std::size_t colon = text.find(':');
    Expectation expected{one_of<Verdict>(verdict_names, text.substr(0, colon))};
    if (colon == std::string::npos) return expected;
    if (expected.verdict != Verdict::violated) refuse("a kind only after violated");
    expected.kind = one_of<Violation>(violation_names, text.substr(colon + 1), 1);
    return expected;
  }
};

std::vector<Setting> settings(const Given& given, const std::string& option) {
  std::vector<Setting> all;
  if (const auto found = given.find(option); found != given.end()) {
    for (const std::string& text : found->second) all.push_back({option, text});
  }
  return all;
}

void read_machine(Options& options, const Given& given) {
  for (const auto& s : settings(given, "--arch")) options.arch = s.row_of<Arch>(architectures);
  for (const auto& s : settings(given, "--memory"))
    options.memory = s.one_of<MemoryModel>(memory_model_names, s.text);

  for (const auto& s : settings(given, "--cpus")) options.cpus = s.number(1, max_cpus);
  for (const auto& s : settings(given, "--cores")) {
    const std::vector<Cpu>& cores = options.cores.emplace(s.cores());
    if (options.cpus && *options.cpus != std::accumulate(cores.begin(), cores.end(), 0UL)) {
      throw Refusal(
          fmt::format("--cpus {} contradicts --cores {}: give one of them", *options.cpus, s.text));
    }
  }

  std::map<Assumption, std::string> assumed_as;
  for (const auto& s : settings(given, "--assume")) {
    options.assumptions.push_back({s.assumption(), true});
    for (const Assumption assumption : options.assumptions.back().assumptions())
      assumed_as[assumption] = s.text;
  }
  for (const auto& s : settings(given, "--deny")) {
    options.assumptions.push_back({s.assumption(), false});
    for (const Assumption assumption : options.assumptions.back().assumptions()) {
      if (!assumed_as.contains(assumption)) continue;
      throw Refusal(
          fmt::format("--assume {} contradicts --deny {}", assumed_as[assumption], s.text));
    }
  }
}

void read_engine(Options& options, const Given& given) {
  constexpr std::uint64_t most_jobs = 4096;
  constexpr std::uint64_t most_rounds = 1000;
  for (const auto& s : settings(given, "--engine"))
    options.engine = s.one_of<Engine>(engine_names, s.text);
  for (const auto& s : settings(given, "--strategy"))
    options.strategy = s.one_of<Strategy>(strategy_names, s.text);
  for (const auto& s : settings(given, "--race")) options.race = s.text;
  for (const auto& s : settings(given, "--finding")) options.finding = s.text;
  for (const auto& s : settings(given, "--seed")) options.seed = s.number(0, every);
  for (const auto& s : settings(given, "--runs")) options.runs = s.number(1, INT_MAX);
  for (const auto& s : settings(given, "--unwind")) options.unwind = s.number(0, INT_MAX);
  for (const auto& s : settings(given, "--rounds")) options.rounds = s.number(1, most_rounds);
  for (const auto& s : settings(given, "--smt2")) options.smt2 = s.text;
  for (const auto& s : settings(given, "--jobs")) options.jobs = s.number(1, most_jobs);
  for (const auto& s : settings(given, "--timeout")) options.timeout = s.seconds();
  for (const auto& s : settings(given, "--max-memory")) options.max_memory = s.number(1, INT_MAX);
  for (const auto& s : settings(given, "--expect")) options.expect = s.expectation();
  if (given.contains("--no-reduce")) options.reduce = false;
}

/// The options that decide a result.
Given words_for(const Request& request) {
  const auto& [target, options] = request;
  Given given{{"--source", options.flags.sources},
              {"-I", options.flags.include_dirs},
              {"-D", options.flags.defines}};
  if (const auto& path = options.flags.compile_commands) given["--compile-commands"] = {*path};
  const auto put = [&]<class T>(const char* option, const std::optional<T>& value) {
    if (!value) return;
    if constexpr (std::is_enum_v<T>) {
      given[option].emplace_back(name(*value));
    } else {
      given[option].push_back(fmt::to_string(*value));
    }
  };
  put("--variant", target.variant);
  put("--tree", target.tree);
  put("--config", target.config);
  put("--race", options.race);
  put("--patch", target.patch);
  put("--git", target.git);
  put("--upto", target.upto);
  put("--scenario", target.scenario);
  put("--arch", options.arch);
  put("--memory", options.memory);
  put("--cpus", options.cpus);
  put("--engine", options.engine);
  put("--seed", options.seed);
  put("--runs", options.runs);
  put("--unwind", options.unwind);
  put("--rounds", options.rounds);
  put("--strategy", options.strategy);
  if (target.undo) given["--undo"] = {""};
  if (!options.reduce) given["--no-reduce"] = {""};
  if (options.cores) given["--cores"] = {fmt::format("{}", fmt::join(*options.cores, ","))};
  for (const AssumptionSetting& setting : options.assumptions)
    given[setting.value ? "--assume" : "--deny"].emplace_back(setting.name());
  return given;
}

}  // namespace

Options options_from_defaults(const std::string& line) {
  return options_from(parse_options(line, [](const OptionInfo& info) {
    return info.role == Role::setting || info.role == Role::reporting;
  }));
}

Options options_from(const Given& given) {
  Options options;
  read_machine(options, given);
  read_engine(options, given);
  for (const auto& s : settings(given, "--source")) options.flags.sources.push_back(s.text);
  for (const auto& s : settings(given, "-I")) options.flags.include_dirs.push_back(s.text);
  for (const auto& s : settings(given, "--compile-commands"))
    options.flags.compile_commands = s.text;
  for (const auto& s : settings(given, "-D")) options.flags.defines.push_back(s.text);
  return options;
}

Target target_from(const std::string& name, const Given& given) {
  const auto only = [&](const std::string& option) -> std::optional<std::string> {
    const auto all = settings(given, option);
    // Taking the last would check something other than what the user thinks.
    if (all.size() > 1)
      throw Refusal(
          fmt::format("{0} {1} and {0} {2}: give only one", option, all[0].text, all[1].text));
    return all.empty() ? std::nullopt : std::optional(all.front().text);
  };
  Target target{name,           only("--scenario"),    only("--variant"), only("--patch"),
                only("--tree"), only("--patch-base64")};
  for (const auto& s : settings(given, "--upto")) target.upto = s.number(0, INT_MAX);
  target.config = only("--config");
  if (target.config && !target.tree) throw Refusal("--config needs --tree");
  target.undo = given.contains("--undo");
  target.git = only("--git");
  if (target.git && target.patch) throw Refusal("--git and --patch: give only one");
  if (target.upto && !target.has_series()) throw Refusal("--upto needs --patch or --git");
  for (const std::string option : {"--undo", "--patch-base64"}) {
    if (given.contains(option) && !target.patch) throw Refusal(option + " needs --patch");
  }
  return target;
}

std::vector<std::string> to_arguments(const Request& request, bool reversed) {
  Given given = words_for(request);
  if (reversed) given["--reverse"] = {""};
  const std::string& target = request.target.name;
  std::vector<std::string> arguments;
  if (!target.empty()) arguments.push_back(target.starts_with('-') ? "./" + target : target);
  for (const OptionInfo& option : option_table) {
    for (const auto& s : settings(given, std::string(option.name))) {
      arguments.push_back(s.option);
      if (!option.value.empty()) arguments.push_back(s.text);
    }
  }
  return arguments;
}

}  // namespace flushproof
