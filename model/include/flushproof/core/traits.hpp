// What an operation says about itself, beside its definition. The engines know an operation by its
// rule and by these traits, so none of them has a default.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>

#include "flushproof/core/footprint.hpp"
#include "flushproof/core/platform.hpp"
#include "flushproof/domain/print.hpp"

namespace flushproof {

/// Lipton's movers. A step moves right if delaying it past any step of another context loses no
/// violation, and left if hastening it loses none.
struct Mover {
  bool left = true;
  bool right = true;

  /// Of two things that happen at once.
  constexpr Mover operator&(const Mover& other) const {
    return {left && other.left, right && other.right};
  }
};

namespace moves {
inline constexpr Mover neither{false, false};
inline constexpr Mover left{true, false};
inline constexpr Mover right{false, true};
inline constexpr Mover both{true, true};
}  // namespace moves

/// State that no other CPU uses, but that a task shares with the handlers that interrupt it. The
/// operation moves only in programs where they do not race for it.
enum class HandlerRace : std::uint8_t { none, for_mode, for_posted_calls };

/// What it has to do with its hart's window and past, under `tso` and `weak`.
enum class Buffering : std::uint8_t {
  none,
  masks,    ///< it may end an RCU read-side section, and a grace period is a barrier then
  orders,   ///< it is a barrier, or looks at the window
  access,   ///< it is a load, a store or both
  request,  ///< it is queued behind what it must not overtake
  walk,     ///< it waits for the barriers that order `counts::walk`
  note,     ///< and this for those that order `counts::note`
  remote,   ///< that, and it is a barrier on other harts
};

/// The barrier that an operation is. One that does both is a full barrier.
struct Ordering {
  /// It waits until the hart's window is empty.
  bool drains = false;
  /// No later load returns a value that was overwritten before it.
  bool refreshes = false;
};

constexpr Ordering full_barrier_if(bool condition) { return {condition, condition}; }

/// A function, so that an assumption counts as consulted only if a run depends on it.
using OrderingRule = Ordering (*)(const Platform<>&);

namespace orders {
constexpr Ordering nothing(const Platform<>&) { return {}; }
constexpr Ordering later_loads(const Platform<>&) { return {.refreshes = true}; }
constexpr Ordering everything(const Platform<>&) { return full_barrier_if(true); }
/// R7, R16, R17: it is a serialising instruction on x86.
inline Ordering if_serialising(const Platform<>& platform) {
  return full_barrier_if(platform.switches().serialising_drains);
}
}  // namespace orders

/// Whether it may be blocked even under `sc`.
enum class Waits : std::uint8_t { never, for_lock, for_requests, for_broadcasts };

/// Whether a loop that performs it is doing more than spin, going by memory and the hart's mode.
/// The deadlock check compares requests, tables and caches itself.
enum class Changes : std::uint8_t { nothing, something, by_value };

struct Traits {
  constexpr Traits(const Footprint& footprint, Mover mover, HandlerRace handler_race,
                   Buffering buffering, OrderingRule ordering, Waits waits, Changes changes)
      : footprint(footprint),
        mover(mover),
        handler_race(handler_race),
        buffering(buffering),
        ordering(ordering),
        waits(waits),
        changes(changes) {}

  /// Under `sc`. `buffering` says what the other models add to it.
  Footprint footprint;
  Mover mover;
  HandlerRace handler_race;
  Buffering buffering;
  OrderingRule ordering;
  Waits waits;
  Changes changes;
};

/// What an engine knows of the program, that traits may depend on. The defaults assume the worst.
struct Context {
  /// R17: returning from a handler serialises, and there may be old code to drop.
  bool return_drops_code = true;
  bool reads_preemption = true;
  /// The hart may be in user mode already, in another address space.
  bool switches_space = true;
  /// R17: the architecture has ISB, and traps act as one.
  bool has_isb = true;
  /// It uses op::Invalidate; op::InvalidateCode on code that it writes; op::Translate.
  bool invalidates = true;
  bool invalidates_code = true;
  bool translates = true;

  /// What an ISB touches.
  [[nodiscard]] constexpr Footprint of_isb() const {
    return has_isb && (invalidates || invalidates_code || translates) ? touches::own_mmu
                                                                      : touches::nothing;
  }
  /// Whether another CPU can put something there for an ISB to drop, whose use is a violation.
  [[nodiscard]] constexpr bool isb_drops_code() const { return has_isb && invalidates_code; }
};

template <class T>
concept HasTraits = requires(const T& operation, const Context& context) {
  { traits(operation, context) } -> std::same_as<Traits>;
};

/// The operations that a CPU can ask of the machine. Addresses and other operands that steer a rule
/// are plain numbers; only data belongs to the domain.
namespace op {
using flushproof::operator==;
using flushproof::operator<<;
}  // namespace op

}  // namespace flushproof

// Hana needs the field names as tokens.
#define FLUSHPROOF_OP(Name, ...)                            \
  struct Name {                                             \
    static constexpr std::string_view mnemonic = #Name;     \
    BOOST_HANA_DEFINE_STRUCT(Name __VA_OPT__(, ) __VA_ARGS__); \
  }
