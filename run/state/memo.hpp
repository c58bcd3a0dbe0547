// Recent results of pure functions. A memo may forget, but is never wrong.
#pragma once

#include <algorithm>
#include <span>

#include "run/state/tables.hpp"

namespace flushproof::props {

/// Most searches are small, and making their memos would be much of their work. So one begins
/// small, and is made anew with more lines once it has missed as often as it has any.
class MemoSize {
 public:
  explicit MemoSize(std::size_t bytes_per_line)
      : most_(std::bit_floor(most_bytes / bytes_per_line)), lines_(std::min(first_lines, most_)) {}

  [[nodiscard]] std::size_t lines() const { return lines_; }
  [[nodiscard]] std::size_t line_for(std::uint64_t hash) const { return hash & (lines_ - 1); }
  bool grows_after_miss() {
    if (++misses_ < lines_ || lines_ == most_) return false;
    lines_ = std::min(lines_ * growth, most_);
    misses_ = 0;
    return true;
  }

 private:
  static constexpr std::size_t first_lines = 1 << 12;
  static constexpr std::size_t growth = 4;
  static constexpr std::size_t most_bytes = 32 << 20;

  std::size_t most_;
  std::size_t lines_;
  std::size_t misses_ = 0;
};

template <std::size_t Words, class Result>
class Memo {
 public:
  using Key = std::array<std::uint64_t, Words>;

  template <class Compute>
  Result get(const Key& key, const Compute& compute) {
    const Line& line = line_for(key);
    bool hit = line.filled;
    for (std::size_t i = 0; i < Words; ++i) hit &= line.key[i] == key[i];
    return hit ? line.result : add(key, compute());
  }

 private:
  struct Line {
    Key key{};
    Result result{};
    bool filled = false;
  };

  Line& line_for(const Key& key) {
    std::uint64_t index = 1;
    for (const std::uint64_t word : key) index = hash_mix(index, word);
    return lines_[size_.line_for(index)];
  }

  Result add(const Key& key, Result result) {
    if (size_.grows_after_miss()) {
      for (const Line& old : std::exchange(lines_, std::vector<Line>(size_.lines()))) {
        if (old.filled) line_for(old.key) = old;
      }
    }
    line_for(key) = {key, result, true};
    return result;
  }

  MemoSize size_{sizeof(Line)};
  std::vector<Line> lines_{size_.lines()};
};

/// For functions of a few of a state's ids, however many CPUs it has.
class PieceMemo {
 public:
  /// A call and its result together have at most `width` ids.
  explicit PieceMemo(std::size_t width)
      : stride_(width + 1), size_(stride_ * sizeof(Id)), lines_(size_.lines() * stride_) {}

  /// `function` is not 0, and always comes with the same `places` in `ids`. If the result is not
  /// known, `compute(result)` writes it. It is good until the next call.
  template <class Compute>
  const Id* get(Id function, std::span<const std::uint16_t> places, std::span<const Id> ids,
                const Compute& compute) {
    std::uint64_t index = function;
    for (const std::uint16_t place : places)
      index = hash_mix(index << 32 | index >> 32, ids[place]);
    const auto find = [&] { return &lines_[size_.line_for(hash_mix(index, 0)) * stride_]; };
    Id* line = find();
    bool hit = *line == function;
    for (std::size_t i = 0; i < places.size(); ++i) hit &= line[1 + i] == ids[places[i]];
    if (!hit) {
      if (size_.grows_after_miss()) lines_.assign(size_.lines() * stride_, 0);
      line = find();
      *line = 0;  // in case it throws
      compute(line + 1 + places.size());
      for (std::size_t i = 0; i < places.size(); ++i) line[1 + i] = ids[places[i]];
      *line = function;
    }
    return line + 1 + places.size();
  }

 private:
  std::size_t stride_;
  MemoSize size_;
  std::vector<Id> lines_;
};

}  // namespace flushproof::props
