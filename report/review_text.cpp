// A review for people.
#include <fmt/format.h>

#include <set>

#include "report/review.hpp"
#include "report/words.hpp"

namespace flushproof::report {
namespace {

std::string indented(std::string_view text) {
  std::string lines;
  for (const std::string& line : wrap(text, page_width - 2, 2)) lines += "  " + line + "\n";
  return lines;
}

/// A line per run of memory models of which `describe` says the same: "sc, tso: holds".
template <class Describe>
std::string per_model(const ProtocolReview& protocol, const Describe& describe) {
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

/// What cut a check short, and what it never reached.
std::string caveats(const ProtocolReview& protocol) {
  std::set<std::string> all;
  for (const Comparison& comparison : protocol.comparisons) {
    for (const Side* side : {&comparison.before, &comparison.after}) {
      const Outcome& outcome = side->result.outcome;
      if (outcome.counterexample) continue;
      for (const std::string& bound : outcome.bounds) all.insert("Bound: " + bound + ".");
      if (outcome.stopped_by) all.insert("Stopped by " + *outcome.stopped_by + ".");
      for (std::size_t i = 0;
           i < outcome.cover_hits.size() && !outcome.stopped_by && outcome.misses_cover(); ++i) {
        if (outcome.cover_hits[i] == 0)
          all.insert("Never reached: " + side->result.program->covers[i].name + ".");
      }
    }
  }
  std::string text;
  for (const std::string& caveat : all) text += indented(caveat);
  return text;
}

/// Those that were compared, and by name those with news.
std::string race_words(const Comparison& comparison) {
  constexpr std::size_t most_named = 4;
  std::vector<std::string> clauses;
  for (const auto& [shift, words] : {std::pair{Shift::broken, "newly violated"},
                                     {Shift::fixed, "fixed"},
                                     {Shift::undecided, "undecided"},
                                     {Shift::unjudged, "violated before and after"}}) {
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
    clauses.push_back(fmt::format("{} that run the changed code and hold", unchanged));
  return clauses.empty() ? "" : fmt::format("of the races, {}", fmt::join(clauses, "; "));
}

std::string verdict_table(const ProtocolReview& protocol) {
  std::vector<std::array<std::string, 4>> rows{{"memory", "before", "after", ""}};
  for (const Comparison& comparison : protocol.comparisons) {
    const auto cell = [](const Side& side) {
      const Outcome& outcome = side.result.outcome;
      return std::string(outcome.counterexample ? name(outcome.counterexample->kind)
                                                : name(outcome.verdict()));
    };
    const Shift shift = shift_of(comparison);
    std::string effect(shift == Shift::unjudged ? "old: could not judge" : name(shift));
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

std::string cost_cell(const std::optional<CallCosts>& costs, std::size_t kind) {
  return costs ? range_words(costs->at(kind)) : "-";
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

std::string omissions(const PatchReview& patch) {
  std::string text;
  for (const Omission& omission : patch.left_out)
    text += paragraph(fmt::format("{} was not run: {}.", omission.protocol, omission.reason), 2);
  return text;
}

std::string hunk_list(const PatchReview& patch) {
  std::string text = "\nHunks:\n";
  for (const HunkReview& hunk : patch.hunks) {
    const bool is_missed = hunk.coverage == Coverage::unchecked;
    text += indented(fmt::format("{}:{}: {}{}", hunk.file, hunk.line,
                                 is_missed ? "NOT CHECKED" : name(hunk.coverage),
                                 hunk.reason.empty() ? "" : " (" + hunk.reason + ")"));
  }
  return text;
}

std::string hunk_count(const PatchReview& patch) {
  constexpr std::size_t most_named = 3;
  std::vector<std::string> counts;
  for (const Coverage coverage :
       {Coverage::checked, Coverage::partial, Coverage::unchecked, Coverage::cosmetic}) {
    std::vector<std::string> places;
    for (const HunkReview& hunk : patch.hunks) {
      if (hunk.coverage == coverage) places.push_back(fmt::format("{}:{}", hunk.file, hunk.line));
    }
    if (places.empty()) continue;
    counts.push_back(fmt::format("{} {}", places.size(),
                                 coverage == Coverage::cosmetic ? "with no code" : name(coverage)));
    if (coverage == Coverage::checked || coverage == Coverage::cosmetic) continue;
    if (places.size() > most_named) {
      places.resize(most_named);
      places.emplace_back("...");
    }
    counts.back() += fmt::format(" ({})", fmt::join(places, ", "));
  }
  return counts.empty() ? "" : paragraph(fmt::format("Hunks: {}.", fmt::join(counts, ", ")), 2);
}

/// Under the strongest memory model that shows it. A weaker one adds only another kind.
std::string new_traces(const ProtocolReview& protocol, const TextStyle& style) {
  std::string text;
  std::set<Violation> shown;
  for (const Comparison& comparison : protocol.comparisons) {
    const Result& after = comparison.after.result;
    if (shift_of(comparison) != Shift::broken || !after.outcome.counterexample) continue;
    if (shown.insert(after.outcome.counterexample->kind).second)
      text += fmt::format("\nNew under {}:\n\n{}", name(comparison.memory), as_text(after, style));
  }
  return text;
}

bool only_weak_is_violated(const ProtocolReview& protocol) {
  const auto first = std::ranges::find_if(protocol.comparisons, [](const Comparison& comparison) {
    return comparison.after.result.outcome.counterexample.has_value();
  });
  return first != protocol.comparisons.end() && first->memory == MemoryModel::weak;
}

/// How the memory models stand to real machines.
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

std::string scope_of(const Review& review, const ProtocolReview& protocol) {
  const Comparison& weakest = protocol.comparisons.back();
  const std::string& note = weakest.after.result.weak_memory_note;
  // The protocol speaks of its own gaps, and not of one that the patch opens.
  const bool quotes_note =
      !note.empty() && only_weak_is_violated(protocol) && shift_of(weakest) == Shift::unjudged;
  std::string text = quotes_note ? indented(note) : realism(protocol);
  if (!weakest.after.result.tree_files.empty()) text += indented(tree_scope(weakest.after.result));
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
            per_model(protocol, race_words) + fine_print(review, protocol);
    if (const std::string needs = per_model(protocol, needs_change); !needs.empty())
      text += "\nHardware assumptions:\n" + needs;
    text += cost_table(protocol);
  }
  if (!patch.left_out.empty()) text += "\n" + omissions(patch);
  text += hunk_list(patch);
  for (const ProtocolReview& protocol : patch.protocols) text += new_traces(protocol, style);
  return text + "\nTo paste in a reply:\n\n" + reply(review, patch, style);
}

}  // namespace

std::string fine_print(const Review& review, const ProtocolReview& protocol) {
  std::string text;
  if (protocol.same_steps) text += indented("Before and after compile to the same steps.");
  if (protocol.verdicts_only) text += indented("For its costs and assumptions, give it as TARGET.");
  return text + caveats(protocol) + scope_of(review, protocol);
}

std::string reply(const Review& review, const PatchReview& patch, const TextStyle& style) {
  const auto verdicts = [](const Comparison& comparison) {
    return before_and_after(verdict_words(comparison.before.result),
                            verdict_words(comparison.after.result));
  };
  const auto needs = [](const Comparison& comparison) {
    const auto depends = [](const Side& side) {
      return side.needs && !side.needs->holds_when.empty() && !side.needs->holds_when[0].empty();
    };
    return depends(comparison.before) || depends(comparison.after) ? needs_change(comparison) : "";
  };
  std::string text = paragraph("flushproof: " + summary(patch));
  for (const ProtocolReview& protocol : patch.protocols) {
    text += paragraph("On a model of " + configuration(protocol) + ":", 2) +
            per_model(protocol, verdicts) + per_model(protocol, race_words) +
            per_model(protocol, needs) + caveats(protocol) + realism(protocol) +
            cost_changes(protocol);
  }
  text += omissions(patch);
  for (const std::string& note : review.notes) text += paragraph("Note: " + note + ".", 2);
  std::vector<std::string> arguments = review.arguments;
  arguments.insert(arguments.begin(), "review");
  return text + hunk_count(patch) + command_line(style.command, arguments);
}

std::string as_text(const Review& review, const TextStyle& style) {
  std::vector<std::string> parts;
  parts.reserve(review.patches.size() + 1);
  std::string overview;
  if (review.patches.size() != 1) {
    overview = paragraph(fmt::format("{}: {}", name(judgement_of(review)), series_words(review)));
    for (const PatchReview& patch : review.patches)
      overview += indented(fmt::format("{}: {}", name(judgement_of(patch)), patch.title));
  }
  if (review.patches.empty()) overview = "undecided: nothing was checked\n";
  for (const PatchReview& patch : review.patches) parts.push_back(patch_text(review, patch, style));
  for (const std::string& note : review.notes) overview += paragraph("Note: " + note + ".", 2);
  if (!overview.empty()) parts.insert(parts.begin(), overview);
  const std::string rule = review.patches.size() > 1 ? std::string(page_width, '=') + "\n" : "";
  return fmt::format("{}", fmt::join(parts, "\n" + rule));
}

}  // namespace flushproof::report
