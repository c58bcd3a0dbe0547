// Preserved program order: when something that a hart issues has to wait for an earlier item of its
// window. All three architectures are multi-copy atomic, so these tables are all that tells their
// memory models apart. Each row has its name in the manual.
//
// An address or a branch that depends on a late read holds up the hart itself, and so every later
// store. Later loads get round that, and round the hart's wait for anything else, in past.hpp.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "flushproof/core/state.hpp"
#include "flushproof/memory/cells.hpp"

namespace flushproof {

enum class Overlap : std::uint8_t {
  none,
  shadowed,  ///< they share bytes, but stores in between write all of those
  direct,
};

/// `a` comes before `b` in the program.
struct Rule {
  std::string_view name;
  bool (*orders)(const Buffered& a, const Buffered& b, Overlap bytes);
};

namespace ppo {

using Item = const Buffered&;
using Kind = Buffered::Kind;

inline bool is(Item item, Kinds kinds) { return (item.counts_as & kinds) != 0; }
inline bool feeds(Item b, Overlap bytes) {
  return b.kind == Kind::load && bytes == Overlap::direct;
}

inline bool write_to_same_bytes(Item, Item b, Overlap bytes) {
  return b.is_write() && bytes != Overlap::none;
}
inline bool read_of_same_bytes(Item a, Item b, Overlap bytes) {
  return a.kind == Kind::load && feeds(b, bytes);
}
inline bool read_of_atomic(Item a, Item b, Overlap bytes) {
  return a.kind == Kind::atomic && feeds(b, bytes);
}
inline bool read_of_conditional(Item a, Item b, Overlap bytes) {
  return a.kind == Kind::store && a.is_named && feeds(b, bytes);
}
inline bool acquire_of_atomic(Item a, Item b, Overlap bytes) {
  return a.kind == Kind::load && a.is_paired && b.acquires && bytes != Overlap::none;
}
inline bool fenced(Item a, Item b, Overlap) { return is(b, a.sets.after_either()); }
inline bool after_acquire(Item a, Item b, Overlap) {
  return a.acquires && is(b, counts::memory | counts::note);
}
inline bool walk_after_acquire(Item a, Item b, Overlap) {
  return a.acquires && is(b, counts::walk);
}
inline bool before_release(Item a, Item b, Overlap) { return b.releases && is(a, counts::memory); }
inline bool release_then_acquire(Item a, Item b, Overlap) {
  return a.is_rcsc && a.releases && b.is_rcsc && b.acquires;
}
inline bool data_dependency(Item a, Item b, Overlap) {
  return a.is_named && std::ranges::binary_search(b.needs, a.name);
}
inline bool dependency_through_store(Item a, Item b, Overlap bytes) {
  return a.is_write() && !a.needs.empty() && feeds(b, bytes);
}
inline bool after_read(Item a, Item b, Overlap) {
  return is(a, counts::read) && is(b, counts::memory);
}
inline bool write_after_write(Item a, Item b, Overlap) {
  return is(a, counts::write) && is(b, counts::write);
}

inline bool reserves_part_of_store(Item a, Item b, Overlap bytes) {
  return a.is_write() && b.is_paired && feeds(b, bytes) && !a.at.contains(b.at.address, b.at.size);
}
inline bool fence_after_table_read(Item a, Item b, Overlap) {
  return b.kind == Kind::table_fence && a.is_read() && in_pool(a.at.address);
}
inline bool walk_after_table_store(Item a, Item b, Overlap) {
  return b.kind == Kind::translation && a.is_write() && in_pool(a.at.address);
}
inline bool fetch_after_read(Item a, Item b, Overlap) {
  return b.kind == Kind::fetch_fence && a.is_guess();
}
inline bool read_of_ending_object(Item a, Item b, Overlap) {
  return b.kind == Kind::end_of_life && a.is_named && a.at.overlaps(b.at);
}
inline bool after_ghost(Item a, Item b, Overlap) {
  const bool is_due = a.needs.empty() && is(b, counts::memory | counts::note);
  return a.is_ghost && (is_due || (b.is_ghost && b.is_write()));
}

}  // namespace ppo

/// The RISC-V unprivileged manual, "Preserved Program Order". Rules 9, 11 and 13 are those on
/// addresses and branches, and rule 8 is a case of rule 1.
inline constexpr std::array rvwmo{
    Rule{"1: a store to an overlapping address", ppo::write_to_same_bytes},
    Rule{"2: two loads of one byte", ppo::read_of_same_bytes},
    Rule{"3: a load of what an AMO wrote", ppo::read_of_atomic},
    Rule{"3: a load of what an SC wrote", ppo::read_of_conditional},
    Rule{"4: a FENCE", ppo::fenced},
    Rule{"5: an acquire", ppo::after_acquire},
    Rule{"6: a release", ppo::before_release},
    Rule{"7: both are RCsc", ppo::release_then_acquire},
    Rule{"10: a data dependency", ppo::data_dependency},
    Rule{"12: a dependency through a store", ppo::dependency_through_store},
    Rule{"R7: a walk is a load", ppo::walk_after_acquire},
    Rule{"R7: SFENCE.VMA orders what the hart has seen of the tables", ppo::fence_after_table_read},
    Rule{"R15: FENCE.I orders loads before fetches", ppo::fetch_after_read},
};

/// Arm's formal model, aarch64hwreqs.cat. `addr`, `ctrl` and their `pick` forms are on addresses
/// and branches, and IFB-ob orders only loads.
inline constexpr std::array armv8{
    Rule{"lmws; aob: rmw", ppo::write_to_same_bytes},
    Rule{"Exp-haz-ob", ppo::read_of_same_bytes},
    Rule{"dob: data; pob: pick-data-dep", ppo::data_dependency},
    Rule{"dob: data; lmrs", ppo::dependency_through_store},
    Rule{"dtrm: an atomic's write is made from its read", ppo::read_of_atomic},
    Rule{"aob: rmw; lmrs; [A | Q]", ppo::acquire_of_atomic},
    Rule{"bob: DMB; DSB-ob", ppo::fenced},
    Rule{"bob: [A | Q]; po", ppo::after_acquire},
    Rule{"bob: po; [L]", ppo::before_release},
    Rule{"bob: [L]; po; [A]", ppo::release_then_acquire},
};

/// Intel's SDM 3A, "Memory Ordering in P6 and More Recent Processor Families". A locked instruction
/// is an access between two full barriers. RISC-V's Ztso is these on top of RVWMO.
inline constexpr std::array x86_tso{
    Rule{"nothing is reordered with an older read", ppo::after_read},
    Rule{"writes are not reordered with other writes", ppo::write_after_write},
    Rule{"nothing passes MFENCE or a locked instruction", ppo::fenced},
    Rule{"R3: a new entry needs no fence", ppo::walk_after_table_store},
};

/// What the model itself needs, whatever the hardware.
inline constexpr std::array own_rules{
    Rule{"a reservation is on one store's bytes", ppo::reserves_part_of_store},
    Rule{"an object outlives its hart's reads of it", ppo::read_of_ending_object},
    Rule{"a ghost is written as soon as it may be", ppo::after_ghost},
};

inline bool is_ordered(const Buffered& a, const Buffered& b, Overlap bytes, MemoryModel memory,
                       Arch arch) {
  const auto by = [&](std::span<const Rule> table) {
    return std::ranges::any_of(table, [&](const Rule& rule) { return rule.orders(a, b, bytes); });
  };
  // x86 borrows RVWMO's, of which its own leave only those on the same bytes to matter.
  return (memory == MemoryModel::tso && by(x86_tso)) || by(own_rules) ||
         (arch == Arch::arm64 ? by(armv8) : by(rvwmo));
}

/// The place of the latest item in `earlier` that `later` has to wait for.
inline std::optional<std::size_t> held_by(std::span<const Buffered> earlier, const Buffered& later,
                                          MemoryModel memory, Arch arch) {
  const bool is_access = later.is_read() || later.is_write();
  std::uint64_t unwritten = low_bits(bits_in(later.at));
  for (std::size_t place = earlier.size(); place-- > 0;) {
    const Buffered& item = earlier[place];
    const bool is_data = item.kind != Buffered::Kind::code || later.kind == item.kind;
    const std::uint64_t common = is_access && is_data && (item.is_read() || item.is_write())
                                     ? overlay(later.at, 0, item.at, every)
                                     : 0;
    Overlap bytes = common == 0 ? Overlap::none : Overlap::shadowed;
    if ((common & unwritten) != 0) bytes = Overlap::direct;
    if (is_ordered(item, later, bytes, memory, arch)) return place;
    if (item.kind == Buffered::Kind::store) unwritten &= ~common;
  }
  return std::nullopt;
}

}  // namespace flushproof
