// A check's findings, in words.
#include <fmt/format.h>

#include "report/result.hpp"
#include "report/words.hpp"

namespace flushproof::report {
namespace {

/// Only the file's own name, if it is outside the target.
std::string place_words(const Place& place) {
  const std::size_t cut = place.file.starts_with('/') ? place.file.rfind('/') + 1 : 0;
  return fmt::format("{}:{}", place.file.substr(cut), place.line);
}

std::pair<std::string_view, std::string_view> roles_in(Violation kind) {
  switch (kind) {
    case Violation::freed_table:
    case Violation::freed_page: return {"freed at", "reached from"};
    case Violation::foreign_tlb: return {"root loaded at", "used from"};
    case Violation::stale_tlb:
    case Violation::stale_icache: return {"promised at", "used from"};
    case Violation::deadlock: return {"stuck at", "and at"};
    default: return {"", "at"};
  }
}

}  // namespace

std::string finding_words(const Finding& finding) {
  const auto [of_cause, of_effect] = roles_in(finding.kind);
  std::vector<std::string> parts;
  if (!finding.cause.function.empty())
    parts.push_back(fmt::format("{} {}", of_cause, place_words(finding.cause)));
  if (!finding.effect.function.empty() && finding.effect != finding.cause)
    parts.push_back(fmt::format("{} {}", of_effect, place_words(finding.effect)));
  for (const Overtaking& pair : finding.reordered)
    parts.push_back(
        fmt::format("{} passes {}", place_words(pair.later), place_words(pair.earlier)));
  return fmt::format("{}{}{}{}", name(finding.kind),
                     finding.race.empty() ? "" : " in " + finding.race, parts.empty() ? "" : ": ",
                     fmt::join(parts, ", "));
}

std::vector<std::string> check_arguments(const Result& result, const std::string& race) {
  std::vector<std::string> arguments = result.arguments;
  arguments.insert(arguments.begin(), "check");
  if (const auto given = std::ranges::find(arguments, "--race"); given != arguments.end())
    arguments.erase(given, given + 2);
  if (!race.empty()) arguments.insert(arguments.end(), {"--race", race});
  return arguments;
}

std::string other_findings(const Result& result, const TextStyle& style) {
  const Outcome& outcome = result.outcome;
  std::vector<Finding> listed = result.baseline ? acceptance_of(result).fresh : result.findings;
  std::erase_if(listed, [&](const Finding& it) { return it.run == result.findings.front().run; });
  std::string text;
  if (!listed.empty()) text = "\n" + counted(listed.size(), "other finding") + ":\n";
  for (const Finding& finding : listed) {
    std::vector<std::string> arguments = check_arguments(result, finding.race);
    arguments.insert(arguments.end(), {"--finding", finding.id()});
    text += "\n" + paragraph(finding_words(finding), 4) + command_line(style.command, arguments);
  }
  const auto cut_by = outcome.findings_cut_by ? outcome.findings_cut_by : outcome.stopped_by;
  if (!cut_by) return text;
  const bool is_our_cap = cut_by->starts_with("a limit of") && cut_by->ends_with(" states");
  return text + "\n" +
         paragraph(
             fmt::format("There may be more: the search for other findings was stopped by {}.{}",
                         *cut_by, is_our_cap ? " --all-findings lifts that." : ""));
}

std::string acceptance_words(const Result& result) {
  const auto [fresh, gone, doubt] = acceptance_of(result);
  std::string_view judgement = doubt.empty() ? "nothing-new" : "undecided";
  if (!fresh.empty()) judgement = "new-violation";
  std::string text = paragraph(fmt::format("{}: {}", judgement, configuration(result)), 2) + "\n";
  if (!doubt.empty() && fresh.empty()) text += paragraph("Undecided, as " + doubt + ".");
  if (doubt.empty() || !fresh.empty()) {
    text += paragraph(fmt::format("{}, of which the baseline lacks {}.",
                                  counted(result.findings.size(), "finding"),
                                  fresh.empty() ? "none" : std::to_string(fresh.size())));
  }
  for (const Finding& finding : gone) text += paragraph("Gone: " + finding_words(finding) + ".", 2);
  return text + "\n";
}

}  // namespace flushproof::report
