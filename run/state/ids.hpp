// The few numbers that make a state. Copying them is much of what a search does.
#pragma once

#include <algorithm>
#include <flushproof/core/platform.hpp>
#include <span>

#include "run/state/tables.hpp"

namespace flushproof::props {

template <std::size_t Capacity>
class Ids {
 public:
  Ids() : ids_{} {}
  Ids(const Ids& other) { *this = other; }
  Ids(Ids&& other) noexcept { *this = other; }
  Ids& operator=(Ids&& other) noexcept { return *this = other; }  // NOLINT(misc-unconventional-*)
  ~Ids() = default;

  /// A block of known size is a few instructions, where any other copy is a call.
  Ids& operator=(const Ids& other) {  // NOLINT(*-self-assignment): it is harmless
    size_ = other.size_;
    std::size_t done = 0;
    do {
      __builtin_memmove(&ids_[done], &other.ids_[done], block * sizeof(Id));
    } while ((done += block) < size_);
    return *this;
  }

  void push_back(Id id) { ids_.at(size_++) = id; }
  [[nodiscard]] std::size_t size() const { return size_; }
  Id& operator[](std::size_t index) { return ids_[index]; }
  Id operator[](std::size_t index) const { return ids_[index]; }
  [[nodiscard]] std::span<Id> all() { return {ids_.data(), size_}; }
  [[nodiscard]] std::span<const Id> all() const { return {ids_.data(), size_}; }

  /// Past the size there are zeros, up to the end of a block.
  [[nodiscard]] std::uint64_t hash() const {
    std::uint64_t seed = 1;
    for (std::size_t i = 0; i < size_; i += 2) seed = hash_mix(seed, join(ids_[i], ids_[i + 1]));
    return seed;
  }

  friend bool operator==(const Ids& a, const Ids& b) {
    return std::ranges::equal(a.all(), b.all());
  }

 private:
  static constexpr std::size_t block = 8;

  std::size_t size_ = 0;
  /// A copy leaves the unused blocks unset.
  std::array<Id, (Capacity + block - 1) / block * block> ids_;  // NOLINT(*-default-member-init)
};

}  // namespace flushproof::props
