// How often each litmus test's condition holds on the model.
#pragma once

#include "analysis/job.hpp"

namespace flushproof::analysis {

struct Observation {
  std::string test;
  std::string path;
  /// The limit or bound that cut the search short. The rest then says nothing.
  std::optional<std::string> cut_by{};
  /// Whether some run ends with the condition true, and some with it false.
  bool seen_true = false;
  bool seen_false = false;
};

/// `variants` are as for herd7's -variant. Reads all the files first, and then calls `visit` as
/// each search ends. Throws Refusal.
void observe_litmus(const std::vector<std::string>& paths, const std::vector<std::string>& variants,
                    const Options& options, const Hooks& hooks,
                    const std::function<void(const Observation&)>& visit);

}  // namespace flushproof::analysis
