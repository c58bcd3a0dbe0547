// What `review` has found, in words.
#pragma once

#include "analysis/results/review.hpp"
#include "report/assumptions.hpp"
#include "report/result.hpp"

namespace flushproof::report {

/// "riscv-icache, Linux 6.12.0, 2 CPUs".
std::string configuration(const ProtocolReview& protocol);
/// "holds", "violated: stale-tlb".
std::string verdict_words(const Result& result);
/// Or "not needed", if its searches were left unfinished.
std::string verdict_words(const Side& side);
/// "holds only with smt-shared-tlb". Empty if it is not known.
std::string needs_words(const Side& side);
/// "2", "0-3", "1+".
std::string range_words(const CostRange& range);
/// "ran", "did not run".
std::string_view hunk_words(const HunkReview& hunk);
// These are clauses.
std::string need_words(const NewNeed& need);
std::string loss_words(const Loss& loss);
/// Why it does not pass, if nothing is new.
std::vector<std::string> doubts(const PatchReview& patch);
/// A few sentences on the patch, the gravest first.
std::string summary(const PatchReview& patch);
/// "a series of 3 patches, of which 1 was not checked".
std::string series_words(const Review& review);
/// What was read, and what limits the verdicts, as lines of text.
std::string fine_print(const Review& review, const ProtocolReview& protocol,
                       const TextStyle& style);
/// The lines to paste in a reply, with the command that reproduces them.
std::string reply(const Review& review, const PatchReview& patch);

std::string as_text(const Review& review, const TextStyle& style = {});
std::string as_json(const Review& review);

}  // namespace flushproof::report
