// A counterexample on a page.
#pragma once

#include "report/html/markup.hpp"
#include "report/trace/story.hpp"

namespace flushproof::report {

/// The diagnosis, and the rows of the text report in a lane per CPU. The ids of its rows begin
/// with `anchor`, which no other trace on the page may have.
Html trace_html(const Result& result, const TextStyle& style, const std::string& anchor);
/// Some of its findings, each a line that opens to its trace.
Html findings_html(const Result& result, std::span<const Finding> findings, const TextStyle& style,
                   const std::string& anchor);

/// What one CPU holds: its mode and root, caches, store buffer and pending requests.
Html cpu_state_html(const Machine<>& machine, Cpu cpu, const Names& names);

}  // namespace flushproof::report
