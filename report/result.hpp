// One check, as text.
#pragma once

#include <string>

#include "analysis/results/check.hpp"

namespace flushproof::report {

/// What the alternatives come to, in a few sentences. Empty if there are none.
std::string dependence(const Result& result);

/// The barriers that remove the violation, in a sentence or two. Empty if none is known.
std::string repair(const Result& result);

struct TextStyle {
  /// How the user calls flushproof.
  std::string command = "flushproof";
  bool full_trace = false;
};

/// "riscv-icache, late-mask, 2 CPUs, sc".
std::string configuration(const Result& result);

/// Without its indentation, and cut if it is very long. Empty if it is not known.
std::string source_line(const Result& result, const Location& where);

/// "Linux 7.3.8, small config", or the name of the file of --config.
std::string kernel_words(const Result& result);

/// The files read, and the functions in them that the scenario replaces.
std::string tree_scope(const Result& result);

/// Paragraphs on what a verdict of no violation does not say about the tree.
std::string tree_gaps(const Result& result);

std::string as_text(const Result& result, const TextStyle& style = {});

}  // namespace flushproof::report
