// Which parts of a Machine an operation reads or writes. A search that remembers results keys
// them on these parts alone.
#pragma once

#include <optional>
#include <variant>

#include "op.hpp"

namespace flushproof {

struct Footprint {
  bool memory = false;
  bool paging = false;
  bool requests = false;
  bool own_hart = false;
  bool other_harts = false;
  bool backlogs = false;
};

struct Access {
  Extent at{};
  bool writes = false;
};

/// The bytes that an operation names, if it names any.
template <Domain D>
std::optional<Access> access_of(const Op<D>& operation) {
  return std::visit(
      []<class T>(const T& which) -> std::optional<Access> {
        if constexpr (requires { which.at; }) return Access{which.at, !std::same_as<T, op::Load>};
        return std::nullopt;
      },
      operation);
}

/// Hazards are not part of it: those of one CPU depend on `paging` and on its own hart.
template <Domain D>
Footprint footprint(const Op<D>& operation) {
  if (const auto access = access_of<D>(operation)) {
    const bool page = in_pool(access->at.address);
    return {.memory = !page, .paging = page};
  }
  return std::visit(
      []<class T>(const T&) -> Footprint {
        using namespace op;
        if (OneOf<T, Fence, ReadAssumption, ReadCpu>) return {};
        if (OneOf<T, ReadIrqs, ReadPreemption, EnterUser, LeaveUser>) return {.own_hart = true};
        if (OneOf<T, SetIrqs, SetPreemption, SendIpi, FirmwareCall, AwaitCalls, AwaitPosted,
                  AwaitGracePeriod, Interrupt, SwitchTask>) {
          return {.requests = true, .own_hart = true};
        }
        if (OneOf<T, ReturnFromInterrupt>) {
          return {.paging = true, .requests = true, .own_hart = true};
        }
        if (OneOf<T, AllocatePage, Map, LoadRoot, FlushTlb, FlushIcache, AwaitBroadcasts, Receive,
                  Retire, Promise>) {
          return {.paging = true};
        }
        if (OneOf<T, Free, WriteCode>) return {.memory = true, .paging = true};
        if (OneOf<T, Drain>) return {.memory = true, .paging = true, .requests = true};
        return {true, true, true, true, true};
      },
      operation);
}

/// The same under any memory model. Hazards then depend on the CPU's buffered stores to pages too.
inline Footprint footprint(const Op<>& operation, MemoryModel memory) {
  Footprint touches = footprint<Concrete>(operation);
  if (memory == MemoryModel::sc) return touches;
  std::visit(
      [&]<class T>(const T&) {
        using namespace op;
        touches.backlogs =
            !OneOf<T, ReadAssumption, ReadCpu, ReadIrqs, ReadPreemption, EnterUser, LeaveUser>;
        // They discard stores, which lets out the requests behind those.
        if (OneOf<T, EndLocal, Free>) touches.requests = true;
      },
      operation);
  return touches;
}

}  // namespace flushproof
