// What a review's report and its reply share. Each gives whole lines, or nothing.
#pragma once

#include <functional>

#include "report/review.hpp"

namespace flushproof::report {

std::string indented(std::string_view text);
/// A line per run of memory models of which `describe` says the same: "sc, tso: holds".
std::string per_model(const ProtocolReview& protocol,
                      const std::function<std::string(const Comparison&)>& describe);
/// What cut a check short, and what it never reached.
std::string caveats(const ProtocolReview& protocol);
/// How the memory models stand to real machines.
std::string realism(const ProtocolReview& protocol);
std::string omissions(const PatchReview& patch);
/// The findings that are new or fixed, and what does the work of what is gone.
std::string news(const PatchReview& patch);

// These give words, for such a line.
std::string before_and_after(const std::string& before, const std::string& after);
std::string needs_change(const Comparison& comparison);
/// The races that were compared, and by name those with news.
std::string race_words(const Comparison& comparison);
std::string cost_cell(const std::optional<CallCosts>& costs, std::size_t kind);

bool only_weak_is_violated(const ProtocolReview& protocol);

/// A check whose first finding is new, under the strongest memory model that has one.
struct Evidence {
  std::string title;
  const Result* result = nullptr;
};
std::vector<Evidence> evidence_in(const ProtocolReview& protocol);

}  // namespace flushproof::report
