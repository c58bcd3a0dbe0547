// A review for people.
#include <fmt/format.h>

#include <set>

#include "report/review.hpp"
#include "report/review_parts.hpp"
#include "report/words.hpp"

namespace flushproof::report {
namespace {

std::string verdict_table(const ProtocolReview& protocol) {
  std::vector<std::array<std::string, 4>> rows{{"memory", "before", "after", ""}};
  for (const Comparison& comparison : protocol.comparisons) {
    const auto cell = [](const Side& side) {
      const Outcome& outcome = side.result.outcome;
      return outcome.counterexample ? std::string(name(outcome.counterexample->kind))
                                    : verdict_words(side);
    };
    const Shift shift = shift_of(comparison);
    const std::string effect(name(shift));
    rows.push_back({std::string(name(comparison.memory)), cell(comparison.before),
                    cell(comparison.after), shift == Shift::broken ? "NEW" : effect});
  }
  std::string text;
  for (const auto& row : rows) {
    text += fmt::format("  {:8}{:19}{:19}{}", row[0], row[1], row[2], row[3]);
    text.replace(text.find_last_not_of(' ') + 1, std::string::npos, "\n");
  }
  return text;
}

std::string cost_table(const ProtocolReview& protocol) {
  if (protocol.costs.empty() && protocol.costs_cut_by.empty()) return "";
  if (protocol.costs.empty())
    return "\n" +
           paragraph("No costs: the search for them was cut by " + protocol.costs_cut_by + ".");
  std::string text = fmt::format("\nCosts per call, least-most over {} under {}:\n",
                                 protocol.costs_cut_by.empty() ? "every path" : "some paths",
                                 name(protocol.comparisons.front().memory));
  bool repeats = false;
  text += fmt::format("{:20}{:>9}{:>9}\n", "", "before", "after");
  for (const FunctionCosts& costs : protocol.costs) {
    std::string rows;
    for (std::size_t kind = 0; kind < cost_names.size(); ++kind) {
      const CostRange before = costs.before.value_or(CallCosts{}).at(kind);
      const CostRange after = costs.after.value_or(CallCosts{}).at(kind);
      if (before == CostRange{} && after == CostRange{}) continue;
      repeats = repeats || before.repeats || after.repeats;
      rows += fmt::format("    {:16}{:>9}{:>9}{}\n", cost_names.at(kind),
                          cost_cell(costs.before, kind), cost_cell(costs.after, kind),
                          costs.before && costs.after && before != after ? "  *" : "");
    }
    text += indented(costs.function + (rows.empty() ? "(): none" : "()")) + rows;
  }
  if (repeats) text += indented("N+ is at least N: a loop can go round again.");
  if (!protocol.costs_cut_by.empty())
    text += indented("The search for them was cut by " + protocol.costs_cut_by + ".");
  return text;
}

std::string hunk_list(const PatchReview& patch) {
  std::string text = "\nHunks:\n";
  for (const HunkReview& hunk : patch.hunks) {
    text += indented(fmt::format("{}:{}: {}{}", hunk.file, hunk.line, hunk_words(hunk),
                                 hunk.reason.empty() ? "" : " (" + hunk.reason + ")"));
  }
  return text;
}

std::string scope_of(const Review& review, const ProtocolReview& protocol, const TextStyle& style) {
  const Comparison& weakest = protocol.comparisons.back();
  const std::string& note = weakest.after.result.weak_memory_note;
  // The protocol speaks of its own gaps, and not of one that the patch opens.
  const bool quotes_note =
      !note.empty() && only_weak_is_violated(protocol) && shift_of(weakest) == Shift::unchanged;
  std::string text = quotes_note ? indented(note) : realism(protocol);
  if (!weakest.after.result.tree_files.empty())
    text += indented(tree_scope(weakest.after.result, style.verbose));
  if (const std::string& left_out = weakest.after.result.left_out; !left_out.empty())
    text += indented("Left out: " + left_out);
  std::set<std::string> warnings;
  for (const Side* side : {&weakest.before, &weakest.after}) {
    for (const std::string& warning : side->result.warnings) {
      // The hunks tell what was not read, and the review has its own notes on the mail.
      if (!warning.starts_with("the patch changes") &&
          std::ranges::count(review.notes, warning) == 0)
        warnings.insert(warning);
    }
  }
  for (const std::string& warning : warnings) text += indented("Note: " + warning + ".");
  return text;
}

std::string patch_text(const Review& review, const PatchReview& patch, const TextStyle& style) {
  std::string text = paragraph(fmt::format("{}: {}", name(judgement_of(patch)), patch.title), 2) +
                     "\n" + paragraph(summary(patch));
  for (const ProtocolReview& protocol : patch.protocols) {
    text += "\n" + paragraph(configuration(protocol) + ":", 2) + verdict_table(protocol) +
            per_model(protocol, race_words) + fine_print(review, protocol, style);
    if (const std::string needs = per_model(protocol, needs_change); !needs.empty())
      text += "\nHardware assumptions:\n" + needs;
    text += cost_table(protocol);
  }
  if (!patch.left_out.empty()) text += "\n" + omissions(patch);
  text += hunk_list(patch);
  if (const std::string changes = news(patch); !changes.empty()) text += "\n" + changes;
  for (const ProtocolReview& protocol : patch.protocols) {
    for (const auto& [title, result] : evidence_in(protocol)) {
      Result shown = *result;
      shown.findings.resize(1);
      text += fmt::format("\n{}:\n\n{}", title, as_text(shown, style));
    }
  }
  return text + "\nTo paste in a reply:\n\n" + reply(review, patch);
}

}  // namespace

std::string fine_print(const Review& review, const ProtocolReview& protocol,
                       const TextStyle& style) {
  std::string text;
  if (protocol.same_steps) text += indented("Before and after compile to the same steps.");
  if (protocol.verdicts_only) text += indented("For its costs and assumptions, give it as TARGET.");
  return text + caveats(protocol) + scope_of(review, protocol, style);
}

std::string as_text(const Review& review, const TextStyle& style) {
  std::vector<std::string> parts;
  parts.reserve(review.patches.size() + 1);
  std::string overview;
  if (review.patches.size() != 1) {
    overview = paragraph(fmt::format("{}: {}", name(judgement_of(review)), series_words(review)));
    for (const PatchReview& patch : review.patches) {
      const Judgement judgement = judgement_of(patch);
      const bool is_open = judgement == Judgement::unchecked || judgement == Judgement::undecided;
      overview += indented(fmt::format("{}: {}{}", name(judgement), patch.title,
                                       is_open ? ". " + summary(patch) : ""));
    }
  }
  if (review.patches.empty()) overview = "undecided: nothing was checked\n";
  for (const PatchReview& patch : review.patches) parts.push_back(patch_text(review, patch, style));
  for (const std::string& note : review.notes) overview += paragraph("Note: " + note + ".", 2);
  if (!overview.empty()) parts.insert(parts.begin(), overview);
  const std::string rule = review.patches.size() > 1 ? std::string(page_width, '=') + "\n" : "";
  return fmt::format("{}", fmt::join(parts, "\n" + rule));
}

}  // namespace flushproof::report
