// The lines to paste in a reply. They name nothing that only the reviewer's machine has.
#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "report/review_parts.hpp"
#include "report/trace/story.hpp"
#include "report/words.hpp"

namespace flushproof::report {
namespace {

std::string cost_changes(const ProtocolReview& protocol) {
  std::string text;
  for (const FunctionCosts& costs : protocol.costs) {
    std::vector<std::string> changes;
    for (std::size_t kind = 0; kind < cost_names.size() && costs.before && costs.after; ++kind) {
      const std::string before = cost_cell(costs.before, kind);
      const std::string after = cost_cell(costs.after, kind);
      if (before != after)
        changes.push_back(fmt::format("{}~{}~->~{}", cost_names.at(kind), before, after));
    }
    if (changes.empty()) continue;
    text += indented(fmt::format("{}(), per call{}: {}", costs.function,
                                 protocol.costs_cut_by.empty() ? "" : " on some paths",
                                 fmt::join(changes, ", ")));
  }
  // No line ends within a change.
  std::ranges::replace(text, '~', ' ');
  return text;
}

/// Its files that lie outside the target go by their own names.
Result with_short_names(Result result) {
  if (!result.program) return result;
  Program program = *result.program;
  for (std::string& file : program.files) {
    if (file.starts_with('/')) file.erase(0, file.rfind('/') + 1);
  }
  result.program = std::make_shared<const Program>(std::move(program));
  return result;
}

std::string trace_of(const Evidence& evidence) {
  const Result result = with_short_names(*evidence.result);
  const Layout layout = lay_out(tell(result), *result.program, false);
  const std::string race = violated_race(result);
  return "\n" +
         paragraph(fmt::format("{}{}: {}", evidence.title,
                               race.empty() ? "" : ", in the race " + race, layout.diagnosis)) +
         "\n" + layout.table;
}

std::string hunk_count(const PatchReview& patch) {
  std::map<std::string_view, std::size_t> counts;
  for (const HunkReview& hunk : patch.hunks) ++counts[hunk_words(hunk)];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [words, count] : counts)
    parts.push_back(fmt::format("{} {}{}", count, words == "no code" ? "with " : "", words));
  return parts.empty() ? "" : paragraph(fmt::format("Hunks: {}.", fmt::join(parts, ", ")), 2);
}

std::string not_covered(const PatchReview& patch) {
  constexpr std::size_t most_named = 6;
  std::vector<std::string> lines;
  const auto add = [&](const std::string& line) {
    if (std::ranges::count(lines, line) == 0) lines.push_back(line);
  };
  for (const HunkReview& hunk : patch.hunks) {
    if (hunk.is_gap() && !hunk.is_unknown)
      add(lines.size() < most_named ? fmt::format("{}:{}: {}", hunk.file, hunk.line, hunk.reason)
                                    : "further hunks");
  }
  Cpu cpus = 0;
  for (const ProtocolReview& protocol : patch.protocols) {
    const Result& result = protocol.comparisons.back().after.result;
    cpus = std::max(cpus, result.platform.cpus());
    if (!result.left_out.empty()) add(protocol.name + " leaves out: " + result.left_out);
    if (!result.kernel_version.empty()) add("other configurations");
  }
  if (cpus > 0) add("more than " + counted(cpus, "CPU") + ", and whatever the scenarios do not do");
  std::string text = lines.empty() ? "" : "Not covered:\n";
  for (const std::string& line : lines) text += indented(line.ends_with('.') ? line : line + ".");
  return text;
}

}  // namespace

std::string reply(const Review& review, const PatchReview& patch) {
  const auto verdicts = [](const Comparison& comparison) {
    return before_and_after(verdict_words(comparison.before), verdict_words(comparison.after));
  };
  const auto needs = [](const Comparison& comparison) {
    const auto depends = [](const Side& side) {
      return side.needs && !side.needs->holds_when.empty() && !side.needs->holds_when[0].empty();
    };
    return depends(comparison.before) || depends(comparison.after) ? needs_change(comparison) : "";
  };
  std::string text = paragraph("flushproof: " + summary(patch));
  std::string traces;
  for (const ProtocolReview& protocol : patch.protocols) {
    text += paragraph("On a model of " + configuration(protocol) + ":", 2) +
            per_model(protocol, verdicts) + per_model(protocol, race_words) +
            per_model(protocol, needs) + caveats(protocol) + realism(protocol) +
            cost_changes(protocol);
    for (const Evidence& evidence : evidence_in(protocol)) traces += trace_of(evidence);
  }
  text += news(patch) + (traces.empty() ? "" : traces + "\n") + omissions(patch);
  for (const std::string& note : review.notes) text += paragraph("Note: " + note + ".", 2);
  std::vector<std::string> arguments = review.arguments;
  arguments.insert(arguments.begin(), "review");
  return text + hunk_count(patch) + not_covered(patch) + "To reproduce:\n" +
         command_line("flushproof", arguments);
}

}  // namespace flushproof::report
