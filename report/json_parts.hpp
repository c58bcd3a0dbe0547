// What the JSON formats share. nlohmann-json is slow to compile, so only they include this.
#pragma once

#include <nlohmann/json.hpp>

#include "analysis/results/survey.hpp"
#include "report/result.hpp"

namespace flushproof::report {

using Json = nlohmann::ordered_json;

Json result_json(const Result& result);
Json condition_json(const Condition& condition);
/// Bytes that are no UTF-8 are replaced.
std::string dump(const Json& json);

}  // namespace flushproof::report
