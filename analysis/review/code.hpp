// Compares the compiled code of before and after.
#pragma once

#include <map>
#include <set>
#include <string>

#include "ir/program.hpp"
#include "run/profile.hpp"

namespace flushproof::analysis {

/// Equal in all but line numbers, so that a search of one is a search of the other.
bool have_same_steps(const Program& a, const Program& b);
bool is_same_step(const Instruction& a, const Instruction& b);
bool have_same_locals(const Program& a, const Program& b);

/// The user's functions that differ, or that only one of them has. A changed macro, type or
/// initialiser counts where it is used.
std::set<std::string> changed_functions(const Program& a, const Program& b);

/// What the instructions of one source line did.
struct LineCode {
  bool some_ran = false;
  /// Some comparison or branch was reached only with one outcome, or not at all.
  bool is_one_sided = false;
  /// The other version's function has not as many lines with this code.
  bool differs = false;
  bool function_differs = false;
};

/// By file, then by line. Lines that give no instruction are not there.
using CodeLines = std::map<std::string, std::map<unsigned, LineCode>>;

/// Those whose code the other program's function has not as many of.
std::set<Location> differing_lines(const Program& program, const Program& other);

CodeLines code_lines(const Program& program, const props::Executed& executed, const Program& other);

}  // namespace flushproof::analysis
