#include "cli/parse.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <flushproof/refusal.hpp>

#include "cli/option_table.hpp"

namespace flushproof::cli {
namespace {

constexpr const char* overview =
    "Checks whether kernel code can leave a CPU using a stale translation or stale\n"
    "instructions. With no command, it gives the evidence on each built-in patch.\n";

constexpr const char* examples = R"(Examples:
  flushproof check riscv-icache --variant late-mask
  flushproof check riscv-icache --memory sc --tree ~/linux --patch fix.diff
  flushproof check x86-shootdown --variant pruned --assume smt-shared-tlb
  flushproof review --tree ~/linux --patch series.mbox
  flushproof assumptions x86-shootdown --variant pruned --engine z3
  flushproof check mine.c --engine random --json > result.json
  flushproof replay result.json
  flushproof batch checks.txt --junit results.xml
  flushproof litmus --memory tso examples/litmus/*.litmus

Exit status: 0 holds, holds-bounded or not-found; 1 violated; 2 bad input;
3 vacuous or inconclusive; 4 internal error.)";

constexpr std::array<std::string_view, 5> litmus_options{"--memory", "--no-reduce", "--jobs",
                                                         "--timeout", "--max-memory"};
constexpr std::array<std::string_view, 4> batch_options{"--jobs", "--timeout", "--max-memory",
                                                        "--json"};

template <class Wanted>
void add_options(CLI::App& app, Given& given, const Wanted& is_wanted) {
  for (const OptionInfo& info : option_table) {
    if (!is_wanted(info)) continue;
    const std::string name(info.name);
    const std::string help(info.help);
    const auto store = [&given, name](const CLI::results_t& values) {
      given[name] = values;
      return true;
    };
    CLI::Option* option =
        info.value.empty()
            ? app.add_flag_callback(
                  name, [store] { store({""}); }, help)
            : app.add_option(name, store, help)->type_name(std::string(info.value))->take_all();
    option->group(std::string(info.group));
  }
}

}  // namespace

Invocation parse(const std::vector<std::string>& arguments) {
  Invocation invocation;
  CLI::App app(overview, "flushproof");
  app.footer(examples);
  app.set_version_flag("--version", "flushproof " FLUSHPROOF_VERSION);
  app.require_subcommand(0, 1);
  app.add_subcommand("list", "The protocols, variants and assumptions");
  CLI::App* check = app.add_subcommand("check", "Check a protocol, or your own C");
  CLI::App* assumptions =
      app.add_subcommand("assumptions", "Find the hardware assumptions under which it holds");
  CLI::App* mutate =
      app.add_subcommand("mutate", "Remove each barrier and flush in turn: which are needed?");
  for (CLI::App* command : {check, assumptions, mutate}) {
    command
        ->add_option("TARGET", invocation.subject, "a protocol's name, its folder, or one .c file")
        ->type_name("");
    add_options(*command, invocation.given, [&](const OptionInfo& info) {
      return info.role != Role::direction && (command == check || info.role != Role::output);
    });
  }
  CLI::App* review = app.add_subcommand("review", "Compare before and after a patch or variant");
  review
      ->add_option("TARGET", invocation.subject,
                   "as for check; with --tree, those that the patch touches")
      ->type_name("");
  add_options(*review, invocation.given, [](const OptionInfo& info) {
    return info.role != Role::position && info.name != "--smt2";
  });
  CLI::App* replay = app.add_subcommand("replay", "Run a stored trace again");
  replay->add_option("FILE.json", invocation.subject, "the output of check --json")->type_name("");
  add_options(*replay, invocation.given,
              [](const OptionInfo& info) { return info.role == Role::reporting; });
  CLI::App* litmus = app.add_subcommand("litmus", "Run RISC-V litmus tests on a memory model");
  litmus->add_option("FILE", invocation.files, "tests, as herd7 reads them")->type_name("");
  add_options(*litmus, invocation.given, [](const OptionInfo& info) {
    return std::ranges::count(litmus_options, info.name) > 0;
  });
  CLI::App* batch =
      app.add_subcommand("batch", "Run a list of checks, on all cores or under mpirun");
  batch->add_option("FILE", invocation.subject, "a command line on each line (-: stdin)")
      ->type_name("");
  add_options(*batch, invocation.given, [](const OptionInfo& info) {
    return std::ranges::count(batch_options, info.name) > 0;
  });
  batch
      ->add_option_function<std::string>(
          "--junit", [&](const std::string& path) { invocation.given["--junit"] = {path}; },
          "also write the results as JUnit XML")
      ->type_name("FILE")
      ->group("Output")
      ->take_last();
  batch->footer(
      "--jobs is how many checks run at a time. --timeout and --max-memory are for each.");
  add_options(app, invocation.given, [](const OptionInfo& info) { return info.name == "--jobs"; });

  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    return {.text = app.help()};
  } catch (const CLI::CallForVersion& version) {
    return {.text = std::string(version.what()) + "\n"};
  } catch (const CLI::Error& error) {
    throw Refusal(std::string(error.what()) + "\n  help: see --help");
  }
  for (const CLI::App* command : app.get_subcommands()) invocation.command = command->get_name();
  const auto require = [&](const CLI::App* command, bool given, const std::string& what) {
    if (command->parsed() && !given)
      throw Refusal(invocation.command + " needs a " + what + "\n  help: see --help");
  };
  for (const CLI::App* command : {check, assumptions, mutate})
    require(command, !invocation.subject.empty(), "TARGET");
  require(replay, !invocation.subject.empty(), "FILE.json");
  require(batch, !invocation.subject.empty(), "FILE");
  require(litmus, !invocation.files.empty(), "FILE");
  return invocation;
}

Given parse_defaults(const std::string& line) {
  Given given;
  CLI::App app;
  app.set_help_flag();
  add_options(app, given, [](const OptionInfo& info) {
    return info.role >= Role::path && info.role <= Role::reporting;
  });
  try {
    app.parse(line);
  } catch (const CLI::Error& error) {
    throw Refusal(error.what());
  }
  return given;
}

}  // namespace flushproof::cli
