#include "analysis/results/survey.hpp"

namespace flushproof {

Result result_of(const Surveyed& surveyed, const Trial& trial) {
  Result result = surveyed.checked;
  for (const auto& known : known_assumptions) {
    const bool value = trial.assumed[known.assumption];
    if (std::exchange(result.platform.assumed[known.assumption], value) == value) continue;
    for (auto* arguments : {&result.arguments, &result.portable_arguments}) {
      arguments->insert(arguments->end(), {value ? "--assume" : "--deny", std::string(known.name)});
    }
  }
  result.outcome = trial.outcome;
  return result;
}

}  // namespace flushproof
