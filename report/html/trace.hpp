// A counterexample on a page.
#pragma once

#include "report/html/markup.hpp"
#include "report/trace/story.hpp"

namespace flushproof::report {

/// The diagnosis, and the rows of the text report in a lane per CPU.
Html trace_html(const Result& result, const TextStyle& style);

/// What one CPU holds: its mode and root, caches, store buffer and pending requests.
Html cpu_state_html(const Machine<>& machine, Cpu cpu, const Names& names);

}  // namespace flushproof::report
