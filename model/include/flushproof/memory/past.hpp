// Under `weak` a load may take place earlier than it stands in the program, and so return a value
// that has been overwritten since. Each hart keeps the overwrites of other harts in order, back to
// its last read barrier, and marks among them where its own accesses took place.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "flushproof/core/state.hpp"
#include "flushproof/memory/cells.hpp"
#include "flushproof/op.hpp"

namespace flushproof {

/// A cell that has more old values than this forgets those that recur.
inline constexpr std::size_t max_old_values = 4;

/// The bound that Effect::bounded stands for on a load, in words.
inline std::string old_values_bound() {
  return "a load that follows another sees recurring values only among a cell's last " +
         std::to_string(max_old_values) + " old ones";
}

/// R23: stands for the hart's latest release store, in marks. No object has this address.
inline constexpr Extent latest_release{0, 1};

/// Whether an access to `at`, with these sources, is ordered after one to `earlier`.
inline bool follows(const Extent& at, const Sources& sources, const Extent& earlier) {
  return at.overlaps(earlier) || std::ranges::binary_search(sources, earlier.address);
}

/// The earliest place in `past` for an access: not before the last one to the same bytes, nor
/// before the loads that it depends on.
inline std::size_t horizon(const std::vector<Past>& past, const Extent& at,
                           const Sources& sources) {
  std::size_t place = past.size();
  while (place > 0 &&
         (past[place - 1].kind != Past::Kind::seen || !follows(at, sources, past[place - 1].at))) {
    --place;
  }
  return place;
}

/// Drops what no load can reach any more, so that equal futures are equal states.
inline void tidy(std::vector<Past>& past) {
  const auto is_mark = [](const Past& point) { return point.kind == Past::Kind::seen; };
  for (auto point = past.begin(); point != past.end();) {
    const bool passed = std::any_of(point + 1, past.end(), [&](const Past& later) {
      if (!is_mark(later)) return false;
      return is_mark(*point) ? later.at == point->at
                             : later.at.contains(point->at.address, point->at.size);
    });
    point = passed ? past.erase(point) : point + 1;
  }
  past.erase(past.begin(), std::ranges::find_if_not(past, is_mark));
  for (auto first = past.begin(); first != past.end();) {
    first = std::find_if(first, past.end(), is_mark);
    const auto last = std::find_if_not(first, past.end(), is_mark);
    std::sort(first, last);
    first = last;
  }
}

inline void mark_seen(std::vector<Past>& past, const Extent& at, std::size_t place) {
  past.insert(past.begin() + static_cast<std::ptrdiff_t>(place), {Past::Kind::seen, at, 0});
  tidy(past);
}

/// A read barrier: every later load takes place from now on.
inline void refresh(Backlog<Concrete>& backlog) {
  backlog.past.clear();
  backlog.inexact = {};
}

/// Another hart has changed `at` from `old` to `now`. One that does so in a loop would make the
/// list endless, so the oldest value that recurs is forgotten. The first load loses nothing by
/// that.
inline void note_overwrite(std::vector<Past>& past, const Extent& at, std::uint64_t old,
                           std::uint64_t now) {
  past.push_back({Past::Kind::overwritten, at, old});
  const auto is_kept = [&](const Past& point) {
    return point.kind == Past::Kind::overwritten && point.at == at;
  };
  if (static_cast<std::size_t>(std::ranges::count_if(past, is_kept)) <= max_old_values) return;
  for (auto point = past.begin(); point != past.end(); ++point) {
    if (is_kept(*point) &&
        (point->value == now || std::find(point + 1, past.end(), *point) != past.end())) {
      point->kind = Past::Kind::forgotten;
      break;
    }
  }
  // Of forgotten values in a row, the last one's place and the first one's value are enough.
  for (auto point = past.begin(); point != past.end();) {
    const auto next = std::find_if(point + 1, past.end(), [&](const Past& later) {
      return later.kind != Past::Kind::seen && later.at.overlaps(at);
    });
    const bool joins = point->kind == Past::Kind::forgotten && point->at == at &&
                       next != past.end() && next->kind == point->kind && next->at == at;
    if (joins) next->value = point->value;
    point = joins ? past.erase(point) : point + 1;
  }
  tidy(past);
}

/// The hart's own store has reached memory. However early a later load is, it gets those bytes.
inline void note_own_store(std::vector<Past>& past, const Extent& at, std::uint64_t value) {
  std::erase_if(past, [&](const Past& point) {
    return point.kind != Past::Kind::seen && at.contains(point.at.address, point.at.size);
  });
  for (Past& point : past) {
    if (point.kind != Past::Kind::seen) point.value = overlay(point.at, point.value, at, value);
  }
  tidy(past);
}

/// Whether the hart's buffered stores supply every byte of `at`.
inline bool is_forwarded(const Backlog<Concrete>& backlog, const Extent& at) {
  std::uint64_t supplied = 0;
  for (const Buffered& item : backlog.buffer) {
    if (item.kind == Buffered::Kind::store) supplied = overlay(at, supplied, item.at, every);
  }
  return supplied == low_bits(bits_in(at));
}

/// The places in the past, latest first, at which a load of `at` would get an old value.
inline std::vector<std::size_t> old_places(const Backlog<Concrete>& backlog, const Extent& at,
                                           const Sources& sources) {
  std::vector<std::size_t> places;
  if (is_forwarded(backlog, at)) return places;
  const std::size_t first = horizon(backlog.past, at, sources);
  for (std::size_t place = backlog.past.size(); place-- > first;) {
    const Past& point = backlog.past[place];
    if (point.kind == Past::Kind::overwritten && point.at.overlaps(at)) places.push_back(place);
  }
  return places;
}

/// What a load at `place` returns, when memory holds `latest`.
inline std::uint64_t value_at(const Backlog<Concrete>& backlog, const Extent& at,
                              std::uint64_t latest, std::size_t place) {
  for (std::size_t later = backlog.past.size(); later-- > place;) {
    const Past& point = backlog.past[later];
    if (point.kind != Past::Kind::seen) latest = overlay(at, latest, point.at, point.value);
  }
  for (const Buffered& item : backlog.buffer) {
    if (item.kind == Buffered::Kind::store) latest = overlay(at, latest, item.at, item.value);
  }
  return latest;
}

/// The earliest place at which a load would have returned the same store as at `place`.
inline std::size_t earliest_like(const Backlog<Concrete>& backlog, const Extent& at,
                                 const Sources& sources, std::size_t place) {
  const std::size_t first = horizon(backlog.past, at, sources);
  if (is_forwarded(backlog, at)) return first;
  while (place > first && !backlog.past[place - 1].at.overlaps(at)) --place;
  return place;
}

/// Old values of a cell were dropped, so a load that depends on it may miss outcomes too.
inline void pass_on_inexact(Backlog<Concrete>& backlog, const Extent& at, const Sources& sources) {
  backlog.inexact.insert(
      at, backlog.inexact.any([&](const Extent& read) { return follows(at, sources, read); }));
}

/// Notes a load of `at`. True if a forgotten value may have cost it an outcome.
inline bool note_inexact(Backlog<Concrete>& backlog, const Extent& at, const Sources& sources) {
  if (is_forwarded(backlog, at)) return false;
  bool lost = backlog.inexact.any([&](const Extent& read) { return read.overlaps(at); });
  pass_on_inexact(backlog, at, sources);
  const bool inherits = backlog.inexact.get(at);
  for (const Past& point : backlog.past) {
    if (point.kind == Past::Kind::seen || !point.at.overlaps(at)) continue;
    const bool forgotten = point.kind == Past::Kind::forgotten;
    lost = lost || inherits || (forgotten && point.at != at);
    backlog.inexact.insert(at, forgotten);
  }
  return lost;
}

}  // namespace flushproof
