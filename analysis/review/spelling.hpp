// Compiled code as text that does not depend on addresses, so that two programs can be compared.
#pragma once

#include <functional>
#include <set>
#include <string>

#include "ir/program.hpp"

namespace flushproof::analysis {

/// Registers and jump targets are numbered through the function, so they can be left out.
std::string spelling(const Program& program, const Instruction& instruction, bool numbered);

/// The names of the wanted functions that differ, or that only one program has.
std::set<std::string> spelt_differently(const Program& a, const Program& b,
                                        const std::function<bool(const Function&)>& is_wanted);

}  // namespace flushproof::analysis
