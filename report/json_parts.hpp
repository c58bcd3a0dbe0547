// What the JSON formats share. nlohmann-json is slow to compile, so only they include this.
#pragma once

#include <nlohmann/json.hpp>

#include "analysis/results/survey.hpp"
#include "report/result.hpp"

namespace flushproof::report {

using Json = nlohmann::ordered_json;

Json result_json(const Result& result);
Json findings_json(std::span<const Finding> findings);
/// Of a stored result, with its schema checked. Throws Json::exception or Refusal.
Json parse_result(const std::string& text);
Json condition_json(const Condition& condition);
/// Bytes that are no UTF-8 are replaced.
std::string dump(const Json& json);

}  // namespace flushproof::report
