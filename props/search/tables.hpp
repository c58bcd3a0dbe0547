// The hash tables of the searches.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <flushproof/reflect.hpp>
#include <utility>
#include <vector>

#include "props/budget.hpp"

namespace flushproof::props {

using Id = std::uint32_t;

/// Numbers things that are stored elsewhere, in order of arrival. A hash alone never decides that
/// two are equal, so nothing is lost to a collision.
class IdTable {
 public:
  explicit IdTable(Budget& budget) : budget_(&budget) {}

  [[nodiscard]] Id size() const { return size_; }

  /// The id for which `is_equal(id)`, or else the next one, and whether it is new.
  template <class Equal>
  std::pair<Id, bool> find_or_add(std::uint64_t hash, const Equal& is_equal) {
    if (size_ >= slots_.size() / 2) grow();
    const auto tag = static_cast<std::uint32_t>(hash);
    for (std::size_t i = tag;; ++i) {
      Slot& slot = slots_[i & (slots_.size() - 1)];
      if (slot.id == empty) {
        slot = {tag, size_};
        return {size_++, true};
      }
      if (slot.tag == tag && is_equal(slot.id)) return {slot.id, false};
    }
  }

 private:
  static constexpr Id empty = ~0U;
  struct Slot {
    std::uint32_t tag = 0;
    Id id = empty;
  };

  void grow() {
    const std::size_t size = std::max<std::size_t>(slots_.size() * 2, 256);
    if (size > 1UL << 32) throw Stopped("the limit of 2^31 states");
    budget_->check(size * sizeof(Slot));
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(size))) {
      if (slot.id == empty) continue;
      std::size_t i = slot.tag;
      while (slots_[i & (size - 1)].id != empty) ++i;
      slots_[i & (size - 1)] = slot;
    }
  }

  Budget* budget_;
  std::vector<Slot> slots_;
  Id size_ = 0;
};

/// Keeps one copy of each value, at an address that never changes.
template <class T>
class Interner {
 public:
  explicit Interner(Budget& budget) : ids_(budget) {}

  Id intern(const T& value) {
    const auto [id, added] =
        ids_.find_or_add(hash(value), [&](Id old) { return (*this)[old] == value; });
    if (added) addresses_.push_back(&values_.emplace_back(value));
    return id;
  }

  const T& operator[](Id id) const { return *addresses_[id]; }

 private:
  IdTable ids_;
  std::deque<T> values_;
  std::vector<const T*> addresses_;
};

/// Remembers recent results of a pure function. It may forget, but is never wrong.
template <std::size_t Words, class Result>
class Memo {
 public:
  using Key = std::array<std::uint64_t, Words>;

  template <class Compute>
  Result get(const Key& key, const Compute& compute) {
    std::uint64_t index = 1;
    for (const std::uint64_t word : key) index = hash_mix(index, word);
    Line& line = lines_[index % size];
    bool hit = line.filled;
    for (std::size_t i = 0; i < Words; ++i) hit &= line.key[i] == key[i];
    if (!hit) line = {key, compute(), true};
    return line.result;
  }

 private:
  static constexpr std::size_t size = 1 << 16;
  struct Line {
    Key key{};
    Result result{};
    bool filled = false;
  };
  std::vector<Line> lines_{size};
};

constexpr std::uint64_t join(Id high, Id low) { return std::uint64_t{high} << 32 | low; }

}  // namespace flushproof::props
