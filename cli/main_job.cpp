// The questions that the project exists for. Every answer comes from running the checks.
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "report/verdicts.hpp"
#include "run/workers.hpp"

namespace flushproof::cli {
namespace {

/// Another machine, or other code.
struct Change {
  std::string words;
  Request request;
};

struct Patch {
  std::string name;
  std::string title;
  Request with;
  std::optional<Request> without{};
  std::vector<Change> changes{};
  /// What Z3 can do in a few seconds.
  std::optional<Options> for_z3 = Options{};
};

Request request_for(std::string protocol, std::optional<std::string> variant = {},
                    Options options = {}) {
  return {{.name = std::move(protocol), .variant = std::move(variant)}, std::move(options)};
}

Options defining(std::string macro, Options options) {
  options.flags.defines.push_back(std::move(macro));
  return options;
}

/// A tree has the three that were merged, and no version without them.
std::vector<Patch> patches(bool has_tree) {
  const Options fencing{.cpus = 2, .assumptions = {{Assumption::firmware_call_is_fence}}};
  const Options sharing{.assumptions = {{Assumption::smt_shared_tlb}}};
  const std::string if_shared = "If siblings shared a TLB, which x86 does not promise";
  Patch icache{"riscv-icache", "pass the CPU number to the deferred icache flush (merged)",
               request_for("riscv-icache")};
  Patch shootdown{"x86-shootdown",
                  "send a TLB flush to only one SMT sibling (rejected)",
                  request_for("x86-shootdown", "pruned"),
                  request_for("x86-shootdown"),
                  {{if_shared, request_for("x86-shootdown", "pruned", sharing)},
                   {"But with context switches added",
                    request_for("x86-shootdown", "pruned", defining("SWITCH=1", sharing))}}};
  Patch gup{"riscv-gup",
            "pin user pages without locks (merged)",
            request_for("riscv-gup"),
            {},
            {{"If firmware fences first, on 2 CPUs", request_for("riscv-gup", {}, fencing)}}};
  Patch asid{"arm64-asid", "read no CPU number on the context switch's fast path (merged)",
             request_for("arm64-asid")};
  gup.for_z3 = {.cpus = 2, .unwind = 1, .rounds = 3};
  asid.for_z3 = {.cpus = 1};
  if (has_tree) {
    // Z3 takes minutes on the others' real code, or refuses its call_rcu().
    icache.for_z3 = shootdown.for_z3 = asid.for_z3 = std::nullopt;
    const Options siblings{.cores = {{2}}};
    const Options pruned = defining("PRUNE_SIBLINGS", siblings);
    shootdown.with = request_for("x86-pcid", {}, pruned);
    shootdown.without = request_for("x86-pcid", {}, siblings);
    shootdown.changes = {{if_shared, request_for("x86-pcid", {}, overlay(pruned, sharing))}};
  } else {
    icache.without = request_for("riscv-icache", "own-cpu");
    icache.changes = {{"With 3 more barriers", request_for("riscv-icache", "fenced")}};
    gup.without = request_for("riscv-gup", "slow");
  }
  return {icache, shootdown, gup, asid};
}

struct Check {
  Request request;
  Result* result;
  analysis::Scope scope = analysis::any_violation();
};

/// The searches that a verdict rests on come first, in case time runs out. Of those the last
/// patch's take longest.
std::vector<Check> checks_for(const std::vector<Patch>& all,
                              std::vector<report::PatchEvidence>& found) {
  constexpr std::uint64_t random_runs = 2'000;
  std::vector<Check> checks;
  std::vector<Check> later;
  for (std::size_t i = all.size(); i-- > 0;) {
    const Patch& patch = all[i];
    report::PatchEvidence& evidence = found[i];
    checks.push_back({patch.with, &evidence.exhaustive});
    if (patch.without) {
      checks.back().scope = {analysis::Depth::within_reason};
      checks.push_back({*patch.without, &evidence.unpatched.emplace(), checks.back().scope});
    }
    const auto with = [&](const Options& how, Engine engine) {
      Request request{patch.with.target, overlay(patch.with.options, how)};
      request.options.engine = engine;
      return request;
    };
    later.push_back({with({.runs = random_runs}, Engine::random), &evidence.random});
    if (patch.for_z3) later.push_back({with(*patch.for_z3, Engine::z3), &evidence.z3.emplace()});
    evidence.changed.reserve(patch.changes.size());
    for (const auto& [words, request] : patch.changes)
      later.push_back({request, &evidence.changed.emplace_back(words, Result{}).second});
  }
  checks.insert(checks.end(), later.begin(), later.end());
  return checks;
}

std::string whose_code(const Request& asked, const Result& any) {
  if (!asked.target.tree) return "our own C, not Linux's. For Linux's, give --tree DIR";
  return any.kernel_version.empty() ? "Linux's" : "that of " + report::kernel_words(any);
}

}  // namespace

Exit main_job(const Invocation& invocation) {
  const Request asked = invocation.request();
  const std::vector<Patch> all = patches(asked.target.tree.has_value());
  std::vector<report::PatchEvidence> found(all.size());
  std::vector<Check> checks = checks_for(all, found);
  analysis::Hooks hooks = terminal_hooks();
  hooks.since = std::chrono::steady_clock::now();
  props::spread(checks.size(), analysis::jobs_of(asked.options), [&](std::size_t index) {
    auto& [request, result, scope] = checks[index];
    request.target.tree = asked.target.tree;
    request.target.config = asked.target.config;
    request.options = overlay(request.options, asked.options);
    *result = analysis::linking_on_demand(request, [&hooks, &how = scope](const Request& now) {
      return analysis::Job(now, hooks).check(how);
    });
  });

  std::string text = fmt::format(
      "The code checked is {}.\n"
      "Each patch runs under its architecture's own memory model, except in Z3.\n",
      whose_code(asked, found.back().exhaustive));
  for (std::size_t i = 0; i < all.size(); ++i)
    text += fmt::format("\n{}: {}\n{}", all[i].name, all[i].title, report::as_text(found[i]));
  print(fmt::format("{}For a trace: {} check riscv-icache{}\n", text, own_command(),
                    asked.target.tree ? " --tree DIR" : ""));
  return std::ranges::all_of(found, &report::PatchEvidence::is_whole) ? Exit::fine
                                                                      : Exit::undecided;
}

}  // namespace flushproof::cli
