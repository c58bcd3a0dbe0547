// The command line, as words. Only parse.cpp sees CLI11, which is slow to compile.
#pragma once

#include <string>
#include <vector>

#include "cli/options.hpp"

namespace flushproof::cli {

struct Invocation {
  /// Empty for the main job.
  std::string command{};
  /// The target, the file to replay, or the list of a batch.
  std::string subject{};
  /// For `litmus`.
  std::vector<std::string> files{};
  Given given{};
  /// Set for --help and --version: print it, and do nothing else.
  std::string text{};
};

/// Both throw Refusal.
Invocation parse(const std::vector<std::string>& arguments);
Given parse_defaults(const std::string& line);

}  // namespace flushproof::cli
