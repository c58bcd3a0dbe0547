// The questions that the project exists for. Every answer comes from running the checks.
#include <fmt/format.h>

#include <future>

#include "cli/commands.hpp"
#include "report/words.hpp"

namespace flushproof::cli {
namespace {

struct Case {
  std::string label;
  MemoryModel memory = MemoryModel::sc;
  /// What follows the protocol's name in `check`.
  std::string arguments{};
  bool asks_z3 = false;
};

struct Patch {
  std::string protocol;
  std::string title;
  std::vector<Case> cases;
  /// Z3 is asked which assumptions this one needs, if it is set.
  std::string surveyed{};
  std::string remark{};
};

std::vector<Patch> patches() {
  using enum MemoryModel;
  const std::string shared = "--assume smt-shared-tlb ";
  const std::string pruned = shared + "--variant pruned ";
  return {{.protocol = "riscv-icache",
           .title = "pass the CPU number to the deferred flush (merged)",
           .cases = {{"as merged", sc, "", true},
                     {"with a wrong number", sc, "--variant wrong-cpu", true},
                     {"as merged", weak},
                     {"before the patch", weak, "--variant own-cpu"},
                     {"fenced: 3 more barriers", weak, "--variant fenced"}},
           .remark = "The weak gaps are older than the patch, and not known from hardware."},
          {.protocol = "x86-shootdown",
           .title = "interrupt only one SMT sibling (rejected)",
           .cases = {{"with private TLBs", sc, "--variant pruned", true},
                     {"with a shared TLB", sc, pruned, true},
                     {"  and a one-thread core", tso, pruned + "--cores 2,1"},
                     {"  and context switches", tso, pruned + "-D SWITCH=1"},
                     {"  and fast GUP", tso, pruned + "-D GUP=1"},
                     {"  and all three, repaired", tso,
                      shared + "--variant pruned-repaired --cores 2,1 -D SWITCH=1 -D GUP=1"}},
           .surveyed = "--variant pruned"},
          {.protocol = "riscv-gup",
           .title = "walk page tables without locks (merged)",
           .cases = {{"tables wait for RCU"}, {"they don't", sc, "-D RCU=0"}}},
          {.protocol = "arm64-asid",
           .title = "read no CPU number on the fast path (merged)",
           .cases = {{"as merged"}, {"a store for the cmpxchg", sc, "--variant plain-store"}}}};
}

Job job_for(const std::string& arguments, MemoryModel memory, Engine engine) {
  std::vector<std::string> words{"check",
                                 "--runs",
                                 "10000",
                                 "--memory",
                                 std::string(name(memory)),
                                 "--engine",
                                 std::string(name(engine))};
  for (const auto& word : std::views::split(arguments, ' ')) {
    if (!word.empty()) words.emplace_back(word.begin(), word.end());
  }
  const Invocation invocation = parse(words);
  return {invocation.subject, invocation.given, terminal_hooks()};
}

constexpr std::string_view evidence_row = "{:32}{:5}{:9}{:13}{}";

std::string in_brief(const Outcome& outcome) {
  if (outcome.verdict() == Verdict::not_found) return "none";
  if (!outcome.counterexample) {
    return outcome.verdict() == Verdict::inconclusive ? "unsure"
                                                      : std::string(name(outcome.verdict()));
  }
  return outcome.engine == Engine::random ? fmt::format("run {}", outcome.stats.runs)
                                          : std::string(name(outcome.counterexample->kind));
}

/// One patch's part of the table.
class Section {
 public:
  explicit Section(const Patch& patch) : text_(patch.protocol + ": " + patch.title + "\n") {
    std::optional<report::Findings> findings;
    if (!patch.surveyed.empty()) {
      findings =
          job_for(patch.protocol + " " + patch.surveyed, MemoryModel::sc, Engine::z3).survey({});
    }
    for (const Case& each : patch.cases)
      add_row(patch.protocol + " " + each.arguments, each, findings);
    add_remark(findings ? "Z3: it " + report::summary(*findings) + "." : patch.remark);
  }

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] Exit exit() const { return exit_; }

 private:
  void add_row(const std::string& arguments, const Case& each,
               const std::optional<report::Findings>& findings) {
    const auto check = [&](Engine engine) {
      return job_for(arguments, each.memory, engine).check();
    };
    const report::Result searched = check(Engine::exhaustive);
    const Verdict verdict = searched.outcome.verdict();
    std::string proved;
    if (each.asks_z3) {
      // A survey has asked Z3 already.
      proved = cell(findings ? findings->survey.trial_for(searched.platform.assumed).outcome
                             : check(Engine::z3).outcome);
    }
    std::string_view answer = verdict == Verdict::holds ? "no" : "?";
    if (verdict == Verdict::violated) answer = "YES";
    const std::string row =
        fmt::format(evidence_row, fmt::format("  {:4}{}", answer, each.label), name(each.memory),
                    cell(check(Engine::random).outcome), cell(searched.outcome), proved);
    text_ += row.substr(0, row.find_last_not_of(' ') + 1) + "\n";
  }

  void add_remark(const std::string& remark) {
    for (const std::string& line : report::wrap(remark, report::page_width - 2)) {
      text_ += "  " + line + "\n";
    }
  }

  std::string cell(const Outcome& outcome) {
    const Verdict verdict = outcome.verdict();
    if (verdict == Verdict::vacuous || verdict == Verdict::inconclusive) exit_ = Exit::undecided;
    return in_brief(outcome);
  }

  std::string text_;
  Exit exit_ = Exit::fine;
};

}  // namespace

Exit main_job() {
  std::vector<std::future<Section>> sections;
  for (const Patch& patch : patches()) {
    sections.push_back(std::async(std::launch::async, [patch] { return Section(patch); }));
  }
  print(fmt::format(evidence_row, "Can a CPU use what is stale?", "mem", "random", "exhaustive",
                    "Z3") +
        "\n");
  Exit exit = Exit::fine;
  for (auto& pending : sections) {
    const Section section = pending.get();
    print(section.text());
    exit = std::max(exit, section.exit());
  }
  print(fmt::format("For a trace: {} check riscv-icache --variant wrong-cpu\n", own_command()));
  return exit;
}

}  // namespace flushproof::cli
