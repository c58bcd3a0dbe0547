#include "run/reduction/privacy.hpp"

#include <algorithm>
#include <flushproof/memory/cells.hpp>

namespace flushproof::props {

/// Visits every cell of `at`, even after one has said no.
template <class Visit>
bool Privacy::all_cells(const Extent& at, const Visit& visit) {
  if (in_pool(at.address)) return false;  // walkers read pages, and frees change them
  // A local begins and ends as a whole, which counts as writing it.
  if (in_stack(at.address)) return visit(StackSlot::of(at.address).address());
  const Address first = word_of(at.address);
  const Address last = word_of(at.address + at.size - 1);
  const bool rest = first == last || visit(last);
  return visit(first) && rest;
}

bool Privacy::is_private(Cpu cpu, const Hart<Concrete>& hart, const Access& access,
                         std::span<const Address> locks) {
  const Context context = context_of(hart);
  Locks held = 0;
  for (const Address lock : locks) held |= bit_of(lock);
  return all_cells(access.at, [&](Address word) {
    Cell& cell = record(word, cpu, context, access.writes, held, 0);
    // Of the two claims, a lock's is the less likely to break.
    if (!claim_guard(cell, held, access.writes)) {
      if (has_rival(cell, 1UL << cpu, context, access.writes)) return false;
      cell.claims.alone[access.writes ? 1 : 0][context] |= 1UL << cpu;
    }
    claims_.make(word);
    return true;
  });
}

bool Privacy::is_proper_lock(Cpu cpu, const Hart<Concrete>& hart, const Extent& lock) {
  const Locks bit = bit_of(lock.address);
  return all_cells(lock, [&](Address word) {
    record(word, cpu, context_of(hart), true, 0, bit);
    return rely_on(bit);
  });
}

bool Privacy::is_unobserved(Cpu cpu, const Extent& at, bool writes,
                            std::span<const Address> locks) {
  bool unobserved = true;
  for (Address word = word_of(at.address); word < at.address + at.size; word += word_size) {
    Use& use = use_of(cpu, at, word, writes, locks);
    const bool alone = is_alone(use, uses_[word]);
    if (alone) claims_.make(word);
    use.is_claimed = use.is_claimed || alone;
    unobserved = unobserved && alone;
  }
  return unobserved;
}

void Privacy::note_use(Cpu cpu, const Extent& at, bool writes, std::span<const Address> locks) {
  for (Address word = word_of(at.address); word < at.address + at.size; word += word_size)
    use_of(cpu, at, word, writes, locks);
}

Privacy::Use& Privacy::use_of(Cpu cpu, const Extent& at, Address word, bool writes,
                              std::span<const Address> locks) {
  std::vector<Use>& all = uses_[word];
  Locks held = 0;
  for (const Address lock : locks) held |= bit_of(lock);
  const auto known = std::ranges::find_if(all, [&](const Use& other) {
    return other.cpu == cpu && other.at == at && other.writes == writes && other.held == held;
  });
  if (known != all.end()) return *known;
  all.push_back({cpu, at, writes, held});
  for (Use& other : all) {
    if (!other.is_claimed || is_alone(other, all)) continue;
    other.is_claimed = false;
    has_short_cut_ ? claims_.refute_all() : claims_.refute(word);
  }
  return all.back();
}

bool Privacy::is_alone(const Use& use, const std::vector<Use>& all) {
  Locks needed = 0;
  for (const Use& other : all) {
    if (other.cpu == use.cpu || !(other.writes || use.writes) || !other.at.overlaps(use.at))
      continue;
    const Locks common = other.held & use.held & ~improper_;
    if (common == 0) return false;
    needed |= common & -common;
  }
  relied_on_ |= needed;
  return true;
}

Privacy::Context Privacy::context_of(const Hart<Concrete>& hart) {
  if (hart.in_firmware) return firmware;
  if (hart.in_ipi) return ipi;
  return hart.irqs_off ? masked_task : task;
}

Privacy::Locks Privacy::bit_of(Address lock) {
  if (in_pool(lock)) return 0;
  const auto index = static_cast<std::size_t>(std::ranges::find(locks_, lock) - locks_.begin());
  if (index == std::numeric_limits<Locks>::digits) return 0;
  if (index == locks_.size()) locks_.push_back(lock);
  return 1UL << index;
}

Privacy::Cell& Privacy::record(Address word, Cpu cpu, Context context, bool writes, Locks held,
                               Locks is_lock) {
  Cell& cell = cells_[word];
  std::uint64_t& seen = cell.seen[writes ? 1 : 0][context];
  const auto known = [&] { return std::tuple{seen, cell.guards, cell.locks, cell.is_data}; };
  const auto before = known();
  seen |= 1UL << cpu;
  if (writes) cell.guards[0] &= held;
  cell.guards[1] &= held;
  cell.locks |= is_lock;
  cell.is_data = cell.is_data || is_lock == 0;
  if (known() == before) return cell;
  if (cell.is_data) improper_ |= cell.locks;
  if ((relied_on_ & improper_) != 0) claims_.refute_all();
  if (is_refuted(cell)) {
    cell.claims = {};
    claims_.refute(word);
  }
  return cell;
}

bool Privacy::rely_on(Locks locks) {
  if (locks == 0 || (locks & improper_) != 0) return false;
  relied_on_ |= locks;
  return true;
}

bool Privacy::claim_guard(Cell& cell, Locks held, bool writes) {
  const Locks guards = cell.guards[writes ? 1 : 0] & held & ~improper_;
  cell.claims.guards[writes ? 1 : 0] |= guards & -guards;
  return rely_on(guards & -guards);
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

bool Privacy::is_refuted(const Cell& cell) {
  for (std::size_t kind = 0; kind < 2; ++kind) {
    if ((cell.claims.guards[kind] & ~cell.guards[kind]) != 0) return true;
    for (std::size_t context = 0; context < contexts; ++context) {
      for (std::uint64_t cpus = cell.claims.alone[kind][context]; cpus != 0; cpus &= cpus - 1) {
        if (has_rival(cell, cpus & -cpus, context, kind == 1)) return true;
      }
    }
  }
  return false;
}

void Privacy::withdraw_claims() {
  for (auto& row : cells_) row.second.claims = {};
  for (auto& row : uses_) {
    for (Use& use : row.second) use.is_claimed = false;
  }
  relied_on_ = 0;
  has_short_cut_ = false;
  claims_.withdraw();
}

}  // namespace flushproof::props
