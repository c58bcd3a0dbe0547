// What a violation depends on: the memory model, and each assumption.
#include <fmt/format.h>

#include <map>

#include "report/result.hpp"

namespace flushproof::report {
namespace {

std::string memory_dependence(const Result& result) {
  if (result.memory == MemoryModel::sc) return "";
  std::map<Verdict, std::vector<std::string_view>> models;
  for (const Alternative& alternative : result.alternatives) {
    const auto* memory = std::get_if<MemoryModel>(&alternative.change);
    if (memory != nullptr) models[alternative.verdict].push_back(name(*memory));
  }
  const auto under = [&](Verdict verdict) { return fmt::join(models[verdict], " and "); };
  const auto needed = needed_memory(result);
  std::string text = needed ? fmt::format("The bug needs {} memory. ", name(*needed)) : "";
  for (const auto& [verdict, sentence] :
       {std::pair{Verdict::holds, "It holds under {}. "},
        {Verdict::holds_bounded, "Within bounds it holds under {}. "},
        {Verdict::violated, "It is violated under {} too. "},
        {Verdict::vacuous, "Under {} it is vacuous. "},
        {Verdict::inconclusive, "A short search did not settle it under {}. "}}) {
    if (!models[verdict].empty()) text += fmt::format(fmt::runtime(sentence), under(verdict));
  }
  return needed == MemoryModel::weak && !result.weak_memory_note.empty()
             ? text + result.weak_memory_note + " "
             : text;
}

std::string assumption_dependence(const Result& result) {
  std::vector<std::string> hiding;
  std::vector<std::string> unsettled;
  bool is_cut = false;
  for (const Alternative& alternative : result.alternatives) {
    const auto* which = std::get_if<Assumption>(&alternative.change);
    if (which == nullptr || alternative.verdict == Verdict::violated) continue;
    is_cut = is_cut || !alternative.rules_out_trace;
    if (!alternative.rules_out_trace) continue;
    (alternative.hides() ? hiding : unsettled)
        .push_back(fmt::format("{} {}", result.platform.assumed[*which] ? "--deny" : "--assume",
                               name(*which)));
  }
  std::vector<std::string> sentences;
  if (!hiding.empty()) {
    sentences.push_back(fmt::format("One change would hide it: {}.", fmt::join(hiding, " or ")));
  }
  if (!unsettled.empty()) {
    sentences.push_back(fmt::format("With {} this trace is ruled out, but there may be others.",
                                    fmt::join(unsettled, " or ")));
  }
  if (is_cut) sentences.emplace_back("Not every change of assumption could be tried.");
  if (sentences.empty()) return "No single change of assumption would hide it.";
  return fmt::format("{}", fmt::join(sentences, " "));
}

}  // namespace

std::string repair(const Result& result) {
  if (!result.repair) return "";
  const auto& [barriers, verdict, remaining] = *result.repair;
  std::vector<std::string> places;
  places.reserve(barriers.size());
  for (const auto& [name, barrier, beside, is_after] : barriers) {
    places.push_back(fmt::format("{} {} {} in {}()", name, is_after ? "after" : "before",
                                 result.program->describe(beside.where),
                                 result.program->functions[beside.function].name));
  }
  const std::string text = fmt::format("Repair: {}. ", fmt::join(places, ", and "));
  const std::string_view these = barriers.size() == 1 ? "that" : "those";
  if (verdict == Verdict::violated) {
    return text + fmt::format("With {}, a search finds another violation ({}) in its place.", these,
                              name(remaining));
  }
  if (verdict != Verdict::holds && verdict != Verdict::holds_bounded)
    return text + "A short search did not settle whether that is enough.";
  return text + fmt::format("With {}, a search {}finds no violation{}.", these,
                            violated_race(result).empty() ? "" : "of this race ",
                            verdict == Verdict::holds ? "" : " within its bounds");
}

std::string dependence(const Result& result) {
  if (result.alternatives.empty()) return "";
  return memory_dependence(result) + assumption_dependence(result);
}

}  // namespace flushproof::report
