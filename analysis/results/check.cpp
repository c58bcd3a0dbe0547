#include "analysis/results/check.hpp"

namespace flushproof {
namespace {

const Alternative* alternative_under(const Result& result, MemoryModel memory) {
  const auto found = std::ranges::find(result.alternatives, decltype(Alternative::change){memory},
                                       &Alternative::change);
  return found == result.alternatives.end() ? nullptr : &*found;
}

}  // namespace

std::string violated_race(const Result& result) {
  const auto& found = result.outcome.counterexample;
  return found && found->start ? found->start->race : "";
}

std::optional<MemoryModel> needed_memory(const Result& result) {
  for (const auto& [weaker, stronger] :
       {std::pair{MemoryModel::tso, MemoryModel::sc}, {MemoryModel::weak, MemoryModel::tso}}) {
    const Alternative* safe = alternative_under(result, stronger);
    const Alternative* unsafe = alternative_under(result, weaker);
    const bool fails =
        weaker == result.memory || (unsafe != nullptr && unsafe->verdict == Verdict::violated);
    if (fails && safe != nullptr && safe->hides()) return weaker;
  }
  return std::nullopt;
}

std::map<std::string, std::vector<std::string>> not_run(const Result& result) {
  std::map<std::string, std::vector<std::string>> by_file;
  for (const auto& function : result.tree_functions) {
    if (result.ran && !result.ran->contains(function))
      by_file[function.second].push_back(function.first);
  }
  return by_file;
}

}  // namespace flushproof
