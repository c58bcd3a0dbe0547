#include "report/review_parts.hpp"

#include <fmt/format.h>

#include "report/words.hpp"

namespace flushproof::report {

std::string indented(std::string_view text) {
  std::string lines;
  for (const std::string& line : wrap(text, page_width - 2, 2)) lines += "  " + line + "\n";
  return lines;
}

std::string per_model(const ProtocolReview& protocol,
                      const std::function<std::string(const Comparison&)>& describe) {
  std::string text;
  std::vector<std::string_view> models;
  const auto& all = protocol.comparisons;
  for (std::size_t i = 0; i < all.size(); ++i) {
    models.push_back(name(all[i].memory));
    const std::string words = describe(all[i]);
    if (i + 1 < all.size() && describe(all[i + 1]) == words) continue;
    if (!words.empty()) text += indented(fmt::format("{}: {}", fmt::join(models, ", "), words));
    models.clear();
  }
  return text;
}

std::string before_and_after(const std::string& before, const std::string& after) {
  if (before == after) return before.empty() ? "" : before + ", before and after";
  const auto known = [](const std::string& words) { return words.empty() ? "not known" : words; };
  return fmt::format("before, {}; after, {}", known(before), known(after));
}

std::string needs_change(const Comparison& comparison) {
  return before_and_after(needs_words(comparison.before), needs_words(comparison.after));
}

std::string caveats(const ProtocolReview& protocol) {
  std::set<std::string> all;
  for (const Comparison& comparison : protocol.comparisons) {
    for (const Side* side : {&comparison.before, &comparison.after}) {
      const Outcome& outcome = side->result.outcome;
      if (side->is_partial) continue;
      for (const std::string& bound : outcome.bounds) all.insert("Bound: " + bound + ".");
      if (outcome.stopped_by) all.insert("Stopped by " + *outcome.stopped_by + ".");
      if (outcome.findings_cut_by) all.insert("Stopped by " + *outcome.findings_cut_by + ".");
      if (outcome.counterexample) continue;
      for (const std::string& cause : vacuity(side->result))
        all.insert(cause.ends_with('.') ? cause : cause + ".");
    }
  }
  std::string text;
  for (const std::string& caveat : all) text += indented(caveat);
  return text;
}

std::string race_words(const Comparison& comparison) {
  constexpr std::size_t most_named = 4;
  std::vector<std::string> clauses;
  for (const auto& [shift, words] : {std::pair{Shift::broken, "newly violated"},
                                     {Shift::fixed, "fixed"},
                                     {Shift::undecided, "undecided"}}) {
    std::vector<std::string> names;
    for (const auto& race : comparison.races) {
      if (race.second == shift && !race.first.empty()) names.push_back(race.first);
    }
    const std::size_t count = names.size();
    if (count > most_named) names.resize(most_named), names.emplace_back("...");
    if (count > 0)
      clauses.push_back(fmt::format("{} {} ({})", count, words, fmt::join(names, ", ")));
  }
  const auto unchanged = std::ranges::count_if(comparison.races, [](const auto& race) {
    return race.second == Shift::unchanged && !race.first.empty();
  });
  if (unchanged > 0)
    clauses.push_back(fmt::format("{} that run{} the changed code as before", unchanged,
                                  unchanged == 1 ? "s" : ""));
  return clauses.empty() ? "" : fmt::format("of the races, {}", fmt::join(clauses, "; "));
}

std::string cost_cell(const std::optional<CallCosts>& costs, std::size_t kind) {
  return costs ? range_words(costs->at(kind)) : "-";
}

std::string omissions(const PatchReview& patch) {
  std::string text;
  for (const Omission& omission : patch.left_out)
    text += paragraph(fmt::format("{} was not run: {}.", omission.protocol, omission.reason), 2);
  return text;
}

bool only_weak_is_violated(const ProtocolReview& protocol) {
  const auto first = std::ranges::find_if(protocol.comparisons, [](const Comparison& comparison) {
    return comparison.after.result.outcome.counterexample.has_value();
  });
  return first != protocol.comparisons.end() && first->memory == MemoryModel::weak &&
         std::ranges::none_of(first->after.result.findings,
                              [](const Finding& it) { return it.reordered.empty(); });
}

std::string realism(const ProtocolReview& protocol) {
  const Comparison& weakest = protocol.comparisons.back();
  const Architecture& own = weakest.after.result.platform.switches();
  if (weakest.memory < own.memory) {
    return indented(
        fmt::format("Real {} machines are {}, which was not checked.", own.name, name(own.memory)));
  }
  if (!only_weak_is_violated(protocol)) return "";
  return indented("A violation under weak is a run of the model, not a report from hardware.");
}

std::string news(const PatchReview& patch) {
  constexpr std::size_t most_named = 8;
  std::string text;
  for (const bool is_new : {true, false}) {
    std::vector<std::string> lines;
    for (const ProtocolReview& protocol : patch.protocols) {
      for (const Comparison& comparison : protocol.comparisons) {
        for (const Finding& finding : is_new ? comparison.delta.fresh : comparison.delta.fixed) {
          const std::string line = finding_words(finding);
          if (std::ranges::count(lines, line) == 0) lines.push_back(line);
        }
      }
    }
    if (const std::size_t count = lines.size(); count > most_named) {
      lines.resize(most_named);
      lines.push_back(fmt::format("{} more, which --json lists", count - most_named));
    }
    for (const std::string& line : lines)
      text +=
          paragraph(fmt::format("{}: {}.", is_new ? "New" : "Fixed, by its old lines", line), 2);
  }
  for (const Loss& loss : patch.losses) {
    if (loss.successor) text += paragraph("T" + loss_words(loss).substr(1) + ".", 2);
  }
  return text;
}

std::vector<Evidence> evidence_in(const ProtocolReview& protocol) {
  std::vector<Evidence> all;
  std::set<Violation> shown;
  for (const Comparison& comparison : protocol.comparisons) {
    const auto& fresh = comparison.delta.fresh;
    // A weaker model adds only another kind.
    if (!fresh.empty() && shown.insert(fresh.front().kind).second)
      all.push_back(
          {fmt::format("New under {}", name(comparison.memory)), &comparison.after.result});
  }
  for (const NewNeed& need : protocol.needs) {
    all.push_back({fmt::format("New {} {}, under {}",
                               need.after.platform.assumed[need.assumption] ? "with" : "without",
                               name(need.assumption), name(need.after.memory)),
                   &need.after});
  }
  return all;
}

}  // namespace flushproof::report
