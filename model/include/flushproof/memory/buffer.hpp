// A hart's window: what it has issued, and has not taken effect yet. Any item may leave it first,
// unless ordering.hpp holds it behind an earlier one.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "flushproof/memory/access.hpp"
#include "flushproof/memory/ordering.hpp"
#include "flushproof/memory/past.hpp"
#include "flushproof/shootdown/calls.hpp"

namespace flushproof {

inline constexpr std::size_t max_buffered = 1024;
inline constexpr std::size_t max_buffered_alike = 32;

/// The limit that Effect::bounded stands for, in words.
inline std::string buffer_bound() {
  return "at most " + std::to_string(max_buffered) + " accesses under way on a CPU, and " +
         std::to_string(max_buffered_alike) + " to one address";
}

inline bool has_room(const std::vector<Buffered>& buffer, const Buffered& item) {
  const auto alike = std::ranges::count_if(buffer, [&](const Buffered& other) {
    return other.kind == item.kind && other.at == item.at && other.call == item.call;
  });
  return buffer.size() < max_buffered && static_cast<std::size_t>(alike) < max_buffered_alike;
}

inline bool can_drain(const std::vector<Buffered>& buffer, std::size_t index, MemoryModel memory,
                      Arch arch = Arch::riscv) {
  return index < buffer.size() && buffer[index].kind != Buffered::Kind::barrier &&
         !held_by(std::span(buffer).first(index), buffer[index], memory, arch);
}

/// The item itself if it can drain, or else one that can, and has to before it.
inline std::size_t first_to_drain(const std::vector<Buffered>& buffer, std::size_t index,
                                  MemoryModel memory, Arch arch) {
  for (std::optional<std::size_t> earlier = index; earlier;) {
    index = *earlier;
    const Buffered& item = buffer[index];
    if (item.kind == Buffered::Kind::barrier) {
      const Kinds awaited = (item.sets.after_reads != 0 ? counts::read : 0) |
                            (item.sets.after_writes != 0 ? counts::write : 0);
      earlier =
          std::ranges::find_if(buffer, [&](const Buffered& it) { return ppo::is(it, awaited); }) -
          buffer.begin();
    } else {
      earlier = held_by(std::span(buffer).first(index), item, memory, arch);
    }
  }
  return index;
}

/// Takes from each barrier the part that nothing holds any more. That is when it orders later
/// loads.
inline void settle(Backlog<Concrete>& backlog) {
  Kinds earlier = 0;
  for (Buffered& item : std::exchange(backlog.buffer, {})) {
    earlier |= item.counts_as;
    FenceSets& sets = item.sets;
    if ((earlier & counts::read) == 0 && (std::exchange(sets.after_reads, 0) & counts::read) != 0)
      backlog.past.clear();
    if ((earlier & counts::write) == 0 && (std::exchange(sets.after_writes, 0) & counts::read) != 0)
      forget_before(backlog.past, place_of_mark(backlog.past, Past::Kind::last_write));

    const bool is_barrier = item.kind == Buffered::Kind::barrier;
    if (is_barrier && !backlog.buffer.empty() && backlog.buffer.back().kind == item.kind) {
      backlog.buffer.back().sets = backlog.buffer.back().sets | sets;
    } else if (!is_barrier || sets.after_either() != 0) {
      backlog.buffer.push_back(std::move(item));
    }
  }
}

inline Buffered buffered(Buffered::Kind kind, Kinds counts_as = 0, const Extent& at = {}) {
  Buffered item{};
  item.kind = kind;
  item.counts_as = counts_as;
  item.at = at;
  return item;
}

inline void add_barrier(Backlog<Concrete>& backlog, const FenceSets& sets) {
  if (sets.after_either() == 0) return;
  backlog.buffer.push_back(buffered(Buffered::Kind::barrier));
  backlog.buffer.back().sets = sets;
  settle(backlog);
}

/// R22: the bytes of each atomic that has read memory, and has yet to write.
inline std::vector<Extent> reservations(const std::vector<Buffered>& buffer) {
  std::vector<Extent> reserved;
  for (auto write = buffer.begin(); write != buffer.end(); ++write) {
    if (write->is_paired && write->is_write() &&
        std::none_of(buffer.begin(), write,
                     [&](const Buffered& earlier) { return earlier.at.overlaps(write->at); })) {
      reserved.push_back(write->at);
    }
  }
  return reserved;
}

/// Whether a hart other than `cpu` holds off writes to `at`.
inline bool is_reserved(const Machine<>& machine, Cpu cpu, const Extent& at) {
  for (Cpu other = 0; other < machine.cpus(); ++other) {
    for (const Extent& reserved : reservations(machine.backlogs[other].buffer)) {
      if (other != cpu && reserved.overlaps(at)) return true;
    }
  }
  return false;
}

/// Whether `cpu` may reserve `at` now. It may not while a write of its own waits for another hart's
/// reservation, or the two could wait for each other.
inline bool may_reserve(const Machine<>& machine, Cpu cpu, const Extent& at,
                        std::span<const Buffered> earlier) {
  return !is_reserved(machine, cpu, at) && std::ranges::none_of(earlier, [&](const Buffered& item) {
    return item.is_write() && is_reserved(machine, cpu, item.at);
  });
}

/// R7: only now do the other harts, and their walkers, see the write. If another hart has freed its
/// object meanwhile, that is a violation.
inline Effect<> land(Machine<>& machine, Cpu cpu, const Buffered& write, bool is_noticed = true) {
  Effect<> effect = check_access(machine, write.at);
  effect.value = peek(machine, write.at);
  const bool is_walkers = write.kind == Buffered::Kind::flags;
  const auto lacking = static_cast<Rights>(write.value);
  const std::uint64_t value =
      is_walkers ? with_flags_set(machine.platform().arch, effect.value, lacking)
                 : compute<Concrete>(write.operation, effect.value, write.value, bits_in(write.at));
  const Address first = word_of(write.at.address);
  const std::array old{peek(machine, {first, word_size}),
                       peek(machine, {first + word_size, word_size})};
  const Cpu task = write.visitor == 0 ? cpu : write.visitor - 1;
  is_walkers ? set_flags(machine, first, lacking)
             : store_if(machine, task, write.at, value, true, effect, write.slot_marks);
  // R7: a walker that has been shown the store has dropped what it replaces.
  if (!write.shown_in.empty()) {
    machine.paging.mmus[cpu].holes.erase_if([&](const Entry& hole) {
      return hole.slot == first && (write.shown_in.get(every) || write.shown_in.get(hole.asid));
    });
  }
  if (machine.platform().memory != MemoryModel::weak || write.is_ghost) return effect;

  note_own_write(machine.backlogs[cpu].past, write, value);
  const Address end = write.at.address + write.at.size;
  for (Address word = first; is_noticed && word < end; word += word_size) {
    const Address start = std::max(word, write.at.address);
    for (Cpu other = 0; other < machine.cpus(); ++other) {
      if (other == cpu) continue;
      note_overwrite(machine.backlogs[other].past, {start, std::min(end, word + word_size) - start},
                     old.at(word == first ? 0 : 1), peek(machine, {word, word_size}), write.tag);
    }
  }
  return effect;
}

/// R14: a coherent icache holds old code only while memory does.
inline void follow_memory(Machine<>& machine) {
  if (!machine.assumes(Assumption::coherent_icache)) return;
  for (auto& mmu : machine.paging.mmus) {
    mmu.icache.erase_if([&](const OldCode& code) {
      return !machine.paging.unreplaced.any([&](const UnreplacedCode& old) {
        return old.code.page == code.page && old.code.mark == code.mark;
      });
    });
  }
}

/// What was named `name` has taken effect, just now.
inline void release_dependents(Backlog<Concrete>& backlog, Address name) {
  for (Buffered& item : backlog.buffer) {
    if (std::erase(item.needs, name) > 0 && item.is_write() && !item.is_ghost)
      put_mark(backlog.past, backlog.past.size(), Past::Kind::floor, item.at, 1);
  }
  tidy(backlog.past);
}

/// Whether another hart's atomic is in the way of the item at `index`.
inline bool meets_reservation(const Machine<>& machine, Cpu cpu, std::size_t index, bool reserves) {
  const std::span buffer(machine.backlogs[cpu].buffer);
  const Buffered& item = buffer[index];
  if (item.is_write() && is_reserved(machine, cpu, item.at)) return true;
  const auto later = buffer.subspan(index + 1);
  const auto next =
      std::ranges::find_if(later, [&](const Buffered& it) { return it.at.overlaps(item.at); });
  reserves = reserves || (next != later.end() && next->is_paired && next->is_write());
  return reserves && !may_reserve(machine, cpu, item.at, buffer.first(index));
}

/// Only the read of an atomic takes effect, so that later loads can have what it will write.
inline Effect<> split_atomic(Machine<>& machine, Cpu cpu, std::size_t index) {
  Backlog<Concrete>& own = machine.backlogs[cpu];
  Buffered& item = own.buffer[index];
  item.value =
      compute<Concrete>(item.operation, peek(machine, item.at), item.value, bits_in(item.at));
  item.kind = Buffered::Kind::store;
  item.operation = Alu::second;
  item.is_paired = true;
  put_mark(own.past, own.past.size(), Past::Kind::floor, item.at);
  tidy(own.past);
  return check_access(machine, item.at);
}

inline bool can_split(const Buffered& item, const Architecture& switches) {
  return item.kind == Buffered::Kind::atomic && !item.is_named && switches.splits_atomics;
}

/// The item at `index` takes effect; with `in_part`, only its read.
inline Effect<> drain(Machine<>& machine, Cpu cpu, std::size_t index, bool in_part = false) {
  using enum Buffered::Kind;
  const Platform<>& platform = machine.platform();
  Backlog<Concrete>& own = machine.backlogs[cpu];
  if (!can_drain(own.buffer, index, platform.memory, platform.arch) ||
      meets_reservation(machine, cpu, index, in_part) ||
      (in_part && !can_split(own.buffer[index], platform.switches()))) {
    return blocked_while<Concrete>(true);
  }
  if (in_part) return split_atomic(machine, cpu, index);

  const Buffered item = own.buffer[index];
  Effect<> effect{};
  if (item.is_read() || item.kind == code) effect = check_access(machine, item.at);
  if (item.is_guess()) {
    effect.value = forwarded(std::span(own.buffer).first(index), item.at, peek(machine, item.at));
    effect.refuted = effect.kind() == Violation::none && effect.value != item.guess;
    if (effect.refuted) return effect;
  }
  own.buffer.erase(own.buffer.begin() + static_cast<std::ptrdiff_t>(index));
  if (!item.shown_in.empty() || item.kind == code) show_window(machine, cpu);

  if (item.is_named) {
    // The stores that are still in the window come after it, and did not supply it.
    Backlog<Concrete> seen{{}, std::move(own.past)};
    note_read(seen, item.at, seen.past.size(), item.name, item.acquires);
    own.past = std::move(seen.past);
    release_dependents(own, item.name);
  }
  if (item.kind == store || item.kind == atomic || item.kind == flags)
    effect = land(machine, cpu, item);
  if (item.kind == code) follow_memory(machine);
  if (item.kind == request) effect.overflow = make_pending(machine.requests, item.call, true);
  if (item.kind == ack) machine.requests.running.set(item.call, false);
  if (item.kind == quiescence) machine.requests.holdouts.set(item.holdout, false);
  settle(own);
  return effect;
}

/// `cpu` ends the life of `object`. Its own stores to it come before any reuse, so they can go.
inline void discard(Machine<>& machine, Cpu cpu, const Extent& object) {
  Backlog<Concrete>& own = machine.backlogs[cpu];
  bool had_code = false;
  const auto gone = std::erase_if(own.buffer, [&](const Buffered& item) {
    const bool inside = item.is_write() && item.at.overlaps(object);
    had_code = had_code || (inside && item.kind == Buffered::Kind::code);
    return inside;
  });
  if (gone == 0) return;
  if (in_pool(object.address)) show_window(machine, cpu);
  if (had_code) follow_memory(machine);
  settle(own);
}

/// The operation that an item comes to when it drains, if it comes to one.
inline std::optional<Op<>> operation_of(const Buffered& item) {
  switch (item.kind) {
    case Buffered::Kind::store: return op::Store<>{item.at, item.value, Order::relaxed};
    case Buffered::Kind::code: return op::WriteCode{item.at.address};
    case Buffered::Kind::load: return op::Load{item.at, Order::relaxed};
    case Buffered::Kind::atomic:
    case Buffered::Kind::flags:
      return op::Update<>{item.at, item.operation, item.value, Order::relaxed};
    case Buffered::Kind::request:
      return op::SendIpi{item.call.target, item.call.function, item.call.argument,
                         item.call.delivery};
    default: return std::nullopt;
  }
}

/// Of the Drain of an item.
inline Footprint footprint_of(const Buffered& item, MemoryModel memory) {
  if (const auto operation = operation_of(item)) {
    // A read may begin a reservation.
    return footprint(*operation, memory) |
           Footprint{.backlogs = item.is_read() ? all_cpus : own_cpu};
  }
  const bool is_of_task = item.kind == Buffered::Kind::quiescence && item.holdout.is_task;
  return {.requests = {true, is_of_task ? cpu_or_every(item.holdout.reader) : 0},
          .backlogs = own_cpu};
}

}  // namespace flushproof
