// The questions that the project exists for. Every answer comes from running the checks.
#include <fmt/format.h>

#include <list>

#include "cli/commands.hpp"
#include "report/assumptions.hpp"
#include "report/words.hpp"
#include "run/workers.hpp"

namespace flushproof::cli {
namespace {

struct Case {
  std::string label;
  MemoryModel memory = MemoryModel::sc;
  std::optional<std::string> variant{};
  Options options{};
  bool asks_z3 = false;
};

struct Patch {
  std::string protocol;
  std::string title;
  std::vector<Case> cases;
  /// Z3 is asked which assumptions this variant needs.
  std::optional<std::string> surveyed{};
  std::string remark{};
};

std::vector<Patch> patches() {
  using enum MemoryModel;
  const auto defining = [](std::vector<std::string> defines) {
    return Options{.flags = {.defines = std::move(defines)}};
  };
  const auto shared = [](Options options = {}) {
    options.assumptions = {{Assumption::smt_shared_tlb}};
    return options;
  };
  const Options uneven{.cores = {{2, 1}}};
  return {{.protocol = "riscv-icache",
           .title = "pass the CPU number to the deferred flush (merged)",
           .cases = {{"as merged", sc, {}, {}, true},
                     {"with a wrong number", sc, "wrong-cpu", {}, true},
                     {"as merged", weak},
                     {"before the patch", weak, "own-cpu"},
                     {"fenced: 3 more barriers", weak, "fenced"}},
           .remark = "The weak gaps are older than the patch, and not known from hardware."},
          {.protocol = "x86-shootdown",
           .title = "interrupt only one SMT sibling (rejected)",
           .cases = {{"with private TLBs", sc, "pruned", {}, true},
                     {"with a shared TLB", sc, "pruned", shared(), true},
                     {"  and a one-thread core", tso, "pruned", shared(uneven)},
                     {"  and context switches", tso, "pruned", shared(defining({"SWITCH=1"}))},
                     {"  and fast GUP", tso, "pruned", shared(defining({"GUP=1"}))},
                     {"  and all three, repaired", tso, "pruned-repaired",
                      shared(overlay(uneven, defining({"SWITCH=1", "GUP=1"})))}},
           .surveyed = "pruned"},
          {.protocol = "riscv-gup",
           .title = "walk page tables without locks (merged)",
           .cases = {{"tables wait for RCU"}, {"they don't", sc, {}, defining({"RCU=0"})}}},
          {.protocol = "arm64-asid",
           .title = "read no CPU number on the fast path (merged)",
           .cases = {{"as merged"}, {"a store for the cmpxchg", sc, "plain-store"}}}};
}

analysis::Job job_for(const std::string& protocol, const Case& each, Engine engine, unsigned jobs) {
  const Options how{.memory = each.memory, .engine = engine, .runs = 10'000, .jobs = jobs};
  return analysis::Job({{.name = protocol, .variant = each.variant}, overlay(each.options, how)},
                       terminal_hooks());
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
  explicit Section(Patch patch) : patch_(std::move(patch)), rows_(patch_.cases.size()) {}

  /// The checks, of which any may run side by side. All must have run before text() or exit().
  std::vector<std::function<void()>> checks(unsigned jobs) {
    std::vector<std::function<void()>> all;
    const auto job = [this, jobs](const Case& each, Engine engine) {
      return job_for(patch_.protocol, each, engine, jobs);
    };
    if (patch_.surveyed) {
      all.emplace_back([this, job] {
        surveyed_ = job({"", MemoryModel::sc, patch_.surveyed}, Engine::z3).survey({});
      });
    }
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      for (const Engine engine : {Engine::z3, Engine::random, Engine::exhaustive}) {
        // A survey asks Z3 anyway.
        if (engine == Engine::z3 && (!patch_.cases[i].asks_z3 || patch_.surveyed)) continue;
        all.emplace_back([job, engine, &each = patch_.cases[i], &result = rows_[i][engine]] {
          result = job(each, engine).check();
        });
      }
    }
    return all;
  }

  std::string text() {
    std::string text = patch_.protocol + ": " + patch_.title + "\n";
    for (std::size_t i = 0; i < rows_.size(); ++i) text += row(patch_.cases[i], rows_[i]);
    const std::string remark =
        surveyed_ ? "Z3: it " + report::summary(*surveyed_) + "." : patch_.remark;
    for (const std::string& line : report::wrap(remark, report::page_width - 2))
      text += "  " + line + "\n";
    return text;
  }

  /// After text().
  [[nodiscard]] Exit exit() const { return exit_; }

 private:
  using Results = std::map<Engine, Result>;

  std::string row(const Case& each, const Results& results) {
    const Result& searched = results.at(Engine::exhaustive);
    const Verdict verdict = searched.outcome.verdict();
    std::string proved;
    if (each.asks_z3) {
      proved = cell(surveyed_ ? surveyed_->survey.trial_for(searched.platform.assumed).outcome
                              : results.at(Engine::z3).outcome);
    }
    std::string_view answer = verdict == Verdict::holds ? "no" : "?";
    if (verdict == Verdict::violated) answer = "YES";
    const std::string text =
        fmt::format(evidence_row, fmt::format("  {:4}{}", answer, each.label), name(each.memory),
                    cell(results.at(Engine::random).outcome), cell(searched.outcome), proved);
    return text.substr(0, text.find_last_not_of(' ') + 1) + "\n";
  }

  std::string cell(const Outcome& outcome) {
    const Verdict verdict = outcome.verdict();
    if (verdict == Verdict::vacuous || verdict == Verdict::inconclusive) exit_ = Exit::undecided;
    return in_brief(outcome);
  }

  Patch patch_;
  std::vector<Results> rows_;
  std::optional<Surveyed> surveyed_;
  Exit exit_ = Exit::fine;
};

}  // namespace

Exit main_job(const Invocation& invocation) {
  const unsigned jobs = analysis::jobs_of(options_from(invocation.given));
  std::list<Section> sections;
  std::vector<std::function<void()>> checks;
  // By its last check.
  std::map<std::size_t, Section*> completed;
  for (const Patch& patch : patches()) {
    std::ranges::copy(sections.emplace_back(patch).checks(jobs), std::back_inserter(checks));
    completed[checks.size() - 1] = &sections.back();
  }
  print(fmt::format(evidence_row, "Can a CPU use what is stale?", "mem", "random", "exhaustive",
                    "Z3") +
        "\n");
  props::spread(
      checks.size(), jobs, [&](std::size_t index) { checks[index](); },
      [&](std::size_t index) {
        if (completed.contains(index)) print(completed.at(index)->text());
        return true;
      });
  print(fmt::format("For a trace: {} check riscv-icache --variant wrong-cpu\n", own_command()));
  return std::ranges::max(sections, {}, &Section::exit).exit();
}

}  // namespace flushproof::cli
