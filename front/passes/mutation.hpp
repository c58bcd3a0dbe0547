// Takes one source line's barrier or flush out of a compiled Program, or puts a barrier in.
#pragma once

#include <flushproof/core/architecture.hpp>
#include <vector>

#include "ir/program.hpp"
#include "ir/removal.hpp"

namespace flushproof::front {

/// Everything that can be removed, by file and line. What flushproof's own headers do counts at
/// the line that calls them.
std::vector<Removal> removals_in(const Program& program, Arch arch, bool with_built_in = false);

struct Guard {
  Safeguard what = Safeguard::barrier;
  const Instruction* primitive = nullptr;
};

/// What one instruction has that can be removed: itself, or within flushproof's own headers.
std::vector<Guard> guards_of(const Program& program, Arch arch, const Instruction& instruction);

/// The same removal for each line that leads to it, if there are several.
std::vector<Removal> by_caller(const Program& program, const Removal& removal);

/// The result has one more cover, the last: a run hits it where the removal makes a difference.
Program without(const Program& program, Arch arch, const Removal& removal);

/// With a barrier just before or after one instruction.
Program with_barrier(Program program, std::uint32_t function, std::uint32_t pc, Barrier barrier,
                     bool is_after);

}  // namespace flushproof::front
