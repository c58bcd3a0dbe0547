// A result for people.
#include <fmt/format.h>

#include <sstream>

#include "report/result.hpp"
#include "report/trace/story.hpp"
#include "report/words.hpp"

namespace flushproof::report {
namespace {

std::string headline(const Result& result) {
  const Outcome& outcome = result.outcome;
  const std::string list = configuration(result);
  if (!outcome.counterexample)
    return paragraph(fmt::format("{}: {}", name(outcome.verdict()), list), 2);
  return paragraph(fmt::format("violated: {} ({})", name(outcome.counterexample->kind), list), 2);
}

std::string effort(const Result& result) {
  const Stats& stats = result.outcome.stats;
  if (result.outcome.engine == Engine::random) {
    return fmt::format("{} with seed {}", counted(stats.runs, "random run"), result.seed);
  }
  if (result.outcome.engine == Engine::z3)
    return "a Z3 formula of " + counted(stats.transitions, "step");
  if (stats.strategy == Strategy::diagram) {
    return (stats.states == UINT64_MAX ? "at least " : "") + counted(stats.states, "state") +
           " (as decision diagrams)";
  }
  return counted(stats.states, "state") + " and " + counted(stats.transitions, "transition");
}

std::string conclusion(const Result& result) {
  const Outcome& outcome = result.outcome;
  const std::string bounds = fmt::format("{}", fmt::join(outcome.bounds, "; "));
  if (outcome.stopped_by) {
    return fmt::format("Stopped by {}, after {}. Nothing was found so far, which proves nothing.",
                       *outcome.stopped_by, effort(result));
  }
  switch (outcome.verdict()) {
    case Verdict::holds:
      return fmt::format("No interleaving goes wrong: all were covered, in {}. {}", effort(result),
                         what_holds(result));
    case Verdict::holds_bounded:
      return fmt::format(
          "No interleaving goes wrong within this bound: {}. Longer runs were not covered. It took "
          "{}. Within it: {}",
          bounds, effort(result), what_holds(result));
    case Verdict::not_found:
      return fmt::format("Nothing went wrong in {}. That is no proof.", effort(result));
    case Verdict::vacuous:
      return fmt::format(
          "Nothing goes wrong in {}, but the scenario does not check what it is there for.",
          effort(result));
    default:
      return fmt::format(
          "Nothing went wrong in {}{}, but those runs did not check all that the scenario is there "
          "for.",
          effort(result), bounds.empty() ? "" : ", bounded by " + bounds);
  }
}

/// Random runs give each cover's frequency. A search names only what it missed.
std::string covers(const Result& result) {
  const Outcome& outcome = result.outcome;
  std::string text;
  for (std::size_t i = 0; i < outcome.cover_hits.size() && outcome.engine == Engine::random; ++i) {
    const Cover& cover = result.program->covers[i];
    if (outcome.cover_hits[i] == 0) continue;
    text += paragraph(fmt::format("Reached in {}: {} ({})", counted(outcome.cover_hits[i], "run"),
                                  cover.name, result.program->describe(cover.where)),
                      2);
  }
  for (const std::string& cause : vacuity(result)) text += paragraph(cause, 2);
  return text;
}

/// How many have each verdict, and by name those with none. The findings name the violated ones.
std::string races(const Outcome& outcome, const TextStyle& style) {
  if (outcome.races.size() < 2) return "";
  std::map<Verdict, std::size_t> counts;
  std::string lines;
  for (const Race& race : outcome.races) {
    const Verdict verdict = race.outcome.verdict();
    ++counts[verdict];
    if (verdict <= Verdict::violated && !style.verbose) continue;
    const auto& found = race.outcome.counterexample;
    lines += fmt::format("  {:18}{}\n", found ? name(found->kind) : name(verdict), race.name);
  }
  std::vector<std::string> sums;
  sums.reserve(counts.size());
  for (const auto& [verdict, count] : counts)
    sums.push_back(fmt::format("{}: {}", name(verdict), count));
  return paragraph(fmt::format("{}, each searched alone ({}).",
                               counted(outcome.races.size(), "race"), fmt::join(sums, ", "))) +
         lines + "\n";
}

std::string violation(const Result& result, const TextStyle& style) {
  const Layout layout = lay_out(tell(result), *result.program, style.full_trace);
  const std::string race = violated_race(result);
  std::vector<std::string> arguments = check_arguments(result, race);
  if (result.is_chosen)
    arguments.insert(arguments.end(), {"--finding", result.findings.front().id()});
  const std::string tree = result.tree_files.empty() || !style.verbose
                               ? ""
                               : paragraph(tree_scope(result, style.verbose), 2) + "\n";
  const std::string found =
      result.outcome.stats.runs > 0 ? fmt::format("Found in {}. ", effort(result)) : "";
  const std::string depends = dependence(result);
  return races(result.outcome, style) +
         paragraph((race.empty() ? "" : "In the race " + race + ": ") + layout.diagnosis) + "\n" +
         layout.table + "\n" + (result.repair ? paragraph(repair(result), 2) + "\n" : "") + tree +
         (depends.empty() ? "" : paragraph(depends)) +
         paragraph(fmt::format("{}Minimised and replayed; {} folded. To see it again:", found,
                               counted(layout.steps_folded, "step"))) +
         command_line(style.command, arguments) + other_findings(result, style);
}

}  // namespace

std::string kernel_words(const Result& result) {
  return fmt::format("Linux {}, {}", result.kernel_version,
                     result.config.given.empty() ? "our small config" : result.config.given);
}

std::string configuration(const Result& result) {
  std::vector<std::string> facts = result.subject;
  if (!result.kernel_version.empty()) facts.push_back(kernel_words(result));
  facts.insert(facts.end(), {machine_words(result.platform), std::string(name(result.memory))});
  return fmt::format("{}", fmt::join(facts, ", "));
}

std::string source_line(const Result& result, const Location& where) {
  constexpr std::size_t longest = 200;
  if (!result.sources) return "";
  const auto file = result.sources->find(result.program->files[where.file]);
  if (file == result.sources->end()) return "";
  std::istringstream text(file->second);
  std::string line;
  for (std::uint32_t number = 0; number < where.line; ++number) {
    if (!std::getline(text, line)) return "";
  }
  std::ranges::replace(line, '\t', ' ');
  return line.erase(0, line.find_first_not_of(' ')).substr(0, longest);
}

std::string as_text(const Result& result, const TextStyle& style) {
  const std::string accepted = result.baseline ? acceptance_words(result) : "";
  if (result.baseline && result.outcome.counterexample && acceptance_of(result).fresh.empty())
    return accepted + covers(result) + scope(result, style);
  if (result.outcome.counterexample)
    return accepted + headline(result) + "\n" + violation(result, style);
  std::string text = accepted + headline(result) + "\n" + paragraph(conclusion(result)) +
                     covers(result) + "\n" + races(result.outcome, style) + scope(result, style);
  if (text.ends_with("\n\n")) text.pop_back();
  return text;
}

}  // namespace flushproof::report
