// Under `weak` a load may take place earlier than it stands in the program, and so return a value
// that has been overwritten since. Each hart keeps the overwrites of other harts in order, back to
// its last read barrier, and marks among them where its own accesses took place.
//
// A read is put at the earliest place that has its value, as that leaves later loads the most.
#pragma once

#include <algorithm>
#include <iterator>
#include <span>
#include <vector>

#include "flushproof/core/state.hpp"
#include "flushproof/memory/annotation.hpp"
#include "flushproof/memory/cells.hpp"

namespace flushproof {

inline Sources united(const Sources& a, const Sources& b) {
  Sources both;
  std::ranges::set_union(a, b, std::back_inserter(both));
  return both;
}

/// Just after the last point that `matches`, or 0.
template <class Predicate>
std::size_t place_after(const std::vector<Past>& past, const Predicate& matches) {
  return static_cast<std::size_t>(past.rend() - std::find_if(past.rbegin(), past.rend(), matches));
}

inline std::size_t place_of_mark(const std::vector<Past>& past, Past::Kind kind) {
  return place_after(past, [&](const Past& point) { return point.kind == kind; });
}

inline std::size_t place_of_reads(const std::vector<Past>& past, const Sources& names) {
  return place_after(past, [&](const Past& point) {
    return point.kind == Past::Kind::read && std::ranges::binary_search(names, point.value);
  });
}

/// The earliest place for a read of `at`: not before those that its address depends on, nor before
/// what the hart has seen of those bytes. With `in_part`, for those that its own stores leave to
/// memory.
inline std::size_t horizon(const std::vector<Past>& past, const Extent& at, const Annotation& how,
                           const Sources& sources, bool in_part = false) {
  if (how.releases) return past.size();
  return std::max(place_of_reads(past, sources), place_after(past, [&](const Past& point) {
                    using enum Past::Kind;
                    if (point.kind == last_release) return how.acquires && how.is_rcsc;
                    if (in_part && point.value != 0 && !point.at.contains(at.address, at.size))
                      return false;
                    return (point.kind == floor || (point.kind == acquire_floor && how.acquires)) &&
                           point.at.overlaps(at);
                  }));
}

/// Drops what no load can reach any more, so that equal futures are equal states.
inline void tidy(std::vector<Past>& past) {
  for (auto point = past.begin(); point != past.end();) {
    const bool is_passed = std::any_of(point + 1, past.end(), [&](const Past& later) {
      const bool is_of_bytes = point->kind <= Past::Kind::acquire_floor;
      return is_of_bytes && later.kind == Past::Kind::floor
                 ? later.at.contains(point->at.address, point->at.size)
                 : point->is_mark() && later == *point;
    });
    point = is_passed ? past.erase(point) : point + 1;
  }
  past.erase(past.begin(), std::ranges::find_if_not(past, &Past::is_mark));
  for (auto first = past.begin(); first != past.end();) {
    first = std::ranges::find_if(first, past.end(), &Past::is_mark);
    const auto last = std::ranges::find_if_not(first, past.end(), &Past::is_mark);
    std::sort(first, last);
    first = last;
  }
}

/// Places after it move up by one, so tidy() comes last.
inline void put_mark(std::vector<Past>& past, std::size_t place, Past::Kind kind,
                     const Extent& at = {}, Address name = 0) {
  past.insert(past.begin() + static_cast<std::ptrdiff_t>(place), {kind, at, name, false, 0});
}

/// No later load takes place before `place`.
inline void forget_before(std::vector<Past>& past, std::size_t place) {
  past.erase(past.begin(), past.begin() + static_cast<std::ptrdiff_t>(place));
  tidy(past);
}

/// `value`, which memory has for `at`, with the bytes of the hart's buffered stores over it.
inline std::uint64_t forwarded(std::span<const Buffered> buffer, const Extent& at,
                               std::uint64_t value) {
  for (const Buffered& item : buffer) {
    if (item.kind == Buffered::Kind::store) value = overlay(at, value, item.at, item.value);
  }
  return value;
}

/// Whether `point` has changed a byte that a load of `at` would get from memory.
inline bool bears_on(const Past& point, std::span<const Buffered> buffer, const Extent& at) {
  if (point.is_mark() || !point.at.overlaps(at)) return false;
  const std::uint64_t supplied = ~(forwarded(buffer, at, 0) ^ forwarded(buffer, at, every));
  return (overlay(at, 0, point.at, every) & ~supplied) != 0;
}

struct OldValue {
  std::uint64_t value = 0;
  /// The earliest that a load of it can have.
  std::size_t place = 0;
  /// Of the write that last replaced it.
  std::uint64_t tag = 0;
};

/// What a load of `at` may return from `first` on, other than by taking place now. The latest comes
/// first, and each only once. `latest` matters only to a load that straddles two words.
inline std::vector<OldValue> values_since(const Backlog<Concrete>& backlog, const Extent& at,
                                          std::size_t first, std::uint64_t latest = 0) {
  std::vector<OldValue> values;
  std::size_t open = every;
  for (std::size_t place = backlog.past.size(); place-- > first;) {
    const Past& point = backlog.past[place];
    if (!bears_on(point, backlog.buffer, at)) continue;
    if (open != every) values[open].place = place + 1;
    latest = overlay(at, latest, {word_of(point.at.address), word_size}, point.value);
    const std::uint64_t value = forwarded(backlog.buffer, at, latest);
    auto known = std::ranges::find(values, value, &OldValue::value);
    if (known == values.end()) known = values.insert(known, {value, 0, point.tag});
    known->place = first;
    open = point.recurs ? every : static_cast<std::size_t>(known - values.begin());
  }
  return values;
}

/// The earliest place from `first` on at which a read of `at` finds the very write that it would
/// now.
inline std::size_t place_of_latest(const Backlog<Concrete>& backlog, const Extent& at,
                                   std::size_t first) {
  return std::max(first, place_after(backlog.past, [&](const Past& point) {
                    return bears_on(point, backlog.buffer, at);
                  }));
}

/// The values besides the latest that `operation` may return, by Issue::age less one.
inline std::vector<OldValue> old_values_of(const Backlog<Concrete>& backlog,
                                           const Architecture& switches, const Op<>& operation,
                                           const Issue& issue) {
  const auto load = backlog.past.empty() ? std::nullopt : as_load(operation, issue);
  if (!load) return {};
  const Annotation how = annotation_of(load->shape, load->order, switches, MemoryModel::weak);
  if ((how.before.after_reads & counts::read) != 0) return {};
  return values_since(
      backlog, load->at,
      horizon(backlog.past, load->at, how, issue.sources, switches.splits_forwarding));
}

/// The greatest Issue::age.
inline std::uint64_t old_values(const Backlog<Concrete>& backlog, const Architecture& switches,
                                const Op<>& operation, const Issue& issue = {}) {
  return old_values_of(backlog, switches, operation, issue).size();
}

/// A read of `at` has taken place at `place`. Later ones of its bytes find no older write.
inline void note_read(Backlog<Concrete>& backlog, const Extent& at, std::size_t place, Address name,
                      bool acquires) {
  std::vector<Past> marked;
  for (std::size_t index = 0; index <= backlog.past.size(); ++index) {
    if (index == place && acquires) marked.clear();
    if (index == place) put_mark(marked, marked.size(), Past::Kind::read, {}, name);
    if (index == backlog.past.size()) break;
    const Past& point = backlog.past[index];
    if (point.kind != Past::Kind::read || point.value != name) marked.push_back(point);
    if (index >= place || !bears_on(point, backlog.buffer, at)) continue;
    const Address start = std::max(at.address, point.at.address);
    const Address end = std::min(at.address + at.size, point.at.address + point.at.size);
    put_mark(marked, marked.size(), Past::Kind::floor, {start, end - start});
  }
  tidy(marked);
  backlog.past = std::move(marked);
}

/// The hart has issued a store that depends on the reads up to `place`. A load that gets its value
/// follows those, and nothing else: not even an earlier load of the same bytes.
inline void note_own_store(std::vector<Past>& past, const Extent& at, std::size_t place) {
  std::vector<Past> marked;
  for (std::size_t index = 0; index <= past.size(); ++index) {
    if (index == place) put_mark(marked, marked.size(), Past::Kind::floor, at, 1);
    if (index == past.size()) break;
    const Past& point = past[index];
    if (point.kind > Past::Kind::acquire_floor || !at.contains(point.at.address, point.at.size))
      marked.push_back(point);
  }
  tidy(marked);
  past = std::move(marked);
}

/// The hart's own write has reached memory. However early a later load is, it gets those bytes.
inline void note_own_write(std::vector<Past>& past, const Buffered& write, std::uint64_t value) {
  std::erase_if(past, [&](const Past& point) {
    return !point.is_mark() && write.at.contains(point.at.address, point.at.size);
  });
  for (Past& point : past) {
    if (!point.is_mark())
      point.value = overlay({word_of(point.at.address), word_size}, point.value, write.at, value);
  }
  put_mark(past, past.size(), Past::Kind::last_write);
  if (write.releases && write.is_rcsc) put_mark(past, past.size(), Past::Kind::last_release);
  if (write.kind == Buffered::Kind::atomic || write.is_named)
    put_mark(past, past.size(), Past::Kind::floor, write.at);
  if (write.acquires) past.clear();
  tidy(past);
}

/// Another hart has written `at`, within one word, which held `old` and holds `now`. Even if those
/// are equal, a load that reads that write comes after it.
inline void note_overwrite(std::vector<Past>& past, const Extent& at, std::uint64_t old,
                           std::uint64_t now, std::uint64_t tag) {
  if (old != now || !past.empty()) past.push_back({Past::Kind::overwritten, at, old, false, tag});
}

}  // namespace flushproof
