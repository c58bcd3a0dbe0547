// The passes that finish a Program. None changes what it does.
#pragma once

#include "ir/program.hpp"

namespace flushproof::front {

/// Sets Local::escapes.
void find_escaping_locals(Program& program);

/// Sets Instruction::live. Forgetting the other registers is what keeps searches small.
void find_live_registers(Program& program);

/// Lists the covers that the entry points can reach, and refuses reachable code that was not
/// understood. It needs the live registers. A tree has too much that can be reached and never runs,
/// so there it looks at the scenario alone, and leaves refusing to the runs.
void find_reachable_code(Program& program, bool is_for_tree = false);

/// Sets Instruction::loop.
void find_loops(Program& program);

/// Sets Instruction::counts. It needs the live registers.
void find_counters(Program& program);

}  // namespace flushproof::front
