// Store buffers. Under `tso` stores leave in order. Under `weak` any may leave first, unless a
// barrier or an earlier store to the same bytes is ahead of it.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "flushproof/memory/access.hpp"
#include "flushproof/memory/past.hpp"
#include "flushproof/shootdown/calls.hpp"

namespace flushproof {

inline constexpr std::size_t max_buffered = 16;

/// The bound that Effect::bounded stands for when the operation is blocked, in words.
inline std::string buffer_bound() {
  return "at most " + std::to_string(max_buffered) + " stores buffered on a CPU";
}

inline bool is_barrier(const Buffered& item) {
  return item.kind == Buffered::Kind::write_barrier || item.kind == Buffered::Kind::device_barrier;
}

inline bool is_full(const std::vector<Buffered>& buffer) {
  const auto count = std::ranges::count_if(buffer, [](const Buffered& item) {
    return item.is_write() || item.kind == Buffered::Kind::request;
  });
  return static_cast<std::size_t>(count) >= max_buffered;
}

/// R22: whether `write` must wait for something in `earlier`.
inline bool waits_behind(std::span<const Buffered> earlier, const Buffered& write,
                         MemoryModel memory) {
  if (memory == MemoryModel::tso || write.releases) return !earlier.empty();
  return std::ranges::any_of(earlier, [&](const Buffered& item) {
    return is_barrier(item) || (item.kind == write.kind && item.at.overlaps(write.at));
  });
}

/// Whether a request must wait for something in `earlier`. Under `weak` only wmb() holds one back.
inline bool holds_requests(std::span<const Buffered> earlier, MemoryModel memory) {
  if (memory == MemoryModel::tso) return !earlier.empty();
  return std::ranges::count(earlier, Buffered::Kind::device_barrier, &Buffered::kind) > 0;
}

inline bool can_drain(const std::vector<Buffered>& buffer, std::size_t index, MemoryModel memory) {
  return index < buffer.size() && buffer[index].is_write() &&
         !waits_behind(std::span(buffer).first(index), buffer[index], memory);
}

/// A write barrier does not wait for the earlier stores: it only keeps later ones behind them.
inline void add_barrier(std::vector<Buffered>& buffer, Buffered::Kind kind) {
  if (buffer.empty()) return;
  if (!is_barrier(buffer.back())) buffer.emplace_back();
  buffer.back().kind = std::max(buffer.back().kind, kind);
}

/// Makes whoever waits for `call` wait for the stores that are in `buffer` now too.
inline void add_ack(std::vector<Buffered>& buffer, const Call& call) {
  if (buffer.empty()) return;
  Buffered& ack = buffer.emplace_back();
  ack.kind = Buffered::Kind::ack;
  ack.call = call;
}

/// After stores have gone: lets go of all that only waited for them.
inline void settle(Machine<>& machine, Cpu cpu, Effect<>& effect) {
  std::vector<Buffered>& buffer = machine.backlogs[cpu].buffer;
  for (Buffered& item : std::exchange(buffer, {})) {
    if (item.kind == Buffered::Kind::request &&
        !holds_requests(buffer, machine.platform().memory)) {
      effect.overflow = make_pending(machine.requests, item.call, true) || effect.overflow;
    } else if (item.is_write() || !buffer.empty()) {
      buffer.push_back(std::move(item));
    }
  }
}

/// `cpu` has just changed `at` in memory, from `old`.
inline void note_write(Machine<>& machine, Cpu cpu, const Extent& at, std::uint64_t old) {
  if (machine.platform().memory != MemoryModel::weak) return;
  const std::uint64_t now = peek(machine, at);
  for (Cpu each = 0; each < machine.cpus(); ++each) {
    std::vector<Past>& past = machine.backlogs[each].past;
    if (each == cpu) note_own_store(past, at, now);
    if (each != cpu && now != old) note_overwrite(past, at, old, now);
  }
}

/// R23: the hart's later acquire loads take place after this.
inline void note_release(Machine<>& machine, Cpu cpu) {
  std::vector<Past>& past = machine.backlogs[cpu].past;
  if (machine.platform().switches().has_one_way_accesses) {
    mark_seen(past, latest_release, past.size());
  }
}

/// R14: a coherent icache holds old code only while memory does.
inline void follow_memory(Machine<>& machine) {
  if (!machine.assumes(Assumption::coherent_icache)) return;
  for (auto& mmu : machine.paging.mmus) {
    mmu.icache.erase_if([&](const OldCode& code) {
      bool in_memory = false;
      for_each_buffered(machine, [&](Cpu, const Buffered& item) {
        in_memory = in_memory || item.old_code.get(code);
      });
      return !in_memory;
    });
  }
}

/// R7: only now do the other harts, and their walkers, see the store. If another hart has freed
/// its object meanwhile, that is a violation.
inline Effect<> drain(Machine<>& machine, Cpu cpu, std::size_t index) {
  std::vector<Buffered>& buffer = machine.backlogs[cpu].buffer;
  if (!can_drain(buffer, index, machine.platform().memory)) return blocked_while<Concrete>(true);
  const Buffered write = buffer[index];
  buffer.erase(buffer.begin() + static_cast<std::ptrdiff_t>(index));

  Effect<> effect = check_access(machine, write.at);
  if (write.kind == Buffered::Kind::code) {
    follow_memory(machine);
  } else {
    const std::uint64_t old = peek(machine, write.at);
    store_if(machine, write.at, write.value, true, effect, write.slot_marks);
    note_write(machine, cpu, write.at, old);
  }
  if (write.releases) note_release(machine, cpu);
  settle(machine, cpu, effect);
  return effect;
}

/// `cpu` ends the life of `object`. Its own stores to it come before any reuse, so they can go.
inline void discard(Machine<>& machine, Cpu cpu, const Extent& object, Effect<>& effect) {
  bool had_code = false;
  std::erase_if(machine.backlogs[cpu].buffer, [&](const Buffered& item) {
    const bool inside = item.is_write() && item.at.overlaps(object);
    had_code = had_code || (inside && item.kind == Buffered::Kind::code);
    return inside;
  });
  if (had_code) follow_memory(machine);
  settle(machine, cpu, effect);
  for (auto& backlog : machine.backlogs) {
    std::erase_if(backlog.past, [&](const Past& point) {
      return point.kind != Past::Kind::seen && point.at.overlaps(object);
    });
    tidy(backlog.past);
  }
}

}  // namespace flushproof
