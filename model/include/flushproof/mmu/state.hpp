// The part of a machine that translates: pages, roots, and what each hart may have cached.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "flushproof/core/platform.hpp"
#include "flushproof/domain/reflect.hpp"
#include "flushproof/domain/table.hpp"
#include "flushproof/mmu/pte.hpp"

namespace flushproof {

/// Aligned words by address.
template <Domain D>
using Cells = Table<Address, Word<D>>;

/// A value is `claimed` if it was stored to its slot between a task's retire and its promise.
enum class Standing : std::uint8_t { unmarked, claimed, retired, dead };

/// What the kernel has said about something cached. Marks are the checker's notes, not hardware's.
/// A thing with several marks is in its cache once for each.
struct Mark {
  BOOST_HANA_DEFINE_STRUCT(Mark,
      (Standing, standing),
      (std::uint64_t, owner));  // the task that retired it, or the address space it is dead in
};

constexpr Mark retired_by(Cpu task) { return {Standing::retired, task}; }
constexpr Mark claimed_by(Cpu task) { return {Standing::claimed, task}; }
constexpr Mark dead_in(Address space) { return {Standing::dead, space}; }
/// Some task is still to promise it.
constexpr bool is_open(const Mark& mark) {
  return mark.standing == Standing::claimed || mark.standing == Standing::retired;
}

/// The rows for `item` with any mark, which is its last field.
template <class Item, class Holds>
auto with_any_mark(const Table<Item, Holds>& items, Item item) {
  Item last = item;
  item.mark = {};
  last.mark = dead_in(every);
  const auto rows = items.range(item, last);
  return std::span(rows.data(), rows.size() + (is_zero(items.get(last)) ? 0 : 1));
}

/// How far a bare invalidation has got with something cached. It can be used until it is gone.
enum class Fading : std::uint8_t {
  no,
  ordered,   ///< it was out of date at an SFENCE.W.INVAL, so SINVAL.VMA can remove it
  issued,    ///< it goes with the DSB or SFENCE.INVAL.IR
  finished,  ///< the hart's own instructions may use it until their ISB
};

/// A cached PTE: a translation, or a link to a table.
struct Entry {
  BOOST_HANA_DEFINE_STRUCT(Entry,
      (std::uint32_t, level),
      (bool, is_large),       // a translation above level 0
      (bool, is_group),       // it serves all 16 slots that its own is contiguous with
      (bool, is_upper),       // it is of arm64's upper root
      (Address, va),          // the first address that it serves
      (std::uint64_t, asid),  // 0 if it is global
      (Address, target),
      (Rights, rights),
      (std::uint32_t, memory_type),
      // The rest is where it came from. R2: none of that is in the tag.
      (Address, root),
      (Address, slot),
      (bool, root_freed),
      (bool, target_freed),
      (Fading, fading),
      (Cpu, flusher),
      (Mark, mark));

  [[nodiscard]] constexpr bool global() const { return (rights & right::global) != 0; }
  [[nodiscard]] constexpr bool is_leaf() const { return level == 0 || is_large; }
  [[nodiscard]] constexpr bool is_kernels() const { return (rights & right::kernel_only) != 0; }
  /// The kernel is taken to use those at any time.
  [[nodiscard]] constexpr bool counts_in_kernel() const { return global() || is_kernels(); }
  [[nodiscard]] constexpr std::uint64_t size() const {
    return (is_group ? group_size : 1) << level_shift(level);
  }
  [[nodiscard]] constexpr Extent range() const { return {va, size()}; }
  [[nodiscard]] constexpr bool spans(Address address) const { return address - va < size(); }
  [[nodiscard]] constexpr Entry marked(Mark with) const {
    Entry copy = *this;
    copy.mark = with;
    return copy;
  }
};

/// R16: whether an IC would only fetch the old code again.
enum class Cleaning : std::uint8_t { done, due, issued };

/// Instructions that a physical page no longer holds.
struct OldCode {
  BOOST_HANA_DEFINE_STRUCT(OldCode,
      (Address, page),
      (Mark, mark),
      (Fading, fading),
      (Cleaning, cleaning),
      (std::uint64_t, cleaners));  // a bit for each CPU whose DC awaits its DSB
};

/// A translation that an instruction has made, and whose access is not over (R8).
struct Use {
  BOOST_HANA_DEFINE_STRUCT(Use,
      (Address, va),
      (Rights, right),
      (std::uint32_t, how),
      (Address, result),  // as op::Translate gave it
      (bool, is_open));  // the access has not even been issued
};

/// R6: a root and an ASID that stood in the registers together, since the last ISB.
struct StagedRoot {
  BOOST_HANA_DEFINE_STRUCT(StagedRoot,
      (Address, root),
      (std::uint64_t, asid),
      (bool, is_latest));
};

/// One hart's translation registers, and all that it may have cached.
template <Domain D>
struct Mmu {
  BOOST_HANA_DEFINE_STRUCT(Mmu,
      (Word<D>, root),  // 0 is the empty root
      (Word<D>, asid),
      (Set<D, Entry>, tlb),
      (Set<D, Entry>, walk_cache),
      (Set<D, OldCode>, icache),
      (Set<D, StagedRoot>, staged),
      (Word<D>, upper_root),
      (Set<D, Address>, former_upper_roots),  // since the last ISB
      (Set<D, Entry>, holes),                 // R3: invalid entries that are valid by now
      (Set<D, Use>, uses));
};

struct Page {
  BOOST_HANA_DEFINE_STRUCT(Page,
      (Address, address),
      (bool, is_table));
};

struct FreePage {
  BOOST_HANA_DEFINE_STRUCT(FreePage,
      (Page, page),
      (std::uint32_t, depth));  // on the free list: 0 is handed out next
};

/// Pages and page tables.
template <Domain D>
struct Pool {
  BOOST_HANA_DEFINE_STRUCT(Pool,
      (Cells<D>, cells),
      (Set<D, Page>, live),
      (Set<D, FreePage>, freed),
      (Word<D>, created),
      (Set<D, Extent>, large),
      (Word<D>, created_large),
      (Set<D, Extent>, released));  // large and static pages that were freed: none is reused
};

/// A mark on the value that a slot holds now. Entries filled from it inherit the mark.
struct SlotMark {
  BOOST_HANA_DEFINE_STRUCT(SlotMark,
      (Address, slot),
      (Address, root),
      (Address, va),
      (std::uint64_t, size),  // of those entries
      (Mark, mark));

  [[nodiscard]] constexpr bool is_on(const Entry& entry) const {
    return slot == entry.slot && va == entry.va && size == entry.size() && entry.is_leaf();
  }
};

/// How much of the walk cache an invalidation removes.
enum class Links : std::uint8_t { none, for_address, all };

/// What only some instructions say of an invalidation. All 0 is one address, at any level.
struct Reach {
  BOOST_HANA_DEFINE_STRUCT(Reach,
      (std::uint32_t, further),       // addresses after the first
      (std::uint32_t, stride_level),  // they are a slot of this level apart
      (std::uint32_t, hint),          // 1 + the level of the leaves; `no_level` for another granule
      (bool, is_upper),
      (bool, is_bare),    // the barriers that finish it are not included
      (Address, page));  // of an IC by address

  static constexpr std::uint32_t no_level = max_levels + 1;
};

/// A row of R5's table.
struct Invalidation {
  BOOST_HANA_DEFINE_STRUCT(Invalidation,
      (std::uint64_t, asid),  // or `every`
      (Address, va),          // or `every`
      (bool, globals),
      (Links, links),
      (Reach, reach));
};

enum class Cache : std::uint8_t { tlb, icache };

/// R8: an invalidation on its way to one CPU.
struct Broadcast {
  BOOST_HANA_DEFINE_STRUCT(Broadcast,
      (Cpu, target),
      (Cpu, issuer),
      (Cache, cache),
      (Invalidation, scope));
};

/// R7: a buffered store to a page, which sfence.vma has shown to its own hart's walker.
struct ShownStore {
  BOOST_HANA_DEFINE_STRUCT(ShownStore,
      (Cpu, cpu),
      (std::uint32_t, rank),  // among that CPU's, oldest first
      (Extent, at),
      (std::uint64_t, value),
      (std::uint64_t, asid),  // of the walks that see it, or `every`
      (SlotMark, mark));  // on `value`: it is listed once unmarked, and once for each
};

/// R15: code that memory still holds, as its replacement is buffered.
struct UnreplacedCode {
  BOOST_HANA_DEFINE_STRUCT(UnreplacedCode,
      (Cpu, writer),
      (OldCode, code));
};

template <Domain D>
struct Paging {
  BOOST_HANA_DEFINE_STRUCT(Paging,
      (Pool<D>, pool),
      (std::vector<Mmu<D>>, mmus),
      (Set<D, Broadcast>, broadcasts),
      (Set<D, SlotMark>, slot_marks),
      (Set<D, Address>, dangling),  // slots whose target was freed while they pointed at it
      (Set<D, Address>, watched),   // the addresses that were mapped or retired, in full
      // All that walks and fetches can tell of the harts' windows.
      (Set<D, ShownStore>, shown),
      (Set<D, UnreplacedCode>, unreplaced));
};

}  // namespace flushproof
