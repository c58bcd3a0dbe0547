// Where a local of an inner block begins and ends. Unoptimised code has no markers for that, so it
// is worked out from the scopes of the debug information.
#pragma once

#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/Instructions.h>

#include <optional>
#include <vector>

namespace flushproof::front {

/// Each happens just before its instruction. An end may also be met where it has not begun.
struct Lifetime {
  const llvm::Instruction* begin = nullptr;
  std::vector<const llvm::Instruction*> ends{};
};

/// Nothing if it lives as long as its function: it is declared at the top, or can be jumped over.
std::optional<Lifetime> lifetime_of(const llvm::AllocaInst& local,
                                    const llvm::DbgVariableRecord& declaration);

}  // namespace flushproof::front
