#include "cli/commands.hpp"

#include <fmt/format.h>

#include <flushproof/refusal.hpp>
#include <fstream>

#include "cli/output.hpp"
#include "front/project.hpp"
#include "front/protocols.hpp"
#include "report/json.hpp"
#include "report/words.hpp"

namespace flushproof::cli {
namespace {

Exit exit_for(const Outcome& outcome, const std::optional<Expectation>& expected) {
  const Verdict verdict = outcome.verdict();
  if (expected) {
    const Violation kind = outcome.counterexample ? outcome.counterexample->kind : Violation::none;
    if (verdict == expected->verdict && expected->kind.value_or(kind) == kind) return Exit::fine;
    complain("unexpected",
             fmt::format("the verdict is not {}{}", name(expected->verdict),
                         expected->kind ? fmt::format(":{}", name(*expected->kind)) : ""));
    return Exit::violated;
  }
  if (verdict == Verdict::violated) return Exit::violated;
  return verdict == Verdict::vacuous || verdict == Verdict::inconclusive ? Exit::undecided
                                                                         : Exit::fine;
}

void show(const report::Result& result, const Given& given) {
  print(given.contains("--json") ? report::as_json(result)
                                 : report::as_text(result, style_of(given)));
}

std::vector<report::HunkReview> diff_of(const Invocation& invocation) {
  front::Project project(target_of(invocation.subject, invocation.given), [] {});
  std::vector<report::HunkReview> hunks;
  for (const front::Hunk& hunk : project.diff())
    hunks.push_back({hunk.file, hunk.header, hunk.lines});
  return hunks;
}

std::string read_result(const std::string& path) {
  constexpr std::size_t max_size = 256UL << 20;
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (std::array<char, BUFSIZ> block{};
       file.read(block.data(), block.size()) || file.gcount() > 0;) {
    text.append(block.data(), static_cast<std::size_t>(file.gcount()));
    if (text.size() > max_size)
      throw Refusal(fmt::format("it is larger than the limit of {} MiB", max_size >> 20));
  }
  if (!file.eof()) throw Refusal("it can't be read: " + std::generic_category().message(errno));
  return text;
}

}  // namespace

report::TextStyle style_of(const Given& given) {
  return {own_command(), given.contains("--full-trace")};
}

Exit list() {
  std::string text;
  for (const front::Protocol& protocol : front::main_protocols()) {
    text += fmt::format("{}{}\n  {}\n", protocol.name,
                        protocol.reads_trees ? " (also with --tree)" : "", protocol.summary);
    for (const front::Described& variant : protocol.variants) {
      text += fmt::format("    {:18} {}\n", variant.name, variant.summary);
    }
    text += "\n";
  }
  text += "Known bugs: each holds as it is, and fails with --variant broken\n";
  for (const front::KnownBug& bug : front::known_bugs())
    text += fmt::format("  {:20} {}\n", bug.name, bug.summary);
  text += "\nHardware assumptions, for --assume and --deny (* is on by default)\n";
  for (const auto& known : known_assumptions) {
    text += fmt::format("{} {:22} {}\n", known.by_default ? '*' : ' ', known.name, known.help);
  }
  print(text + fmt::format("  {:22} both SMT assumptions, as with arm64's CnP\n", "cnp"));
  return Exit::fine;
}

Exit check(const Invocation& invocation) {
  const auto page = page_file(invocation.given);
  Job job(invocation.subject, invocation.given, terminal_hooks());
  for (const std::string& warning : job.warnings()) complain("warning", warning);
  report::Result result = job.check();
  job.explain(result);
  if (page) {
    // A limit that stopped the compiler may have come before the patch was even read.
    const auto diff = result.program ? diff_of(invocation) : std::vector<report::HunkReview>{};
    page->write(report::as_html(result, diff, style_of(invocation.given)));
  }
  show(result, invocation.given);
  return exit_for(result.outcome, job.options().expect);
}

Exit assumptions(const Invocation& invocation) {
  const Options asked = override_with({}, invocation.given);
  if (asked.expect) throw Refusal("--expect is for check: assumptions gives more than one verdict");
  Job job(invocation.subject, invocation.given, terminal_hooks());
  for (const std::string& warning : job.warnings()) complain("warning", warning);
  const report::Findings findings = job.survey(asked.assumed);
  print(invocation.given.contains("--json")
            ? report::as_json(findings)
            : report::as_text(findings, style_of(invocation.given)));
  if (findings.survey.is_undecided()) return Exit::undecided;
  return findings.survey.holds_when.empty() ? Exit::violated : Exit::fine;
}

Exit replay(const Invocation& invocation) {
  const auto expected = override_with({}, invocation.given).expect;
  try {
    report::StoredTrace stored = report::parse_trace(read_result(invocation.subject));
    stored.arguments.insert(stored.arguments.begin(), "check");
    Invocation original = parse(stored.arguments);
    for (const auto& [option, values] : invocation.given) original.given[option] = values;

    const report::Result result =
        Job(original.subject, original.given, terminal_hooks()).replay(stored.schedule);
    const auto& found = result.outcome.counterexample;
    if (!result.outcome.stopped_by && (!found || found->kind != stored.kind)) {
      throw Refusal(fmt::format("its trace does not reproduce {}: have the sources changed?",
                                name(stored.kind)));
    }
    show(result, invocation.given);
    return exit_for(result.outcome, expected);
  } catch (const Refusal& refusal) {
    throw Refusal(invocation.subject + ": " + refusal.what());
  }
}

}  // namespace flushproof::cli
