// A review for programs. docs/review.md has the format.
#include "report/json.hpp"
#include "report/json_parts.hpp"
#include "report/review.hpp"

namespace flushproof::report {
namespace {

Json side_json(const Side& side) {
  Json json = result_json(side.result);
  json["partial"] = side.is_partial;
  json["holds_when"] = nullptr;
  if (!side.needs || side.needs->is_undecided()) return json;
  json["holds_when"] = Json::array();
  for (const Condition& condition : side.needs->holds_when)
    json["holds_when"].push_back(condition_json(condition));
  return json;
}

Json costs_json(const std::optional<CallCosts>& costs) {
  Json json;
  for (std::size_t kind = 0; costs && kind < cost_names.size(); ++kind) {
    const CostRange& range = costs->at(kind);
    std::string key(cost_names.at(kind));
    for (char& c : key) c = c == ' ' ? '_' : static_cast<char>(std::tolower(c));
    json[key] = {{"least", range.least}, {"most", range.repeats ? Json() : Json(range.most)}};
  }
  return json;
}

void add_protocol(Json& json, std::size_t patch, const ProtocolReview& protocol) {
  for (const Comparison& comparison : protocol.comparisons) {
    json["comparisons"].push_back({{"patch", patch},
                                   {"protocol", protocol.name},
                                   {"arch", name(comparison.after.result.platform.arch)},
                                   {"memory", name(comparison.memory)},
                                   {"change", name(shift_of(comparison))},
                                   {"same_steps", protocol.same_steps},
                                   {"new", findings_json(comparison.delta.fresh)},
                                   {"fixed", findings_json(comparison.delta.fixed)},
                                   {"before", side_json(comparison.before)},
                                   {"after", side_json(comparison.after)}});
    for (const auto& [race, shift] : comparison.races)
      json["comparisons"].back()["races"][race] = name(shift);
  }
  for (const NewNeed& need : protocol.needs) {
    json["needs"].push_back({{"patch", patch},
                             {"protocol", protocol.name},
                             {"assumption", name(need.assumption)},
                             {"after", result_json(need.after)}});
  }
  for (const FunctionCosts& costs : protocol.costs) {
    json["costs"].push_back(
        {{"patch", patch},
         {"protocol", protocol.name},
         {"function", costs.function},
         {"memory", name(protocol.comparisons.front().memory)},
         {"cut_by", protocol.costs_cut_by.empty() ? Json() : Json(protocol.costs_cut_by)},
         {"before", costs_json(costs.before)},
         {"after", costs_json(costs.after)}});
  }
}

}  // namespace

std::string as_json(const Review& review) {
  Json json{{"schema", json_schema},        {"judgement", name(judgement_of(review))},
            {"notes", review.notes},        {"patches", Json::array()},
            {"hunks", Json::array()},       {"costs", Json::array()},
            {"comparisons", Json::array()}, {"needs", Json::array()}};
  for (const PatchReview& patch : review.patches) {
    const std::size_t number = json["patches"].size() + 1;
    json["patches"].push_back(
        {{"patch", number},
         {"title", patch.title},
         {"judgement", name(judgement_of(patch))},
         {"summary", summary(patch)},
         {"reply", reply(review, patch)},
         {"doubts",
          judgement_of(patch) == Judgement::undecided ? doubts(patch) : std::vector<std::string>{}},
         {"removed", Json::array()},
         {"left_out", Json::object()}});
    for (const Omission& omission : patch.left_out)
      json["patches"].back()["left_out"][omission.protocol] = omission.reason;
    for (const Loss& loss : patch.losses) {
      json["patches"].back()["removed"].push_back(
          {{"what", name(loss.what)},
           {"where", loss.where},
           {"successor", loss.successor ? Json(loss.successor->second) : Json()}});
    }
    for (const HunkReview& hunk : patch.hunks) {
      json["hunks"].push_back({{"patch", number},
                               {"file", hunk.file},
                               {"line", hunk.line},
                               {"header", hunk.header},
                               {"checked", hunk.coverage == Coverage::checked},
                               {"coverage", name(hunk.coverage)},
                               {"known", !hunk.is_unknown},
                               {"reason", hunk.reason}});
    }
    for (const ProtocolReview& protocol : patch.protocols) add_protocol(json, number, protocol);
  }
  return dump(json);
}

}  // namespace flushproof::report
