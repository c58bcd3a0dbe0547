// A result for programs, and for `replay`. docs/commands.md has the format.
#pragma once

#include <string>
#include <vector>

#include "report/assumptions.hpp"
#include "report/mutations.hpp"
#include "report/result.hpp"

namespace flushproof::report {

inline constexpr int json_schema = 1;

std::string as_json(const Result& result);
std::string as_json(const Surveyed& surveyed);
std::string as_json(const Mutations& mutations);

/// Throws Refusal if it is not the output of `check --json`.
Baseline parse_baseline(const std::string& text);

/// Throws Refusal if it is not the output of `check --json` for a violation.
StoredTrace parse_trace(const std::string& text);

}  // namespace flushproof::report
