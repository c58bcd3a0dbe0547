// Findings for programs, and back for --baseline. docs/baselines.md has the format.
#include <flushproof/core/refusal.hpp>

#include "report/json.hpp"
#include "report/json_parts.hpp"

namespace flushproof::report {
namespace {

Json place_json(const Place& place) {
  if (place.function.empty()) return nullptr;
  return {{"function", place.function},
          {"code", place.code},
          {"repeat", place.repeat},
          {"file", place.file},
          {"line", place.line}};
}

Place place_in(const Json& json) {
  if (json.is_null()) return {};
  return {json.at("function"), json.at("code"), json.at("repeat"), json.at("file"),
          json.at("line")};
}

Finding finding_in(const Json& json) {
  const auto* kind = std::ranges::find(violation_names, json.at("kind").get<std::string>());
  if (kind == violation_names.end()) throw Refusal("unknown kind " + json.at("kind").dump());
  Finding finding{static_cast<Violation>(kind - violation_names.begin()), json.at("race"),
                  place_in(json.at("cause")), place_in(json.at("effect"))};
  for (const Json& pair : json.at("reordered"))
    finding.reordered.push_back(
        {place_in(pair.at("earlier")), place_in(pair.at("later")), pair.at("early")});
  return finding;
}

}  // namespace

Json findings_json(std::span<const Finding> findings) {
  Json all = Json::array();
  for (const Finding& finding : findings) {
    Json pairs = Json::array();
    for (const auto& [earlier, later, is_early] : finding.reordered)
      pairs.push_back(
          {{"earlier", place_json(earlier)}, {"later", place_json(later)}, {"early", is_early}});
    all.push_back({{"id", finding.id()},
                   {"kind", name(finding.kind)},
                   {"race", finding.race},
                   {"cause", place_json(finding.cause)},
                   {"effect", place_json(finding.effect)},
                   {"reordered", pairs}});
  }
  return all;
}

Baseline parse_baseline(const std::string& text) {
  try {
    const Json json = parse_result(text);
    if (!json.contains("findings")) {
      if (json.at("violation").is_null()) return {.is_whole = json.at("stopped_by").is_null()};
      throw Refusal("it is from a release that listed no findings\n  help: run check --json again");
    }
    Baseline baseline{.is_whole = json.at("findings_complete")};
    for (const Json& finding : json.at("findings"))
      baseline.findings.push_back(finding_in(finding));
    return baseline;
  } catch (const Json::exception& error) {
    throw Refusal(std::string("it is not the output of check --json: ") + error.what());
  }
}

}  // namespace flushproof::report
