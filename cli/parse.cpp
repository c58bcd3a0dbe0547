#include "cli/parse.hpp"

#include <algorithm>
#include <flushproof/core/refusal.hpp>

namespace flushproof::cli {
namespace {

constexpr const char* overview =
    "Checks whether kernel code can leave a CPU using a stale translation or stale\n"
    "instructions. With no command, it gives a verdict on each of four Linux patches:\n"
    "from our own C for them, or with --tree from Linux's files.\n";

constexpr const char* examples = R"(Examples:
  flushproof check riscv-icache --variant late-mask
  flushproof check riscv-icache --memory sc --tree ~/linux --patch fix.diff
  flushproof check x86-shootdown --variant pruned --assume smt-shared-tlb
  flushproof review --tree ~/linux --patch series.mbox
  flushproof review --tree ~/linux --git origin/master..
  flushproof assumptions x86-shootdown --variant pruned --engine z3
  flushproof check mine.c --engine random --json > result.json
  flushproof replay result.json
  flushproof batch checks.txt --junit results.xml
  flushproof litmus --memory tso examples/litmus/*.litmus

Exit status: 0 holds, holds-bounded or not-found; 1 violated; 2 bad input;
3 vacuous or inconclusive; 4 internal error.)";

bool is_one_of(const OptionInfo& info, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, info.name) > 0;
}

bool for_check(const OptionInfo& info) {
  return info.role != Role::direction && info.role != Role::batch;
}

bool for_many_checks(const OptionInfo& info) {
  return for_check(info) && info.role != Role::output && info.role != Role::findings;
}

bool for_review(const OptionInfo& info) {
  return info.role != Role::position && info.role != Role::batch && info.role != Role::findings &&
         info.name != "--smt2";
}

bool for_litmus(const OptionInfo& info) {
  return is_one_of(info,
                   {"--variant", "--memory", "--no-reduce", "--jobs", "--timeout", "--max-memory"});
}

bool for_batch(const OptionInfo& info) {
  return is_one_of(info, {"--jobs", "--timeout", "--max-memory", "--json", "--junit", "--resume"});
}

bool for_main_job(const OptionInfo& info) {
  return is_one_of(info, {"--tree", "--config", "--jobs", "--timeout", "--max-memory"});
}

}  // namespace

CommandInfo program_info() {
  return {.name = "flushproof", .help = overview, .takes = for_main_job, .footer = examples};
}

std::vector<CommandInfo> commands() {
  const std::string target = "a protocol's name, its folder, or one .c file";
  return {
      {"list", "The protocols, variants and assumptions", [](const OptionInfo&) { return false; }},
      {"check", "Check a protocol, or your own C", for_check, "TARGET", target},
      {"assumptions", "Find the hardware assumptions under which it holds", for_many_checks,
       "TARGET", target},
      {"mutate", "Remove each barrier and flush in turn: which are needed?", for_many_checks,
       "TARGET", target},
      {"review", "Compare before and after a patch or variant", for_review, "TARGET",
       "as for check; with --tree, those that the patch touches"},
      {"replay", "Run a stored trace again",
       [](const OptionInfo& info) { return info.role == Role::reporting; }, "FILE.json",
       "the output of check --json"},
      {"litmus", "Run litmus tests on a memory model", for_litmus, "FILE",
       "RISCV, AArch64 or X86_64 tests, as herd7 reads them", true,
       "Here --variant is herd7's: a list such as mixed."},
      {"manual", "Print the man page", [](const OptionInfo&) { return false; }},
      {"completion", "Print the completion for bash", [](const OptionInfo&) { return false; }},
      {"batch", "Run a list of checks, on all cores or under mpirun", for_batch, "FILE",
       "a command line on each line (-: stdin)", false,
       "--jobs is how many checks run at a time. --timeout and --max-memory are for each."}};
}

Invocation parse(const std::vector<std::string>& arguments) {
  static const std::vector<CommandInfo> all = commands();
  // NOLINTNEXTLINE(misc-use-internal-linkage): it is local
  thread_local CommandLineParser parser(program_info(), FLUSHPROOF_VERSION, all);
  Invocation invocation{parser.parse(arguments)};
  const auto command = std::ranges::find(all, invocation.command, &CommandInfo::name);
  // The program's own options may stand before a command, which must not drop them.
  for (const OptionInfo& option : option_table) {
    if (command != all.end() && !command->takes(option) && option.name != "--jobs" &&
        invocation.given.contains(std::string(option.name)))
      throw Refusal(command->name + " does not take " + std::string(option.name));
  }
  // A review may leave the choice of protocols to the patch.
  if (command == all.end() || command->operand.empty() || command->name == "review")
    return invocation;
  if (command->has_many_operands ? invocation.operands.empty() : invocation.subject().empty())
    throw Refusal(command->name + " needs a " + command->operand + "\n  help: see --help");
  return invocation;
}

}  // namespace flushproof::cli
