#include "front/lower/lifetime.hpp"

#include <llvm/IR/CFG.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

#include <map>
#include <set>

namespace flushproof::front {
namespace {

using BlockSet = std::set<const llvm::BasicBlock*>;

bool is_in_block(const llvm::Instruction& instruction, const llvm::DIScope* block) {
  const llvm::DILocation* at = instruction.getDebugLoc();
  const llvm::DIScope* scope = at != nullptr ? at->getScope() : nullptr;
  while (scope != nullptr && scope != block) scope = scope->getScope();
  return scope != nullptr;
}

/// Those from whose start one of `needing` can be reached, but not by way of `declaring`.
BlockSet live_at_start(std::vector<const llvm::BasicBlock*> needing,
                       const llvm::BasicBlock* declaring) {
  BlockSet live;
  while (!needing.empty()) {
    const llvm::BasicBlock* block = needing.back();
    needing.pop_back();
    if (block != declaring && live.insert(block).second)
      needing.insert(needing.end(), llvm::pred_begin(block), llvm::pred_end(block));
  }
  return live;
}

}  // namespace

std::optional<Lifetime> lifetime_of(const llvm::AllocaInst& local,
                                    const llvm::DbgVariableRecord& declaration) {
  const llvm::DIScope* scope = declaration.getVariable()->getScope()->getNonLexicalBlockFileScope();
  if (!llvm::isa<llvm::DILexicalBlock>(scope)) return std::nullopt;
  Lifetime lifetime{declaration.getInstruction()};

  // A cleanup function is called outside the block, so any use by name keeps it alive too.
  std::map<const llvm::BasicBlock*, const llvm::Instruction*> last_need;
  std::vector<const llvm::BasicBlock*> needing;
  for (const llvm::Instruction& each : llvm::instructions(*local.getFunction())) {
    const bool is_use = llvm::is_contained(each.operand_values(), &local);
    if (last_need.empty() && &each != lifetime.begin) {
      if (is_use) return std::nullopt;
    } else if (is_use || &each == lifetime.begin || is_in_block(each, scope)) {
      if (last_need.insert_or_assign(each.getParent(), &each).second)
        needing.push_back(each.getParent());
    }
  }
  const llvm::BasicBlock* declaring = lifetime.begin->getParent();
  const BlockSet live = live_at_start(needing, declaring);
  if (live.contains(&local.getFunction()->getEntryBlock())) return std::nullopt;

  std::set<const llvm::Instruction*> ends;
  for (const llvm::BasicBlock& block : *local.getFunction()) {
    if (&block != declaring && !live.contains(&block)) continue;
    const auto is_live = [&](const llvm::BasicBlock* next) { return live.contains(next); };
    if (llvm::none_of(llvm::successors(&block), is_live) && !last_need.at(&block)->isTerminator()) {
      ends.insert(last_need.at(&block)->getNextNode());
      continue;
    }
    if (llvm::isa<llvm::ReturnInst>(block.getTerminator())) ends.insert(block.getTerminator());
    for (const llvm::BasicBlock* next : llvm::successors(&block)) {
      if (!is_live(next)) ends.insert(&next->front());
    }
  }
  lifetime.ends.assign(ends.begin(), ends.end());
  return lifetime;
}

}  // namespace flushproof::front
