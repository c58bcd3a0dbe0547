// The commands, and the options that each takes.
#pragma once

#include <string>
#include <vector>

#include "request/words.hpp"

namespace flushproof::cli {

struct Invocation : CommandLine {
  /// The target, the file to replay, or the list of a batch.
  [[nodiscard]] std::string subject() const { return operands.empty() ? "" : operands.front(); }
  /// Throws Refusal.
  [[nodiscard]] Request request() const {
    return {target_from(subject(), given), options_from(given)};
  }
};

CommandInfo program_info();
std::vector<CommandInfo> commands();

/// Throws Refusal.
Invocation parse(const std::vector<std::string>& arguments);

}  // namespace flushproof::cli
