// A result as one self-contained page.
#pragma once

#include <string>
#include <string_view>

#include "report/review.hpp"

namespace flushproof::report {

/// Tells a page of ours from a user's file.
inline constexpr std::string_view page_first_line = "<!DOCTYPE html><!-- flushproof -->";

/// `diff` is what a variant or patch changed.
std::string as_html(const Result& result, const std::vector<HunkReview>& diff,
                    const TextStyle& style = {});
std::string as_html(const Review& review, const TextStyle& style = {});

}  // namespace flushproof::report
