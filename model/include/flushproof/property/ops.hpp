// The operations by which a kernel says what counts as wrong. Their rules are in promise.hpp.
#pragma once

#include "flushproof/mmu/ops.hpp"

namespace flushproof::op {

FLUSHPROOF_OP(Retire, (Address, root), (Address, va));
constexpr Traits traits(const Retire&, const Context&) {
  return on_translation(touches::tables_and_mmus, Buffering::orders);
}

/// A promise for root 0 is for every address space.
FLUSHPROOF_OP(Promise, (Address, root));
constexpr Traits traits(const Promise&, const Context&) {
  return on_translation(touches::tables_and_mmus, Buffering::note);
}

}  // namespace flushproof::op
