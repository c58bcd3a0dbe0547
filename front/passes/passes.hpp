// The passes that finish a Program. None changes what it does.
#pragma once

#include "ir/program.hpp"

namespace flushproof::front {

/// Sets Local::escapes.
void find_escaping_locals(Program& program);

/// Sets Instruction::live. Forgetting the other registers is what keeps searches small.
void find_live_registers(Program& program);

/// Lists the covers that the entry points can reach, and refuses reachable code that was not
/// understood. It needs the live registers.
void find_reachable_code(Program& program);

}  // namespace flushproof::front
