#pragma once

#include <array>
#include <deque>
#include <span>
#include <vector>

#include "run/state/tables.hpp"

namespace flushproof::props::diagram {

/// Remembers every result of a pure function, which may be recursive. A Memo would forget some,
/// and that makes an operation on diagrams exponential.
template <std::size_t Words, class Result>
class Cache {
 public:
  using Key = std::array<Id, Words>;

  explicit Cache(Budget& budget) : budget_(&budget) {}

  template <class Compute>
  Result get(const Key& key, const Compute& compute) {
    if (const Result* known = find(key)) return *known;
    const Result result = compute();
    if (++size_ > lines_.size() / 2) grow();
    lines_[place_of(key)] = {key, result};
    return result;
  }

  [[nodiscard]] const Result* find(const Key& key) const {
    const Line& line = lines_[place_of(key)];
    return line.key[0] == unused ? nullptr : &line.result;
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const Line& line : lines_) {
      if (line.key[0] != unused) visit(line.key, line.result);
    }
  }

 private:
  static constexpr Id unused = ~0U;
  struct Line {
    Key key{unused};
    Result result{};
  };

  [[nodiscard]] std::size_t place_of(const Key& key) const {
    std::uint64_t place = 1;
    for (const Id word : key) place = hash_mix(place, word);
    for (;; ++place) {
      const Key& held = lines_[place & (lines_.size() - 1)].key;
      bool same = true;
      for (std::size_t i = 0; i < Words; ++i) same &= held[i] == key[i];
      if (same || held[0] == unused) return place & (lines_.size() - 1);
    }
  }

  void grow() {
    // Measuring the process is too slow for each small table.
    constexpr std::size_t large = 1 << 20;
    if (const std::size_t bytes = 2 * lines_.size() * sizeof(Line); bytes > large)
      budget_->check(bytes);
    for (const Line& line : std::exchange(lines_, std::vector<Line>(2 * lines_.size()))) {
      if (line.key[0] != unused) lines_[place_of(line.key)] = line;
    }
  }

  Budget* budget_;
  std::vector<Line> lines_{8};
  std::size_t size_ = 0;
};

/// A Cache for each shared part. Work stays with one for a while, and then touches little memory.
template <std::size_t Words, class Result>
class Caches {
 public:
  explicit Caches(Budget& budget) : budget_(&budget) {}

  Cache<Words, Result>& operator[](Id part) {
    while (part >= caches_.size()) caches_.emplace_back(*budget_);
    return caches_[part];
  }

 private:
  Budget* budget_;
  std::deque<Cache<Words, Result>> caches_;
};

/// Keeps short lists at addresses that never change.
template <class T>
class Arena {
 public:
  std::span<const T> keep(std::span<const T> items) {
    constexpr std::size_t chunk = 1 << 14;
    if (chunks_.empty() || chunks_.back().size() + items.size() > chunks_.back().capacity()) {
      chunks_.emplace_back().reserve(std::max(chunk, items.size()));
    }
    std::vector<T>& last = chunks_.back();
    last.insert(last.end(), items.begin(), items.end());
    return std::span(last).last(items.size());
  }

 private:
  std::vector<std::vector<T>> chunks_;
};

}  // namespace flushproof::props::diagram
