// Recent results of pure functions. A memo may forget, but is never wrong.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <span>

#include "run/state/tables.hpp"

namespace flushproof::props {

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

/// For functions of a few of a state's ids, however many CPUs it has.
class PieceMemo {
 public:
  /// A call and its result together have at most `width` ids.
  explicit PieceMemo(std::size_t width)
      : stride_(width + 1),
        mask_(std::bit_floor(std::min(most_lines, most_bytes / sizeof(Id) / stride_)) - 1),
        // A small search touches few of its pages, and calloc() leaves the others alone.
        lines_(static_cast<Id*>(std::calloc((mask_ + 1) * stride_, sizeof(Id)))) {
    if (!lines_) throw std::bad_alloc();
  }

  /// `function` is not 0, and always comes with the same `places` in `ids`. If the result is not
  /// known, `compute(result)` writes it. It is good until the next call.
  template <class Compute>
  const Id* get(Id function, std::span<const std::uint16_t> places, std::span<const Id> ids,
                const Compute& compute) {
    std::uint64_t index = function;
    for (const std::uint16_t place : places)
      index = hash_mix(index << 32 | index >> 32, ids[place]);
    Id* const line = lines_.get() + ((hash_mix(index, 0) & mask_) * stride_);
    Id* const arguments = line + 1;
    bool hit = *line == function;
    for (std::size_t i = 0; i < places.size(); ++i) hit &= arguments[i] == ids[places[i]];
    if (!hit) {
      *line = 0;  // in case it throws
      compute(arguments + places.size());
      for (std::size_t i = 0; i < places.size(); ++i) arguments[i] = ids[places[i]];
      *line = function;
    }
    return arguments + places.size();
  }

 private:
  static constexpr std::size_t most_lines = 1 << 16;
  static constexpr std::size_t most_bytes = 16 << 20;
  struct Free {
    void operator()(Id* lines) const { std::free(lines); }
  };

  std::size_t stride_;
  std::size_t mask_;
  std::unique_ptr<Id, Free> lines_;
};

}  // namespace flushproof::props
