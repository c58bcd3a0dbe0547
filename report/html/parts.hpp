// What the page of a check and that of a review both show.
#pragma once

#include "report/html/markup.hpp"
#include "report/review.hpp"

namespace flushproof::report {

/// In the colour of good, of bad, or else of an open question.
Html badge(std::string_view words, bool is_good, bool is_bad);
Html verdict_badge(const Result& result);
/// Each race with its badge, behind a line that counts them. Empty if there are none.
Html races_list(const std::vector<std::pair<std::string, Html>>& races);
Html hunk_lines(const HunkReview& hunk);

}  // namespace flushproof::report
