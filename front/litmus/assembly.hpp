// RISC-V's registers and instructions.
#pragma once

#include "front/litmus/scanner.hpp"
#include "front/litmus/syntax.hpp"

namespace flushproof::front::litmus {

/// x0 to x31, or a name from the ABI.
Register read_register(Scanner& scanner);

/// Reads the operands, `mnemonic` having just been taken.
Statement read_instruction(Scanner& scanner, std::string_view mnemonic);

}  // namespace flushproof::front::litmus
