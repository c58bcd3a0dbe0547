// A map by address, for what a search looks up at every step.
#pragma once

#include <algorithm>

#include "run/state/tables.hpp"

namespace flushproof::props {

/// Its rows are in order of arrival. Adding one may move the others.
template <class T>
class WordMap {
 public:
  using Row = std::pair<std::uint64_t, T>;

  T& operator[](std::uint64_t word) {
    if (2 * rows_.size() >= slots_.size()) grow();
    Id& slot = slot_for(word);
    if (slot == 0) {
      rows_.emplace_back(word, T{});
      slot = static_cast<Id>(rows_.size());
    }
    return rows_[slot - 1].second;
  }

  auto begin() { return rows_.begin(); }
  auto end() { return rows_.end(); }
  [[nodiscard]] auto begin() const { return rows_.begin(); }
  [[nodiscard]] auto end() const { return rows_.end(); }
  friend bool operator==(const WordMap& a, const WordMap& b) { return a.rows_ == b.rows_; }

 private:
  Id& slot_for(std::uint64_t word) {
    for (std::size_t i = hash_mix(1, word);; ++i) {
      Id& slot = slots_[i & (slots_.size() - 1)];
      if (slot == 0 || rows_[slot - 1].first == word) return slot;
    }
  }

  void grow() {
    slots_.assign(std::max<std::size_t>(4, 2 * slots_.size()), 0);
    for (Id row = 0; row < rows_.size(); ++row) slot_for(rows_[row].first) = row + 1;
  }

  std::vector<Row> rows_;
  /// 1 more than the row, or 0.
  std::vector<Id> slots_;
};

}  // namespace flushproof::props
