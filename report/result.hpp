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
  /// With the lists of files, stand-ins and assumptions.
  bool verbose = false;
};

/// "stale-tlb in the race R: promised at F:1, used from F:2; F:4 passes F:3".
std::string finding_words(const Finding& finding);
/// All but the first, each with the command that shows it; and whether that is all.
std::string other_findings(const Result& result, const TextStyle& style);
/// What a result with a baseline begins with.
std::string acceptance_words(const Result& result);
/// What follows the command to see the violation in one race again.
std::vector<std::string> check_arguments(const Result& result, const std::string& race);

/// Sentences on why the scenario checks nothing, each with what to add.
std::vector<std::string> vacuity(const Result& result);

/// "riscv-icache, late-mask, 2 CPUs, sc".
std::string configuration(const Result& result);

/// Without its indentation, and cut if it is very long. Empty if it is not known.
std::string source_line(const Result& result, const Location& where);

/// "Linux 7.3.8, small config", or the name of the file of --config.
std::string kernel_words(const Result& result);

/// Sentences on what a search that has found nothing has proved, and on what hardware.
std::string what_holds(const Result& result);

/// What is trusted. In full: the files read, and the functions in them that the scenario replaces.
std::string tree_scope(const Result& result, bool in_full);

/// Paragraphs on what a verdict of no violation does not say about the tree.
std::string tree_gaps(const Result& result, bool in_full);

/// Paragraphs on the assumptions, the memory model and the tree.
std::string scope(const Result& result, const TextStyle& style);

std::string as_text(const Result& result, const TextStyle& style = {});

}  // namespace flushproof::report
