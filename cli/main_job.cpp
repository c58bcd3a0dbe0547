// The questions that the project exists for. Every answer comes from running the checks.
#include <fmt/format.h>

#include <future>

#include "cli/commands.hpp"
#include "report/words.hpp"

namespace flushproof::cli {
namespace {

struct Case {
  std::string label;
  /// The arguments of `check`, without engine and memory model.
  std::string arguments;
};

struct Question {
  std::string text;
  /// Z3 is asked which assumptions the first one needs.
  std::vector<Case> cases;
};

std::vector<Question> questions() {
  return {
      {"RISC-V: with the CPU number passed in, does the deferred icache flush ever leave stale "
       "instructions?",
       {{"its own number", "riscv-icache"},
        {"a wrong number", "riscv-icache --variant wrong-cpu"}}},
      {"x86: does a shootdown that interrupts only one SMT sibling ever leave a stale translation?",
       {{"shared TLB", "x86-shootdown --variant pruned --assume smt-shared-tlb"},
        {"private TLBs", "x86-shootdown --variant pruned"}}}};
}

std::vector<Case> weak_spots() {
  const std::string shared = "x86-shootdown --assume smt-shared-tlb ";
  return {{"a core has one thread", shared + "--cores 2,1"},
          {"the kept sibling has left the mm", shared + "-D SWITCH=1"},
          {"the dropped one walks the table", shared + "-D GUP=1"}};
}

Job job_for(const std::string& arguments, Engine engine) {
  std::vector<std::string> words{
      "check", "--memory", "sc", "--runs", "20000", "--engine", std::string(name(engine))};
  for (const auto& word : std::views::split(arguments, ' '))
    words.emplace_back(word.begin(), word.end());
  const Invocation invocation = parse(words);
  return {invocation.subject, invocation.given, terminal_hooks()};
}

/// Remembers whether every check came to a verdict.
class Evidence {
 public:
  std::string of(const std::string& arguments, Engine engine) {
    return of(job_for(arguments, engine).check().outcome);
  }

  std::string of(const Outcome& outcome) {
    const Verdict verdict = outcome.verdict();
    if (verdict == Verdict::vacuous || verdict == Verdict::inconclusive) exit_ = Exit::undecided;
    last_ = verdict;
    if (verdict == Verdict::not_found)
      return fmt::format("none in {}", fmt::group_digits(outcome.stats.runs));
    if (!outcome.counterexample) return std::string(name(verdict));
    return outcome.engine == Engine::random ? fmt::format("in run {}", outcome.stats.runs)
                                            : std::string(name(outcome.counterexample->kind));
  }

  /// To "does it ever go wrong?", by the last check.
  [[nodiscard]] std::string_view answer() const {
    if (last_ == Verdict::violated) return "YES";
    return last_ == Verdict::holds ? "no" : "?";
  }

  [[nodiscard]] Exit exit() const { return exit_; }

 private:
  Verdict last_ = Verdict::inconclusive;
  Exit exit_ = Exit::fine;
};

struct Section {
  std::string text;
  Exit exit = Exit::fine;
};

Section answer(const Question& question) {
  constexpr std::string_view row = "  {:16}{:8}{:16}{:14}{}\n";
  const report::Findings findings =
      job_for(question.cases.front().arguments, Engine::z3).survey({});
  const Platform<>& platform = findings.checked.platform;
  std::string text =
      report::paragraph(fmt::format("{} ({})", question.text, report::machine_words(platform)));
  text += fmt::format(row, "", "answer", "random runs", "exhaustive", "Z3");
  Evidence evidence;
  for (const Case& each : question.cases) {
    const std::string sampled = evidence.of(each.arguments, Engine::random);
    // The survey has already asked Z3 about the first case.
    const std::string proved =
        &each == &question.cases.front()
            ? evidence.of(findings.survey.trial_for(platform.assumed).outcome)
            : evidence.of(each.arguments, Engine::z3);
    const std::string searched = evidence.of(each.arguments, Engine::exhaustive);
    text += fmt::format(row, each.label, evidence.answer(), sampled, searched, proved);
  }
  for (const std::string& line :
       report::wrap("Z3: it " + report::summary(findings) + ".", report::page_width - 2)) {
    text += "  " + line + "\n";
  }
  return {text, evidence.exit()};
}

Section compare_prunings() {
  constexpr std::string_view row = "{:42}{:14}{}\n";
  std::string text = fmt::format(row, "Even on a shared TLB, what if", "as mailed", "repaired");
  Evidence evidence;
  for (const Case& each : weak_spots()) {
    const std::string mailed =
        evidence.of(each.arguments + " --variant pruned", Engine::exhaustive);
    const std::string repaired =
        evidence.of(each.arguments + " --variant pruned-repaired", Engine::exhaustive);
    text += fmt::format(row, "  " + each.label, mailed, repaired);
  }
  return {text, evidence.exit()};
}

}  // namespace

Exit main_job() {
  std::vector<std::future<Section>> sections;
  for (const Question& question : questions())
    sections.push_back(std::async(std::launch::async, answer, question));
  sections.push_back(std::async(std::launch::async, compare_prunings));
  Exit exit = Exit::fine;
  for (auto& pending : sections) {
    const Section section = pending.get();
    print(section.text + "\n");
    exit = std::max(exit, section.exit);
  }

  print("All under sequential consistency; real machines are weaker. Try next:\n");
  for (const char* arguments : {"check riscv-icache --memory sc --variant wrong-cpu",
                                "assumptions x86-shootdown --memory sc --variant pruned",
                                "check riscv-icache --memory sc --tree PATH/TO/LINUX"}) {
    print(fmt::format("  {} {}\n", own_command(), arguments));
  }
  return exit;
}

}  // namespace flushproof::cli
