// The file that `batch` reads: a command line on each line.
#pragma once

#include <string>
#include <vector>

#include "report/batch.hpp"

namespace flushproof::cli {

/// `path` may be a pipe, or - for standard input. Throws Refusal, naming each line that is wrong.
std::vector<report::Listed> read_list(const std::string& path);

}  // namespace flushproof::cli
