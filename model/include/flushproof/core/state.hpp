// All that a machine remembers. The rules that change it are in the other headers.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "flushproof/core/address_map.hpp"
#include "flushproof/core/platform.hpp"
#include "flushproof/domain/reflect.hpp"
#include "flushproof/domain/table.hpp"
#include "flushproof/mmu/pte.hpp"

namespace flushproof {

/// Aligned words by address.
template <Domain D>
using Cells = Table<Address, Word<D>>;

/// Variables. Pages are in the Pool.
template <Domain D>
struct Memory {
  BOOST_HANA_DEFINE_STRUCT(Memory,
      (Cells<D>, cells),
      (Set<D, Extent>, locals));  // the live ones that another CPU might reach
};

template <Domain D>
struct Hart {
  BOOST_HANA_DEFINE_STRUCT(Hart,
      (Bool<D>, user),      // its task is in user mode, whether or not a handler interrupts it
      (Word<D>, space),     // the root of the address space that it runs there
      (Bool<D>, irqs_off),  // the task's mask: handlers always run with IRQs off
      (Word<D>, preempt_count),
      (Bool<D>, in_ipi),
      (Bool<D>, in_firmware));
};

enum class Standing : std::uint8_t { unmarked, retired, dead };

/// What the kernel has said about something cached. Marks are the checker's notes, not hardware's.
/// A thing with several marks is in its cache once for each.
struct Mark {
  BOOST_HANA_DEFINE_STRUCT(Mark,
      (Standing, standing),
      (std::uint64_t, owner));  // the task that retired it, or the address space it is dead in
};

constexpr Mark retired_by(Cpu task) { return {Standing::retired, task}; }
constexpr Mark dead_in(Address space) { return {Standing::dead, space}; }

/// A cached PTE: a translation at level 0, and above that a link to a table.
struct Entry {
  BOOST_HANA_DEFINE_STRUCT(Entry,
      (std::uint32_t, level),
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
      (Mark, mark));

  [[nodiscard]] constexpr bool global() const { return (rights & right::global) != 0; }
  [[nodiscard]] constexpr bool spans(Address address) const {
    return address >> level_shift(level) == va >> level_shift(level);
  }
  [[nodiscard]] constexpr Entry marked(Mark with) const {
    Entry copy = *this;
    copy.mark = with;
    return copy;
  }
};

/// Instructions that a physical page no longer holds.
struct OldCode {
  BOOST_HANA_DEFINE_STRUCT(OldCode,
      (Address, page),
      (Mark, mark));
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
      (Set<D, StagedRoot>, staged));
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
      (Word<D>, created));
};

/// A mark on the value that a slot holds now. Entries filled from it inherit the mark.
struct SlotMark {
  BOOST_HANA_DEFINE_STRUCT(SlotMark,
      (Address, slot),
      (Address, root),
      (Address, va),
      (Mark, mark));
};

/// How much of the walk cache an invalidation removes.
enum class Links : std::uint8_t { none, for_address, all };

/// A row of R5's table.
struct Invalidation {
  BOOST_HANA_DEFINE_STRUCT(Invalidation,
      (std::uint64_t, asid),  // or `every`
      (Address, va),          // or `every`
      (bool, globals),
      (Links, links));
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

template <Domain D>
struct Paging {
  BOOST_HANA_DEFINE_STRUCT(Paging,
      (Pool<D>, pool),
      (std::vector<Mmu<D>>, mmus),
      (Set<D, Broadcast>, broadcasts),
      (Set<D, SlotMark>, slot_marks),
      (Set<D, Address>, dangling),  // slots whose target was freed while they pointed at it
      (Set<D, Address>, watched));  // the addresses that set-up mapped, in full
};

enum class Delivery : std::uint8_t {
  bare,
  posted,    ///< the sender can wait until its handler has begun
  awaited,   ///< the sender can wait until its handler has returned
  queued,    ///< nobody waits, but its handler begins with a full barrier, as those two do (R18)
  callback,  ///< call_rcu()'s: its sender is the grace period that it waits for
};

/// R18, R19: a request that another CPU run a function.
struct Call {
  BOOST_HANA_DEFINE_STRUCT(Call,
      (Cpu, target),
      (Level, level),  // of the handler
      (Cpu, sender),
      (Level, sender_level),
      (Address, function),
      (std::uint64_t, argument),
      (Delivery, delivery),
      (std::uint32_t, copy));  // tells equal requests apart: each one runs
};

/// R21: a reader that a grace period still waits for.
struct Holdout {
  BOOST_HANA_DEFINE_STRUCT(Holdout,
      (Cpu, waiter),
      (Cpu, reader));
};

template <Domain D>
struct Requests {
  BOOST_HANA_DEFINE_STRUCT(Requests,
      (Set<D, Call>, pending),
      (Set<D, Call>, running),  // the awaited ones only
      (Set<D, Holdout>, holdouts));
};

/// Something that a hart has issued, and that the others can't see yet.
struct Buffered {
  enum class Kind : std::uint8_t {
    store,
    code,            ///< a store of new code to the page `at`
    write_barrier,   ///< later stores wait for the earlier ones
    device_barrier,  ///< so do later requests
    request,         ///< `call`, held back by earlier stores
    ack,             ///< `call.sender` waits until the earlier stores are out
  };

  BOOST_HANA_DEFINE_STRUCT(Buffered,
      (Kind, kind),
      (Extent, at),
      (std::uint64_t, value),
      (bool, releases),  // it waits for all earlier stores
      (Call, call),
      (Set<Concrete, SlotMark>, slot_marks),  // on `value`, for when it reaches its slot
      (Set<Concrete, OldCode>, old_code));  // what a fetch still finds in memory

  [[nodiscard]] bool is_write() const { return kind == Kind::store || kind == Kind::code; }
};

/// A point in a hart's past at which its loads may still take place.
struct Past {
  enum class Kind : std::uint8_t {
    overwritten,  ///< `at` held `value` until now
    forgotten,    ///< the same, but no load is offered it: it recurs later, and room is short
    seen,         ///< the hart's last access to `at` took place now
  };

  BOOST_HANA_DEFINE_STRUCT(Past,
      (Kind, kind),
      (Extent, at),
      (std::uint64_t, value));
};

/// How far a hart and memory are apart. Over terms they never are.
template <Domain D>
struct Backlog {
  BOOST_HANA_DEFINE_STRUCT(Backlog);
};

template <>
struct Backlog<Concrete> {
  // Both are oldest first.
  BOOST_HANA_DEFINE_STRUCT(Backlog,
      (std::vector<Buffered>, buffer),
      (std::vector<Past>, past),
      (Set<Concrete, Extent>, inexact));  // loads that might have got a forgotten value
};

/// Every CPU starts in kernel mode, with IRQs on and the empty root.
template <Domain D = Concrete>
class Machine {
 public:
  explicit Machine(Platform<D> platform = {})
      : memory{},
        harts(platform.cpus()),
        paging{},
        requests{},
        backlogs(platform.memory == MemoryModel::sc ? 0 : harts.size()),
        platform_(std::make_shared<const Platform<D>>(std::move(platform))) {
    paging.mmus.resize(harts.size());
    if (!backlogs.empty() && !std::same_as<D, Concrete>) {
      throw Refusal("over solver terms, memory can only be sc");
    }
  }

  BOOST_HANA_DEFINE_STRUCT(Machine,
      (Memory<D>, memory),
      (std::vector<Hart<D>>, harts),
      (Paging<D>, paging),
      (Requests<D>, requests),
      (std::vector<Backlog<D>>, backlogs));  // none under sc

  [[nodiscard]] const Platform<D>& platform() const { return *platform_; }
  [[nodiscard]] Cpu cpus() const { return static_cast<Cpu>(harts.size()); }
  [[nodiscard]] const Bool<D>& assumes(Assumption which) const { return platform_->assumes(which); }

 private:
  std::shared_ptr<const Platform<D>> platform_;
};

/// Calls `visit(cpu, item)` for all that is in a store buffer.
template <class AnyMachine, class Visit>
void for_each_buffered(AnyMachine& machine, const Visit& visit) {
  if constexpr (requires { machine.backlogs[0].buffer; }) {
    for (Cpu cpu = 0; cpu < machine.backlogs.size(); ++cpu) {
      for (auto& item : machine.backlogs[cpu].buffer) visit(cpu, item);
    }
  }
}

}  // namespace flushproof
