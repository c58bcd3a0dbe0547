// A request from the words of a command line, and back.
#pragma once

#include "request/parser.hpp"
#include "request/request.hpp"

namespace flushproof {

// These throw Refusal, naming the option and its value.
Options options_from(const Given& given);
Target target_from(const std::string& name, const Given& given);
/// A scenario's "// flushproof:" line, which can't pick files or write any.
Options options_from_defaults(const std::string& line);

/// The arguments that decide its result, as `check` takes them, or `review` if `reversed`.
std::vector<std::string> to_arguments(const Request& request, bool reversed = false);

}  // namespace flushproof
