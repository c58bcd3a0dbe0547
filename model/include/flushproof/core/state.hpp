// All that a machine remembers. The rules that change it are in the other headers.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "flushproof/core/address_map.hpp"
#include "flushproof/core/platform.hpp"
#include "flushproof/domain/alu.hpp"
#include "flushproof/domain/reflect.hpp"
#include "flushproof/domain/table.hpp"
#include "flushproof/mmu/state.hpp"

namespace flushproof {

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
      (Bool<D>, in_firmware),
      (Word<D>, rcu_nesting));  // of its own task, on whichever CPU that runs
};

enum class Delivery : std::uint8_t {
  bare,
  posted,    ///< the sender can wait until its handler has begun
  awaited,   ///< the sender can wait until its handler has returned
  queued,    ///< nobody waits, but its handler begins with a full barrier, as those two do (R18)
  callback,  ///< call_rcu()'s: its sender is the grace period that it waits for
  single,    ///< as `posted`, but from the one request block that serves all targets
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
      (Cpu, reader),
      (bool, is_task));  // it is that CPU's own task, which may be preempted, and not the CPU
};

template <Domain D>
struct Requests {
  BOOST_HANA_DEFINE_STRUCT(Requests,
      (Set<D, Call>, pending),
      (Set<D, Call>, running),  // the awaited ones only
      (Set<D, Holdout>, holdouts));
};

/// What an operation counts as, to a barrier.
using Kinds = std::uint8_t;

namespace counts {
inline constexpr Kinds read = 1;
inline constexpr Kinds write = 2;
/// A bare IPI.
inline constexpr Kinds device = 4;
/// A root write, or an invalidation of any cache.
inline constexpr Kinds walk = 8;
/// What the checker is told: a promise, a free, a ghost's value, the entry to user mode.
inline constexpr Kinds note = 16;
inline constexpr Kinds memory = read | write;
inline constexpr Kinds anything = memory | device | walk | note;
}  // namespace counts

/// A barrier: what has to wait for the earlier reads, and what for the earlier writes.
struct FenceSets {
  BOOST_HANA_DEFINE_STRUCT(FenceSets,
      (Kinds, after_reads),
      (Kinds, after_writes));

  [[nodiscard]] constexpr Kinds after_either() const { return after_reads | after_writes; }
  constexpr FenceSets operator|(const FenceSets& other) const {
    return {static_cast<Kinds>(after_reads | other.after_reads),
            static_cast<Kinds>(after_writes | other.after_writes)};
  }
};

/// The names of the reads that went into a value. Sorted.
using Sources = std::vector<Address>;

/// Something that a hart has issued, and that has not taken effect yet.
struct Buffered {  // NOLINT(clang-analyzer-optin.performance.Padding): grouped by meaning
  enum class Kind : std::uint8_t {
    store,
    code,        ///< a store of new code to the page `at`
    load,        ///< of `guess`, as the hart has gone on with that
    atomic,      ///< a read and a write in one, of `operation` on `value`
    flags,       ///< the walker's, of the accessed and dirty bits that `value` lacks as Rights
    barrier,     ///< only as long as something earlier holds it
    request,     ///< `call`
    ack,         ///< that the handler of `call` has returned
    quiescence,  ///< that `holdout` no longer holds up its grace period
    // These are never left in a window, but are set against it.
    table_fence,  ///< sfence.vma
    fetch_fence,  ///< fence.i
    translation,  ///< x86's
    end_of_life,  ///< of the object `at`
    other,
  };

  BOOST_HANA_DEFINE_STRUCT(Buffered,
      (Kind, kind),
      (Kinds, counts_as),
      (Extent, at),
      (std::uint64_t, value),
      (Alu, operation),
      (bool, acquires),
      (bool, releases),
      (bool, is_rcsc),
      (bool, is_paired),  // half of an atomic: no other hart's write comes between the two
      (bool, is_ghost),
      (bool, is_named),  // the hart holds a result that is not sure until it drains
      (Address, name),
      (std::uint64_t, guess),
      (bool, may_write),  // by this guess a compare fails, which orders more if it does not
      (Sources, needs),  // the earlier items that its data depends on
      (FenceSets, sets),
      (Call, call),
      (Holdout, holdout),
      (Set<Concrete, std::uint64_t>, shown_in),  // the ASIDs whose walks see it (R7)
      (Set<Concrete, SlotMark>, slot_marks),     // on `value`, for when it reaches its slot
      (std::uint32_t, visitor),  // of a page's store: 1 + its task, if that is away from home
      (Set<Concrete, OldCode>, old_code),        // what a fetch still finds in memory
      // No rule reads these two.
      (bool, is_overtaken),
      (std::uint64_t, tag));

  [[nodiscard]] bool is_read() const { return kind == Kind::load || kind == Kind::atomic; }
  [[nodiscard]] bool is_write() const {
    return kind == Kind::store || kind == Kind::code || kind == Kind::atomic || kind == Kind::flags;
  }
  [[nodiscard]] bool is_guess() const { return is_read() && is_named; }
};

/// A point in a hart's past at which its loads may still take place, or a mark among those.
struct Past {
  enum class Kind : std::uint8_t {
    overwritten,    ///< another hart has written `at`, whose word held `value` until then
    floor,          ///< no load of `at` comes earlier; `value` is 1 if it is its own store's
    acquire_floor,  ///< no acquire of it does
    read,           ///< the read that is named `value` took place
    last_write,
    last_release,
    last_control,  ///< the last read that a branch or an address depended on
  };

  BOOST_HANA_DEFINE_STRUCT(Past,
      (Kind, kind),
      (Extent, at),
      (std::uint64_t, value),
      (bool, recurs),  // a search has left out earlier points with this value
      (std::uint64_t, tag));

  [[nodiscard]] bool is_mark() const { return kind != Kind::overwritten; }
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
      (std::vector<Buffered>, buffer),  // its window
      (std::vector<Past>, past));

  [[nodiscard]] bool empty() const { return buffer.empty() && past.empty(); }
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

/// Calls `visit(item)` for all that is in the CPU's window.
template <class AnyMachine, class Visit>
void for_each_buffered(AnyMachine& machine, Cpu cpu, const Visit& visit) {
  if constexpr (requires { machine.backlogs[0].buffer; }) {
    if (machine.backlogs.empty()) return;
    for (auto& item : machine.backlogs[cpu].buffer) visit(item);
  }
}

}  // namespace flushproof
