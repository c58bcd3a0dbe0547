#include "cli/commands.hpp"

#include <fmt/format.h>

#include <flushproof/core/refusal.hpp>
#include <fstream>

#include "analysis/litmus.hpp"
#include "analysis/mutate.hpp"
#include "analysis/review/review.hpp"
#include "front/protocols.hpp"
#include "report/html/page.hpp"
#include "report/json.hpp"
#include "report/words.hpp"
#include "support/output_file.hpp"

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

void show(const Result& result, const Given& given) {
  print(given.contains("--json") ? report::as_json(result)
                                 : report::as_text(result, style_of(given)));
}

/// The file of --html, if there is one.
std::optional<OutputFile> page_file(const Given& given) {
  constexpr OutputFormat page_format{"--html", "page", ".html", report::page_first_line};
  const auto asked = given.find(std::string(page_format.option));
  if (asked == given.end()) return std::nullopt;
  OutputFile page(page_format, asked->second.back());
  // Inputs may have any name.
  for (const char* input : {"--patch", "--source", "--config"}) {
    if (!given.contains(input)) continue;
    for (const std::string& path : given.at(input)) {
      std::error_code absent;
      if (std::filesystem::equivalent(path, asked->second.back(), absent))
        page.refuse(fmt::format("it is the file of {}", input));
    }
  }
  return page;
}

/// Compiles the target, says what had no effect, and gives `work(job)`.
template <class Work>
auto with_job(const Request& request, const Work& work) {
  analysis::Hooks hooks = terminal_hooks();
  hooks.since = std::chrono::steady_clock::now();
  return analysis::linking_on_demand(request, [&](const Request& now) {
    analysis::Job job(now, hooks);
    job.require_effects();
    if (now.options.flags.wanted.empty()) {
      for (const std::string& warning : job.warnings()) complain("warning", warning);
    }
    return work(job);
  });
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

std::optional<Baseline> baseline_of(const Given& given) {
  if (!given.contains("--baseline")) return std::nullopt;
  Baseline all;
  for (const std::string& path : given.at("--baseline")) {
    try {
      const Baseline one = report::parse_baseline(read_result(path));
      all.findings.insert(all.findings.end(), one.findings.begin(), one.findings.end());
      all.is_whole = all.is_whole && one.is_whole;
    } catch (const Refusal& refusal) {
      throw Refusal("--baseline " + path + ": " + refusal.what());
    }
  }
  return all;
}

/// Puts first the one that was asked for, or else the first that the baseline lacks.
void choose_finding(Result& result, const std::optional<std::string>& id) {
  std::vector<Finding> wanted =
      result.baseline ? acceptance_of(result).fresh : std::vector<Finding>{};
  if (id) {
    wanted = result.findings;
    std::erase_if(wanted, [&](const Finding& it) { return it.id() != *id; });
    if (wanted.empty() && is_whole(result.outcome))
      throw Refusal("--finding " + *id + ": this check has no such finding");
  }
  if (!wanted.empty()) put_first(result, wanted.front());
}

}  // namespace

report::TextStyle style_of(const Given& given) {
  return {own_command(), given.contains("--full-trace"), given.contains("--verbose")};
}

Exit list() {
  std::string text;
  for (const front::Protocol& protocol : front::main_protocols()) {
    const char* tree_use = protocol.needs_tree ? " (needs --tree)" : " (also with --tree)";
    text += fmt::format("{}{}\n  {}\n", protocol.name, protocol.reads_trees ? tree_use : "",
                        protocol.summary);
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
  const Request request = invocation.request();
  const std::optional<Baseline> baseline = baseline_of(invocation.given);
  const bool wants_all =
      baseline || request.options.finding || invocation.given.contains("--all-findings");
  std::optional<Expectation> expected;
  const Result result = with_job(request, [&](analysis::Job& job) {
    expected = job.options().expect;
    if (expected && baseline) throw Refusal("--expect and --baseline: give only one");
    analysis::Scope scope{wants_all ? analysis::Depth::all : analysis::Depth::within_reason};
    // One violation settles whether there is any.
    if (expected && !wants_all)
      scope =
          expected->verdict == Verdict::violated ? analysis::any_violation() : analysis::Scope{};
    scope.is_to_be_explained =
        scope.depth == analysis::Depth::within_reason && !baseline && !request.options.finding;
    Result found = job.check(scope);
    found.baseline = baseline;
    choose_finding(found, request.options.finding);
    if (!baseline || !acceptance_of(found).fresh.empty()) job.explain(found);
    return found;
  });
  if (page) {
    // A limit that stopped the compiler may have come before the patch was even read.
    const auto diff =
        result.program ? analysis::diff_of(request.target) : std::vector<HunkReview>{};
    page->write(report::as_html(result, diff, style_of(invocation.given)));
  }
  show(result, invocation.given);
  if (!baseline) return exit_for(result.outcome, expected);
  const Acceptance acceptance = acceptance_of(result);
  if (!acceptance.fresh.empty()) return Exit::violated;
  return acceptance.doubt.empty() ? Exit::fine : Exit::undecided;
}

Exit assumptions(const Invocation& invocation) {
  const Request request = invocation.request();
  if (request.options.expect)
    throw Refusal("--expect is for check: assumptions gives more than one verdict");
  const Surveyed surveyed =
      with_job(request, [&](analysis::Job& job) { return job.survey(request.options.assumed()); });
  print(invocation.given.contains("--json")
            ? report::as_json(surveyed)
            : report::as_text(surveyed, style_of(invocation.given)));
  if (surveyed.survey.is_undecided()) return Exit::undecided;
  return surveyed.survey.holds_when.empty() ? Exit::violated : Exit::fine;
}

Exit mutate(const Invocation& invocation) {
  if (invocation.given.contains("--expect"))
    throw Refusal("--expect is for check: mutate gives more than one verdict");
  const Mutations mutations = with_job(invocation.request(), analysis::mutate);
  print(invocation.given.contains("--json")
            ? report::as_json(mutations)
            : report::as_text(mutations, style_of(invocation.given)));
  if (mutations.base.outcome.counterexample) return Exit::violated;
  const bool is_decided =
      mutations.base_passes() &&
      std::ranges::count(mutations.mutants, Need::undecided, &Mutant::need) == 0;
  return is_decided ? Exit::fine : Exit::undecided;
}

Exit review(const Invocation& invocation) {
  const auto page = page_file(invocation.given);
  const Review found = analysis::review(invocation.request(),
                                        invocation.given.contains("--reverse"), terminal_hooks());
  const report::TextStyle style = style_of(invocation.given);
  if (page) page->write(report::as_html(found, style));
  print(invocation.given.contains("--json") ? report::as_json(found)
                                            : report::as_text(found, style));
  const Judgement judgement = judgement_of(found);
  if (judgement == Judgement::broken) return Exit::violated;
  return judgement == Judgement::passed ? Exit::fine : Exit::undecided;
}

Exit litmus(const Invocation& invocation) {
  Exit exit = Exit::fine;
  const auto show_one = [&](const analysis::Observation& seen) {
    if (seen.cut_by) {
      complain("inconclusive",
               fmt::format("{}: no observation for {}, as the search was cut short by {}",
                           seen.path, seen.test, *seen.cut_by));
      exit = Exit::undecided;
      return;
    }
    if (!seen.seen_true && !seen.seen_false)
      complain("warning", seen.path + ": no run ends and passes the filter");
    const char* if_seen = seen.seen_false ? "Sometimes" : "Always";
    print(fmt::format("Observation {} {}\n", seen.test, seen.seen_true ? if_seen : "Never"));
  };
  Given given = invocation.given;
  analysis::observe_litmus(invocation.operands, given["--variant"], options_from(given),
                           terminal_hooks(), show_one);
  return exit;
}

Exit replay(const Invocation& invocation) {
  const auto expected = options_from(invocation.given).expect;
  try {
    StoredTrace stored = report::parse_trace(read_result(invocation.subject()));
    stored.arguments.insert(stored.arguments.begin(), "check");
    Invocation original = parse(stored.arguments);
    for (const auto& [option, values] : invocation.given) original.given[option] = values;

    Request request = original.request();
    request.options.flags.wanted = stored.linked;
    const Result result = analysis::linking_on_demand(request, [&](const Request& now) {
      return analysis::Job(now, terminal_hooks()).replay(stored);
    });
    const auto& found = result.outcome.counterexample;
    if (!result.outcome.stopped_by && (!found || found->kind != stored.kind)) {
      throw Refusal(fmt::format("its trace does not reproduce {}: have the sources changed?",
                                name(stored.kind)));
    }
    for (const std::string& warning : result.warnings) complain("warning", warning);
    show(result, invocation.given);
    return exit_for(result.outcome, expected);
  } catch (const Refusal& refusal) {
    throw Refusal(invocation.subject() + ": " + refusal.what());
  }
}

}  // namespace flushproof::cli
