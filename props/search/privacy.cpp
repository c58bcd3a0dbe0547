#include "props/search/privacy.hpp"

#include <flushproof/cells.hpp>

namespace flushproof::props {

bool Privacy::is_private(Cpu cpu, const Hart<Concrete>& hart, const Access& access) {
  const Extent& at = access.at;
  if (in_pool(at.address)) return false;  // walkers read pages, and frees change them

  Context context = hart.irqs_off ? masked_task : task;
  if (hart.in_ipi) context = ipi;
  if (hart.in_firmware) context = firmware;
  // A local begins and ends as a whole, which counts as writing it.
  if (in_stack(at.address))
    return use(StackSlot::of(at.address).address(), cpu, context, access.writes);

  const Address first = word_of(at.address);
  const Address last = word_of(at.address + at.size - 1);
  const bool rest = first == last || use(last, cpu, context, access.writes);
  return use(first, cpu, context, access.writes) && rest;
}

bool Privacy::use(Address key, Cpu cpu, Context context, bool writes) {
  Cell& cell = cells_[key];
  const std::uint64_t bit = 1UL << cpu;
  const std::size_t kind = writes ? 1 : 0;
  if ((cell.seen[kind][context] & bit) == 0) {
    cell.seen[kind][context] |= bit;
    claim_broken_ = claim_broken_ || any_claim_has_rival(cell);
  }
  if (has_rival(cell, bit, context, writes)) return false;
  cell.claimed[kind][context] |= bit;
  return true;
}

bool Privacy::has_rival(const Cell& cell, std::uint64_t cpu_bit, std::size_t context, bool writes) {
  for (std::size_t other = 0; other < contexts; ++other) {
    const bool interrupts =
        (other == ipi && context == task) || (other == firmware && context != firmware);
    const std::uint64_t users = cell.seen[1][other] | (writes ? cell.seen[0][other] : 0);
    if ((interrupts ? users : users & ~cpu_bit) != 0) return true;
  }
  return false;
}

bool Privacy::any_claim_has_rival(const Cell& cell) {
  for (std::size_t kind = 0; kind < 2; ++kind) {
    for (std::size_t context = 0; context < contexts; ++context) {
      for (std::uint64_t cpus = cell.claimed[kind][context]; cpus != 0; cpus &= cpus - 1) {
        if (has_rival(cell, cpus & -cpus, context, kind == 1)) return true;
      }
    }
  }
  return false;
}

void Privacy::withdraw_claims() {
  for (auto& row : cells_) row.second.claimed = {};
  claim_broken_ = false;
}

}  // namespace flushproof::props
