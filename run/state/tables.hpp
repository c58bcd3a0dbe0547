// The hash tables of the searches.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <flushproof/domain/reflect.hpp>
#include <mutex>
#include <utility>
#include <vector>

#include "run/budget.hpp"

namespace flushproof::props {

// For the Hana structs of this namespace.
using flushproof::operator==;

using Id = std::uint32_t;

/// Numbers things that are stored elsewhere, in order of arrival. A hash alone never decides that
/// two are equal, so nothing is lost to a collision.
class IdTable {
 public:
  explicit IdTable(const Budget& budget) : budget_(&budget) {}

  [[nodiscard]] Id size() const { return size_; }

  /// The id for which `is_equal(id)`, or else the next one, and whether it is new.
  template <class Equal>
  std::pair<Id, bool> find_or_add(std::uint64_t hash, const Equal& is_equal) {
    if (size_ >= slots_.size() / 4 * 3) grow();
    const auto tag = static_cast<std::uint32_t>(hash);
    Slot& slot = slots_[probe(tag, is_equal)];
    if (slot.id != empty) return {slot.id, false};
    slot = {tag, size_};
    return {size_++, true};
  }

  template <class Equal>
  [[nodiscard]] std::optional<Id> find(std::uint64_t hash, const Equal& is_equal) const {
    const Id id = slots_[probe(static_cast<std::uint32_t>(hash), is_equal)].id;
    return id == empty ? std::nullopt : std::optional(id);
  }

  void prefetch(std::uint64_t hash) const {
    __builtin_prefetch(&slots_[static_cast<std::uint32_t>(hash) & (slots_.size() - 1)]);
  }

 private:
  static constexpr Id empty = ~0U;
  struct Slot {
    std::uint32_t tag = 0;
    Id id = empty;
  };

  /// Where it is, or else where it would go.
  template <class Equal>
  [[nodiscard]] std::size_t probe(std::uint32_t tag, const Equal& is_equal) const {
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t i = tag & mask;; i = (i + 1) & mask) {
      const Slot& slot = slots_[i];
      if (slot.id == empty || (slot.tag == tag && is_equal(slot.id))) return i;
    }
  }

  void grow() {
    const std::size_t size = slots_.size() * 2;
    if (size > 1UL << 32) throw Stopped("the limit of 3 * 2^30 states");
    budget_->require(size * sizeof(Slot));
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(size))) {
      if (slot.id != empty) slots_[probe(slot.tag, [](Id) { return false; })] = slot;
    }
  }

  const Budget* budget_;
  std::vector<Slot> slots_{256};
  Id size_ = 0;
};

/// A list whose items never move, so that threads can read them while another adds one.
template <class T>
class StableList {
 public:
  void push_back(T item) {
    const auto [segment, place] = locate(size_);
    if (place == 0) {
      segments_.at(segment).reserve(std::size_t{first_size} << segment);
      starts_.at(segment) = segments_.at(segment).data();
    }
    segments_.at(segment).push_back(std::move(item));
    ++size_;
  }

  const T& operator[](Id id) const {
    const auto [segment, place] = locate(id);
    return starts_[segment][place];  // NOLINT(cppcoreguidelines-pro-bounds-*)
  }

 private:
  static constexpr std::size_t first_size = 256;
  static constexpr std::size_t most_segments = 25;

  /// Each segment is twice the size of the one before.
  static std::pair<std::size_t, std::size_t> locate(Id id) {
    const std::size_t from_zero = id + first_size;
    const auto top = static_cast<std::size_t>(63 - __builtin_clzl(from_zero));
    return {top - std::countr_zero(first_size), from_zero - (std::size_t{1} << top)};
  }

  std::array<const T*, most_segments> starts_{};
  std::array<std::vector<T>, most_segments> segments_;
  Id size_ = 0;
};

/// Keeps one copy of each value, for any number of threads.
template <class T>
class Interner {
 public:
  explicit Interner(const Budget& budget) : ids_(budget) {}

  /// If the value is new, `on_new()` is called before any thread can learn its id.
  template <class OnNew>
  Id intern(const T& value, const OnNew& on_new) {
    const std::uint64_t code = hash(value);
    const std::scoped_lock lock(mutex_);
    if (is_broken_) throw std::bad_alloc();
    const auto [id, added] = ids_.find_or_add(code, [&](Id old) { return values_[old] == value; });
    if (!added) return id;
    is_broken_ = true;
    values_.push_back(value);
    on_new();
    is_broken_ = false;
    return id;
  }
  Id intern(const T& value) {
    return intern(value, [] {});
  }

  const T& operator[](Id id) const { return values_[id]; }
  /// While no thread adds any.
  [[nodiscard]] Id size() const { return ids_.size(); }

 private:
  StableList<T> values_;
  std::mutex mutex_;
  IdTable ids_;
  /// Memory ran out when an id had been given, and the other threads must not use that.
  bool is_broken_ = false;
};

constexpr std::uint64_t join(Id high, Id low) { return std::uint64_t{high} << 32 | low; }

}  // namespace flushproof::props
